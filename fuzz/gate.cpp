#include "fuzz/gate.h"

#include <array>

namespace tosafuzz::fuzz {

std::string_view name_of(Change change) {
  return std::to_array<std::string_view>({"broke", "newly_refused", "moved_to_cpu", "grew", "fixed", "newly_compiles",
                                          "still_fails", "still_skipped", "still_agrees"})
      .at(static_cast<size_t>(change));
}

Change change_between(const triage::Outcome& before, const triage::Outcome& after, targets::Allowed allowed) {
  // A graph that went no further than the optimiser, or stayed on the CPU, was not compiled.
  const auto was_compiled = [](const triage::Outcome& outcome) {
    return outcome.kind != triage::Kind::kSkipped && (outcome.failed() || outcome.reason.empty());
  };
  if (after.failed()) return before.failed() ? Change::kStillFails : Change::kBroke;
  if (was_compiled(before) && !was_compiled(after)) return Change::kNewlyRefused;
  if (before.failed()) return Change::kFixed;
  if (!was_compiled(before) && was_compiled(after)) return Change::kNewlyCompiles;
  if (after.kind != triage::Kind::kAgreed) return Change::kStillSkipped;
  if (before.kind != triage::Kind::kAgreed) return Change::kStillAgrees;
  if (targets::moves_work_to_cpu(before.costs, after.costs)) return Change::kMovedToCpu;
  return targets::growths(before.costs, after.costs, allowed).empty() ? Change::kStillAgrees : Change::kGrew;
}

bool is_regression(Change change, const triage::Outcome& before, const triage::Outcome& after) {
  if (change != Change::kNewlyRefused) return change < Change::kFixed;
  return !before.failed() && (after.is_refusal || after.kind == triage::Kind::kAgreed);
}

void add_costs(CostChanges& changes, const triage::Outcome& before, const triage::Outcome& after) {
  if (before.kind != triage::Kind::kAgreed || after.kind != triage::Kind::kAgreed) return;
  // The NPU's costs fall when its work goes to the CPU, and that is no gain.
  const bool has_moved = targets::moves_work_to_cpu(before.costs, after.costs);
  for (const auto& [name, old] : before.costs) {
    const auto now = after.costs.find(name);
    if (now == after.costs.end() || (has_moved && name != targets::kCpuWork && name != targets::kCpuOperators)) {
      continue;
    }
    CostChange& change = changes[name];
    change.before += old;
    change.after += now->second;
    ++change.cases;
    change.grew += now->second > old ? 1 : 0;
    change.shrank += now->second < old ? 1 : 0;
  }
}

}  // namespace tosafuzz::fuzz
