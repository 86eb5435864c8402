#pragma once

#include <functional>

#include "triage/outcome.h"
#include "triage/test_case.h"

namespace tosafuzz::triage {

struct Certainty {
  Assumptions assumptions;
  /// A name for the doubt whose alternative alone makes the run right, if there is one.
  std::string explanation;
};

/// What the claim rests on that a simulated run has given wrong values. A condition without settled witnesses is a
/// doubt only if the claim hinges on it: there is none if some wrong element stays as it is under every such
/// alternative. `is_right` judges another run of the same model.
Certainty certainty_of_wrong_values(const targets::Execution& execution, const TestCase& test,
                                    const std::function<bool(const targets::Execution&)>& is_right);

}  // namespace tosafuzz::triage
