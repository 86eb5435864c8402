#pragma once

#include "targets/runtime/costs.h"
#include "triage/outcome.h"

// The upgrade gate: how a case's outcome and costs change from one target to another.
namespace tosafuzz::fuzz {

/// Ordered from the most to the least serious.
enum class Change : uint8_t {
  kBroke,  // It fails now, and agreed or was refused before.
  kNewlyRefused,
  kMovedToCpu,  // It still agrees, as it does in the next.
  kGrew,
  kFixed,
  kNewlyCompiles,
  kStillFails,
  kStillSkipped,
  kStillAgrees,
};

std::string_view name_of(Change change);
/// A case's cost may grow by this many bytes or cycles, whatever share of it that is.
inline constexpr int64_t kNegligibleGrowth = 256;

Change change_between(const triage::Outcome& before, const triage::Outcome& after,
                      targets::Allowed allowed = {.amount = kNegligibleGrowth});
/// Whether the change fails the gate. A refusal does not if the build that it replaces was wrong, or if it is only
/// tosafuzz that cannot run the new one.
bool is_regression(Change change, const triage::Outcome& before, const triage::Outcome& after);

/// One cost figure, summed over the cases for which both targets report it.
struct CostChange {
  int64_t before = 0;
  int64_t after = 0;
  int64_t cases = 0;
  int64_t grew = 0;
  int64_t shrank = 0;
};

using CostChanges = std::map<std::string, CostChange>;

/// Adds one case's costs if it agrees on both targets. The costs of a wrong build mean nothing.
void add_costs(CostChanges& changes, const triage::Outcome& before, const triage::Outcome& after);

}  // namespace tosafuzz::fuzz
