// The bench command: the benchmarks, and the gate against an earlier run.

#include "bench/builds.h"
#include "bench/machine.h"
#include "bench/run.h"
#include "bench/table.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/model.h"
#include "cli/night.h"
#include "cli/progress.h"
#include "cli/scope.h"
#include "formats/earlier.h"
#include "formats/file.h"
#include "formats/json.h"
#include "triage/finding.h"

namespace tosafuzz::cli {
namespace {

using reports::kBenchFile;

constexpr int kDefaultRounds = 15;
constexpr int kDefaultCompilations = 5;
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

/// The models of --models by name, which is that of the file, or of its folder if the file is called "model".
std::map<std::string, std::filesystem::path> tracked_models(const Arguments& arguments) {
  std::map<std::string, std::filesystem::path> models;
  for (const std::string& given : arguments.models) {
    const std::vector<std::filesystem::path> paths = models_under(given);
    if (paths.empty()) fail(ErrorKind::kBadInput, "--models: {} holds no model", given);
    for (const std::filesystem::path& path : paths) {
      const std::filesystem::path whole = (std::filesystem::absolute(path) / "").lexically_normal().parent_path();
      const bool is_named = whole.stem() != "model" && whole.filename() != "desc.json";
      const std::string name = formats::is_folder(whole) ? whole.filename()
                               : is_named                ? whole.stem()
                                                         : whole.parent_path().filename();
      if (const auto [other, is_new] = models.emplace(name, whole); !is_new && other->second != whole) {
        fail(ErrorKind::kBadInput, "--models: {} and {} are both called '{}'", other->second.string(), whole.string(),
             name);
      }
    }
  }
  return models;
}

/// Builds each of the user's models with each target.
reports::BenchRun track(const Arguments& arguments, int samples) {
  const std::vector<std::string> texts =
      arguments.targets.empty() ? std::vector<std::string>{"builtin"} : arguments.targets;
  if (arguments.labels.size() != 1) check_labels(arguments, texts.size());
  std::vector<bench::Compiler> compilers;
  for (const std::string& text : texts) {
    const targets::TargetPtr target = targets::make_target(text);
    const std::string label =
        arguments.labels.empty() ? "" : arguments.labels[compilers.size() % arguments.labels.size()];
    compilers.push_back({target, build_of(*target, label).name});
  }
  reports::BenchRun run = bench::run_on_this_machine();
  ProgressLine progress;
  for (const auto& [name, path] : tracked_models(arguments)) {
    progress.update("{}", printable(name));
    Arguments own = arguments;
    own.path = path;
    const Model model = load_model(own, Use::kOnTarget);
    const triage::TestCase test = with_context(own.path, [&] { return test_of(model, model.inputs); });
    for (const bench::Compiler& compiler : compilers) add_build(run, compiler, name, test, samples);
  }
  return run;
}

reports::BenchRun measure(const Arguments& arguments, const std::filesystem::path& out) {
  if (arguments.models.empty() && !(arguments.targets.empty() && arguments.labels.empty())) {
    fail(ErrorKind::kBadInput, "--target and --label need --models");
  }
  const int usual_rounds = arguments.quick ? 1 : arguments.models.empty() ? kDefaultRounds : kDefaultCompilations;
  const int rounds = arguments.rounds ? parse_number("--rounds", *arguments.rounds, 1, kMostRounds) : usual_rounds;
  const bench::Plan plan = plan_of(arguments);
  formats::make_folder(out);
  if (!arguments.models.empty()) return track(arguments, rounds);
  ProgressLine progress;
  return run_rounds(plan, rounds, [&](int round) { progress.update("round {} of {}", round + 1, rounds); });
}

void add_gate(Report& report, const reports::Regressions& found) {
  report.text += bench::to_text(found);
  report.json["gate"] = regressions_json(found);
  if (found.any()) report.status = ExitStatus::kFinding;
  if (found.timings + found.counts + found.builds == 0 && !found.any()) {
    report.status = ExitStatus::kBadInput;
    report.complaint = "nothing could be compared with the baseline";
  }
}

}  // namespace

Report bench_command(const Arguments& arguments) {
  // First, since it may be the file that this run replaces.
  const auto baseline = arguments.baseline ? std::optional(load_run(*arguments.baseline)) : std::nullopt;
  if (arguments.max_growth && !baseline) fail(ErrorKind::kBadInput, "--max-growth needs --baseline");
  const double growth_factor = growth_factor_of(arguments);
  const std::filesystem::path out = arguments.out.value_or(std::string(kDefaultOut));
  const reports::BenchRun run = arguments.stored ? load_run(*arguments.stored) : measure(arguments, out);
  Report report{.text = bench::to_text(run), .json = bench_json(run)};
  const auto found = baseline ? std::optional(find_regressions(*baseline, run, growth_factor)) : std::nullopt;
  if (run.timings.empty() && run.comparisons.empty() && run.builds.empty() && !(found && found->any())) {
    report.status = ExitStatus::kBadInput;
    report.complaint = run.skipped.empty() ? "--filter matches nothing" : "everything was skipped";
    return report;
  }
  if (!arguments.stored) {
    formats::SetAside(out).move(kBenchFile);
    formats::write_file(out / kBenchFile, as_bytes(formats::json_text(report.json)));
    report.text += fmt::format("\nresults: {}\n", printable((out / kBenchFile).string()));
  }
  if (arguments.store) {
    tracker::Store store(*arguments.store, tracker::Store::Access::kWrite);
    store.history().add(run);
    store.commit();
    report.text += fmt::format("dashboard: {}\n", printable((store.folder() / reports::kDashboardFile).string()));
  }
  if (found) add_gate(report, *found);
  return report;
}

}  // namespace tosafuzz::cli
