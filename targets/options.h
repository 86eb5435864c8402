#pragma once

#include <functional>
#include <span>

#include "generators/choices.h"
#include "targets/target_string.h"

// A compiler's options, described once so that every target parses, prints, draws and simplifies them in the same way.
namespace tosafuzz::targets {

/// The values of options, by key. An option that is absent is left open.
using Options = std::map<std::string, std::string, std::less<>>;

/// Returns the option's value, or an empty string if it is left open.
inline std::string_view value_of(const Options& options, std::string_view key) {
  const auto found = options.find(key);
  return found != options.end() ? std::string_view(found->second) : std::string_view();
}

struct Option {
  std::string key;
  /// The values that a user may give, unless `parse` is set.
  std::vector<std::string> values;
  /// The values that a campaign draws from, if the option is left open. A value that is repeated is drawn more often.
  std::vector<std::string> drawn;
  /// The simplest value, which a reducer tries instead of the current one. An empty string leaves the option open.
  std::optional<std::string> plainest;

  // The callbacks below are optional. They serve options that the lists of values cannot describe.

  /// Returns the canonical spelling of a user's value, or throws.
  std::function<std::string(const std::string& given)> parse;
  /// Draws this option, and any that depend on it.
  std::function<void(Options&, generators::Choices&)> draw;
  /// Returns the values for a reducer to try, the plainest first.
  std::function<std::vector<std::string>(const Options&)> plainer;
  /// Gives this option another value, and adapts those that depend on it.
  std::function<void(Options&, const std::string& value)> change;
};

/// Takes the options that `table` lists out of `keys`, and checks their values. Throws kBadInput.
Options take_options(std::span<const Option> table, TargetKeys& keys);

}  // namespace tosafuzz::targets
