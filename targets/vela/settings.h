#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "generators/choices.h"
#include "npu_sim/isa/npu.h"
#include "targets/target.h"

namespace tosafuzz::targets::vela {

/// What an installed Vela can be asked for.
struct Release {
  /// Empty if the program is not Vela's own command, which is then taken to know everything.
  std::string version;
  /// Its NPUs, the sections of its Arm/vela.ini, and the options that choose a core.
  std::set<std::string, std::less<>> names;

  bool knows(std::string_view name) const { return version.empty() || names.contains(name); }
  bool is_before(int major, int minor = 0) const;
};

/// Vela's first compiler, which is written in Python. It takes TFLite models for the U55 and U65.
inline constexpr std::string_view kLegacyCore = "legacy";

/// The options of one compilation. Null, empty or absent means that the option is left open.
struct Settings {
  const npu_sim::Npu* npu = nullptr;
  std::string_view system;
  std::string_view memory;
  std::string_view optimise;
  std::optional<int64_t> arena;
  /// "legacy" or "regor". Left open, it is Vela's own choice and is never drawn.
  std::string_view core;
  /// If set, only what it knows completes the open options.
  const Release* release = nullptr;

  bool operator==(const Settings&) const = default;
};

/// Takes npu, system, memory, optimise, arena and core. Throws kBadInput unless some NPU can have them together.
Settings take_settings(TargetOptions& options);

/// What the settings name and their release does not have. Empty if it has everything.
std::string lacking(const Settings& settings);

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
