#include "targets/vela/settings.h"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include <bit>
#include <iterator>
#include <sstream>
#include <utility>
#include "formats/file.h"
#include "targets/vela/flags.h"

namespace tosafuzz::targets::vela {
namespace {

using npu_sim::Npu;
using npu_sim::Product;

constexpr std::string_view kDefaultNpu = "ethos-u55-256";

constexpr int kPercentWithFlag = 12;

constexpr std::array kLayoutKeys{"allocator", "alignment", "cop", "io", "output"};

/// Vela's own Arm/vela.ini. Each product's default system comes first, and so does the default memory mode.
const Config& arm_config() {
  static const Config config{{{"Ethos_U55_High_End_Embedded", Product::kU55, false},
                              {"Ethos_U55_Deep_Embedded", Product::kU55, false},
                              {"Ethos_U65_Client_Server", Product::kU65, true},
                              {"Ethos_U65_High_End", Product::kU65, true},
                              {"Ethos_U65_Mid_End", Product::kU65, true},
                              {"Ethos_U65_Embedded", Product::kU65, false},
                              {"Ethos_U85_SYS_DRAM_Mid", Product::kU85, true},
                              {"Ethos_U85_SYS_DRAM_Low", Product::kU85, true},
                              {"Ethos_U85_SYS_DRAM_High", Product::kU85, true},
                              {"Ethos_U85_SYS_Flash_Low", Product::kU85, false},
                              {"Ethos_U85_SYS_Flash_High", Product::kU85, false}},
                             {{"Dedicated_Sram_384KB", true},
                              {"Shared_Sram"},
                              {"Sram_Only"},
                              {"Dedicated_Sram", true},
                              {"Dedicated_Sram_256KB", true},
                              {"Dedicated_Sram_512KB", true}}};
  return config;
}

/// The sections of the settings' .ini file, or null if they are not known.
const Config* config_of(const Settings& settings) {
  if (settings.config.empty()) return &arm_config();
  if (settings.release == nullptr) return nullptr;
  const auto found = settings.release->configs.find(settings.config);
  return found != settings.release->configs.end() ? &found->second : nullptr;
}

/// Returns the complaint about a name that `sections` lack, or an empty string.
std::string unknown_section(std::string_view key, std::string_view name, const auto& sections) {
  std::vector<std::string_view> names;
  names.reserve(sections.size());
  for (const auto& section : sections) names.push_back(section.name);
  if (name.empty() || std::ranges::count(names, name) > 0) return {};
  return fmt::format("unknown {} '{}'; the names are {}", key, name, fmt::join(names, ", "));
}

/// The generations of Vela's releases, the latest first.
constexpr auto kGenerations = std::to_array<Generation>({
    {{5, 0}},
    {{4, 4}, "", false, true},
    {{4, 2}, "0.80", false, true},
    {{0, 0}, "0.80", true, true},
});

/// The values that a reducer prefers: every system allows this memory mode, and generated graphs easily fit this arena.
constexpr std::string_view kPlainMemory = "Shared_Sram";
constexpr const char* kPlainArena = "2097152";

/// Whether a memory mode is one of a family that differ only in the size of the cache.
bool is_dedicated(std::string_view memory) { return memory.starts_with("Dedicated"); }

template <class Value>
void keep_one_drawn(std::vector<Settings>& candidates, generators::Choices& choices, const Value& value_of) {
  std::vector<std::invoke_result_t<Value, Settings>> values;
  for (const Settings& candidate : candidates) {
    if (std::ranges::count(values, value_of(candidate)) == 0) values.push_back(value_of(candidate));
  }
  const auto drawn = choices.one_of(values);
  std::erase_if(candidates, [&](const Settings& candidate) { return value_of(candidate) != drawn; });
}

std::string_view option_for(std::string_view core) {
  return core == kLegacyCore ? "--debug-force-legacy-core" : "--debug-force-regor";
}

bool is_known(const Settings& settings, std::string_view name) {
  return settings.release == nullptr || settings.release->knows(name);
}

void store_hardware(const Settings& settings, Options& options) {
  // Copy the settings' strings first, since they may be views into `options`.
  Options hardware{{"npu", std::string(settings.npu->name)},
                   {"system", std::string(settings.system)},
                   {"memory", std::string(settings.memory)}};
  hardware.merge(options);
  std::erase_if(hardware, [](const auto& option) { return option.second.empty(); });
  options = std::move(hardware);
}

/// Draws uniformly an NPU, then a kind of memory mode (shared, SRAM only, dedicated), then a remaining system and mode.
Settings draw_hardware(const Settings& settings, generators::Choices& choices) {
  std::vector<Settings> candidates = completions(settings);
  keep_one_drawn(candidates, choices, [](const Settings& each) { return each.npu; });
  keep_one_drawn(candidates, choices,
                 [](const Settings& each) { return is_dedicated(each.memory) ? "" : each.memory; });
  return choices.one_of(candidates);
}

/// Returns the settings with `npu`. An NPU of another product gets its own system, and a memory mode that it allows.
Settings on_npu(Settings settings, const Npu& npu) {
  const std::vector<Settings> before = completions(settings);
  settings.npu = &npu;
  if (before.empty() || npu.product == before.front().npu->product) return settings;
  const bool had_system = !std::exchange(settings.system, {}).empty();
  if (completions(settings).empty()) settings.memory = kPlainMemory;
  if (const std::vector<Settings> now = completions(settings); had_system && !now.empty()) {
    settings.system = now.front().system;
  }
  return settings;
}

/// Draws the options that lay out the compiled model. Most cases keep Vela's defaults, as most users do.
void draw_layout(const Release* release, Options& options, generators::Choices& choices) {
  // A wrapper hides the release, which may lack these flags.
  if (release == nullptr || release->version.empty()) return;
  const auto draw = [&](const char* key, int percent, const std::vector<std::string>& values) {
    const bool is_drawn = choices.percent(percent);
    const std::string value = choices.one_of(values);
    if (is_drawn && release->knows(std::ranges::find(all_flags(), key, &Flag::key)->name)) options.emplace(key, value);
  };
  draw("allocator", 20, {"Greedy", "LinearAlloc"});
  draw("alignment", 20, {"32", "64", "128", "256"});
  // The legacy core has no COP2, and its raw output leaves out what runs on the CPU without saying so.
  if (release->generation().legacy_for_tflite || value_of(options, "core") == kLegacyCore) return;
  draw("output", 8, {"raw"});
  draw("cop", 20, {"COP2"});
  if (value_of(options, "cop") == "COP2") draw("io", 50, {"separate"});
}

/// Draws one of Vela's further flags for a few of the cases.
void draw_flag(const Release* release, Options& options, generators::Choices& choices) {
  const bool is_drawn = choices.percent(kPercentWithFlag);
  const std::string_view flag = drawn_flags()[choices.below(drawn_flags().size())];
  if (!is_drawn || release == nullptr || release->version.empty() || release->generation().legacy_for_tflite ||
      value_of(options, "core") == kLegacyCore || !release->knows(flag.substr(0, flag.find('=')))) {
    return;
  }
  options.emplace("args", flag);
}

std::string checked_config(const std::string& given) {
  const std::filesystem::path file = std::filesystem::absolute(given).lexically_normal();
  if (file.extension() != ".ini") fail(ErrorKind::kBadInput, "config: Vela takes only an .ini file, not {}", given);
  with_context("config", [&] { return formats::read_file(file); });
  return file;
}

std::string checked_alignment(const std::string& text) {
  const auto bytes = static_cast<uint64_t>(number_for("alignment", text, 16, 1 << 16));
  if (!std::has_single_bit(bytes)) fail(ErrorKind::kBadInput, "alignment needs a power of two, not {}", text);
  return std::to_string(bytes);
}

std::vector<std::string> default_system(const Settings& settings) {
  const std::vector<Settings> own = completions(settings);
  if (settings.system.empty() || own.empty()) return {};
  return {std::string(
      completions({.npu = own.front().npu, .config = settings.config, .release = settings.release}).front().system)};
}

}  // namespace

const Generation& Release::generation() const {
  std::pair<int, int> own;
  char point = 0;
  if (!(std::istringstream(version) >> own.first >> point >> own.second)) return kGenerations.front();
  return *std::find_if(kGenerations.begin(), kGenerations.end() - 1,
                       [&](const Generation& each) { return each.first_release <= own; });
}

std::string lacking(const Settings& settings) {
  for (const std::string_view name : {settings.system, settings.memory}) {
    if (settings.config.empty() && !name.empty() && !is_known(settings, name)) return std::string(name);
  }
  if (settings.npu != nullptr && !is_known(settings, settings.npu->name)) return std::string(settings.npu->name);
  for (const Flag& flag : all_flags()) {
    if (settings.layout.contains(flag.key) && !is_known(settings, flag.name)) return std::string(flag.name);
  }
  const auto is_default = [&] {
    return (settings.core == kLegacyCore) == settings.release->generation().legacy_for_tflite;
  };
  if (!settings.core.empty() && !is_known(settings, option_for(settings.core)) && !is_default()) {
    return fmt::format("core '{}'", settings.core);
  }
  return completions(settings).empty() ? "NPU with these options" : "";
}

std::vector<Option> vela_options(const Release* release) {
  Option npu{.key = "npu",
             .parse = [](const std::string& name) { return std::string(npu_sim::npu_named(name).name); },
             .draw =
                 [=](Options& options, generators::Choices& choices) {
                   store_hardware(draw_hardware(settings_of(options, release), choices), options);
                 },
             .change =
                 [=](Options& options, const std::string& name) {
                   store_hardware(on_npu(settings_of(options, release), npu_sim::npu_named(name)), options);
                 }};
  for (const Npu& each : npu_sim::all_npus()) npu.values.emplace_back(each.name);
  const Option system{.key = "system", .parse = std::identity(), .plainer = [=](const Options& options) {
                        return default_system(settings_of(options, release));
                      }};
  // Generated graphs are small, so it takes a small arena to make Vela cascade or spill.
  const Option arena{
      "arena", {}, {"1024", "4096", "16384", "65536", "393216", kPlainArena}, kPlainArena, [](const std::string& text) {
        return std::to_string(number_for("arena", text, 0, int64_t{1} << 32));
      }};
  return {npu,
          system,
          {"memory", {}, {}, std::string(kPlainMemory), std::identity()},
          {"optimise", {"Performance", "Size"}, {"Performance", "Size"}, "Performance"},
          arena,
          {"allocator", {"HillClimb", "Greedy", "LinearAlloc"}, {}, "", {}, std::bind_front(draw_layout, release)},
          {.key = "alignment", .plainest = "", .parse = checked_alignment},
          {"cop", {"COP1", "COP2"}, {}, ""},
          {"io", {"shared", "separate"}, {}, ""},
          {"output", {"tflite", "raw"}, {}, ""},
          {.key = "config", .parse = checked_config},
          {"core", {std::string(kLegacyCore), "regor"}},
          {.key = "args", .plainest = "", .parse = std::identity(), .draw = std::bind_front(draw_flag, release)}};
}

Settings settings_of(const Options& options, const Release* release) {
  Settings settings{options.contains("npu") ? &npu_sim::npu_named(value_of(options, "npu")) : nullptr,
                    value_of(options, "system"),
                    value_of(options, "memory"),
                    value_of(options, "optimise"),
                    std::nullopt,
                    value_of(options, "core"),
                    value_of(options, "args"),
                    value_of(options, "config")};
  if (options.contains("arena")) settings.arena = std::stoll(options.at("arena"));
  for (const char* key : kLayoutKeys) {
    if (options.contains(key)) settings.layout[key] = options.at(key);
  }
  if (value_of(options, "io") == "shared") settings.layout.erase("io");
  if (settings.layout.contains("io") && settings.layout.try_emplace("cop", "COP2").first->second != "COP2") {
    fail(ErrorKind::kBadInput, "io=separate needs cop=COP2");
  }
  // The checks below are for any release, but only the release has read a vendor's file.
  if (!settings.config.empty()) settings.release = release;
  if (const Config* config = config_of(settings)) {
    for (const std::string& complaint : {unknown_section("system", settings.system, config->systems),
                                         unknown_section("memory", settings.memory, config->memory_modes)}) {
      if (!complaint.empty()) fail(ErrorKind::kBadInput, "{}", complaint);
    }
  }
  if (completions(settings).empty()) {
    Settings any_core = settings;
    any_core.core = {};
    if (!completions(any_core).empty()) {
      fail(ErrorKind::kBadInput, "Vela's legacy core does not compile for the Ethos-U85");
    }
    if (!settings.config.empty()) fail(ErrorKind::kBadInput, "config: no system and memory mode suit these options");
    fail(ErrorKind::kBadInput, "{} needs a system with DRAM, which {} does not have", settings.memory,
         settings.system.empty() ? settings.npu->name : settings.system);
  }
  settings.release = release;
  return settings;
}

std::vector<Settings> completions(const Settings& settings) {
  const auto allows = [&](std::string_view given, std::string_view name) {
    return (given.empty() || given == name) && (!settings.config.empty() || is_known(settings, name));
  };
  // Vela lets any NPU have any system, but products are mixed here only if the user named both the NPU and the system.
  const bool both_named = settings.npu != nullptr && !settings.system.empty();
  const Config* config = config_of(settings);
  // The first releases come without Arm/vela.ini.
  const bool has_no_file = settings.config.empty() && !is_known(settings, kPlainMemory);
  std::vector<Settings> list;
  for (const Npu& npu : npu_sim::all_npus()) {
    if ((settings.npu != nullptr && settings.npu != &npu) || !is_known(settings, npu.name)) continue;
    if (settings.core == kLegacyCore && npu.product == Product::kU85) continue;
    Settings whole = settings;
    whole.npu = &npu;
    if (config == nullptr || (has_no_file && settings.system.empty() && settings.memory.empty())) {
      list.push_back(whole);
      continue;
    }
    for (const System& system : config->systems) {
      const bool suits = system.product.value_or(npu.product) == npu.product;
      if (!allows(settings.system, system.name) || (!suits && !both_named)) continue;
      // A U55 cannot write through its second port.
      const bool has_dram = system.has_dram && (both_named || npu.product != Product::kU55);
      for (const MemoryMode& memory : config->memory_modes) {
        if (!allows(settings.memory, memory.name) || (memory.is_dedicated && !has_dram)) continue;
        std::tie(whole.system, whole.memory) = std::tie(system.name, memory.name);
        list.push_back(whole);
      }
    }
  }
  std::ranges::stable_partition(list, [](const Settings& each) { return each.npu->name == kDefaultNpu; });
  return list;
}

std::vector<std::string> command_line(const Settings& settings) {
  const Settings whole = completions(settings).front();
  Options values = settings.layout;
  values.insert({{"npu", std::string(whole.npu->name)},
                 {"optimise", std::string(settings.optimise)},
                 {"arena", settings.arena ? std::to_string(*settings.arena) : ""}});
  if (!settings.system.empty() || !settings.memory.empty() || !settings.config.empty()) {
    values.insert({{"config", std::string(settings.config.empty() ? "Arm/vela.ini" : settings.config)},
                   {"system", std::string(whole.system)},
                   {"memory", std::string(whole.memory)}});
  }
  std::vector<std::string> words;
  for (const Flag& flag : all_flags()) {
    if (value_of(values, flag.key).empty()) continue;
    words.emplace_back(flag.name);
    if (flag.implied.empty()) words.emplace_back(value_of(values, flag.key));
  }
  // A release that lacks the flag for this core has the core as its default.
  if (!settings.core.empty() && is_known(settings, option_for(settings.core))) {
    words.emplace_back(option_for(settings.core));
  }
  std::istringstream args{std::string(settings.args)};
  words.insert(words.end(), std::istream_iterator<std::string>(args), {});
  return words;
}

}  // namespace tosafuzz::targets::vela
