#include "targets/vela/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <utility>

namespace tosafuzz::targets::vela {
namespace {

using npu_sim::Npu;
using npu_sim::Product;

constexpr std::string_view kDefaultNpu = "ethos-u55-256";

// The sections of Vela's Arm/vela.ini, with each product's default first.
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
constexpr auto kGoals = std::to_array<std::string_view>({"Performance", "Size"});

constexpr auto kCores = std::to_array<std::string_view>({kLegacyCore, "regor"});

/// Every system allows this mode, and generated graphs fit this arena with room to spare.
constexpr std::string_view kPlainMemory = "Shared_Sram";
constexpr int64_t kPlainArena = 2097152;

/// These keep the arena in DRAM, and use the SRAM as a cache.
bool is_dedicated(std::string_view memory) { return memory.starts_with("Dedicated"); }

template <class Items, class Name = std::identity>
std::string_view take_name(TargetOptions& options, const std::string& key, const Items& items, Name name = {}) {
  const std::optional<std::string> given = options.take(key);
  if (!given) return {};
  std::vector<std::string_view> names(items.size());
  std::ranges::transform(items, names.begin(), name);
  const auto found = std::ranges::find(names, *given);
  if (found == names.end()) {
    fail(ErrorKind::kBadInput, "unknown {} '{}'; the names are {}", key, *given,
         fmt::format("{}", fmt::join(names, ", ")));
  }
  return *found;
}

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

}  // namespace

bool Release::is_before(int major, int minor) const {
  std::pair<int, int> own;
  char point = 0;
  return std::istringstream(version) >> own.first >> point >> own.second && own < std::pair(major, minor);
}

std::string lacking(const Settings& settings) {
  for (const std::string_view name :
       {settings.npu != nullptr ? settings.npu->name : "", settings.system, settings.memory}) {
    if (!name.empty() && !is_known(settings, name)) return std::string(name);
  }
  const auto is_default = [&] { return (settings.core == kLegacyCore) == settings.release->is_before(5); };
  if (!settings.core.empty() && !is_known(settings, option_for(settings.core)) && !is_default()) {
    return fmt::format("core '{}'", settings.core);
  }
  return completions(settings).empty() ? "NPU with these options" : "";
}

Settings take_settings(TargetOptions& options) {
  const std::optional<std::string> npu = options.take("npu");
  const Settings settings{
      npu ? &npu_sim::npu_named(*npu) : nullptr,         take_name(options, "system", kSystems, &System::name),
      take_name(options, "memory", kMemoryModes),        take_name(options, "optimise", kGoals),
      options.take_number("arena", 0, int64_t{1} << 32), take_name(options, "core", kCores)};
  if (settings.core == kLegacyCore && completions(settings).empty() &&
      !completions({settings.npu, settings.system, settings.memory}).empty()) {
    fail(ErrorKind::kBadInput, "Vela's legacy core does not compile for the Ethos-U85");
  }
  if (completions(settings).empty()) {
    fail(ErrorKind::kBadInput, "{} needs a system with DRAM, which {} does not have", settings.memory,
         settings.system.empty() ? settings.npu->name : settings.system);
  }
  return settings;
}

std::vector<std::string> pairs_of(const Settings& settings) {
  std::vector<std::string> pairs;
  const auto add = [&](std::string_view key, std::string_view value) {
    if (!value.empty()) pairs.push_back(fmt::format("{}={}", key, value));
  };
  add("npu", settings.npu != nullptr ? settings.npu->name : "");
  add("system", settings.system);
  add("memory", settings.memory);
  add("optimise", settings.optimise);
  add("arena", settings.arena ? std::to_string(*settings.arena) : "");
  add("core", settings.core);
  return pairs;
}

std::vector<Settings> completions(const Settings& settings) {
  const auto allows = [&](std::string_view given, std::string_view name) {
    return (given.empty() || given == name) && is_known(settings, name);
  };
  // Vela lets any NPU have any system, but only a user who names both is taken to mean that.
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

Settings draw_settings(const Settings& settings, generators::Choices& choices) {
  // Evenly over the NPUs, and then over the three ways of using memory.
  std::vector<Settings> candidates = completions(settings);
  keep_one_drawn(candidates, choices, [](const Settings& each) { return each.npu; });
  keep_one_drawn(candidates, choices,
                 [](const Settings& each) { return is_dedicated(each.memory) ? "" : each.memory; });
  Settings drawn = choices.one_of(candidates);
  if (drawn.optimise.empty()) drawn.optimise = kGoals.at(choices.below(kGoals.size()));
  // Generated graphs are small, so it takes a small arena to make Vela cascade or spill.
  if (!drawn.arena) drawn.arena = choices.one_of<int64_t>({1024, 4096, 16384, 65536, 393216, kPlainArena});
  return drawn;
}

Settings on_npu(Settings settings, const Npu& npu) {
  const Product before = completions(settings).front().npu->product;
  settings.npu = &npu;
  if (npu.product == before) return settings;
  const bool had_system = !std::exchange(settings.system, {}).empty();
  if (completions(settings).empty()) settings.memory = kPlainMemory;
  if (had_system) settings.system = completions(settings).front().system;
  return settings;
}

std::vector<Settings> simpler_settings(const Settings& settings) {
  std::vector<Settings> list;
  const auto add = [&]<class T>(T Settings::* option, const std::type_identity_t<T>& plainest) {
    if (settings.*option != T{} && settings.*option != plainest) list.emplace_back(settings).*option = plainest;
  };
  add(&Settings::arena, kPlainArena);
  add(&Settings::optimise, kGoals.front());
  add(&Settings::memory, kPlainMemory);
  const Settings whole = completions(settings).front();
  add(&Settings::system, completions({.npu = whole.npu, .release = settings.release}).front().system);
  std::erase_if(list, [](const Settings& each) { return completions(each).empty(); });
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
  // A release that lacks the option has that core as its default.
  if (!settings.core.empty() && is_known(settings, option_for(settings.core))) {
    words.emplace_back(option_for(settings.core));
  }
  return words;
}

}  // namespace tosafuzz::targets::vela
