#include "npu_sim/timing/system.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "formats/file.h"
#include "formats/json.h"
#include "npu_sim/isa/compiled_model.h"

namespace tosafuzz::npu_sim::timing {
namespace {

constexpr int64_t kLargestSetting = 65535;

constexpr auto kSettings = std::to_array<std::pair<std::string_view, int64_t MemoryTiming::*>>({
    {"read_latency", &MemoryTiming::read_latency},
    {"write_latency", &MemoryTiming::write_latency},
    {"max_reads", &MemoryTiming::max_reads},
    {"max_writes", &MemoryTiming::max_writes},
    {"pulse_on", &MemoryTiming::pulse_on},
    {"pulse_off", &MemoryTiming::pulse_off},
    {"bandwidth_cap", &MemoryTiming::bandwidth_cap},
});

int64_t setting_from(const nlohmann::json& value, std::string_view key, int64_t least) {
  if (!value.is_number() || value < least || value > kLargestSetting || value != value.get<int64_t>()) {
    fail(ErrorKind::kBadInput, "\"{}\" must be a whole number from {} to {}", key, least, kLargestSetting);
  }
  return value;
}

void read_memory(const nlohmann::json& settings, MemoryTiming& memory) {
  if (!settings.is_object()) fail(ErrorKind::kBadInput, "it must be a JSON object");
  for (const auto& item : settings.items()) {
    const auto* const setting = std::ranges::find(kSettings, item.key(), [](const auto& each) { return each.first; });
    if (setting == kSettings.end()) {
      fail(ErrorKind::kBadInput, "unknown key \"{:.80}\"; the keys are {}", item.key(),
           fmt::to_string(fmt::join(std::views::keys(kSettings), ", ")));
    }
    memory.*setting->second = setting_from(item.value(), item.key(), 0);
  }
  if (memory.pulse_on == 0 && (memory.pulse_off > 0 || memory.bandwidth_cap > 0)) {
    fail(ErrorKind::kBadInput, "\"pulse_on\" must be above 0, unless \"pulse_off\" and \"bandwidth_cap\" are 0 too");
  }
}

bool is_for_some_npus_only(std::string_view name) { return name == "corstone-300" || name == "corstone-320"; }

}  // namespace

bool is_in_sram(int region, MemoryMode mode) {
  if (mode == MemoryMode::kSramOnly || region == kFastScratchRegion) return true;
  return region != kConstantRegion && mode == MemoryMode::kSharedSram;
}

/// The settings are those of the timing adapters in Arm's ML Embedded Evaluation Kit, and the clocks those of vela.ini.
System default_system(const Npu& npu) {
  if (npu.product == Product::kU55) {
    return {"corstone-300", 500, {32, 32, 8, 8, 3999, 1, 4000}, {64, 0, 2, 0, 320, 80, 50}};
  }
  if (npu.product == Product::kU65) {
    return {"corstone-300", 1000, {32, 32, 16, 16, 3999, 1, 4000}, {500, 250, 24, 12, 4000, 1000, 1172}};
  }
  if (npu.macs <= 256) {
    return {"corstone-320", 500, {16, 16, 8, 8, 3999, 1, 4000}, {250, 125, 24, 12, 4000, 1000, 2344}};
  }
  // The kit asks for 64 reads, which the adapter's six bits hold as 0.
  return {"corstone-320", 1000, {32, 32, 8, 8, 3999, 1, 4000}, {500, 250, 0, 32, 4000, 1000, 3750}};
}

System parse_system(std::string_view text, System system) {
  const nlohmann::json settings = formats::parse_json(text);
  if (!settings.is_object()) fail(ErrorKind::kBadInput, "a system must be a JSON object");
  for (const auto& item : settings.items()) {
    if (item.key() == "clock_mhz") {
      system.clock_mhz = setting_from(item.value(), item.key(), 1);
    } else if (item.key() == "sram" || item.key() == "external") {
      with_context(item.key(),
                   [&] { read_memory(item.value(), item.key() == "sram" ? system.sram : system.external); });
    } else {
      fail(ErrorKind::kBadInput, "unknown key \"{:.80}\"; the keys are clock_mhz, sram, external", item.key());
    }
  }
  return system;
}

System system_for(const Npu& npu, const std::string& text) {
  System system = default_system(npu);
  if (text.empty() || text == system.name) return system;
  if (text == "corstone-310") return {text, system.clock_mhz};
  if (is_for_some_npus_only(text)) {
    fail(ErrorKind::kBadInput, "{} has no {}, whose system is {}", text, npu.name, system.name);
  }
  if (!formats::path_exists(text)) {
    fail(ErrorKind::kBadInput,
         "'{}' is neither a file nor one of the systems corstone-300, corstone-310 and corstone-320", text);
  }
  system.name = std::filesystem::path(text).filename();
  const Bytes file = formats::read_file(text);
  return with_context(text, [&] { return parse_system(as_text(file), system); });
}

void check_system(const std::string& text) {
  if (!is_for_some_npus_only(text)) system_for(all_npus().front(), text);
}

}  // namespace tosafuzz::npu_sim::timing
