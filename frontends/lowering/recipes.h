#pragma once

#include "frontends/lowering/site.h"

namespace tosafuzz::frontends {

/// As the main operand of a layer whose operands and results may be of any types, or none at all.
inline constexpr size_t kNoOperand = SIZE_MAX;

/// How one kind of layer is lowered.
struct Recipe {
  Results (*lower)(const Site&);
  /// Those that the main operand may have. None stands for any.
  std::vector<NumberType> types;
  /// Whether the results may have another type.
  bool converts = false;
  size_t main_operand = 0;
};

/// Null for a layer that is not imported.
const Recipe* recipe_for(const Layer& layer);

}  // namespace tosafuzz::frontends
