#pragma once

#include "triage/outcome.h"

// The upgrade gate: what became of a case between one target and another.
namespace tosafuzz::fuzz {

/// The gravest first.
enum class Change : uint8_t {
  kBroke,  // It fails now, and agreed or was refused before.
  kNewlyRefused,
  kFixed,
  kNewlyCompiles,
  kStillFails,
  kStillSkipped,
  kStillAgrees,
};

/// "newly_refused"
std::string_view name_of(Change change);
Change change_between(const triage::Outcome& before, const triage::Outcome& after);

/// One figure, summed over the cases that have it on both sides.
struct CostChange {
  int64_t before = 0;
  int64_t after = 0;
  int64_t cases = 0;
  int64_t grew = 0;
  int64_t shrank = 0;
};

using CostChanges = std::map<std::string, CostChange>;

/// A wrong build's figures say nothing, so only a case that agrees on both sides counts.
void add_costs(CostChanges& changes, const triage::Outcome& before, const triage::Outcome& after);

}  // namespace tosafuzz::fuzz
