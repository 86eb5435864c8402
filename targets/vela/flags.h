#pragma once

// The options that each stand for one flag of Vela's command.

#include <span>
#include <string>
#include <string_view>

#include "targets/options.h"

namespace tosafuzz::targets::vela {

struct Flag {
  std::string_view key;
  std::string_view name;
  /// The option's value if the flag takes no argument.
  std::string_view implied;
};

/// The flags of all options, apart from `core` and `args`.
std::span<const Flag> all_flags();

/// Moves each flag in the option `args` that has an option of its own to that option, so that a campaign neither draws
/// a value that the flag would override nor reports one. Throws kBadInput if both give a value.
Options with_flags_lifted(Options options);

/// The values that a campaign gives `args`. None changes what a model must compute, or depends on the hardware.
std::span<const std::string_view> drawn_flags();

}  // namespace tosafuzz::targets::vela
