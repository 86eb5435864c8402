#pragma once

#include <memory>

#include "npu_sim/engine.h"

namespace tosafuzz::npu_sim::u55 {

/// For the U55 and the U65.
std::unique_ptr<Engine> make_engine(Machine& machine);

}  // namespace tosafuzz::npu_sim::u55
