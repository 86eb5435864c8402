#include "results/merge.h"

#include <algorithm>
#include <set>

#include "formats/earlier.h"
#include "formats/file.h"
#include "formats/paths.h"
#include "formats/workplace.h"
#include "results/files.h"
#include "results/groups.h"
#include "results/known_folders.h"
#include "results/shards.h"
#include "triage/bug_report.h"
#include "triage/notes.h"

namespace tosafuzz::results {
namespace {

namespace fs = std::filesystem;

/// Error messages for the inputs that cannot be read. They are reported, and the rest is still merged.
struct Problems : std::set<std::string> {
  void collect_from(const std::function<void()>& load) {
    if (const Result<void> loaded = attempt(load); !loaded) insert(loaded.error().message());
  }
};

/// Loads a finding's case and variants, as listed by finding.json: a killed campaign's summary may be a step behind.
std::vector<StoredCase> load_cases(const fs::path& folder) {
  const auto load = [](const fs::path& place) {
    const fs::path file = place / triage::kFindingFile;
    const nlohmann::json stored = load_json(file);
    return StoredCase{with_context(file.string(), [&] { return stored_finding(stored); }), place};
  };
  std::vector<StoredCase> cases{load(folder)};
  for (const triage::Variant& variant : std::vector(cases.front().finding.variants)) {
    cases.push_back(load(folder / triage::kVariantsFolder / variant.name));
  }
  return cases;
}

/// Adds a summary's findings to their groups or, `by_name`, to the groups of their names.
void add_to_groups(Groups& groups, std::span<const triage::Finding> findings, const fs::path& folder, bool by_name,
                   Problems& problems) {
  for (const triage::Finding& finding : findings) {
    problems.collect_from([&] {
      std::vector<StoredCase> cases = load_cases(folder / finding.name);
      const size_t index = by_name ? groups.named(finding.name) : groups.find(finding);
      groups.join(index, finding);
      for (StoredCase& stored : cases) groups.add_case(index, std::move(stored));
    });
  }
}

/// Returns the read errors that an earlier merge recorded in `source`, except for folders that have now been read.
std::vector<std::string> inherited_problems(const LoadedSummary& source, std::span<const LoadedSummary> all,
                                            std::span<const fs::path> roots) {
  std::vector<std::string> problems = source.summary.missing;
  if (problems.empty()) return problems;
  const std::vector<std::string> lines = missing_shards(source.summary.shards);
  const std::set<std::string> derived(lines.begin(), lines.end());
  std::erase_if(problems, [&](const std::string& problem) { return derived.contains(problem); });
  for (const LoadedSummary& other : all) {
    std::erase_if(problems, [&](const std::string& problem) {
      const std::string line = formats::without_local_paths(problem, roots);
      const std::string folder = formats::without_local_paths(other.folder.string(), roots);
      return line.starts_with(folder + ':') || line.starts_with((fs::path(folder) / "").string());
    });
  }
  return problems;
}

/// Whether `folder` has an identical copy of every case and report file in `old`, apart from finding.json.
bool holds_reports_of(const fs::path& folder, const fs::path& old) {
  return std::ranges::all_of(formats::files_below(old), [&](const fs::path& name) {
    return !triage::is_report_file(name) || name.filename() == triage::kFindingFile ||
           formats::have_same_bytes(old / name, folder / name);
  });
}

/// Returns the folders of an earlier merge's findings, relative to `out`. Throws kBadInput if `out` holds a campaign.
std::vector<fs::path> earlier_findings(const fs::path& out) {
  std::vector<fs::path> places;
  if (!formats::path_exists(out / kSummaryFile)) return places;
  const Summary earlier = load_summary(out);
  if (!earlier.is_merged) {
    fail(ErrorKind::kBadInput, "{}: a campaign's results are there, and would be overwritten; choose another --out",
         out.string());
  }
  for (const triage::Finding& each : earlier.findings) places.push_back(fs::path(kFindingsFolder) / each.name);
  for (const triage::Finding& each : earlier.new_variants) places.push_back(fs::path(kNewVariantsFolder) / each.name);
  return places;
}

/// Writes the groups' folders below `staging`, and adds their paths within it to `places`.
void stage(const Groups& groups, const fs::path& staging, const fs::path& subfolder, std::vector<fs::path>& places) {
  for (size_t index = 0; index < groups.all().size(); ++index) {
    groups.write(index, {}, staging / places.emplace_back(subfolder / groups.all()[index].name));
  }
}

Summary without_faults(Summary summary) {
  summary.findings = std::vector<triage::Finding>();
  summary.new_variants = std::vector<triage::Finding>();
  summary.known = std::vector<KnownResult>();
  return summary;
}

}  // namespace

void refuse_campaign_folder(const fs::path& out) { earlier_findings(out); }

Summary merge(std::span<const fs::path> paths, const fs::path& out, std::optional<bool> probable_fails,
              bool keeps_earlier) {
  std::vector<LoadedSummary> sources;
  Problems problems;
  for (const fs::path& path : paths) {
    std::vector<std::string> closed;
    const std::vector<fs::path> folders = folders_with(path, kSummaryFile, &closed);
    problems.insert(closed.begin(), closed.end());
    if (folders.empty()) problems.insert(fmt::format("{}: there is no {} at or below it", path.string(), kSummaryFile));
    for (const fs::path& folder : folders) {
      problems.collect_from([&] { sources.push_back({folder, without_faults(load_summary(folder))}); });
    }
  }
  if (sources.empty()) fail(ErrorKind::kBadInput, "{}", problems.empty() ? "nothing to merge" : *problems.begin());
  Summary total;
  total.superseded = drop_repeats(sources);
  const formats::Workplace workplace(out);
  std::vector<fs::path> stale = earlier_findings(out);

  nlohmann::json known_views = nlohmann::json::object();
  Groups groups;
  Groups variants = Groups::unlimited();
  for (const LoadedSummary& source : sources) {
    Summary whole = load_summary(source.folder);
    whole.timing = load_timing(source.folder);
    problems.collect_from([&] { whole.coverage = load_coverage(source.folder / "coverage.json"); });
    problems.collect_from([&] { known_views.update(load_known_views(source.folder)); });
    for (std::string& problem : inherited_problems(source, sources, paths)) problems.insert(std::move(problem));
    total.merge(whole);
    problems.collect_from([&] { copy_feedback(source.folder, out); });
    add_to_groups(groups, whole.findings, source.folder / kFindingsFolder, /*by_name=*/false, problems);
    add_to_groups(variants, whole.new_variants, source.folder / kNewVariantsFolder, /*by_name=*/true, problems);
  }
  total.findings = groups.findings();
  std::ranges::sort(total.findings, {}, [](const triage::Finding& each) {
    return std::tuple(-each.count, each.key.operators.size(), each.name);
  });
  total.new_variants = variants.findings();
  total.probable_fails = probable_fails.value_or(total.probable_fails);
  std::ranges::stable_sort(total.shards, {}, &Shard::identity);
  total.missing = missing_shards(total.shards);
  total.missing.insert(total.missing.end(), problems.begin(), problems.end());
  // A summary is shared with other machines, so it must hold no local paths.
  for (std::vector<std::string>* lines : {&total.missing, &total.superseded}) {
    for (std::string& line : *lines) line = formats::without_local_paths(line, paths);
  }

  formats::SetAside earlier(out);
  // All folders are copied before any is replaced, since `out` may be one of the sources.
  const fs::path staging = formats::fresh_staging_folder(out);
  std::vector<fs::path> places;
  stage(groups, staging, kFindingsFolder, places);
  stage(variants, staging, kNewVariantsFolder, places);
  for (const fs::path& place : places) {
    const fs::path staged = staging / place;
    const bool loses_something = !holds_reports_of(staged, out / place);
    triage::keep_notes(out / place, staged);
    if (loses_something) earlier.move(place);
    formats::replace_folder(staged, out / place);
    std::erase(stale, place);
  }
  save_known_views(out, known_views);
  save_summary(out, total);
  for (const fs::path& place : stale) {
    if (!keeps_earlier) earlier.move(place);
  }
  return total;
}

}  // namespace tosafuzz::results
