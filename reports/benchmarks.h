#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "targets/execution.h"

// The contents of bench.json: what one run of `tosafuzz bench` measured.
namespace tosafuzz::reports {

inline constexpr int kBenchFormat = 1;
inline constexpr std::string_view kBenchFile = "bench.json";

/// `values` must not be empty.
double median_of(std::vector<double> values);

/// Repeated timings of one piece of work.
struct Timing {
  std::string name;             // Such as "kernels/conv2d_3x3". Unique in a run.
  std::vector<double> seconds;  // Each round's time for doing the work once. Never empty.
  double work = 0;              // The amount of work in `work_unit`s, or 0.
  std::string work_unit;        // "MAC", "byte", "case" and so on.
  /// Whether this times a comparison program. Such a time measures the machine's speed, and fails no gate.
  bool is_peer = false;

  double median() const;
};

/// A figure that is the same on every machine and in every run.
struct ExactCount {
  std::string name;
  int64_t value = 0;
};

/// A figure that may have a goal. Most are the ratio of two timings that were measured in alternation.
struct Comparison {
  std::string name;
  std::string meaning;  // The words after the value, such as "times as fast as Arm's reference model".
  double value = 0;
  double low = 0, high = 0;  // The least and the greatest value over the rounds.
  std::optional<double> at_least, at_most;

  bool is_met() const { return value >= at_least.value_or(value) && value <= at_most.value_or(value); }
};

/// The figures of one model as one build of a compiler made it.
struct ModelBuild {
  std::string version;
  std::string model;
  std::string npu;
  /// Its label, or its version with a hash. The first release stored none, so the version then stands for it.
  std::string build;
  /// The compiler's name and its options besides the NPU, such as "vela:optimise=Size".
  std::string target = "vela";
  double compile_seconds = 0;  // The median, in processor time.
  int64_t compile_bytes = 0;   // The compiler's peak memory, or 0 if that is not known.
  int64_t operators = 0;       // Of the source model.
  targets::Costs costs;

  /// What stays the same from build to build, such as "vela/kws/ethos-u55-128".
  std::string name() const;
};

struct BenchRun {
  std::string started;                          // UTC, as 2026-12-29T06:39:07Z.
  std::map<std::string, std::string> machine;   // "cpu", "cores", "instruction_set", "system".
  std::map<std::string, std::string> versions;  // "tosafuzz", "compiler", and each peer.
  std::vector<Timing> timings;
  std::vector<ExactCount> counts;
  std::vector<Comparison> comparisons;
  std::vector<ModelBuild> builds;
  std::map<std::string, std::string> skipped;  // Maps what could not be measured to the reason.
};

nlohmann::json bench_json(const BenchRun& run);
/// Throws kBadInput.
BenchRun parse_bench(std::string_view text);

}  // namespace tosafuzz::reports
