#include "results/known.h"

#include <algorithm>
#include <array>

#include "formats/earlier.h"
#include "formats/file.h"
#include "results/stored.h"
#include "tosa/case.h"
#include "triage/bug_report.h"

namespace tosafuzz::results {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kKnownFile = "known.json";
constexpr auto kStatusNames = std::to_array<std::string_view>({"fails", "fixed", "not_checked"});

std::vector<KnownFault> findings_in(const fs::path& path) {
  std::vector<KnownFault> known;
  for (const fs::path& found : tosa::find_cases(path)) {
    const fs::path folder = formats::is_folder(found) ? found : found.parent_path();
    // Skip a variant's folder, which belongs to its group, unless `path` names it directly.
    if (folder != path && folder.parent_path().filename() == triage::kVariantsFolder) continue;
    known.push_back({.finding = triage::load_finding(folder), .folder = folder});
  }
  return known;
}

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

}  // namespace

std::string_view name_of(KnownStatus status) { return kStatusNames.at(static_cast<size_t>(status)); }

KnownStatus known_status_named(std::string_view name) {
  const auto index = std::ranges::find(kStatusNames, name) - kStatusNames.begin();
  if (index == std::ssize(kStatusNames)) fail(ErrorKind::kBadInput, "'{:.40}' is no status of a known fault", name);
  return static_cast<KnownStatus>(index);
}

std::vector<KnownFault> read_known(std::span<const fs::path> paths, const fs::path& out) {
  std::vector<KnownFault> known;
  for (const fs::path& given : paths) {
    const std::vector<fs::path> earlier = earlier_places_of(given, out);
    if (earlier.empty() || formats::path_exists(given)) {
      std::ranges::move(findings_in(given), std::back_inserter(known));
    }
    for (const fs::path& place : earlier) {
      for (KnownFault& fault : findings_in(place)) {
        const auto is_same = [&](const KnownFault& other) { return other.finding.name == fault.finding.name; };
        if (std::ranges::none_of(known, is_same)) known.push_back(std::move(fault));
      }
    }
  }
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
