#pragma once

#include "generators/support.h"
#include "npu_sim/isa/npu.h"

namespace tosafuzz::targets::vela {

/// What Vela 5.2.0 does not refuse. What it compiles wrongly, or crashes on, is not left out.
const generators::Support& support_on(npu_sim::Product product);

}  // namespace tosafuzz::targets::vela
