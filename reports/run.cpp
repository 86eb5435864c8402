#include "reports/run.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "formats/json.h"
#include "reports/fault_view.h"
#include "reports/pictures.h"
#include "results/files.h"
#include "results/known_folders.h"

namespace tosafuzz::reports {
namespace {

using Json = nlohmann::json;

constexpr auto kEvidenceNames =
    std::to_array<std::string_view>({"found", "back", "worse", "fails", "passes", "not_checked"});
/// No further finding is drawn once the case files read so far exceed this many bytes.
constexpr int64_t kMostBytesDrawn = 64 << 20;
constexpr size_t kMostLines = 20;
constexpr size_t kLongestLine = 300;
constexpr size_t kMostCoverageNames = 1000;

/// Returns the kMostLines largest counts as [name, count] pairs, followed by the sum of the rest.
Json commonest(const results::NamedCounts& counts) {
  std::vector<std::pair<std::string, int64_t>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
  Json list = Json::array();
  int64_t rest = 0;
  for (const auto& [name, count] : sorted) {
    if (list.size() < kMostLines) {
      list.push_back(Json::array({abridged(name, kLongestLine), count}));
    } else {
      rest += count;
    }
  }
  if (rest > 0) list.push_back(Json::array({"other reasons", rest}));
  return list;
}

Json details_of(const results::Summary& summary) {
  constexpr int64_t kLargestSize = 100;
  std::set<std::string> targets;
  std::set<std::string> releases;
  for (const results::Shard& shard : summary.shards) {
    for (size_t i = 0; i < shard.targets.size() && targets.size() < kMostLines; ++i) {
      targets.insert(abridged(targets::without_folders(shard.targets[i]), kLongestLine));
      std::string release(targets::program_of(shard.targets[i]));
      if (i < shard.releases.size() && !shard.releases[i].empty()) release += " " + shard.releases[i];
      if (i < shard.builds.size()) {
        release = fmt::format("{} {}", targets::program_of(shard.targets[i]), shard.builds[i]);
      }
      if (releases.size() < kMostLines) releases.insert(abridged(release, kLongestLine));
    }
  }
  std::vector<int64_t> sizes;
  for (const auto& [name, stage] : summary.stages) {
    for (const auto& [operators, count] : stage.by_operators) {
      const size_t size = std::clamp<int64_t>(operators, 0, kLargestSize);
      sizes.resize(std::max(sizes.size(), size + 1));
      sizes[size] += count;
    }
  }
  Json missing = Json::array();
  for (const std::string& line : summary.missing | std::views::take(kMostLines)) {
    missing.push_back(abridged(line, kLongestLine));
  }
  if (summary.missing.size() > kMostLines) {
    missing.push_back(fmt::format("and {} more", summary.missing.size() - kMostLines));
  }
  if (!summary.is_merged && summary.shards.front().interrupted) missing.push_back("the campaign ended early");
  // The seed is stored as a string, since JavaScript's numbers have only 53 bits.
  const std::string seed = std::to_string(summary.seed());
  return {{"targets", targets},
          {"releases", releases},
          {"seed", seed},
          {"shards", summary.shards.size()},
          {"worker_seconds", summary.timing.total > 0 ? Json(summary.timing.total) : Json()},
          {"skipped", commonest(summary.skipped)},
          {"failed", commonest(summary.failed)},
          {"sizes", sizes},
          {"missing", missing}};
}

void add_coverage(FullRun& full, const results::Coverage& coverage) {
  full.run.coverage = results::coverage_json(coverage, /*with_lists=*/false);
  full.coverage_lists = Json::object();
  for (const auto& [program, reaches] : coverage) {
    full.coverage_lists[program] = Json::object();
    for (const auto& [kind, reach] : reaches) {
      if (kind == "pairs" || kind == "triples") continue;
      for (const auto& [key, list] : {std::pair("all", &reach.all), {"never", &reach.never}}) {
        Json& names = full.coverage_lists[program][kind][key] = Json::array();
        for (const std::string& name : *list | std::views::take(kMostCoverageNames)) {
          names.push_back(abridged(name, kLongestLine));
        }
      }
    }
  }
}

Evidence evidence_of(const results::KnownResult& known) {
  if (known.is_bad_news()) return known.news == results::News::kBack ? Evidence::kBack : Evidence::kWorse;
  if (known.status == results::KnownStatus::kFails || known.count > 0) return Evidence::kFails;
  return known.status == results::KnownStatus::kFixed ? Evidence::kPasses : Evidence::kNotChecked;
}

void add_faults(FullRun& full, const results::Summary& summary, const std::filesystem::path& folder, FaultKeys keys) {
  const auto key_of = [&](const auto& fault) {
    return keys == FaultKeys::kIds ? key_for_id(fault.id) : abridged(fault.name, kLongestLine);
  };
  std::map<std::string, Sighting> sightings;
  const auto sight = [&](const std::string& name, Evidence evidence, int64_t failures) {
    Sighting& sighting = sightings.try_emplace(name, Sighting{name, evidence}).first->second;
    sighting.evidence = std::min(sighting.evidence, evidence);
    sighting.failures += failures;
  };
  int64_t bytes = 0;
  for (const triage::Finding& finding : summary.findings) {
    sight(key_of(finding), Evidence::kFound, finding.count);
    full.briefs[key_of(finding)] = brief_of(finding);
    if (full.views.size() == kMostFaultViews || bytes > kMostBytesDrawn) continue;
    const std::filesystem::path place = folder / results::kFindingsFolder / finding.name;
    bytes += bytes_to_draw(place);
    full.views[key_of(finding)] = fault_view_of(place);
  }
  const Json views = results::load_known_views(folder);
  for (const results::KnownResult& known : summary.known) {
    const std::string name = key_of(known);
    sight(name, evidence_of(known), known.count);
    if (full.briefs.contains(name)) continue;
    const auto view = views.find(known.name);
    full.briefs[name] = brief_of(view == views.end() ? Json() : view->at("facts"));
    if (view != views.end() && view->contains("outputs")) full.views[name] = *view;
  }
  for (auto& [name, sighting] : sightings) full.run.sightings.push_back(std::move(sighting));
}

}  // namespace

std::string_view name_of(Evidence evidence) { return kEvidenceNames.at(static_cast<size_t>(evidence)); }

Evidence evidence_named(std::string_view name) {
  const auto index = std::ranges::find(kEvidenceNames, name) - kEvidenceNames.begin();
  if (index == std::ssize(kEvidenceNames)) fail(ErrorKind::kBadInput, "'{:.40}' is no kind of evidence", name);
  return static_cast<Evidence>(index);
}

std::string campaigns_of(const results::Summary& summary) {
  std::set<std::pair<std::string, std::vector<std::string>>> campaigns;
  for (const results::Shard& shard : summary.shards) campaigns.emplace(shard.campaign, shard.programs());
  return results::fingerprint_of(formats::compact_text(campaigns));
}

FullRun full_run(const results::Summary& summary, const std::filesystem::path& folder, FaultKeys keys) {
  FullRun full{{.ended = summary.timing.ended,
                .cases = summary.cases,
                .compared = summary.compared,
                .seconds = summary.seconds,
                .details = details_of(summary)}};
  Run& run = full.run;
  run.is_complete = run.details["missing"].empty();
  std::set<std::string> programs;
  std::set<std::string> digests;
  for (const results::Shard& shard : summary.shards) {
    for (const std::string& target : shard.targets) programs.emplace(targets::program_of(target));
    digests.insert(shard.digest);
  }
  run.programs = {programs.begin(), programs.end()};
  run.campaigns = campaigns_of(summary);
  // Include the duration: a rerun of the same seed counts as a new run, since its speed may differ.
  run.fingerprint = results::fingerprint_of(formats::compact_text({run.campaigns, digests, summary.seconds}));
  add_coverage(full, summary.coverage);
  add_faults(full, summary, folder, keys);
  return full;
}

}  // namespace tosafuzz::reports
