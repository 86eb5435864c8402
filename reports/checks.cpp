#include "reports/checks.h"

#include <fmt/format.h>

#include "formats/json.h"
#include "formats/paths.h"

namespace tosafuzz::reports {

std::string shortfall(int64_t cases, int64_t compared, const results::NamedCounts& skipped) {
  if (compared == 0) return "nothing was compared";
  int64_t unstarted = 0;
  for (const auto& [reason, count] : skipped) unstarted += reason.ends_with(targets::kCannotStart) ? count : 0;
  if (unstarted > cases / 10) return fmt::format("the target could not start for {} of {} cases", unstarted, cases);
  return compared < divide_up(cases, 10) ? fmt::format("only {} of {} cases were compared", compared, cases) : "";
}

CheckList without_local_paths(CheckList list, std::span<const std::filesystem::path> roots) {
  const auto clean = [&](std::string& text) { text = formats::without_local_paths(text, roots); };
  clean(list.title);
  std::ranges::for_each(list.notes, clean);
  for (Check& check : list.checks) {
    clean(check.name);
    clean(check.detail);
  }
  return list;
}

CheckList checks_of(const results::Summary& summary) {
  using Status = Check::Status;
  const size_t found = summary.findings.size();
  CheckList list{.title = fmt::format("tosafuzz on {}", fmt::join(summary.targets, " and ")),
                 .headline = fmt::format("{} cases, of which {} were compared, in {:.0f} s: {} new {}", summary.cases,
                                         summary.compared, summary.seconds, found == 0 ? "no" : std::to_string(found),
                                         found == 1 ? "finding" : "findings"),
                 .seconds = summary.seconds};
  const std::string lack = shortfall(summary.cases, summary.compared, summary.skipped);
  list.checks.push_back({lack.empty() ? Status::kPassed : Status::kBroken, "campaign", "cases were compared",
                         lack.empty() ? "compared" : lack, list.headline});
  if (!summary.is_merged && summary.shards.front().interrupted) {
    list.checks.push_back({Status::kBroken, "campaign", "it ran to its end",
                           "the campaign ended early; --resume carries on", list.headline});
  }
  for (const std::string& problem : summary.missing) {
    list.checks.push_back({Status::kBroken, "shards", problem, "missing"});
  }
  for (const triage::Finding& finding : summary.findings) {
    const triage::Outcome& outcome = finding.outcome;
    list.checks.push_back(
        {outcome.assumptions.empty() || summary.probable_fails ? Status::kFailed : Status::kSkipped, "findings",
         finding.name,
         fmt::format("{}, {}, in {} {}", name_of(outcome.kind), triage::certainty_of(outcome.assumptions),
                     finding.count, finding.count == 1 ? "case" : "cases"),
         fmt::format("{}\ncd findings/{} && {}", outcome.detail, finding.name, triage::repeat_command(finding.target)),
         true});
  }
  for (const auto& [name, status, count] : summary.known) {
    const bool is_fixed = status == results::KnownStatus::kFixed;
    list.checks.push_back({is_fixed ? Status::kPassed : Status::kSkipped, "known faults", name,
                           is_fixed ? "fixed" : fmt::format("a known fault, met {} times", count), "", is_fixed});
  }
  if (summary.is_merged) list.notes.push_back(fmt::format("Merged from {} runs", summary.shards.size()));
  for (const std::string& folder : summary.superseded) {
    list.notes.push_back(fmt::format("{} is not counted: another run has the same cases, and more", folder));
  }
  for (const auto& [reason, count] : summary.skipped) {
    list.notes.push_back(fmt::format("{} skipped: {}", count, reason));
  }
  return list;
}

std::string clean_text(std::string_view text) {
  // A round trip through JSON replaces the bytes that are not valid UTF-8.
  const std::string quoted = formats::compact_text(printable(text));
  return nlohmann::json::parse(quoted);
}

}  // namespace tosafuzz::reports
