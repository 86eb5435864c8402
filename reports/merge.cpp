#include "reports/merge.h"

#include <algorithm>
#include <set>

#include "formats/earlier.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/noise.h"
#include "formats/paths.h"
#include "formats/workplace.h"
#include "reports/fault_view.h"
#include "reports/inputs.h"
#include "reports/regroup.h"
#include "reports/stored.h"
#include "reports/times.h"
#include "triage/bug_report.h"
#include "triage/notes.h"

namespace tosafuzz::reports {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// What one kind of coverage could reach, and did not.
struct Gap {
  int64_t possible = 0;
  std::set<std::string> never;
  std::vector<std::string> all;
};
/// By the program and by the kind.
using Gaps = std::map<std::pair<std::string, std::string>, Gap>;

struct Source {
  fs::path folder;
  Results results;
  std::vector<FoundGroup> groups;
  Gaps gaps;
  RunTimes times;
  Json known_views = Json::object();
  std::vector<std::string> problems;  // The parts that cannot be read.
};

Results load_results(const fs::path& folder) {
  const Bytes text = formats::read_file(folder / kSummaryFile);
  return with_context((folder / kSummaryFile).string(), [&] { return parse_results(as_text(text)); });
}

Gaps gaps_from(const Json& stored) {
  check_format(stored, kSummaryFormat);
  Gaps gaps;
  for (const auto& [program, kinds] : members_at(stored, "coverage")) {
    for (const auto& [kind, reach] : members_in(kinds, program)) {
      Gap gap{count_at(reach, "possible"), reach.at("never"), reach.value("all", std::vector<std::string>())};
      if (std::ssize(gap.never) > gap.possible) fail(ErrorKind::kBadInput, R"("never" lists more than is "possible")");
      gaps[{program, kind}] = std::move(gap);
    }
  }
  return gaps;
}

/// A campaign that was killed has none.
Gaps load_gaps(const fs::path& file) {
  if (!formats::path_exists(file)) return {};
  const Json stored = load_json(file);
  return with_context(file.string(), [&] { return reading("list of coverage", [&] { return gaps_from(stored); }); });
}

/// Only a summary that cannot be read loses the campaign's findings.
Source load_source(const fs::path& folder) {
  Source source{.folder = folder, .results = load_results(folder), .times = load_times(folder)};
  const auto load_part = [&](const auto& load) {
    if (const Result<void> loaded = attempt(load); !loaded) source.problems.push_back(loaded.error().message());
  };
  load_part([&] { source.gaps = load_gaps(folder / "coverage.json"); });
  load_part([&] { source.known_views = load_known_views(folder); });
  for (const StoredFinding& finding : source.results.findings) {
    const fs::path place = folder / "findings" / finding.head.name;
    load_part([&] { source.groups.push_back(load_group(finding, place)); });
  }
  return source;
}

void add_counts(Counts& total, const Counts& part) {
  for (const auto& [name, count] : part) total[name] += count;
}

void add_results(Results& total, const Results& part) {
  total.shards.insert(total.shards.end(), part.shards.begin(), part.shards.end());
  for (const std::string& target : part.targets) {
    if (std::ranges::count(total.targets, target) == 0) total.targets.push_back(target);
  }
  total.probable_fails = total.probable_fails || part.probable_fails;
  total.cases += part.cases;
  total.compared += part.compared;
  total.seconds = std::max(total.seconds, part.seconds);
  add_counts(total.skipped, part.skipped);
  add_counts(total.failed, part.failed);
  for (const auto& [name, stage] : part.stages) {
    StageCounts& sum = total.stages[name];
    sum.cases += stage.cases;
    for (const auto& [operators, count] : stage.by_operators) sum.by_operators[operators] += count;
    add_counts(sum.stopped_because, stage.stopped_because);
  }
  for (const KnownResult& fault : part.known) {
    auto same = std::ranges::find(total.known, fault.name, &KnownResult::name);
    if (same == total.known.end()) same = total.known.insert(same, {fault.name, fault.status});
    same->count += fault.count;
    // A failure anywhere outweighs a pass, and that outweighs no check: the order of the alphabet.
    same->status = std::min(same->status, fault.status);
  }
}

/// Whether the runs in `whole` could have begun with just what `part` has, and have all its findings. Nothing else
/// tells an earlier state of a run from a shorter run of a program that was built anew.
bool could_begin_with(const Results& whole, const Results& part) {
  const auto has_as_many = [](const Counts& more, const Counts& fewer) {
    return std::ranges::all_of(
        fewer, [&](const auto& each) { return more.contains(each.first) && more.at(each.first) >= each.second; });
  };
  const auto is_there = [&](const StoredFinding& finding) {
    return std::ranges::any_of(whole.findings, [&](const StoredFinding& other) {
      const bool is_its_group = other.head.name == finding.head.name || covers(other.head.key, finding.head.key);
      return is_its_group && !has_room(other.head, finding.head);
    });
  };
  return whole.compared >= part.compared && has_as_many(whole.skipped, part.skipped) &&
         has_as_many(whole.failed, part.failed) && std::ranges::all_of(part.findings, is_there);
}

/// The sum of those sources that share a shard with `results`.
Results runs_like(const Results& results, std::span<const Source> sources) {
  Results sum;
  for (const Source& source : sources) {
    const std::vector<ShardResult>& shards = source.results.shards;
    if (std::ranges::find_first_of(shards, results.shards, {}, &ShardResult::identity, &ShardResult::identity) ==
        shards.end()) {
      continue;
    }
    add_results(sum, source.results);
    sum.findings.insert(sum.findings.end(), source.results.findings.begin(), source.results.findings.end());
  }
  return sum;
}

/// Of two copies of a shard, the one that got further stays. A merged summary goes if its shards are all there too.
/// Returns the folders that went and were no exact copies.
std::vector<std::string> drop_repeats(std::vector<Source>& sources) {
  std::ranges::stable_sort(sources, {}, [](const Source& source) {
    const Results& r = source.results;
    return std::tuple(r.is_merged, r.is_merged ? -std::ssize(r.shards) : 0, r.shards.front().identity(), -r.cases,
                      r.shards.front().interrupted, r.shards.front().digest, source.folder);
  });
  std::multimap<ShardResult::Identity, ShardResult> seen;
  // As many cases with other results are another run, as of a program that was built anew.
  const auto is_repeat = [&](const ShardResult& shard, bool exactly) {
    const auto [first, end] = seen.equal_range(shard.identity());
    return std::any_of(first, end, [&](const auto& entry) {
      return entry.second.digest == shard.digest || (!exactly && entry.second.cases != shard.cases);
    });
  };
  std::vector<Source> kept;
  std::vector<std::string> superseded;
  for (Source& source : sources) {
    const std::vector<ShardResult>& shards = source.results.shards;
    const auto repeats = [&](bool exactly) {
      return std::ranges::count_if(shards, [&](const ShardResult& s) { return is_repeat(s, exactly); });
    };
    int64_t old = repeats(/*exactly=*/false);
    if (old == std::ssize(shards) && !could_begin_with(runs_like(source.results, kept), source.results)) {
      old = repeats(/*exactly=*/true);
    }
    if (old == std::ssize(shards)) {
      if (!source.results.is_merged && !is_repeat(shards.front(), true)) superseded.push_back(source.folder);
      continue;
    }
    if (old > 0) {
      fail(ErrorKind::kBadInput, "{}: some of the shards merged there are also given apart, and would count twice",
           source.folder.string());
    }
    for (const ShardResult& shard : shards) seen.emplace(shard.identity(), shard);
    kept.push_back(std::move(source));
  }
  sources = std::move(kept);
  return superseded;
}

/// Campaigns of different scopes could reach different things. The widest stands, and what a narrower one reached is
/// not known from its list.
void add_gaps(Gaps& total, const Gaps& part) {
  for (const auto& [key, gap] : part) {
    Gap& sum = total[key];
    if (gap.possible == sum.possible) {
      std::erase_if(sum.never, [&never = gap.never](const std::string& name) { return !never.contains(name); });
    } else if (gap.possible > sum.possible) {
      sum = gap;
    }
  }
}

Json coverage_of(const Gaps& gaps, bool with_lists) {
  Json result = Json::object();
  for (const auto& [key, gap] : gaps) {
    Json& reach = result[key.first][key.second];
    reach = {{"possible", gap.possible}, {"reached", gap.possible - std::ssize(gap.never)}};
    if (with_lists) reach["never"] = gap.never;
    if (with_lists && !gap.all.empty()) reach["all"] = gap.all;
  }
  return result;
}

RunTimes joint_times(std::span<const Source> sources) {
  RunTimes total{.worker_seconds = 0};
  for (const Source& source : sources) {
    const std::optional<double>& part = source.times.worker_seconds;
    total.ended = std::max(total.ended, source.times.ended);
    total.worker_seconds = total.worker_seconds && part ? std::optional(*total.worker_seconds + *part) : std::nullopt;
  }
  return total;
}

/// Adds a line for each shard of one campaign that is unfinished or absent. Returns how many are absent.
int64_t add_missing(std::vector<std::string>& lines, std::span<const ShardResult> shards) {
  constexpr int64_t kMostNamed = 100;
  const ShardResult& first = shards.front();
  std::map<int64_t, const ShardResult*> present;
  for (const ShardResult& shard : shards) present[shard.index] = &shard;
  const int64_t lowest = present.contains(0) ? 0 : 1;
  const int64_t absent = first.count - std::distance(present.begin(), present.lower_bound(lowest + first.count));

  // Each of those that are there, and the first that are not.
  std::map<int64_t, const ShardResult*> listed = present;
  for (int64_t i = lowest, left = std::min(absent, kMostNamed); left > 0; ++i) {
    if (listed.emplace(i, nullptr).second) --left;
  }
  for (const auto& [i, shard] : listed) {
    std::string name = first.count == 1 ? "the campaign" : fmt::format("shard {}/{}", i, first.count);
    name += fmt::format(" of seed {}", first.seed);
    if (shard == nullptr) {
      // Without either end, the numbering is not known.
      const bool is_unsure = i == first.count;
      lines.push_back(
          fmt::format("{} is missing{}", name, is_unsure ? fmt::format(" (or 0/{}, the same one)", i) : ""));
    } else if (shard->interrupted) {
      lines.push_back(fmt::format("{} is unfinished, after {} cases", name, shard->cases));
    }
  }
  if (absent > kMostNamed) {
    lines.push_back(fmt::format("{} more shards of seed {} are missing", absent - kMostNamed, first.seed));
  }
  return absent;
}

/// `shards` is sorted.
std::vector<std::string> missing_shards(const std::vector<ShardResult>& shards) {
  std::vector<std::string> missing;
  for (auto first = shards.begin(); first != shards.end();) {
    const auto end =
        std::find_if(first, shards.end(), [&](const ShardResult& s) { return s.campaign != first->campaign; });
    const auto is_rival = [&](const ShardResult& s) { return s.seed == first->seed && s.count == first->count; };
    if (add_missing(missing, {first, end}) > 0 && std::any_of(end, shards.end(), is_rival)) {
      missing.push_back(
          fmt::format("the shards of seed {} differ in their options or in a target's release, and so count as "
                      "separate campaigns",
                      first->seed));
    }
    first = end;
  }
  return missing;
}

/// What an earlier merge could not read, unless it has been read now.
std::vector<std::string> inherited_problems(const Source& source, std::span<const Source> all,
                                            std::span<const fs::path> roots) {
  std::vector<std::string> problems = source.results.missing;
  const std::vector<std::string> lines = missing_shards(source.results.shards);
  const std::set<std::string> derived(lines.begin(), lines.end());
  std::erase_if(problems, [&](const std::string& problem) { return derived.contains(problem); });
  for (const Source& other : all) {
    std::erase_if(problems, [&](const std::string& problem) {
      const std::string line = formats::without_local_paths(problem, roots);
      const std::string folder = formats::without_local_paths(other.folder.string(), roots);
      return line.starts_with(folder + ':') || line.starts_with((fs::path(folder) / "").string());
    });
  }
  return problems;
}

std::string digest_of(const std::vector<ShardResult>& shards) {
  if (shards.size() == 1) return shards.front().digest;
  uint64_t digest = 0;
  for (const ShardResult& shard : shards) {
    digest = formats::derive_seed(digest, std::strtoull(shard.digest.c_str(), nullptr, 16));
  }
  return fmt::format("{:016x}", digest);
}

Json summary_of(const Results& total, const Gaps& gaps) {
  Json summary{{"format", kSummaryFormat},
               {"seed", std::ranges::min(total.shards, {}, &ShardResult::seed).seed},
               {"targets", total.targets},
               {"cases", total.cases},
               {"compared", total.compared},
               {"seconds", total.seconds},
               {"interrupted", std::ranges::any_of(total.shards, &ShardResult::interrupted)},
               {"skipped", total.skipped},
               {"failed", total.failed},
               {"stages", stages_json(total.stages)},
               {"digest", digest_of(total.shards)},
               {"shards", total.shards},
               {"missing", total.missing},
               {"superseded", total.superseded},
               {"fail_on", total.probable_fails ? "probable" : "certain"},
               {"coverage", coverage_of(gaps, /*with_lists=*/false)},
               {"findings", Json::array()},
               {"known", Json::array()}};
  for (const StoredFinding& finding : total.findings) summary["findings"].push_back(finding.json);
  for (const auto& [name, status, count] : total.known) {
    summary["known"].push_back({{"name", name}, {"status", status}, {"count", count}});
  }
  return summary;
}

/// Whether every case and report of the finding in `old` is in `folder` too, in the same place.
bool holds_reports_of(const fs::path& folder, const fs::path& old) {
  return std::ranges::all_of(formats::files_below(old), [&](const fs::path& name) {
    return !triage::is_report_file(name) || name.filename() == triage::kFindingFile ||
           formats::have_same_bytes(old / name, folder / name);
  });
}

/// A summary goes to other machines, and so names no folder of this one.
void remove_local_paths(Results& results, std::span<const fs::path> roots) {
  for (std::vector<std::string>* lines : {&results.missing, &results.superseded}) {
    for (std::string& line : *lines) line = formats::without_local_paths(line, roots);
  }
}

/// The names of the findings that an earlier merge put there.
std::vector<std::string> earlier_findings(const fs::path& out) {
  std::vector<std::string> names;
  if (!formats::path_exists(out / kSummaryFile)) return names;
  const Results earlier = load_results(out);
  if (!earlier.is_merged) {
    fail(ErrorKind::kBadInput, "{}: a campaign's results are there, and would be overwritten; choose another --out",
         out.string());
  }
  for (const StoredFinding& finding : earlier.findings) names.push_back(finding.head.name);
  return names;
}

}  // namespace

