#pragma once

#include "generators/support.h"
#include "npu_sim/isa/npu.h"

namespace tosafuzz::targets::vela {

/// Returns what Vela 5.2.0 accepts for this product, including what it compiles wrongly or crashes on.
const generators::Support& support_on(npu_sim::Product product);

}  // namespace tosafuzz::targets::vela
