#pragma once

#include <array>
#include <functional>
#include <vector>

#include "triage/graphs/properties.h"

namespace tosafuzz::triage {

/// Returns the edits that replace `node` with a plainer operator, the plainest first. They form no cycle, so a fault
/// that needs only "some operator here" reduces to the same graph whichever operator it was found with.
std::vector<std::function<void(Edit&)>> replacements(const tosa::Node& node);

/// The types between which an operator on `type` is moved, to see whether a fault needs that one.
inline std::array<tosa::DType, 3> types_like(tosa::DType type) {
  using enum tosa::DType;
  return info(type).is_float ? std::array{kFp32, kFp16, kBf16} : std::array{kInt8, kInt16, kInt32};
}

}  // namespace tosafuzz::triage