void refuse_campaign_folder(const fs::path& out) { earlier_findings(out); }

Json merge(std::span<const fs::path> paths, const fs::path& out, std::optional<bool> probable_fails) {
  std::vector<Source> sources;
  std::set<std::string> problems;
  for (const fs::path& path : paths) {
    std::vector<std::string> closed;
    const std::vector<fs::path> folders = folders_with(path, kSummaryFile, &closed);
    problems.insert(closed.begin(), closed.end());
    if (folders.empty()) problems.insert(fmt::format("{}: there is no {} at or below it", path.string(), kSummaryFile));
    for (const fs::path& folder : folders) {
      const Result<void> loaded = attempt([&] { sources.push_back(load_source(folder)); });
      if (!loaded) problems.insert(loaded.error().message());
    }
  }
  if (sources.empty()) fail(ErrorKind::kBadInput, "{}", problems.empty() ? "nothing to merge" : *problems.begin());
  Results total{.superseded = drop_repeats(sources), .probable_fails = false};
  const formats::Workplace workplace(out);
  std::vector<std::string> stale = earlier_findings(out);

  Gaps gaps;
  std::vector<FoundGroup> groups;
  Json known_views = Json::object();
  for (Source& source : sources) {
    known_views.update(source.known_views);
    add_results(total, source.results);
    add_gaps(gaps, source.gaps);
    problems.insert(source.problems.begin(), source.problems.end());
    for (std::string& problem : inherited_problems(source, sources, paths)) problems.insert(std::move(problem));
    std::ranges::move(source.groups, std::back_inserter(groups));
  }
  total.probable_fails = probable_fails.value_or(total.probable_fails);
  std::ranges::stable_sort(total.shards, {}, &ShardResult::identity);
  total.missing = missing_shards(total.shards);
  total.missing.insert(total.missing.end(), problems.begin(), problems.end());
  remove_local_paths(total, paths);

  formats::SetAside earlier(out);
  // All are copied before any is replaced, since `out` may be one of the sources.
  const fs::path staging = formats::fresh_staging_folder(out);
  total.findings = regroup(std::move(groups), staging);
  for (const StoredFinding& finding : total.findings) {
    const fs::path place = fs::path("findings") / finding.head.name;
    const fs::path staged = staging / finding.head.name;
    const bool loses_something = !holds_reports_of(staged, out / place);
    triage::keep_notes(out / place, staged);
    if (loses_something) earlier.move(place);
    formats::replace_folder(staged, out / place);
    std::erase(stale, finding.head.name);
  }
  const Json coverage{{"format", kSummaryFormat}, {"coverage", coverage_of(gaps, /*with_lists=*/true)}};
  Json summary = summary_of(total, gaps);
  formats::write_file(out / "coverage.json", as_bytes(formats::json_text(coverage)));
  save_known_views(out, known_views);
  save_times(out, joint_times(sources));
  formats::write_file(out / kSummaryFile, as_bytes(formats::json_text(summary)));
  for (const std::string& name : stale) earlier.move(fs::path("findings") / name);
  return summary;
}

}  // namespace tosafuzz::reports
