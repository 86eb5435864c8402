// `tosafuzz bench` starts this program with "--round FOLDER" for each round. By itself, it is a Google Benchmark
// program of the suites.

#include <benchmark/benchmark.h>

#include <nlohmann/json.hpp>

#include "bench/comparisons/comparisons.h"
#include "bench/run.h"
#include "bench/suites/suites.h"
#include "formats/allocator.h"
#include "formats/file.h"
#include "formats/json.h"
#include "triage/finding.h"

namespace tosafuzz::bench {
namespace {

void run_round(const std::filesystem::path& scratch) {
  formats::confine_temporary_folders(scratch / "temporary");
  Round round(nlohmann::json::from_cbor(formats::read_file(scratch / kPlanFile)));
  // Memory is first, while this process is small.
  if (round.plan.round == 0) {
    measure_memory(round);
    measure_memory_of_operations(round);
    compare_data_sets(round);
  }
  compare_oracles(round);
  compare_simulator(round);
  compare_campaigns(round);
  compare_serializers(round);
  measure_scaling(round);
  measure_operations(round);
  run_suites(round);
  if (!round.results.timings.empty()) measure_yardsticks(round);
  if (round.plan.round == 0) compare_vela_releases(round);
  formats::write_file(scratch / kRoundFile, as_bytes(formats::json_text(bench_json(round.results))));
}

int run(int argc, char** argv) {
  formats::keep_freed_memory();
  if (argc == 3 && std::string_view(argv[1]) == "--round") {
    run_round(argv[2]);
    return 0;
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  run_suites_alone();
  return 0;
}

}  // namespace
}  // namespace tosafuzz::bench

int main(int argc, char** argv) {
  try {
    return tosafuzz::bench::run(argc, argv);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 2;
  }
}
