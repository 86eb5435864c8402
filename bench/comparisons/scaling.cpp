// How time and memory grow with a graph.

#include "bench/comparisons/comparisons.h"
#include "bench/graphs.h"
#include "bench/machine.h"
#include "bench/models.h"
#include "formats/file.h"
#include "oracle/oracle.h"
#include "targets/runtime/simulated.h"
#include "tosa/serializer/serializer.h"

namespace tosafuzz::bench {
namespace {

constexpr Goal kNearlyLinear{.at_most = 12};

struct Growth {
  std::string_view what;
  Example (*example)(int scale);
};

/// 1,000 operators on small images, and 4 on images of 256,000 elements.
constexpr std::array<Growth, 2> kGrowths{{
    {"operators", [](int scale) { return layered_example(250 * scale, 4, 4); }},
    {"elements", [](int scale) { return layered_example(1, 100 * scale, 160); }},
}};

Contender reading_and_running(const Example& example) {
  return in_this_process([&example, file = tosa::serialize(example.graph)] {
    value_or_throw(oracle::run(tosa::deserialize(file), example.inputs));
  });
}

/// Writing, reading, optimising, compiling and simulating.
Contender on_builtin_target(const Example& example) {
  return in_this_process([&example, target = targets::make_target("builtin"),
                          expected = value_or_throw(oracle::run(example.graph, example.inputs))] {
    const targets::Execution execution = value_or_throw(target->run({example.graph, example.inputs}));
    if (execution.stage != targets::kSimulatorStage) fail(kWrongResult, "not compiled: {}", execution.stopped_because);
    expect_outputs(execution.outputs, expected);
  });
}

void time_growth(Round& round, const std::string& name, const Growth& growth, Contender (*work)(const Example&)) {
  const Example small = growth.example(1);
  const Example large = growth.example(10);
  const std::vector<double> seconds = take_turns({work(small), work(large)}, round.plan.quick);
  round.add_timing(name + "/1x", macs_of(small.graph), seconds[0]);
  round.add_timing(name + "/10x", macs_of(large.graph), seconds[1]);
  round.add_comparison(name, seconds[1] / seconds[0], fmt::format("times the time for ten times the {}", growth.what),
                       kNearlyLinear);
}

/// Counts only what a command needs beyond its needs for a tiny graph.
void memory_growth(Round& round, const std::string& name, const Growth& growth, const std::string& command) {
  const std::string graph = round.plan.scratch / "scaled.tosa";
  const std::string stream = round.plan.scratch / "scaled.tflite";
  const auto peak_for = [&](int scale) {
    formats::write_file(graph, tosa::serialize((scale == 0 ? layered_example(1, 4, 4) : growth.example(scale)).graph));
    const std::string program = own_folder() / "tosafuzz";
    if (command == "run") return static_cast<double>(peak_memory_of({program, "run", graph}));
    const int64_t compiling = peak_memory_of({program, "compile", graph, "-o", stream});
    return static_cast<double>(command == "compile" ? compiling : peak_memory_of({program, "sim", stream}));
  };
  // The kernel's count of pages is rough, which matters for the small figures.
  const auto usual_peak_for = [&](int scale) {
    return reports::median_of({peak_for(scale), peak_for(scale), peak_for(scale), peak_for(scale), peak_for(scale)});
  };
  const double fixed = usual_peak_for(0);
  const double small = usual_peak_for(1) - fixed;
  const double large = peak_for(10) - fixed;
  if (small <= 0) fail(kWrongResult, "the smaller graph took no memory");
  round.add_comparison(name, large / small, fmt::format("times the memory for ten times the {}", growth.what),
                       kNearlyLinear);
}

}  // namespace

void measure_scaling(Round& round) {
  for (const auto& row :
       {std::make_pair("oracle", reading_and_running), std::make_pair("builtin", on_builtin_target)}) {
    for (const Growth& growth : kGrowths) {
      const std::string name = fmt::format("scaling/time/{}/{}", row.first, growth.what);
      round.measure(name, [&] { time_growth(round, name, growth, row.second); });
    }
  }
}

void measure_memory(Round& round) {
  for (const std::string command : {"run", "compile", "sim"}) {
    for (const Growth& growth : kGrowths) {
      if (command == "compile" && growth.what == "elements") continue;  // It holds no feature map.
      const std::string name = fmt::format("scaling/memory/{}/{}", command, growth.what);
      round.measure(name, [&] { memory_growth(round, name, growth, command); });
    }
  }
  const std::string name = "scaling/memory/run/mobilenet";
  round.measure(name, [&] {
    const std::filesystem::path folder = read_model(round.plan, kMobileNet).folder;
    const auto peak = static_cast<double>(peak_memory_of({own_folder() / "tosafuzz", "run", folder}));
    round.add_comparison(name, peak / 1e6, "MB at the peak, for the whole process", {.at_most = 64});
  });
}

}  // namespace tosafuzz::bench
