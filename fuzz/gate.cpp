#include "fuzz/gate.h"

#include <array>

namespace tosafuzz::fuzz {

std::string_view name_of(Change change) {
  return std::to_array<std::string_view>(
             {"broke", "newly_refused", "fixed", "newly_compiles", "still_fails", "still_skipped", "still_agrees"})
      .at(static_cast<size_t>(change));
}

Change change_between(const triage::Outcome& before, const triage::Outcome& after) {
  // A graph that went no further than the optimiser, or stayed on the CPU, was not compiled.
  const auto was_compiled = [](const triage::Outcome& outcome) {
    return outcome.kind != triage::Kind::kSkipped && (outcome.failed() || outcome.reason.empty());
  };
  if (after.failed()) return before.failed() ? Change::kStillFails : Change::kBroke;
  if (was_compiled(before) && !was_compiled(after)) return Change::kNewlyRefused;
  if (before.failed()) return Change::kFixed;
  if (!was_compiled(before) && was_compiled(after)) return Change::kNewlyCompiles;
  return after.kind == triage::Kind::kAgreed ? Change::kStillAgrees : Change::kStillSkipped;
}

void add_costs(CostChanges& changes, const triage::Outcome& before, const triage::Outcome& after) {
  if (change_between(before, after) != Change::kStillAgrees) return;
  for (const auto& [name, old] : before.costs) {
    const auto now = after.costs.find(name);
    if (now == after.costs.end()) continue;
    CostChange& change = changes[name];
    change.before += old;
    change.after += now->second;
    ++change.cases;
    change.grew += now->second > old ? 1 : 0;
    change.shrank += now->second < old ? 1 : 0;
  }
}

}  // namespace tosafuzz::fuzz
