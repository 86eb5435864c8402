#include "reports/checks.h"

#include <fmt/format.h>

#include "formats/json.h"
#include "formats/paths.h"
#include "reports/results.h"

namespace tosafuzz::reports {

std::string shortfall(int64_t cases, int64_t compared, const Counts& skipped) {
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

CheckList checks_of(const Results& results) {
  using Status = Check::Status;
  const size_t found = results.findings.size();
  CheckList list{.title = fmt::format("tosafuzz on {}", fmt::join(results.targets, " and ")),
                 .headline = fmt::format("{} cases, of which {} were compared, in {:.0f} s: {} new {}", results.cases,
                                         results.compared, results.seconds, found == 0 ? "no" : std::to_string(found),
                                         found == 1 ? "finding" : "findings"),
                 .seconds = results.seconds};
  const std::string lack = shortfall(results.cases, results.compared, results.skipped);
  list.checks.push_back({lack.empty() ? Status::kPassed : Status::kBroken, "campaign", "cases were compared",
                         lack.empty() ? "compared" : lack, list.headline});
  if (!results.is_merged && results.shards.front().interrupted) {
    list.checks.push_back({Status::kBroken, "campaign", "it ran to its end",
                           "the campaign ended early; --resume carries on", list.headline});
  }
  for (const std::string& problem : results.missing) {
    list.checks.push_back({Status::kBroken, "shards", problem, "missing"});
  }
  for (const auto& [head, json] : results.findings) {
    const triage::Outcome& outcome = head.outcome;
    list.checks.push_back(
        {outcome.assumptions.empty() || results.probable_fails ? Status::kFailed : Status::kSkipped, "findings",
         head.name,
         fmt::format("{}, {}, in {} {}", name_of(outcome.kind), triage::certainty_of(outcome.assumptions), head.count,
                     head.count == 1 ? "case" : "cases"),
         fmt::format("{}\ncd findings/{} && {}", outcome.detail, head.name, triage::repeat_command(head.target)),
         true});
  }
  for (const auto& [name, status, count] : results.known) {
    const bool is_fixed = status == "fixed";
    list.checks.push_back({is_fixed ? Status::kPassed : Status::kSkipped, "known faults", name,
                           is_fixed ? "fixed" : fmt::format("a known fault, met {} times", count), "", is_fixed});
  }
  if (results.is_merged) list.notes.push_back(fmt::format("Merged from {} runs", results.shards.size()));
  for (const std::string& folder : results.superseded) {
    list.notes.push_back(fmt::format("{} is not counted: another run has the same cases, and more", folder));
  }
  for (const auto& [reason, count] : results.skipped) {
    list.notes.push_back(fmt::format("{} skipped: {}", count, reason));
  }
  return list;
}

std::string clean_text(std::string_view text) {
  // The JSON library knows which bytes are UTF-8.
  const std::string quoted = formats::compact_text(printable(text));
  return nlohmann::json::parse(quoted);
}

}  // namespace tosafuzz::reports
