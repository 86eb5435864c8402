#include "reports/regressions.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>
#include <set>

#include "formats/error.h"

namespace tosafuzz::reports {
namespace {

/// Pairs of a baseline's entry and the new run's entry of the same name.
template <class Entry>
using PairsByName = std::vector<std::pair<const Entry*, const Entry*>>;

template <class Entry>
PairsByName<Entry> pair_by_name(const std::vector<Entry>& before, const std::vector<Entry>& after) {
  std::map<std::string_view, const Entry*> earlier;
  for (const Entry& entry : before) earlier[entry.name] = &entry;
  PairsByName<Entry> pairs;
  for (const Entry& entry : after) {
    if (const auto found = earlier.find(entry.name); found != earlier.end()) pairs.emplace_back(found->second, &entry);
  }
  return pairs;
}

/// Returns the p-value of U = `wins` for sample sizes n and m. `ties` sums t^3 - t over each group of t equal values.
double chance_of_wins(double wins, double n, double m, double ties) {
  const double variance = n * m / 12 * (n + m + 1 - ties / ((n + m) * (n + m - 1)));
  if (variance <= 0) return 1;
  return std::erfc((wins - n * m / 2 - 0.5) / std::sqrt(variance) / std::numbers::sqrt2) / 2;
}

/// Returns the lower quartile of the times, since a busy machine only ever adds time.
double undisturbed(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  return seconds[(seconds.size() - 1) / 4];
}

std::vector<double> scaled_by(std::vector<double> seconds, double factor) {
  for (double& each : seconds) each *= factor;
  return seconds;
}

/// Returns the rank test's p-value with the slower half of all rounds capped to a tie, since their order mostly shows
/// how busy the machine was. The cap comes from both runs together, so the test stays unbiased.
double chance_among_quicker_rounds(std::vector<double> before, std::vector<double> after) {
  std::vector<double> both = before;
  both.insert(both.end(), after.begin(), after.end());
  std::ranges::sort(both);
  // Choose the cap so that every round of the longer run could lie below it.
  const double cap = both[std::max(before.size(), after.size())];
  for (double& each : before) each = std::min(each, cap);
  for (double& each : after) each = std::min(each, cap);
  return chance_of_ranking_above(before, after);
}

std::string machine_of(const BenchRun& run) {
  const auto field = [&](const char* key) { return run.machine.contains(key) ? run.machine.at(key) : "unknown"; };
  return fmt::format("{} with {}", field("cpu"), field("instruction_set"));
}

void compare_counts(const BenchRun& baseline, const BenchRun& run, Regressions& found) {
  for (const auto& [before, after] : pair_by_name(baseline.counts, run.counts)) {
    ++found.counts;
    if (before->value == after->value) continue;
    (after->value > before->value ? found.greater_counts : found.smaller_counts)
        .push_back({after->name, static_cast<double>(before->value), static_cast<double>(after->value)});
  }
}

void compare_timings(const BenchRun& baseline, const BenchRun& run, Regressions& found) {
  PairsByName<Timing> pairs = pair_by_name(baseline.timings, run.timings);
  const auto leave_out = [&](std::string_view because, const auto& applies) {
    const size_t count = std::erase_if(pairs, [&](const auto& pair) { return applies(*pair.first, *pair.second); });
    if (count > 0) found.notes.push_back(fmt::format("{} timings were not compared: {}", count, because));
  };
  leave_out("they did other amounts of work", [](const Timing& a, const Timing& b) { return a.work != b.work; });

  std::vector<double> of_peers;
  for (const auto& [before, after] : pairs) {
    if (after->is_peer) of_peers.push_back(undisturbed(after->seconds) / undisturbed(before->seconds));
  }
  if (!of_peers.empty()) found.machine_ratio = median_of(of_peers);
  std::erase_if(pairs, [](const auto& pair) { return pair.second->is_peer; });

  const double significant = kGateSignificance / static_cast<double>(std::max<size_t>(pairs.size(), 1));
  leave_out("the rank test needs more rounds", [&](const Timing& a, const Timing& b) {
    const auto n = static_cast<double>(a.seconds.size());
    const auto m = static_cast<double>(b.seconds.size());
    return chance_of_wins(n * m, n, m, 0) > significant;
  });
  found.timings = std::ssize(pairs);

  // The correction for the machine's speed can only shrink a change, and never create one.
  const auto change = [&](const Timing& from, const Timing& to, double machine_ratio) {
    const std::vector<double> excused = scaled_by(to.seconds, 1 / std::max(machine_ratio, 1.0));
    return std::pair(undisturbed(excused) / undisturbed(from.seconds),
                     chance_among_quicker_rounds(from.seconds, excused));
  };
  for (const auto& [before, after] : pairs) {
    const Change both{after->name, undisturbed(before->seconds), undisturbed(after->seconds)};
    if (const auto [ratio, chance] = change(*before, *after, found.machine_ratio);
        ratio >= kLeastSlowdown && chance <= significant) {
      found.slower.push_back({both.name, both.before, both.after, ratio, chance});
    }
    if (const auto [ratio, chance] = change(*after, *before, 1 / found.machine_ratio);
        ratio >= kLeastSlowdown && chance <= significant) {
      found.faster.push_back({both.name, both.before, both.after, 1 / ratio, chance});
    }
  }
}

/// The baseline's build of the same version. Failing that, the first compiler of one run is held to the other's first.
const ModelBuild* counterpart_of(const ModelBuild& build, const BenchRun& baseline, const BenchRun& run) {
  const auto first_of = [&](const BenchRun& some, const auto& fits) {
    const auto found = std::ranges::find_if(some.builds, [&](const ModelBuild& each) {
      return each.model == build.model && each.npu == build.npu && fits(each);
    });
    return found != some.builds.end() ? &*found : nullptr;
  };
  const auto has_target = [&](const ModelBuild& each) { return each.target == build.target; };
  const auto place_in = [&](const BenchRun& some, const ModelBuild& own) {
    return std::count_if(some.builds.data(), &own, [&](const ModelBuild& each) {
      return each.name() == build.name() && each.version == build.version;
    });
  };
  const ModelBuild* same = first_of(baseline, [&](const ModelBuild& each) {
    return has_target(each) && each.version == build.version && place_in(baseline, each) == place_in(run, build);
  });
  if (same != nullptr || first_of(run, has_target) != &build) return same;
  if (const ModelBuild* first = first_of(baseline, has_target)) return first;
  // The options have changed, and may be the very cause of a regression.
  const auto is_gone = [&](const ModelBuild& each) {
    return std::ranges::count(run.builds, each.name(), &ModelBuild::name) == 0;
  };
  return first_of(baseline, is_gone);
}

void compare_builds(const BenchRun& baseline, const BenchRun& run, double growth_factor, Regressions& found) {
  std::set<const ModelBuild*> compared;
  for (const ModelBuild& after : run.builds) {
    const ModelBuild* before = counterpart_of(after, baseline, run);
    if (before == nullptr) continue;
    compared.insert(before);
    ++found.builds;
    const auto add = [&](std::string_view cost, auto old, auto now) {
      found.greater_costs.push_back({fmt::format("{}/{}/{}", after.name(), after.build, cost), static_cast<double>(old),
                                     static_cast<double>(now)});
    };
    for (const auto& [cost, old, now] : targets::growths(before->costs, after.costs, {growth_factor})) {
      add(cost, old, now);
    }
    const double factor = std::max(growth_factor, kCompilerNoise);
    if (before->compile_bytes > 0 &&
        !targets::growths({{"", before->compile_bytes}}, {{"", after.compile_bytes}}, {factor, kNegligibleBytes})
             .empty()) {
      add("compile_bytes", before->compile_bytes, after.compile_bytes);
    }
    if (machine_of(baseline) == machine_of(run) &&
        after.compile_seconds >
            factor * std::max(found.machine_ratio, 1.0) * before->compile_seconds + kNegligibleSeconds) {
      add("compile_seconds", before->compile_seconds, after.compile_seconds);
    }
  }
  int64_t unmatched = 0;
  for (const ModelBuild& before : baseline.builds) {
    if (compared.contains(&before)) continue;
    const auto is_new_failure = [&](const auto& skip) {
      return skip.first.contains(fmt::format("/{}/{}/", before.model, before.npu)) &&
             !baseline.skipped.contains(skip.first);
    };
    const auto failure = std::ranges::find_if(run.skipped, is_new_failure);
    failure != run.skipped.end() ? void(found.lost_builds.insert(*failure)) : void(++unmatched);
  }
  if (unmatched > 0) found.notes.push_back(fmt::format("{} builds of the baseline are not in this run", unmatched));
}

}  // namespace

double chance_of_ranking_above(std::span<const double> before, std::span<const double> after) {
  std::map<double, std::pair<double, double>> counts;
  for (const double value : before) ++counts[value].first;
  for (const double value : after) ++counts[value].second;
  double wins = 0;
  double ties = 0;
  double below = 0;
  for (const auto& [value, count] : counts) {
    wins += count.second * (below + count.first / 2);
    below += count.first;
    const double equal = count.first + count.second;
    ties += equal * equal * equal - equal;
  }
  return chance_of_wins(wins, below, static_cast<double>(after.size()), ties);
}

Regressions find_regressions(const BenchRun& baseline, const BenchRun& run, double growth_factor) {
  Regressions found;
  compare_counts(baseline, run, found);
  if (machine_of(baseline) == machine_of(run)) {
    compare_timings(baseline, run, found);
  } else {
    found.notes.push_back(fmt::format("no timings were compared: the baseline is from {}, and this run from {}",
                                      machine_of(baseline), machine_of(run)));
  }
  compare_builds(baseline, run, growth_factor, found);
  const size_t unmatched = baseline.timings.size() - pair_by_name(baseline.timings, run.timings).size() +
                           baseline.counts.size() - static_cast<size_t>(found.counts);
  if (unmatched > 0) found.notes.push_back(fmt::format("{} figures of the baseline are not in this run", unmatched));
  return found;
}

nlohmann::json regressions_json(const Regressions& found) {
  const auto list = [](const std::vector<Change>& changes) {
    nlohmann::json entries = nlohmann::json::array();
    for (const Change& each : changes) {
      entries.push_back({{"name", each.name}, {"before", each.before}, {"after", each.after}});
      if (each.ratio > 0) entries.back().update({{"ratio", each.ratio}, {"p", each.chance}});
    }
    return entries;
  };
  return {{"slower", list(found.slower)},
          {"faster", list(found.faster)},
          {"greater_counts", list(found.greater_counts)},
          {"smaller_counts", list(found.smaller_counts)},
          {"greater_costs", list(found.greater_costs)},
          {"lost_builds", found.lost_builds},
          {"builds", found.builds},
          {"timings", found.timings},
          {"counts", found.counts},
          {"machine_ratio", found.machine_ratio},
          {"notes", found.notes}};
}

}  // namespace tosafuzz::reports
