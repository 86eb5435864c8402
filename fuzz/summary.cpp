#include "fuzz/summary.h"

#include <nlohmann/json.hpp>

namespace tosafuzz::fuzz {

int64_t StageCounts::median_operators() const {
  int64_t seen = 0;
  for (const auto& [operators, count] : by_operators) {
    seen += count;
    if (2 * seen >= cases) return operators;
  }
  return 0;
}

void to_json(nlohmann::json& json, const Summary& summary) {
  nlohmann::json stages = nlohmann::json::object();
  for (const auto& [name, stage] : summary.stages) {
    stages[name] = {{"cases", stage.cases},
                    {"median_operators", stage.median_operators()},
                    {"stopped_because", stage.stopped_because}};
  }
  json = {{"format", kSummaryFormat},
          {"seed", summary.seed},
          {"targets", summary.targets},
          {"cases", summary.cases},
          {"compared", summary.compared},
          {"seconds", summary.seconds},
          {"interrupted", summary.interrupted},
          {"skipped", summary.skipped},
          {"stages", stages},
          {"digest", fmt::format("{:016x}", summary.digest)},
          {"findings", summary.findings}};
}

std::string to_text(const Summary& summary) {
  constexpr size_t kMostShown = 10;
  std::string text = fmt::format("{} cases in {:.1f} s, seed {}{}\n", summary.cases, summary.seconds, summary.seed,
                                 summary.interrupted ? " (interrupted)" : "");
  for (const auto& [name, stage] : summary.stages) {
    text += fmt::format("  {} ({:.1f}%) compared after the {}, with a median of {} operators\n", stage.cases,
                        100.0 * static_cast<double>(stage.cases) / static_cast<double>(summary.cases), name,
                        stage.median_operators());
  }
  for (const auto& [reason, count] : summary.skipped) {
    text += fmt::format("  {} skipped: {}\n", count, printable(reason));
  }
  if (summary.findings.empty()) return text + (summary.compared > 0 ? "no findings\n" : "nothing was compared\n");

  text += fmt::format("{} failed, saved as {} findings\n", summary.failures, summary.findings.size());
  for (size_t i = 0; i < std::min(summary.findings.size(), kMostShown); ++i) {
    const triage::Finding& finding = summary.findings[i];
    text += fmt::format("  {} ({}): {}\n    {}\n", finding.name, triage::certainty_of(finding.outcome.doubts),
                        printable(finding.outcome.detail), printable(finding.repeat));
  }
  if (summary.findings.size() > kMostShown) {
    text += fmt::format("  and {} more\n", summary.findings.size() - kMostShown);
  }
  return text;
}

}  // namespace tosafuzz::fuzz
