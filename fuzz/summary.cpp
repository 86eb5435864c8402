#include "fuzz/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <ranges>

namespace tosafuzz::fuzz {

namespace {

using reports::kSummaryFormat;

std::string known_faults(const Summary& summary) {
  if (summary.known.empty()) return {};
  int64_t failures = 0;
  std::string text;
  for (const auto& [finding, status, count, folder] : summary.known) {
    failures += count;
    if (status == KnownFault::Status::kFixed) text += fmt::format("  fixed: {}\n", printable(finding.name));
  }
  return fmt::format("{} failures were of the {} known faults, which took {:.1f}% of the time\n{}", failures,
                     summary.known.size(), 100 * summary.timing.known / std::max(summary.timing.total, 1e-9), text);
}

nlohmann::json reach_counts(const Summary& summary) {
  nlohmann::json json = nlohmann::json::object();
  for (const auto& [name, reaches] : summary.coverage) {
    for (const auto& [kind, reach] : reaches) {
      json[name][kind] = {{"reached", reach.reached()}, {"possible", reach.possible}};
    }
  }
  return json;
}

std::string coverage_lines(const Summary& summary) {
  std::string text;
  for (const auto& [name, reaches] : summary.coverage) {
    std::vector<std::string> parts;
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

nlohmann::json coverage_json(const Summary& summary, bool with_chains) {
  nlohmann::json json = reach_counts(summary);
  for (const auto& [name, reaches] : summary.coverage) {
    for (const auto& [kind, reach] : reaches) {
      if (!reach.all.empty()) json[name][kind]["all"] = reach.all;
      if (!reach.all.empty() || with_chains) json[name][kind]["never"] = reach.never;
    }
  }
  return {{"format", kSummaryFormat}, {"coverage", json}};
}

double Timing::median_reduction() const {
  std::vector<double> sorted = reductions;
  std::ranges::sort(sorted);
  return sorted.empty() ? 0 : sorted[sorted.size() / 2];
}

void to_json(nlohmann::json& json, const Timing& timing) {
  json = {{"format", kSummaryFormat},
          {"worker_seconds", timing.total},
          {"known_seconds", timing.known},
          {"worker_cpu_seconds", timing.worker_cpu},
          {"peer_cpu_seconds", timing.tool_cpu},
          {"campaign_cpu_seconds", timing.campaign_cpu},
          {"first_seen", timing.first_seen},
          {"reductions", timing.reductions.size()},
          {"reduction_seconds", std::accumulate(timing.reductions.begin(), timing.reductions.end(), 0.0)},
          {"median_reduction_seconds", timing.median_reduction()}};
}

void to_json(nlohmann::json& json, const Summary& summary) {
  const std::string digest = fmt::format("{:016x}", summary.digest);
  reports::ShardResult shard{summary.campaign,
                             summary.seed,
                             static_cast<int64_t>(summary.shard.index),
                             static_cast<int64_t>(summary.shard.count),
                             summary.cases,
                             digest,
                             summary.interrupted,
                             summary.targets,
                             summary.releases};
  shard.hide_folders();
  json = {{"format", kSummaryFormat},           {"seed", summary.seed},
          {"targets", shard.targets},           {"cases", summary.cases},
          {"compared", summary.compared},       {"seconds", summary.seconds},
          {"interrupted", summary.interrupted}, {"skipped", summary.skipped},
          {"failed", summary.failed},           {"stages", reports::stages_json(summary.stages)},
          {"fail_on", summary.fail_on},         {"digest", digest},
          {"shards", std::vector{shard}},       {"findings", summary.findings},
          {"coverage", reach_counts(summary)},  {"known", nlohmann::json::array()}};
  for (const auto& [finding, status, count, folder] : summary.known) {
    json["known"].push_back({{"name", finding.name}, {"status", name_of(status)}, {"count", count}});
  }
}

std::string to_text(const Summary& summary) {
  constexpr size_t kMostShown = 25;
  std::string text =
      fmt::format("{} cases in {:.1f} s, seed {}{}{}\n", summary.cases, summary.seconds, summary.seed,
                  summary.shard.count > 1 ? fmt::format(", shard {}/{}", summary.shard.index, summary.shard.count) : "",
                  summary.interrupted ? " (interrupted)" : "");
  for (const auto& [name, stage] : summary.stages) {
    text += fmt::format("  {} ({:.1f}%) compared after the {}, with a median of {} operators\n", stage.cases,
                        100.0 * static_cast<double>(stage.cases) / static_cast<double>(summary.cases), name,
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
    text += fmt::format("  {:6} {} ({}, {})\n", finding.count, finding.name, name_of(finding.outcome.kind),
                        triage::certainty_of(finding.outcome.assumptions));
  }
  if (summary.findings.size() > kMostShown) {
    text += fmt::format("  and {} more\n", summary.findings.size() - kMostShown);
  }
  return text;
}

}  // namespace tosafuzz::fuzz
