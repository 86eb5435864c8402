#include "reports/checks.h"

#include <fmt/format.h>

#include "formats/json.h"
#include "formats/paths.h"
#include "results/files.h"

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

Check check_of(const results::KnownResult& fault, bool probable_fails) {
  using results::KnownStatus;
  Check check{Check::Status::kSkipped, "known faults", fault.name, {}, fault.detail, fault.news != results::News::kNone,
              fault.mark.ticket};
  if (fault.is_bad_news()) {
    if (!fault.is_probable || probable_fails) check.status = Check::Status::kFailed;
    check.verdict = name_of(fault.news);
  } else if (fault.status == KnownStatus::kFixed) {
    check.status = Check::Status::kPassed;
    check.verdict = check.is_news ? "fixed" : "fixed earlier";
  } else {
    check.verdict = fmt::format("a known fault, met {} times", fault.count);
    check.is_news = fault.mark != results::Mark();
  }
  if (fault.id != 0) check.verdict += fmt::format(" (#{})", fault.id);
  if (fault.mark != results::Mark()) check.verdict += "; " + describe(fault.mark);
  return check;
}

CheckList checks_of(const results::Summary& summary) {
  using Status = Check::Status;
  const size_t found = summary.findings.size();
  CheckList list{.title = fmt::format("tosafuzz on {}", fmt::join(summary.targets, " and ")),
                 .headline = fmt::format("{} cases, of which {} were compared, in {:.0f} s: {} new {}", summary.cases,
                                         summary.compared, summary.seconds, found == 0 ? "no" : std::to_string(found),
                                         found == 1 ? "finding" : "findings"),
                 .seconds = summary.seconds};
  for (const results::News news : {results::News::kBack, results::News::kWorse, results::News::kFixed}) {
    if (const int64_t count = std::ranges::count(summary.known, news, &results::KnownResult::news); count > 0) {
      list.headline += fmt::format(", {} {}", count, name_of(news));
    }
  }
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
         fmt::format("{}, in {} {}{}", results::verdict_on(finding), finding.count,
                     finding.count == 1 ? "case" : "cases",
                     finding.id == 0 ? "" : fmt::format("; new (#{})", finding.id)),
         fmt::format("{}\ncd findings/{} && {}", outcome.detail, finding.name, triage::repeat_command(finding.target)),
         true});
  }
  for (const results::KnownResult& fault : summary.known) {
    list.checks.push_back(check_of(fault, summary.probable_fails));
  }
  for (const triage::Finding& finding : summary.new_variants) {
    list.checks.push_back({Status::kSkipped, "new variants", finding.name,
                           fmt::format("a known fault, with {} new {}", finding.variants.size() + 1,
                                       finding.variants.empty() ? "variant" : "variants"),
                           fmt::format("{}\ncd {}/{} && {}", finding.outcome.detail, results::kNewVariantsFolder,
                                       finding.name, triage::repeat_command(finding.target)),
                           true});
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
