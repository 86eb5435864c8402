#include "profiling/views.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "formats/error.h"
#include "formats/json.h"
#include "npu_sim/timing/span.h"
#include "reports/columns.h"
#include "reports/page.h"

namespace tosafuzz::profiling {
namespace {

using Json = nlohmann::json;
using reports::Cells;

constexpr size_t kLongestName = 60;

std::string grouped(int64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string cpu_operators_of(const Json& build) {
  std::map<std::string, int> counts;
  for (const Json& name : build.at("cpu_operators")) ++counts[name];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts) parts.push_back(fmt::format("{} {}", count, name));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string side_by_side(const Json& builds) {
  std::vector<Cells> rows{{""}};
  for (size_t i = 0; i < builds.size(); ++i) rows.front().push_back(fmt::format("build {}", i + 1));
  const auto add_row = [&](const char* title, const char* key, const auto& cell_of) {
    Cells row{title};
    for (const Json& build : builds) {
      row.push_back(build.contains(key) && !build[key].is_null() ? cell_of(build, build[key]) : "-");
    }
    if (std::ranges::count(row, "-") < std::ssize(builds)) rows.push_back(std::move(row));
  };
  const auto text = [](const Json&, const Json& value) { return value.get<std::string>(); };
  const auto number = [](const Json&, const Json& value) { return grouped(value); };
  const auto beats = [](const Json& build, const Json& value) {
    return grouped(value.get<int64_t>() * build["beat_bytes"].get<int64_t>());
  };
  add_row("NPU", "npu", text);
  add_row("system", "system", text);
  add_row("memory mode", "memory", text);
  add_row("clock, MHz", "clock_mhz", number);
  add_row("estimated cycles", "cycles", number);
  add_row("estimated time, ms", "seconds",
          [](const Json&, const Json& value) { return fmt::format("{:.3f}", 1000 * value.get<double>()); });
  add_row("Vela's own estimate", "vela_cycles", number);
  add_row("SRAM, bytes", "sram_bytes", number);
  add_row("DRAM, bytes", "dram_bytes", number);
  add_row("flash, bytes", "flash_bytes", number);
  add_row("read from SRAM, bytes", "sram_read_beats", beats);
  add_row("written to SRAM, bytes", "sram_write_beats", beats);
  add_row("read from flash or DRAM, bytes", "ext_read_beats", beats);
  add_row("written to DRAM, bytes", "ext_write_beats", beats);
  add_row("operators on the CPU", "cpu_operators",
          [](const Json&, const Json& list) { return std::to_string(list.size()); });
  return reports::aligned(rows, "<" + std::string(builds.size(), '>'));
}

std::string layers_of(const Json& build) {
  std::vector<Cells> rows{{"layer", "operation", "elements", "parts", "cycles", "share", "bound by", "result"}};
  bool has_names = false;
  for (const Json& layer : build.at("layers")) {
    const std::string name = layer["tensor"];
    has_names = has_names || !name.empty();
    rows.push_back({std::to_string(rows.size() - 1), layer["operation"], grouped(layer["elements"]),
                    grouped(layer["parts"]), grouped(layer["cycles"]),
                    fmt::format("{:.1f}%", 100 * layer["cycles"].get<double>() / build["cycles"].get<double>()),
                    layer["bound"],
                    name.size() > kLongestName ? "..." + name.substr(name.size() - kLongestName) : name});
  }
  if (!has_names) rows.front().pop_back();
  return reports::aligned(rows, "><>>>><<");
}

}  // namespace

std::string caveat() {
  return fmt::format(
      "The cycles are an estimate, and leave out the CPU's time. Against Arm's FVP, on models that it was not fitted "
      "to, the estimate is off by {}% on average and by {}% at worst.",
      kMeanError, kWorstError);
}

std::string to_text(const Json& builds) {
  std::string heading;
  std::string details;
  for (size_t i = 0; i < builds.size(); ++i) {
    const Json& build = builds[i];
    heading += fmt::format("build {}: {}\n", i + 1, printable(build["name"].get<std::string>()));
    if (build.contains("error")) {
      heading += fmt::format("  {}\n", printable(build["error"].get<std::string>()));
      continue;
    }
    for (const Json& warning : build["warnings"]) {
      heading += fmt::format("  warning: {}\n", printable(warning.get<std::string>()));
    }
    if (!build["cpu_operators"].empty()) {
      heading += fmt::format("  on the CPU: {}\n", printable(cpu_operators_of(build)));
    }
    if (!build["layers"].empty()) details += fmt::format("\nthe layers of build {}:{}", i + 1, layers_of(build));
  }
  return fmt::format("{}{}{}\n{}\n", heading, side_by_side(builds), details, caveat());
}

std::string to_page(const Json& builds) {
  return reports::page_with(formats::compact_text(
      {{"profile", {{"builds", builds}, {"caveat", caveat()}, {"bounds", npu_sim::timing::kBoundNames}}}}));
}

std::string to_trace(const Json& builds) {
  constexpr int kOperations = 1;
  constexpr int kDmas = 2;
  Json events = Json::array();
  int process = 0;
  for (const Json& build : builds) {
    ++process;
    if (!build.contains("clock_mhz")) continue;
    const auto name = [&](const char* what, int thread, const Json& text) {
      events.push_back(
          {{"ph", "M"}, {"name", what}, {"pid", process}, {"tid", 10 * process + thread}, {"args", {{"name", text}}}});
    };
    name("process_name", kOperations, build["name"]);
    name("thread_name", kOperations, "operations (estimated)");
    name("thread_name", kDmas, "DMAs (estimated)");
    // Viewers count nanoseconds, and slices that overlap through rounding would be dropped.
    const auto nanoseconds = [&](const Json& cycles) {
      return 1000 * cycles.get<int64_t>() / build["clock_mhz"].get<int64_t>();
    };
    for (const Json& span : build["timeline"]) {
      const bool is_dma = span[2] < 0;
      Json event{{"ph", "X"},
                 {"pid", process},
                 {"tid", 10 * process + (is_dma ? kDmas : kOperations)},
                 {"name", "DMA"},
                 {"ts", static_cast<double>(nanoseconds(span[0])) / 1000},
                 {"dur", static_cast<double>(nanoseconds(span[1]) - nanoseconds(span[0])) / 1000},
                 {"args", {{"offset", span[3]}, {"cycles", span[1].get<int64_t>() - span[0].get<int64_t>()}}}};
      if (!is_dma) {
        const Json& layer = build["layers"][span[2].get<size_t>()];
        event["name"] = layer["operation"];
        event["args"].update({{"layer", span[2]}, {"result", layer["tensor"]}, {"bound by", layer["bound"]}});
      }
      events.push_back(std::move(event));
    }
  }
  return formats::compact_text(
      {{"traceEvents", events}, {"displayTimeUnit", "ns"}, {"otherData", {{"note", caveat()}}}});
}

}  // namespace tosafuzz::profiling
