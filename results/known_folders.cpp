#include "results/known_folders.h"

#include <algorithm>

#include "formats/earlier.h"
#include "formats/file.h"
#include "results/files.h"
#include "results/summary.h"
#include "tosa/case.h"
#include "triage/bug_report.h"

namespace tosafuzz::results {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kKnownFile = "known.json";

/// Returns the counterparts of `path` in the earlier campaigns that were set aside, the newest first.
std::vector<fs::path> earlier_places_of(const fs::path& path, const fs::path& out) {
  std::error_code error;
  const fs::path below = fs::weakly_canonical(path, error).lexically_relative(fs::weakly_canonical(out, error));
  const bool is_in_out = !out.empty() && !below.empty() && *below.begin() == "findings";
  std::vector<fs::path> places;
  for (const fs::path& folder : formats::earlier_folders_in(is_in_out ? out : path)) {
    const fs::path place = is_in_out ? folder / below : folder;
    if (formats::path_exists(folder / "summary.json") && formats::path_exists(place)) places.push_back(place);
  }
  return places;
}

std::vector<fs::path> places_of(std::span<const fs::path> paths, const fs::path& out) {
  std::vector<fs::path> places;
  for (const fs::path& given : paths) {
    const std::vector<fs::path> earlier = earlier_places_of(given, out);
    if (earlier.empty() || formats::path_exists(given)) places.push_back(given);
    places.insert(places.end(), earlier.begin(), earlier.end());
  }
  return places;
}

/// The campaign that a finding's folder belongs to, if it belongs to any.
fs::path campaign_of(const fs::path& folder) {
  std::error_code error;
  return fs::weakly_canonical(folder, error).parent_path().parent_path();
}

}  // namespace

std::vector<fs::path> campaigns_at(std::span<const fs::path> paths, const fs::path& out) {
  std::set<std::tuple<std::string, fs::file_time_type, fs::path>> sorted;
  std::error_code error;
  for (const fs::path& place : places_of(paths, out)) {
    const fs::path whole = fs::weakly_canonical(place, error);
    const fs::path campaign = whole.filename() == kFindingsFolder ? whole.parent_path() / kSummaryFile : whole;
    for (const fs::path& folder : folders_with(campaign, kSummaryFile)) {
      sorted.emplace(load_timing(folder).ended, fs::last_write_time(folder / kSummaryFile, error), folder);
    }
  }
  std::vector<fs::path> folders;
  folders.reserve(sorted.size());
  for (const auto& [ended, written, folder] : sorted) folders.push_back(folder);
  return folders;
}

std::vector<KnownFault> read_known(std::span<const fs::path> paths, const fs::path& out) {
  const std::vector<fs::path> campaigns = campaigns_at(paths, out);
  // The folders of no campaign come first, and then those of each campaign.
  std::vector<std::vector<fs::path>> findings(campaigns.size() + 1);
  std::map<fs::path, size_t> given_order;
  for (const fs::path& place : places_of(paths, out)) {
    for (const fs::path& found : tosa::find_cases(place)) {
      const fs::path folder = formats::is_folder(found) ? found : found.parent_path();
      // Skip a variant's folder, which belongs to its group, unless `place` names it directly.
      if (folder != place && folder.parent_path().filename() == triage::kVariantsFolder) continue;
      const size_t index = std::ranges::find(campaigns, campaign_of(folder)) - campaigns.begin();
      findings[(index + 1) % findings.size()].push_back(folder);
      given_order.emplace(folder, given_order.size());
    }
  }
  std::vector<KnownFault> known;
  std::map<std::string, size_t> by_name;
  std::map<std::string, size_t> by_case;
  for (size_t step = 0; step < findings.size(); ++step) {
    // A summary.json that is damaged or someone else's takes nothing away from the findings.
    const Summary summary =
        step == 0 ? Summary() : attempt([&] { return load_summary(campaigns[step - 1]); }).value_or(Summary());
    for (const KnownResult& result : summary.known) {
      // A fault's cases identify it even if it has been renamed.
      const std::string fingerprint = result.cases.empty() ? "" : result.cases.front().fingerprint;
      if (by_case.contains(fingerprint)) {
        known[by_case[fingerprint]].apply(result);
      } else if (by_name.contains(result.name)) {
        known[by_name[result.name]].apply(result);
      }
    }
    for (const fs::path& folder : findings[step]) {
      std::vector<KnownCase> cases = load_known_cases(folder);
      const std::string name = cases.front().finding.name;
      const auto twin = by_case.find(cases.front().state.fingerprint);
      const size_t index = by_name.emplace(name, twin != by_case.end() ? twin->second : known.size()).first->second;
      if (index == known.size()) known.push_back({name});
      for (KnownCase& each : cases) {
        by_case.emplace(each.state.fingerprint, index);
        if (!known[index].has_case(each.state.fingerprint)) known[index].cases.push_back(std::move(each));
      }
    }
  }
  std::ranges::sort(known, {}, [&](const KnownFault& fault) { return given_order[fault.cases.front().folder]; });
  return known;
}

nlohmann::json load_known_views(const fs::path& folder) {
  const fs::path file = folder / kKnownFile;
  if (!formats::path_exists(file)) return nlohmann::json::object();
  nlohmann::json stored = load_json(file);
  const auto has_facts = [](const nlohmann::json& view) { return view.contains("facts"); };
  if (!stored.is_object() || stored["format"] != kSummaryFormat || !stored["faults"].is_object() ||
      !std::ranges::all_of(stored["faults"], has_facts)) {
    fail(ErrorKind::kBadInput, "{}: not a list of known faults of format {}", file.string(), kSummaryFormat);
  }
  return std::move(stored["faults"]);
}

void save_known_views(const fs::path& folder, const nlohmann::json& views) {
  if (views.empty()) {
    std::error_code ignored;
    fs::remove(folder / kKnownFile, ignored);
  } else {
    const nlohmann::json stored{{"format", kSummaryFormat}, {"faults", views}};
    formats::write_file(folder / kKnownFile, as_bytes(formats::compact_text(stored)));
  }
}

}  // namespace tosafuzz::results
