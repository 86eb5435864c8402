#include "reports/checks.h"

#include <fmt/format.h>

#include "formats/json.h"
#include "reports/results.h"

namespace tosafuzz::reports {

CheckList checks_of(const Results& results) {
  using Status = Check::Status;
  const size_t found = results.findings.size();
  CheckList list{.title = fmt::format("tosafuzz on {}", fmt::join(results.targets, " and ")),
                 .headline = fmt::format("{} cases, of which {} were compared, in {:.0f} s: {} new {}", results.cases,
                                         results.compared, results.seconds, found == 0 ? "no" : std::to_string(found),
                                         found == 1 ? "finding" : "findings"),
                 .seconds = results.seconds};
  list.checks.push_back({results.compared > 0 ? Status::kPassed : Status::kBroken, "campaign", "cases were compared",
                         results.compared > 0 ? "compared" : "nothing was compared", list.headline});
  for (const std::string& problem : results.missing) {
    list.checks.push_back({Status::kBroken, "shards", problem, "missing"});
  }
  for (const auto& [head, json] : results.findings) {
    const triage::Outcome& outcome = head.outcome;
    list.checks.push_back({outcome.doubts.empty() || results.probable_fails ? Status::kFailed : Status::kSkipped,
                           "findings", head.name,
                           fmt::format("{}, {}, in {} {}", name_of(outcome.kind), triage::certainty_of(outcome.doubts),
                                       head.count, head.count == 1 ? "case" : "cases"),
                           fmt::format("{}\n{}", outcome.detail, head.repeat), true});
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
  if (!results.is_merged && results.shards.front().interrupted) list.notes.emplace_back("The campaign ended early");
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
