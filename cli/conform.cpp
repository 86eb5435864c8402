// The conform command: a matrix of operators and types.

#include "fuzz/conform.h"

#include <map>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/scope.h"
#include "formats/file.h"
#include "generators/features.h"

namespace tosafuzz::cli {
namespace {

/// The rows of a profile include those of its extensions. These two add none, and would blur the others.
tosa::Parts rows_of(const Arguments& arguments) {
  const tosa::Parts scope = scope_of(arguments);
  if (!arguments.extensions.empty()) return scope;
  return (scope | tosa::part::kControlFlow | tosa::part::kVariable) &
         ~(tosa::part::kDynamic | tosa::part::kInexactRound);
}

}  // namespace

Report conform_command(const Arguments& arguments) {
  if (arguments.targets.size() > 1) fail(ErrorKind::kBadInput, "conform takes one --target");
  fuzz::Sweep settings{
      .target = targets::make_target(arguments.targets.empty() ? "builtin" : arguments.targets.front()),
      .rows = generators::support_named(arguments.ops, rows_of(arguments)),
      .seed = parse_number("--seed", arguments.seed),
      .jobs = jobs_of(arguments),
      .out = arguments.out};
  if (arguments.cases) {
    settings.cases_per_row = static_cast<int64_t>(parse_number("--cases", *arguments.cases, 1, 100000));
  }
  if (arguments.out) formats::make_folder(*arguments.out);
  ProgressLine progress;
  settings.progress = [&](size_t done) { progress.update("{} of {} rows", done, settings.rows.forms.size()); };

  constexpr std::string_view kLine = "{:<22} {:<28} {:>6} {:>6} {:>7} {:>7}  {}\n";
  Report report{.text = fmt::format(kLine, "operator", "types", "passed", "wrong", "refused", "crashed", "status"),
                .json = {{"target", settings.target->name()}, {"cases_per_row", settings.cases_per_row}}};
  std::map<std::string_view, int64_t> totals{{"passed", 0}, {"wrong", 0}, {"refused", 0}, {"crashed", 0}};
  for (const fuzz::RowResult& row : sweep(settings)) {
    const std::string_view op = name_of(row.form.op);
    const std::string name = name_of(generators::Feature::of(row.form));
    const std::string types = name.size() > op.size() ? name.substr(op.size() + 1) : "any";
    ++totals[row.status()];
    report.text +=
        fmt::format(kLine, op, types, row.passed, row.wrong, row.refused, row.crashed,
                    fmt::format("{}{}{:.100}", row.status(), row.detail.empty() ? "" : ": ", printable(row.detail)));
    report.json["rows"].push_back({{"operator", op},
                                   {"types", types},
                                   {"status", row.status()},
                                   {"passed", row.passed},
                                   {"wrong", row.wrong},
                                   {"refused", row.refused},
                                   {"crashed", row.crashed},
                                   {"detail", row.detail}});
  }
  for (const auto& [status, count] : totals) report.json[status] = count;
  report.text += fmt::format("{} rows on {}: {} passed, {} wrong, {} refused, {} crashed\n", settings.rows.forms.size(),
                             printable(settings.target->name()), totals["passed"], totals["wrong"], totals["refused"],
                             totals["crashed"]);
  if (totals["wrong"] + totals["crashed"] > 0) {
    report.status = ExitStatus::kFinding;
  } else if (totals["passed"] == 0) {
    report.status = ExitStatus::kBadInput;
    report.complaint = "nothing was compared";
  }
  return report;
}

}  // namespace tosafuzz::cli
