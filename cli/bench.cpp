// The bench command: the benchmarks, and the gate against an earlier run.

#include "bench/run.h"
#include "bench/table.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "formats/file.h"
#include "triage/finding.h"

namespace tosafuzz::cli {
namespace {

constexpr int kDefaultRounds = 15;
constexpr int kMostRounds = 100;

bench::Plan plan_of(const Arguments& arguments) {
  bench::Plan plan = bench::default_plan(arguments.program);
  plan.filter = arguments.filter;
  plan.quick = arguments.quick;
  if (arguments.data) {
    plan.data = *arguments.data;
    if (!formats::is_folder(plan.data / "models")) {
      fail(ErrorKind::kBadInput, "--data: {} is not a folder", (plan.data / "models").string());
    }
  }
  if (arguments.python) plan.python = *arguments.python;
  if (!arguments.velas.empty()) plan.velas = arguments.velas;
  return plan;
}

}  // namespace

Report bench_command(const Arguments& arguments) {
  const int usual_rounds = arguments.quick ? 1 : kDefaultRounds;
  const int rounds = arguments.rounds ? parse_number("--rounds", *arguments.rounds, 1, kMostRounds) : usual_rounds;
  const bench::Plan plan = plan_of(arguments);
  const std::filesystem::path out = arguments.out.value_or(std::string(kDefaultOut));
  formats::make_folder(out);

  ProgressLine progress;
  const reports::BenchRun run =
      run_rounds(plan, rounds, [&](int round) { progress.update("round {} of {}", round + 1, rounds); });
  Report report{.text = bench::to_text(run), .json = bench_json(run)};
  if (run.timings.empty() && run.comparisons.empty() && run.vela.empty()) {
    report.status = ExitStatus::kBadInput;
    report.complaint = run.skipped.empty() ? "--filter matches nothing" : "everything was skipped";
    return report;
  }
  formats::write_file(out / "bench.json", as_bytes(triage::json_text(report.json)));
  report.text += fmt::format("\nresults: {}\n", printable((out / "bench.json").string()));
  return report;
}

}  // namespace tosafuzz::cli
