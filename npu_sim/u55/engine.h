#pragma once

#include <span>

#include "npu_sim/isa/commands.h"
#include "npu_sim/isa/npu.h"
#include "npu_sim/memory.h"
#include "npu_sim/options.h"

namespace tosafuzz::npu_sim::u55 {

/// Runs a U55 or U65 stream up to its STOP. An Error names the command at which it arose.
void run(const Npu& npu, std::span<const Command> commands, Memory& memory, const Options& options);

}  // namespace tosafuzz::npu_sim::u55
