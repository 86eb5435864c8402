#include "results/merge.h"

#include <algorithm>
#include <set>

#include "formats/earlier.h"
#include "formats/file.h"
#include "formats/paths.h"
#include "formats/workplace.h"
#include "results/files.h"
#include "results/groups.h"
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

Summary load_summary(const fs::path& folder) {
  const Bytes text = formats::read_file(folder / kSummaryFile);
  return with_context((folder / kSummaryFile).string(), [&] { return parse_summary(as_text(text)); });
}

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

Groups group_findings(std::span<const LoadedSummary> sources, Problems& problems) {
  std::vector<std::pair<const triage::Finding*, fs::path>> found;
  for (const auto& [folder, summary] : sources) {
    for (const triage::Finding& finding : summary.findings) {
      found.emplace_back(&finding, folder / "findings" / finding.name);
    }
  }
  // Sort by operator count: a group that covers another has fewer operators, and must exist before the other is added.
  std::ranges::stable_sort(
      found, {}, [](const auto& each) { return std::pair(each.first->key.operators.size(), each.first->name); });
  Groups groups;
  for (const auto& each : found) {
    problems.collect_from([&] {
      std::vector<StoredCase> cases = load_cases(each.second);
      const size_t index = groups.find(*each.first);
      groups.join(index, *each.first);
      for (StoredCase& stored : cases) groups.add_case(index, std::move(stored));
    });
  }
  return groups;
}

/// Returns the read errors that an earlier merge recorded in `source`, except for folders that have now been read.
std::vector<std::string> inherited_problems(const LoadedSummary& source, std::span<const LoadedSummary> all,
                                            std::span<const fs::path> roots) {
  std::vector<std::string> problems = source.summary.missing;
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

/// Returns the names of an earlier merge's findings in `out`. Throws kBadInput if `out` holds a campaign instead.
std::vector<std::string> earlier_findings(const fs::path& out) {
  std::vector<std::string> names;
  if (!formats::path_exists(out / kSummaryFile)) return names;
  const Summary earlier = load_summary(out);
  if (!earlier.is_merged) {
    fail(ErrorKind::kBadInput, "{}: a campaign's results are there, and would be overwritten; choose another --out",
         out.string());
  }
  for (const triage::Finding& finding : earlier.findings) names.push_back(finding.name);
  return names;
}

}  // namespace

void refuse_campaign_folder(const fs::path& out) { earlier_findings(out); }

Summary merge(std::span<const fs::path> paths, const fs::path& out, std::optional<bool> probable_fails) {
  std::vector<LoadedSummary> sources;
  Problems problems;
  for (const fs::path& path : paths) {
    std::vector<std::string> closed;
    const std::vector<fs::path> folders = folders_with(path, kSummaryFile, &closed);
    problems.insert(closed.begin(), closed.end());
    if (folders.empty()) problems.insert(fmt::format("{}: there is no {} at or below it", path.string(), kSummaryFile));
    for (const fs::path& folder : folders) {
      problems.collect_from([&] { sources.push_back({folder, load_summary(folder)}); });
    }
  }
  if (sources.empty()) fail(ErrorKind::kBadInput, "{}", problems.empty() ? "nothing to merge" : *problems.begin());
  Summary total;
  total.superseded = drop_repeats(sources);
  const formats::Workplace workplace(out);
  std::vector<std::string> stale = earlier_findings(out);

  nlohmann::json known_views = nlohmann::json::object();
  for (LoadedSummary& source : sources) {
    source.summary.timing = load_timing(source.folder);
    problems.collect_from([&] { source.summary.coverage = load_coverage(source.folder / "coverage.json"); });
    problems.collect_from([&] { known_views.update(load_known_views(source.folder)); });
    for (std::string& problem : inherited_problems(source, sources, paths)) problems.insert(std::move(problem));
    total.merge(source.summary);
    source.summary.coverage.clear();
  }
  const Groups groups = group_findings(sources, problems);
  total.findings = groups.findings();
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
  for (size_t index = 0; index < groups.all().size(); ++index) {
    groups.write(index, {}, staging / groups.all()[index].name);
  }
  for (const triage::Finding& finding : total.findings) {
    const fs::path place = fs::path("findings") / finding.name;
    const fs::path staged = staging / finding.name;
    const bool loses_something = !holds_reports_of(staged, out / place);
    triage::keep_notes(out / place, staged);
    if (loses_something) earlier.move(place);
    formats::replace_folder(staged, out / place);
    std::erase(stale, finding.name);
  }
  save_known_views(out, known_views);
  save_summary(out, total);
  for (const std::string& name : stale) earlier.move(fs::path("findings") / name);
  return total;
}

}  // namespace tosafuzz::results
