#include "bench/run.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/file.h"
#include "targets/external_tool.h"

namespace tosafuzz::bench {
namespace {

using reports::BenchRun;

constexpr std::chrono::hours kLongestRound{2};

BenchRun run_round(const std::filesystem::path& measurer, const Plan& plan) {
  // CBOR, since a path need not be UTF-8.
  formats::write_file(plan.scratch / kPlanFile, nlohmann::json::to_cbor(plan));
  targets::Process process({measurer, "--round", plan.scratch});
  const std::optional<int> status = process.wait(std::chrono::steady_clock::now() + kLongestRound);
  if (status != 0) {
    const std::string printed = process.printed();
    const std::vector<std::string_view> lines = targets::lines_of(printed);
    fail(ErrorKind::kBadInput, "{} {}{}{}", measurer.filename().string(),
         status ? targets::describe_ending(*status) : "did not finish", lines.empty() ? "" : ": ",
         lines.empty() ? "" : lines.back());
  }
  return reports::parse_bench(as_text(formats::read_file(plan.scratch / kRoundFile)));
}

/// Null if there was none of its name, in which case it has been added.
template <class Entry>
Entry* earlier_or_add(std::vector<Entry>& entries, const Entry& entry) {
  const auto found = std::ranges::find(entries, entry.name, &Entry::name);
  if (found != entries.end()) return &*found;
  entries.push_back(entry);
  return nullptr;
}

void summarise_rounds(reports::Comparison& merged, std::span<const BenchRun> rounds) {
  std::vector<double> values;
  std::vector<double> floors;  // One may follow from the speed of the machine.
  for (const BenchRun& round : rounds) {
    const auto found = std::ranges::find(round.comparisons, merged.name, &reports::Comparison::name);
    if (found == round.comparisons.end()) continue;
    values.push_back(found->value);
    floors.push_back(found->at_least.value_or(0));
  }
  merged.value = reports::median_of(values);
  merged.low = std::ranges::min(values);
  merged.high = std::ranges::max(values);
  if (merged.at_least) merged.at_least = reports::median_of(floors);
}

}  // namespace

BenchRun merge_rounds(std::span<const BenchRun> rounds) {
  BenchRun merged = rounds.front();
  for (const BenchRun& round : rounds.subspan(1)) {
    for (const reports::Timing& timing : round.timings) {
      if (reports::Timing* earlier = earlier_or_add(merged.timings, timing)) {
        std::ranges::copy(timing.seconds, std::back_inserter(earlier->seconds));
      }
    }
    for (const reports::ExactCount& count : round.counts) {
      if (const auto* earlier = earlier_or_add(merged.counts, count); earlier && earlier->value != count.value) {
        fail(ErrorKind::kInternal, "{} was {} in one round and {} in another", count.name, earlier->value, count.value);
      }
    }
    for (const reports::Comparison& comparison : round.comparisons) earlier_or_add(merged.comparisons, comparison);
    merged.skipped.insert(round.skipped.begin(), round.skipped.end());
  }
  for (reports::Comparison& comparison : merged.comparisons) summarise_rounds(comparison, rounds);
  return merged;
}

BenchRun run_rounds(Plan plan, int rounds, const std::function<void(int)>& starting) {
  wants(plan, {});
  const std::filesystem::path measurer = own_folder() / "tosafuzz_bench";
  if (!formats::path_exists(measurer)) {
    fail(ErrorKind::kBadInput, "{} is missing; it is built with the target 'programs', if TOSAFUZZ_BENCH is on",
         measurer.string());
  }
  const formats::TemporaryFolder scratch;
  plan.scratch = scratch.path();
  std::vector<BenchRun> results;
  for (plan.round = 0; plan.round < rounds; ++plan.round) {
    starting(plan.round);
    results.push_back(run_round(measurer, plan));
  }
  return merge_rounds(results);
}

}  // namespace tosafuzz::bench
