#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "results/summary.h"

namespace tosafuzz::results {
namespace {

constexpr size_t kMostShown = 25;

std::string known_faults(const Summary& summary) {
  if (summary.known.empty()) return {};
  int64_t failures = 0;
  std::string text;
  for (const KnownResult& fault : summary.known) {
    failures += fault.count;
    if (fault.news == News::kNone) continue;
    text += fmt::format("  {}: {}{}{}\n", name_of(fault.news), printable(with_id(fault.id, fault.name)),
                        fault.detail.empty() ? "" : ": ", printable(fault.detail));
  }
  for (const triage::Finding& finding : summary.new_variants | std::views::take(kMostShown)) {
    text += fmt::format("  new variant of {}: {}{}\n", printable(with_id(finding.id, finding.name)), finding.variant,
                        finding.variants.empty() ? "" : fmt::format(", and {} more", finding.variants.size()));
  }
  if (summary.new_variants.size() > kMostShown) {
    text += fmt::format("  and new variants of {} more\n", summary.new_variants.size() - kMostShown);
  }
  return fmt::format("{} failures were of the {} known faults, which took {:.1f}% of the time\n{}", failures,
                     summary.known.size(), 100 * summary.timing.known / std::max(summary.timing.total, 1e-9), text);
}

std::string coverage_lines(const Summary& summary) {
  std::string text;
  for (const auto& [name, reaches] : summary.coverage) {
    std::vector<std::string> parts;
    if (const auto [reached, possible] = total_of(reaches); name.ends_with(kSourceEnding)) {
      parts.push_back(
          fmt::format("{} of {} lines ({:.1f}%)", reached, possible,
                      100 * static_cast<double>(reached) / static_cast<double>(std::max<int64_t>(possible, 1))));
    }
    for (const auto& [kind, words] : {std::pair("type_rows", "type rows"),
                                      {"pairs", "pairs"},
                                      {"triples", "triples"},
                                      {"npu_modes", "NPU modes"}}) {
      if (!reaches.contains(kind)) continue;
      parts.push_back(fmt::format("{} of {} {}", reaches.at(kind).reached(), reaches.at(kind).possible, words));
    }
    text += fmt::format("  {} reached {}\n", name, fmt::join(parts, ", "));
  }
  return text;
}

}  // namespace

std::string with_id(int64_t id, const std::string& name) { return id == 0 ? name : fmt::format("#{} {}", id, name); }

std::string verdict_on(const triage::Finding& finding) {
  const triage::Outcome& outcome = finding.outcome;
  std::string text = fmt::format("{}, {}", name_of(outcome.kind), triage::certainty_of(outcome.assumptions));
  if (outcome.repeats.is_flaky()) text += "; " + describe(outcome.repeats);
  if (!finding.last_good.build.empty()) text += "; " + origin_of(finding);
  return text;
}

std::string to_text(const Summary& summary) {
  const Shard& shard = summary.shards.front();
  std::string text = fmt::format("{} cases in {:.1f} s, seed {}{}{}\n", summary.cases, summary.seconds, shard.seed,
                                 shard.count > 1 ? fmt::format(", shard {}/{}", shard.index, shard.count) : "",
                                 shard.interrupted ? " (interrupted)" : "");
  if (summary.compared > 0) {
    text += fmt::format("  {} ({:.1f}%) compared\n", summary.compared,
                        100.0 * static_cast<double>(summary.compared) / static_cast<double>(summary.cases));
  }
  for (const auto& [name, stage] : summary.stages) {
    text += fmt::format("    {} after the {}, with a median of {} operators\n", stage.cases, name,
                        stage.median_operators());
  }
  for (const auto& [reason, count] : summary.skipped) {
    text += fmt::format("  {} skipped: {}\n", count, printable(reason));
  }
  text += coverage_lines(summary) + known_faults(summary);
  if (summary.findings.empty()) {
    return text + (summary.compared == 0   ? "nothing was compared\n"
                   : summary.known.empty() ? "no findings\n"
                                           : "no new findings\n");
  }
  int64_t failures = 0;
  for (const triage::Finding& finding : summary.findings) failures += finding.count;
  text += fmt::format("{} failures in {} findings, after {} reductions with a median of {:.1f} s\n", failures,
                      summary.findings.size(), summary.timing.reductions.size(), summary.timing.median_reduction());
  for (const triage::Finding& finding : summary.findings | std::views::take(kMostShown)) {
    text += fmt::format("  {:6} {} ({})\n", finding.count, with_id(finding.id, finding.name),
                        printable(verdict_on(finding)));
  }
  if (summary.findings.size() > kMostShown) {
    text += fmt::format("  and {} more\n", summary.findings.size() - kMostShown);
  }
  return text;
}

}  // namespace tosafuzz::results
