#pragma once

#include <string>

#include "npu_sim/isa/commands.h"

namespace tosafuzz::npu_sim::u55 {

/// One command, such as "OFM_PRECISION 0x8101 (int8 NHWC global-scale round=NATURAL)" or "POOL AVERAGE".
std::string disassemble(const Command& command);

}  // namespace tosafuzz::npu_sim::u55
