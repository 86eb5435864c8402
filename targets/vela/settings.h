#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "generators/choices.h"
#include "npu_sim/isa/npu.h"
#include "targets/target.h"

namespace tosafuzz::targets::vela {

/// The ways in which releases of Vela differ, apart from the names that they know.
struct Generation {
  std::pair<int, int> first_release;
  /// The release of TOSA that it reads, if that is older than the one that tosafuzz writes.
  std::string_view old_tosa;
  /// Whether its legacy core is the default for the U55 and U65: for TOSA, and for TFLite models.
  bool legacy_for_tosa = false;
  bool legacy_for_tflite = false;
};

/// What an installed Vela can be asked for.
struct Release {
  /// Empty if the program is not Vela's own command. Such a program is taken to be the latest release.
  std::string version;
  /// Its NPUs, the sections of its Arm/vela.ini, and the options that choose a core.
  std::set<std::string, std::less<>> names;

  bool knows(std::string_view name) const { return version.empty() || names.contains(name); }
  const Generation& generation() const;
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
  /// Further flags for Vela's command line, with spaces between them.
  std::string_view args;
  /// If set, only the names that this release knows complete the open options.
  const Release* release = nullptr;
};

/// The options npu, system, memory, optimise, arena, core and args. `release` may be null if they are only to be
/// parsed.
std::vector<Option> vela_options(const Release* release);

/// The result points into `options`. Throws kBadInput unless some NPU can have the options together.
Settings settings_of(const Options& options, const Release* release);

/// The first thing that the settings name and their release does not have. Empty if the release has everything.
std::string lacking(const Settings& settings);

/// Every way to complete the NPU, system and memory mode that Vela accepts. Vela's own defaults come first.
std::vector<Settings> completions(const Settings& settings);

/// The flags for Vela's command line. Options that are open are left to Vela's defaults.
std::vector<std::string> command_line(const Settings& settings);

}  // namespace tosafuzz::targets::vela
