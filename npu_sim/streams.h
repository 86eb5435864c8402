#pragma once

#include "npu_sim/isa/weight_slots.h"
#include "npu_sim/machine.h"

// An operation's weights and scale records. They are read from memory as it is when the operation runs, since DMA
// refills the same addresses.
namespace tosafuzz::npu_sim {

/// The order of the weights of the machine's command, a CONV or a DEPTHWISE.
Traversal decode_traversal(const Machine& machine);

ByteView weight_stream(Machine& machine, int core);

/// The records of this many channels, from a BASE register and the LENGTH register after it.
ByteView scale_stream(Machine& machine, Code base, int64_t channels);

}  // namespace tosafuzz::npu_sim
