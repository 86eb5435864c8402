#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

// A bench.json: what one run of `tosafuzz bench` measured.
namespace tosafuzz::reports {

inline constexpr int kBenchFormat = 1;
inline constexpr std::string_view kBenchFile = "bench.json";

/// `values` must not be empty.
double median_of(std::vector<double> values);

/// Repeated timings of one piece of work.
struct Timing {
  std::string name;             // Such as "kernels/conv2d_3x3". Unique in a run.
  std::vector<double> seconds;  // For doing it once. Never empty.
  double work = 0;              // How much that is, or 0.
  std::string work_unit;        // "MAC", "byte", "case" and so on.
  /// A peer's time shows how fast the machine is, and fails no gate.
  bool is_peer = false;

  double median() const;
};

/// A figure that is the same on every machine and in every run.
struct ExactCount {
  std::string name;
  int64_t value = 0;
};

/// A figure that the project aims at: mostly the ratio of two timings that took turns.
struct Comparison {
  std::string name;
  std::string meaning;  // Follows the value: "times as fast as Arm's reference model".
  double value = 0;
  double low = 0, high = 0;  // The least and the greatest of the rounds.
  std::optional<double> at_least, at_most;

  bool is_met() const { return value >= at_least.value_or(value) && value <= at_most.value_or(value); }
};

/// What one release of Vela made of one model.
struct VelaBuild {
  std::string version;
  std::string model;
  std::string npu;
  double compile_seconds = 0;
  int64_t stream_bytes = 0;
  int64_t constant_bytes = 0;
  int64_t scratch_bytes = 0;
  std::optional<int64_t> estimated_cycles;  // Vela's own estimate. Nothing was measured on an NPU.
};

struct BenchRun {
  std::string started;                          // UTC, as 2026-12-29T06:39:07Z.
  std::map<std::string, std::string> machine;   // "cpu", "cores", "instruction_set", "system".
  std::map<std::string, std::string> versions;  // "tosafuzz", "compiler", and each peer.
  std::vector<Timing> timings;
  std::vector<ExactCount> counts;
  std::vector<Comparison> comparisons;
  std::vector<VelaBuild> vela;
  std::map<std::string, std::string> skipped;  // What could not be measured, to why.
};

nlohmann::json bench_json(const BenchRun& run);
/// Throws kBadInput.
BenchRun parse_bench(std::string_view text);

}  // namespace tosafuzz::reports
