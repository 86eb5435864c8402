#pragma once

#include <string>

#include "npu_sim/isa/commands.h"
#include "npu_sim/isa/npu.h"

namespace tosafuzz::npu_sim {

/// One command, such as "OFM_PRECISION 0x8101 (int8 NHWC global-scale round=NATURAL)" or "POOL AVERAGE".
std::string disassemble(const Command& command, Product product);

}  // namespace tosafuzz::npu_sim
