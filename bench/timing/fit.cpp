// Fits the timing model's free constants to published cycle counts, and measures its error with each model left out.
//
//   tosafuzz_fit DATA VELA
//
// DATA holds fvp/cycles.csv and the models in tflite/. VELA is Vela 5.0.0, which gives the builds that were measured.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "formats/file.h"
#include "npu_sim/timing/timer.h"
#include "targets/external_tool.h"
#include "targets/runtime/runtime.h"
#include "targets/vela/driver.h"

namespace tosafuzz::bench {
namespace {

using npu_sim::Product;
using npu_sim::timing::Constant;
using npu_sim::timing::Constants;
using npu_sim::timing::MemoryMode;

constexpr std::string_view kFittedPlatform = "fvp_timing_adapter_on";
constexpr int64_t kCacheBytes = 393216;
constexpr auto kFamilies = std::to_array<std::string_view>({"U55", "U65", "U85"});

struct FreeConstant {
  std::string_view name;
  Constant constant;
  std::set<Product> products;
  /// A fit begins in the middle of these.
  std::vector<double> candidates;
  /// Whether each core has one.
  bool is_per_core = false;
};

const std::vector<FreeConstant>& free_constants() {
  using enum Constant;
  using enum Product;
  static const std::vector<FreeConstant> list{
      {"bus latency", kBusLatency, {kU55, kU65, kU85}, {1, 3, 6, 12, 24}},
      {"command cycles", kCommandCycles, {kU55, kU65, kU85}, {1, 1.5, 2, 3, 4}},
      {"job cycles", kJobCycles, {kU55, kU65, kU85}, {0, 2, 4, 8, 16}},
      {"output latency", kOutputLatency, {kU55, kU65, kU85}, {8, 16, 32, 64, 128}},
      {"start cycles", kStartCycles, {kU55, kU65, kU85}, {125, 250, 500, 1000, 2000}},
      {"U55 command buffer", kCommandBuffer, {kU55}, {64, 128, 256, 512, 1024}},
      {"U65 command buffer", kCommandBuffer, {kU65}, {64, 128, 256, 512, 1024}},
      {"U85 command buffer", kCommandBuffer, {kU85}, {64, 128, 256, 512, 1024}},
      {"U55 and U65 scale buffer", kScaleBuffer, {kU55, kU65}, {64, 128, 256, 512, 1024}, true},
      {"U85 scale buffer", kScaleBuffer, {kU85}, {64, 128, 256, 512, 1024}},
      {"U55 DMA buffer", kDmaBuffer, {kU55}, {128, 256, 512, 1024, 2048}},
      {"U65 DMA buffer", kDmaBuffer, {kU65}, {1024, 2048, 4096, 8192, 16384}},
      {"U55 weight buffer", kWeightBuffer, {kU55}, {128, 256, 512, 1024, 2048}},
      {"U65 weight buffer", kWeightBuffer, {kU65}, {512, 1024, 2048, 4096, 8192}, true},
  };
  return list;
}

/// A value for each free constant.
using Values = std::vector<double>;

/// One line of cycles.csv.
class Measurement {
 public:
  Measurement(std::map<std::string, std::string> cells, const std::filesystem::path& data, targets::vela::Driver& vela)
      : cells_(std::move(cells)), npu_(npu_sim::npu_named(cells_.at("npu"))) {
    targets::vela::Settings settings{&npu_, cell("system_config"), cell("memory_mode"), "Performance"};
    if (is_dedicated()) settings.arena = kCacheBytes;
    const Bytes model = formats::read_file(data / "tflite" / cell("model") / "model.tflite");
    const npu_sim::Executable executable =
        npu_sim::read_executable(vela.compile(frontends::kTflite, model, settings, std::chrono::minutes(10)).model);
    std::vector<Bytes> inputs;
    inputs.reserve(executable.inputs.size());
    for (const npu_sim::ArenaTensor& input : executable.inputs) inputs.emplace_back(input.bytes());
    const npu_sim::Run run = targets::Runtime(executable)
                                 .invoke(std::vector<ByteView>(inputs.begin(), inputs.end()),
                                         {.on_work = [&](const auto& work) { work_.push_back(work); }});
    if (run.error) throw Error(*run.error);
  }

  const std::string& cell(const std::string& column) const { return cells_.at(column); }
  std::string_view family() const { return kFamilies.at(static_cast<size_t>(npu_.product)); }
  /// The relative error of a figure.
  double error_of(double figure, const std::string& column = "cycles") const {
    return figure / std::stod(cell(column)) - 1;
  }

  struct Estimate {
    double cycles;
    npu_sim::timing::BusBeats beats;
  };
  /// Without values, the constants are those of the table.
  const Estimate& estimate(const Values& values) const {
    Constants constants(npu_);
    for (size_t i = 0; i < values.size(); ++i) {
      const FreeConstant& each = free_constants()[i];
      if (each.products.contains(npu_.product)) {
        constants[each.constant] = values[i] * (each.is_per_core ? npu_.cores : 1);
      }
    }
    if (const auto known = estimates_.find(constants); known != estimates_.end()) return known->second;
    const bool has_delays = cell("platform") != "fvp_timing_adapter_off";
    npu_sim::timing::Timer timer(npu_, npu_sim::timing::system_for(npu_, has_delays ? "" : "corstone-310"),
                                 is_dedicated() ? MemoryMode::kDedicatedSram : MemoryMode::kSharedSram, constants);
    for (const npu_sim::Work& work : work_) timer.add(work);
    return estimates_[constants] = {timer.now(), timer.beats()};
  }

