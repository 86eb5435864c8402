#pragma once

#include <functional>

#include "triage/outcome.h"
#include "triage/test_case.h"

namespace tosafuzz::triage {

struct Certainty {
  Assumptions assumptions;
  /// The short name of the condition whose alternative alone makes the outputs right, or empty.
  std::string explanation;
};

/// Finds the assumptions behind a simulated wrong result. Unsettled conditions count only if their alternatives change
/// every wrong element or make the outputs right. `is_right` judges a rerun of the same model.
Certainty certainty_of_wrong_values(const targets::Execution& execution, const TestCase& test,
                                    const std::function<bool(const targets::Execution&)>& is_right);

}  // namespace tosafuzz::triage
