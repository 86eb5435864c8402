#pragma once

#include "npu_sim/cache.h"
#include "npu_sim/isa/weight_slots.h"
#include "npu_sim/machine.h"

// An operation's weights and scale records. They are read from memory as it is when the operation runs, since DMA
// refills the same addresses.
namespace tosafuzz::npu_sim {

/// The order of the weights of the machine's command, a CONV or a DEPTHWISE.
Traversal decode_traversal(const Machine& machine);

/// Reads the weight streams of so many cores, and has `deal` decode each into its places among `count` weights.
WeightsPtr decoded_weights(Machine& machine, int cores, int64_t count, const Cache::Format& format,
                           const std::function<void(int core, ByteView stream, std::span<int16_t> weights)>& deal);

/// The records of this many channels, from a BASE register and the LENGTH register after it.
ByteView scale_stream(Machine& machine, Code base, int64_t channels);

}  // namespace tosafuzz::npu_sim
