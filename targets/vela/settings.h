#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include <map>
#include "npu_sim/isa/npu.h"
#include "targets/target.h"

namespace tosafuzz::targets::vela {

/// The ways in which releases of Vela differ, apart from the names that they know.
struct Generation {
  std::pair<int, int> first_release;
  /// The TOSA version that this generation reads, if it is older than the one that tosafuzz writes.
  std::string_view old_tosa;
  /// Whether Vela's legacy core is the default for the U55 and U65, for TOSA and for TFLite models respectively.
  bool legacy_for_tosa = false;
  bool legacy_for_tflite = false;
};

/// A system configuration in an .ini file.
struct System {
  std::string name;
  /// The product that the name mentions. A vendor's system may mention none, and then suits any NPU.
  std::optional<npu_sim::Product> product;
  bool has_dram = true;
};

/// A memory mode in an .ini file.
struct MemoryMode {
  std::string name;
  /// Whether the mode keeps the arena in DRAM, and uses the SRAM as a cache.
  bool is_dedicated = false;
};

/// The sections of an .ini file.
struct Config {
  std::vector<System> systems;
  std::vector<MemoryMode> memory_modes;
};

/// The version of an installed Vela, and the names that it accepts.
struct Release {
  /// Empty if the program is not Vela's own command. Such a program is taken to be the latest release.
  std::string version;
  /// The release's NPUs, the sections of its Arm/vela.ini, and its flags.
  std::set<std::string, std::less<>> names;
  /// The sections of the user's own .ini file, by its path. Those of any other file are taken on trust.
  std::map<std::string, Config, std::less<>> configs;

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
  /// The compiler core, "legacy" or "regor". If it is left open, Vela chooses; it is never drawn.
  std::string_view core;
  /// Further flags for Vela's command line, with spaces between them.
  std::string_view args;
  /// The path of a vendor's .ini file, which takes the place of Arm/vela.ini.
  std::string_view config;
  /// The options allocator, alignment, cop, io and output, which the other options do not depend on.
  Options layout;
  /// If set, open options are completed only with names that this release knows.
  const Release* release = nullptr;
};

/// Returns the table of options. For parsing alone, `release` may be null.
std::vector<Option> vela_options(const Release* release);

/// Returns `options` as Settings, which point into it. Throws kBadInput if no NPU allows the combination.
Settings settings_of(const Options& options, const Release* release);

/// Returns the first thing that the settings name and their release lacks, or an empty string if there is none.
std::string lacking(const Settings& settings);

/// Returns every way that Vela accepts to fill in the open NPU, system and memory mode. Vela's defaults come first.
std::vector<Settings> completions(const Settings& settings);

/// Returns the flags for Vela's command line. Options that are open are left to Vela's defaults.
std::vector<std::string> command_line(const Settings& settings);

}  // namespace tosafuzz::targets::vela
