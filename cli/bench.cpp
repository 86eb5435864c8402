// The bench command: the benchmarks, and the gate against an earlier run.

#include "bench/run.h"
#include "bench/table.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "formats/earlier.h"
#include "formats/file.h"
#include "formats/json.h"
#include "triage/finding.h"

namespace tosafuzz::cli {
namespace {

using reports::kBenchFile;

constexpr int kDefaultRounds = 15;
constexpr int kMostRounds = 100;

bench::Plan plan_of(const Arguments& arguments) {
  bench::Plan plan = bench::default_plan();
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

/// `path` is a bench.json or its folder.
reports::BenchRun load_run(const std::filesystem::path& path) {
  const std::filesystem::path file = formats::is_folder(path) ? path / kBenchFile : path;
  const Bytes text = formats::read_file(file);
  return with_context(file.string(), [&] { return reports::parse_bench(as_text(text)); });
}

reports::BenchRun measure(const Arguments& arguments, const std::filesystem::path& out) {
  const int usual_rounds = arguments.quick ? 1 : kDefaultRounds;
  const int rounds = arguments.rounds ? parse_number("--rounds", *arguments.rounds, 1, kMostRounds) : usual_rounds;
  const bench::Plan plan = plan_of(arguments);
  formats::make_folder(out);
  ProgressLine progress;
  return run_rounds(plan, rounds, [&](int round) { progress.update("round {} of {}", round + 1, rounds); });
}

void add_gate(Report& report, const reports::BenchRun& baseline, const reports::BenchRun& run) {
  const reports::Regressions found = find_regressions(baseline, run);
  report.text += bench::to_text(found);
  report.json["gate"] = regressions_json(found);
  if (found.any()) report.status = ExitStatus::kFinding;
  if (found.timings + found.counts == 0) {
    report.status = ExitStatus::kBadInput;
    report.complaint = "nothing could be compared with the baseline";
  }
}

}  // namespace

Report bench_command(const Arguments& arguments) {
  // First, since it may be the file that this run replaces.
  const auto baseline = arguments.baseline ? std::optional(load_run(*arguments.baseline)) : std::nullopt;
  const std::filesystem::path out = arguments.out.value_or(std::string(kDefaultOut));
  const reports::BenchRun run = arguments.stored ? load_run(*arguments.stored) : measure(arguments, out);
  Report report{.text = bench::to_text(run), .json = bench_json(run)};
  if (run.timings.empty() && run.comparisons.empty() && run.vela.empty()) {
    report.status = ExitStatus::kBadInput;
    report.complaint = run.skipped.empty() ? "--filter matches nothing" : "everything was skipped";
    return report;
  }
  if (!arguments.stored) {
    formats::SetAside(out).move(kBenchFile);
    formats::write_file(out / kBenchFile, as_bytes(formats::json_text(report.json)));
    report.text += fmt::format("\nresults: {}\n", printable((out / kBenchFile).string()));
  }
  if (baseline) add_gate(report, *baseline, run);
  return report;
}

}  // namespace tosafuzz::cli
