#pragma once

#include "triage/outcome.h"
#include "triage/test_case.h"

// Cases of several invocations. See tosa/invocations.h.
namespace tosafuzz::triage {

/// The first invocation whose `outputs` are not the oracle's. Nothing if they are all the same, or if there are none.
std::optional<int64_t> first_wrong_invocation(const TestCase& test, std::span<const Bytes> outputs);

/// Offers cases of fewer invocations that may fail as `test` does in `outcome`, the shortest first, until one is taken.
void offer_fewer_invocations(const TestCase& test, const Outcome& outcome,
                             const std::function<bool(const TestCase&)>& takes);

}  // namespace tosafuzz::triage
