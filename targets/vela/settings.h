#pragma once

#include <optional>
#include <string>
#include <vector>

#include "generators/choices.h"
#include "npu_sim/isa/npu.h"
#include "targets/target.h"

namespace tosafuzz::targets::vela {

/// The options of one compilation. Null, empty or absent means that the option is left open.
struct Settings {
  const npu_sim::Npu* npu = nullptr;
  std::string_view system;
  std::string_view memory;
  std::string_view optimise;
  std::optional<int64_t> arena;

  bool operator==(const Settings&) const = default;
};

/// Takes npu, system, memory, optimise and arena. Throws kBadInput unless some NPU can have them together.
Settings take_settings(TargetOptions& options);

/// "npu=ethos-u55-128", and so on for those that are set.
std::vector<std::string> pairs_of(const Settings& settings);

/// Every way to complete the NPU, system and memory mode that Vela accepts. Its own defaults come first.
std::vector<Settings> completions(const Settings& settings);

/// With a drawn value for each option that is open.
Settings draw_settings(const Settings& settings, generators::Choices& choices);

/// The same on another NPU, with its own system if it is of another product.
Settings on_npu(Settings settings, const npu_sim::Npu& npu);

/// The same with one option at its plainest, for each option that is set otherwise.
std::vector<Settings> simpler_settings(const Settings& settings);

/// What to put on Vela's command line. What is open is left to its defaults.
std::vector<std::string> command_line(const Settings& settings);

}  // namespace tosafuzz::targets::vela