 private:
  bool is_dedicated() const { return cell("memory_mode") == "Dedicated_Sram"; }

  std::map<std::string, std::string> cells_;
  const npu_sim::Npu& npu_;
  std::vector<npu_sim::Work> work_;
  mutable std::map<Constants, Estimate> estimates_;
};

std::vector<Measurement> read_measurements(const std::filesystem::path& data, const std::filesystem::path& program) {
  targets::vela::Driver vela(std::filesystem::absolute(program), {}, /*command_only=*/true);
  const Bytes table = formats::read_file(data / "fvp/cycles.csv");
  std::vector<std::string> columns;
  std::vector<Measurement> measurements;
  for (const std::string_view line : targets::lines_of(as_text(table))) {
    std::map<std::string, std::string> cells;
    const bool is_heading = columns.empty();
    for (const auto cell : std::views::split(line, ',')) {
      if (is_heading) columns.emplace_back(cell.begin(), cell.end());
      cells.emplace(columns.at(is_heading ? 0 : cells.size()), std::string_view(cell));
    }
    if (!is_heading) measurements.emplace_back(std::move(cells), data, vela);
  }
  return measurements;
}

/// Changes one constant at a time, while that lessens the squared errors of all models but one by a twentieth. A
/// smaller gain means that these models hardly depend on the constant, and cannot tell its value.
Values fit(std::span<const Measurement> measurements, std::string_view left_out) {
  const auto loss = [&](const Values& values) {
    double sum = 0;
    for (const Measurement& each : measurements) {
      if (each.cell("platform") != kFittedPlatform || each.cell("model") == left_out) continue;
      sum += std::pow(each.error_of(each.estimate(values).cycles), 2);
    }
    return sum;
  };
  Values best;
  for (const FreeConstant& each : free_constants()) best.push_back(each.candidates[each.candidates.size() / 2]);
  for (;;) {
    Values next = best;
    for (size_t i = 0; i < best.size(); ++i) {
      const std::vector<double>& candidates = free_constants()[i].candidates;
      const int64_t place = std::ranges::find(candidates, best[i]) - candidates.begin();
      for (const int64_t neighbour : {place - 1, place + 1}) {
        Values other = best;
        other[i] = candidates[std::clamp<int64_t>(neighbour, 0, std::ssize(candidates) - 1)];
        if (loss(other) < loss(next)) next = other;
      }
    }
    if (loss(next) > 0.95 * loss(best)) return best;
    best = next;
  }
}

class Errors {
 public:
  void add(const std::string& group, double error) { sizes_[group].push_back(100 * std::abs(error)); }

  void print() const {
    for (const auto& [group, sizes] : sizes_) {
      double sum = 0;
      for (const double size : sizes) sum += size;
      fmt::print("{:<60} {:>2} rows, mean {:5.1f}%, worst {:5.1f}%\n", group, sizes.size(),
                 sum / static_cast<double>(sizes.size()), std::ranges::max(sizes));
    }
  }

 private:
  std::map<std::string, std::vector<double>> sizes_;
};

void report(std::span<const Measurement> measurements) {
  std::map<std::string, Values> fits;
  Errors errors;
  for (const Measurement& each : measurements) {
    const std::string& model = each.cell("model");
    if (!fits.contains(model)) fmt::print("without {}: {}\n", model, fits[model] = fit(measurements, model));
    const auto& [cycles, beats] = each.estimate({});
    const double unseen = each.error_of(each.estimate(fits[model]).cycles);
    const std::string& platform = each.cell("platform");
    fmt::print("{:<22} {:<14} {:<22} {:+6.1f}%, left out {:+6.1f}%", model, each.cell("npu"), platform,
               100 * each.error_of(cycles), 100 * unseen);
    for (const std::string_view family : {each.family(), std::string_view("all")}) {
      errors.add(fmt::format("{}, {}, the table's constants", platform, family), each.error_of(cycles));
      errors.add(fmt::format("{}, {}, left out of the fit", platform, family), unseen);
      errors.add(fmt::format("{}, {}, Vela's estimate", platform, family),
                 each.error_of(std::stod(each.cell("vela_estimate"))));
    }
    for (const auto& [column, figure] : {std::pair("sram_read_beats", beats.sram_read),
                                         {"sram_write_beats", beats.sram_written},
                                         {"ext_read_beats", beats.external_read},
                                         {"ext_write_beats", beats.external_written}}) {
      if (each.cell(column).empty()) continue;
      errors.add(column, each.error_of(std::round(figure), column));
      fmt::print(", {} {:+.1f}%", column, 100 * each.error_of(std::round(figure), column));
    }
    fmt::print("\n");
  }
  errors.print();
  const Values values = fit(measurements, {});
  for (size_t i = 0; i < values.size(); ++i) fmt::print("{}: {}\n", free_constants()[i].name, values[i]);
}

}  // namespace
}  // namespace tosafuzz::bench

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::invalid_argument("usage: tosafuzz_fit DATA VELA");
    tosafuzz::bench::report(tosafuzz::bench::read_measurements(argv[1], argv[2]));
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 2;
  }
}
