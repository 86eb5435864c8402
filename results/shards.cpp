#include "results/shards.h"

#include <algorithm>

namespace tosafuzz::results {
namespace {

/// Whether `part` could be an earlier state of the runs in `whole`: it has no greater count and no extra finding.
/// Nothing else distinguishes an earlier state of a run from a shorter run of a rebuilt target.
bool could_begin_with(const Summary& whole, const Summary& part) {
  const auto has_as_many = [](const NamedCounts& more, const NamedCounts& fewer) {
    return std::ranges::all_of(
        fewer, [&](const auto& each) { return more.contains(each.first) && more.at(each.first) >= each.second; });
  };
  const auto is_there = [&](const triage::Finding& finding) {
    return std::ranges::any_of(whole.findings, [&](const triage::Finding& other) {
      const bool is_its_group = other.name == finding.name || belongs_to(finding, other, /*is_known=*/false);
      return is_its_group && !has_room(other, finding);
    });
  };
  return whole.compared >= part.compared && has_as_many(whole.skipped, part.skipped) &&
         has_as_many(whole.failed, part.failed) && std::ranges::all_of(part.findings, is_there);
}

/// Returns the merged summary of the sources that share a shard with `summary`.
Summary runs_like(const Summary& summary, std::span<const LoadedSummary> sources) {
  Summary sum;
  for (const LoadedSummary& source : sources) {
    const std::vector<Shard>& shards = source.summary.shards;
    if (std::ranges::find_first_of(shards, summary.shards, {}, &Shard::identity, &Shard::identity) == shards.end()) {
      continue;
    }
    sum.merge(source.summary);
    std::ranges::move(load_summary(source.folder).findings, std::back_inserter(sum.findings));
  }
  return sum;
}

/// Adds a line for each shard of one campaign that is unfinished or absent. Returns how many are absent.
int64_t add_missing(std::vector<std::string>& lines, std::span<const Shard> shards) {
  constexpr int64_t kMostNamed = 100;
  const Shard& first = shards.front();
  std::map<int64_t, const Shard*> present;
  for (const Shard& shard : shards) present[shard.index] = &shard;
  const int64_t lowest = present.contains(0) ? 0 : 1;
  const int64_t absent = first.count - std::distance(present.begin(), present.lower_bound(lowest + first.count));

  // List every shard that is present, and the first kMostNamed absent ones as null.
  std::map<int64_t, const Shard*> listed = present;
  for (int64_t i = lowest, left = std::min(absent, kMostNamed); left > 0; ++i) {
    if (listed.emplace(i, nullptr).second) --left;
  }
  for (const auto& [i, shard] : listed) {
    std::string name = first.count == 1 ? "the campaign" : fmt::format("shard {}/{}", i, first.count);
    name += fmt::format(" of seed {}", first.seed);
    if (shard == nullptr) {
      // With neither shard 0 nor shard N present, the numbering could start at 0 or at 1.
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

}  // namespace

std::vector<std::string> drop_repeats(std::vector<LoadedSummary>& sources) {
  std::ranges::stable_sort(sources, {}, [](const LoadedSummary& source) {
    const Summary& r = source.summary;
    return std::tuple(r.is_merged, r.is_merged ? -std::ssize(r.shards) : 0, r.shards.front().identity(), -r.cases,
                      r.shards.front().interrupted, r.shards.front().digest, source.folder);
  });
  std::multimap<Shard::Identity, Shard> seen;
  // A shard with the same number of cases but another digest is a different run, such as of a rebuilt target.
  const auto is_repeat = [&](const Shard& shard, bool exactly) {
    const auto [first, end] = seen.equal_range(shard.identity());
    return std::any_of(first, end, [&](const auto& entry) {
      return entry.second.digest == shard.digest || (!exactly && entry.second.cases != shard.cases);
    });
  };
  std::vector<LoadedSummary> kept;
  std::vector<std::string> superseded;
  for (LoadedSummary& source : sources) {
    const std::vector<Shard>& shards = source.summary.shards;
    const auto repeats = [&](bool exactly) {
      return std::ranges::count_if(shards, [&](const Shard& s) { return is_repeat(s, exactly); });
    };
    int64_t old = repeats(/*exactly=*/false);
    if (old == std::ssize(shards) && repeats(/*exactly=*/true) < old &&
        !could_begin_with(runs_like(source.summary, kept), load_summary(source.folder))) {
      old = repeats(/*exactly=*/true);
    }
    if (old == std::ssize(shards)) {
      if (!source.summary.is_merged && !is_repeat(shards.front(), true)) superseded.push_back(source.folder);
      continue;
    }
    if (old > 0) {
      fail(ErrorKind::kBadInput, "{}: some of the shards merged there are also given apart, and would count twice",
           source.folder.string());
    }
    for (const Shard& shard : shards) seen.emplace(shard.identity(), shard);
    kept.push_back(std::move(source));
  }
  sources = std::move(kept);
  return superseded;
}

std::vector<std::string> missing_shards(const std::vector<Shard>& shards) {
  std::vector<std::string> missing;
  for (auto first = shards.begin(); first != shards.end();) {
    const auto end = std::find_if(first, shards.end(), [&](const Shard& s) { return s.campaign != first->campaign; });
    const auto is_rival = [&](const Shard& s) { return s.seed == first->seed && s.count == first->count; };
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

}  // namespace tosafuzz::results
