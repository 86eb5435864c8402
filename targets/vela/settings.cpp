#include "targets/vela/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <sstream>
#include <utility>

namespace tosafuzz::targets::vela {
namespace {

using npu_sim::Npu;
using npu_sim::Product;

constexpr std::string_view kDefaultNpu = "ethos-u55-256";

// A system configuration in Vela's Arm/vela.ini. kSystems lists each product's default first.
struct System {
  std::string_view name;
  Product product;
  bool has_dram;
};

constexpr auto kSystems = std::to_array<System>({
    {"Ethos_U55_High_End_Embedded", Product::kU55, false},
    {"Ethos_U55_Deep_Embedded", Product::kU55, false},
    {"Ethos_U65_Client_Server", Product::kU65, true},
    {"Ethos_U65_High_End", Product::kU65, true},
    {"Ethos_U65_Mid_End", Product::kU65, true},
    {"Ethos_U65_Embedded", Product::kU65, false},
    {"Ethos_U85_SYS_DRAM_Mid", Product::kU85, true},
    {"Ethos_U85_SYS_DRAM_Low", Product::kU85, true},
    {"Ethos_U85_SYS_DRAM_High", Product::kU85, true},
    {"Ethos_U85_SYS_Flash_Low", Product::kU85, false},
    {"Ethos_U85_SYS_Flash_High", Product::kU85, false},
});

constexpr auto kMemoryModes =
    std::to_array<std::string_view>({"Dedicated_Sram_384KB", "Shared_Sram", "Sram_Only", "Dedicated_Sram",
                                     "Dedicated_Sram_256KB", "Dedicated_Sram_512KB"});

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

/// Returns whether the memory mode keeps the arena in DRAM, and uses the SRAM as a cache.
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

std::vector<std::string> default_system(const Settings& settings) {
  const std::vector<Settings> own = completions(settings);
  if (settings.system.empty() || own.empty()) return {};
  return {std::string(completions({.npu = own.front().npu, .release = settings.release}).front().system)};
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
  for (const std::string_view name :
       {settings.npu != nullptr ? settings.npu->name : "", settings.system, settings.memory}) {
    if (!name.empty() && !is_known(settings, name)) return std::string(name);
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
  Option system{.key = "system",
                .plainer = [=](const Options& options) { return default_system(settings_of(options, release)); }};
  for (const System& each : kSystems) system.values.emplace_back(each.name);
  // Generated graphs are small, so it takes a small arena to make Vela cascade or spill.
  const Option arena{
      "arena", {}, {"1024", "4096", "16384", "65536", "393216", kPlainArena}, kPlainArena, [](const std::string& text) {
        return std::to_string(number_for("arena", text, 0, int64_t{1} << 32));
      }};
  return {npu,
          system,
          {"memory", {kMemoryModes.begin(), kMemoryModes.end()}, {}, std::string(kPlainMemory)},
          {"optimise", {"Performance", "Size"}, {"Performance", "Size"}, "Performance"},
          arena,
          {"core", {std::string(kLegacyCore), "regor"}},
          {.key = "args", .plainest = "", .parse = std::identity()}};
}

Settings settings_of(const Options& options, const Release* release) {
  Settings settings{options.contains("npu") ? &npu_sim::npu_named(value_of(options, "npu")) : nullptr,
                    value_of(options, "system"),
                    value_of(options, "memory"),
                    value_of(options, "optimise"),
                    std::nullopt,
                    value_of(options, "core"),
                    value_of(options, "args")};
  if (options.contains("arena")) settings.arena = std::stoll(options.at("arena"));
  if (completions(settings).empty()) {
    if (!completions({settings.npu, settings.system, settings.memory}).empty()) {
      fail(ErrorKind::kBadInput, "Vela's legacy core does not compile for the Ethos-U85");
    }
    fail(ErrorKind::kBadInput, "{} needs a system with DRAM, which {} does not have", settings.memory,
         settings.system.empty() ? settings.npu->name : settings.system);
  }
  settings.release = release;
  return settings;
}

std::vector<Settings> completions(const Settings& settings) {
  const auto allows = [&](std::string_view given, std::string_view name) {
    return (given.empty() || given == name) && is_known(settings, name);
  };
  // Vela lets any NPU have any system, but products are mixed here only if the user named both the NPU and the system.
  const bool both_named = settings.npu != nullptr && !settings.system.empty();
  std::vector<Settings> list;
  for (const Npu& npu : npu_sim::all_npus()) {
    if (!allows(settings.npu != nullptr ? settings.npu->name : "", npu.name)) continue;
    if (settings.core == kLegacyCore && npu.product == Product::kU85) continue;
    Settings whole = settings;
    whole.npu = &npu;
    // The first releases come without Arm/vela.ini.
    if (!is_known(settings, kPlainMemory) && settings.system.empty() && settings.memory.empty()) list.push_back(whole);
    for (const System& system : kSystems) {
      if (!allows(settings.system, system.name) || (system.product != npu.product && !both_named)) continue;
      for (const std::string_view memory : kMemoryModes) {
        if (!allows(settings.memory, memory) || (is_dedicated(memory) && !system.has_dram)) continue;
        std::tie(whole.system, whole.memory) = std::tie(system.name, memory);
        list.push_back(whole);
      }
    }
  }
  std::ranges::stable_partition(list, [](const Settings& each) { return each.npu->name == kDefaultNpu; });
  return list;
}

std::vector<std::string> command_line(const Settings& settings) {
  const Settings whole = completions(settings).front();
  std::vector<std::string> words;
  const auto add = [&](const char* option, std::string_view value) {
    words.insert(words.end(), {option, std::string(value)});
  };
  add("--accelerator-config", whole.npu->name);
  if (!settings.system.empty() || !settings.memory.empty()) {
    add("--config", "Arm/vela.ini");
    add("--system-config", whole.system);
    add("--memory-mode", whole.memory);
  }
  if (!settings.optimise.empty()) add("--optimise", settings.optimise);
  if (settings.arena) add("--arena-cache-size", std::to_string(*settings.arena));
  // A release that lacks the flag for this core has the core as its default.
  if (!settings.core.empty() && is_known(settings, option_for(settings.core))) {
    words.emplace_back(option_for(settings.core));
  }
  std::istringstream args{std::string(settings.args)};
  words.insert(words.end(), std::istream_iterator<std::string>(args), {});
  return words;
}

}  // namespace tosafuzz::targets::vela
