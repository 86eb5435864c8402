// replay --against: what changes from one target to another.

#include "fuzz/gate.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/pages.h"
#include "cli/replay.h"
#include "cli/scope.h"
#include "results/timing.h"

namespace tosafuzz::cli {
namespace {

using fuzz::Change;

constexpr int kChanges = static_cast<int>(Change::kStillAgrees) + 1;

std::string in_words(std::string_view name) {
  std::string text(name);
  std::ranges::replace(text, '_', ' ');
  return text;
}

std::string with_version(const targets::Target& target) {
  const std::string name = targets::without_folders(target.name());
  return target.version().empty() ? name : fmt::format("{} ({})", name, target.version());
}

std::string percent_change(int64_t before, int64_t after) {
  if (before == 0) return after == 0 ? "+0.0%" : "new";
  return fmt::format("{:+.1f}%", 100 * static_cast<double>(after - before) / static_cast<double>(before));
}

std::string cost_name(std::string_view name) {
  return name == targets::kCompilersCycles ? "cycles, as Vela estimates them"
         : name == targets::kCycles        ? "cycles, as tosafuzz estimates them"
                                           : in_words(name);
}

/// Of one case, where they differ.
std::string changed_costs(const triage::Outcome& before, const triage::Outcome& after) {
  fuzz::CostChanges own;
  fuzz::add_costs(own, before, after);
  std::vector<std::string> parts;
  for (const auto& [name, cost] : own) {
    if (cost.before != cost.after) {
      parts.push_back(fmt::format("{} {} to {}", name == targets::kCompilersCycles ? "Vela's cycles" : in_words(name),
                                  cost.before, cost.after));
    }
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

reports::Check check_of(const Arguments& arguments, const fuzz::Replayed& before, const fuzz::Replayed& after,
                        Change change) {
  using Status = reports::Check::Status;
  const bool fails =
      is_regression(change, before.outcome, after.outcome) && fails_run(arguments, after.outcome.assumptions);
  const bool agrees = after.outcome.kind == triage::Kind::kAgreed;
  std::string detail = fmt::format("{}; before, {}", outcome_line(after.outcome), name_of(before.outcome.kind));
  if (change == Change::kMovedToCpu || change == Change::kGrew) detail = changed_costs(before.outcome, after.outcome);
  if (after.expected_to_fail && change < Change::kStillFails) detail += "; the corpus expects it to fail";
  // One that is expected to fail and does not is news, even if it passed before as well.
  const bool is_surprise = agrees && after.expected_to_fail;
  return {fails    ? Status::kFailed
          : agrees ? Status::kPassed
                   : Status::kSkipped,
          "replay",
          after.path.string(),
          is_surprise && change == Change::kStillAgrees ? "agrees, although it is expected to fail"
                                                        : in_words(name_of(change)),
          detail,
          change < Change::kStillFails || is_surprise};
}

}  // namespace

Report gate_command(const Arguments& arguments, const targets::TargetPtr& before, const targets::TargetPtr& after) {
  const auto start = std::chrono::steady_clock::now();
  const targets::Allowed allowed{growth_factor_of(arguments), fuzz::kNegligibleGrowth};
  const std::vector<fuzz::Replayed> old = replay_paths(arguments, before);
  const std::vector<fuzz::Replayed> now = replay_paths(arguments, after);
  if (!std::ranges::equal(old, now, {}, &fuzz::Replayed::path, &fuzz::Replayed::path)) {
    fail(ErrorKind::kBadInput, "cases were added or removed during the run");
  }
  reports::CheckList checks{.title = fmt::format("From {} to {}", with_version(*before), with_version(*after)),
                            .seconds = results::seconds_since(start)};
  Report report{.text = printable(checks.title) + "\n"};
  std::array<std::string, kChanges> lines;
  std::array<std::vector<std::string>, kChanges> names;
  fuzz::CostChanges costs;
  int64_t compared = 0;
  int64_t unreadable = 0;
  for (size_t i = 0; i < now.size(); ++i) {
    if (const auto problem = now[i].unreadable ? now[i].unreadable : old[i].unreadable) {
      ++unreadable;
      report.text += fmt::format("unreadable: {}\n", printable(*problem));
      report.json["results"].push_back(
          {{"case", now[i].path.string()}, {"change", "unreadable"}, {"detail", *problem}});
      checks.checks.push_back(
          {reports::Check::Status::kBroken, "replay", now[i].path.string(), "unreadable", *problem});
      continue;
    }
    for (const fuzz::Replayed* side : {&old[i], &now[i]}) {
      if (!side->outcome.reason.ends_with(targets::kCannotStart)) continue;
      fail(ErrorKind::kBadInput, "{}: {}", side->target, side->outcome.detail);
    }
    const Change change = fuzz::change_between(old[i].outcome, now[i].outcome, allowed);
    if (now[i].outcome.kind != triage::Kind::kSkipped) ++compared;
    fuzz::add_costs(costs, old[i].outcome, now[i].outcome);
    const reports::Check& check = checks.checks.emplace_back(check_of(arguments, old[i], now[i], change));
    if (check.status == reports::Check::Status::kFailed) report.status = ExitStatus::kFinding;
    std::string& text = lines.at(static_cast<size_t>(change));
    if (check.is_news) text += fmt::format("{}: {}: {}\n", check.verdict, printable(check.name), check.detail);
    if (const std::string figures = changed_costs(old[i].outcome, now[i].outcome);
        !figures.empty() && figures != check.detail) {
      text += fmt::format("changed: {}: {}\n", printable(check.name), figures);
    }
    names.at(static_cast<size_t>(change)).push_back(check.name);
    report.json["results"].push_back({{"case", check.name},
                                      {"change", name_of(change)},
                                      {"before", result_json(old[i])},
                                      {"after", result_json(now[i])}});
  }

  std::vector<std::string> totals;
  for (size_t i = 0; i < kChanges; ++i) {
    const std::string_view name = name_of(static_cast<Change>(i));
    report.text += lines.at(i);
    report.json[std::string(name)] = names.at(i);
    if (i < static_cast<size_t>(Change::kStillFails) || !names.at(i).empty()) {
      totals.push_back(fmt::format("{} {}", in_words(name), names.at(i).size()));
    }
  }
  checks.headline = fmt::format("{} cases: {}", now.size(), fmt::join(totals, ", "));
  report.text += checks.headline + "\n";
  report.json["costs"] = nlohmann::json::object();
  for (const auto& [name, c] : costs) {
    checks.notes.push_back(fmt::format("{}: {} to {} ({}) over {} cases that agree on both; {} grew and {} shrank",
                                       cost_name(name), c.before, c.after, percent_change(c.before, c.after), c.cases,
                                       c.grew, c.shrank));
    report.text += fmt::format("  {}\n", checks.notes.back());
    report.json["costs"][name] = {
        {"before", c.before}, {"after", c.after}, {"cases", c.cases}, {"grew", c.grew}, {"shrank", c.shrank}};
  }
  report.json.update({{"target", before->name()},
                      {"against", after->name()},
                      {"cases", now.size()},
                      {"compared", compared},
                      {"unreadable", unreadable}});
  complain_of_gaps(report, checks, now, unreadable);
  write_pages(arguments, checks);
  return report;
}

}  // namespace tosafuzz::cli
