#pragma once

#include <cstdint>

#include "formats/bytes.h"
#include "npu_sim/isa/npu.h"
#include "npu_sim/isa/weight_slots.h"

// How the U55 and U65 lay out an operation's weights, scales and biases. With two cores, core 0 has the even output
// channels and core 1 the odd ones, each in streams of its own.
namespace tosafuzz::npu_sim::u55 {

/// Everything that decides the order of an operation's weights.
struct WeightLayout {
  Traversal traversal = Traversal::kDepthFirst;
  int64_t ofm_depth = 1;
  Extent kernel;                  // Before dilation. Its depth is the IFM's, or 1 for depthwise.
  int64_t sub_kernel_height = 8;  // 8 divided by the dilation.
  int64_t sub_kernel_width = 8;
  int ifm_bits = 8;
  int64_t block_depth = 8;
  int64_t micro_block_depth = 8;
  int cores = 1;
  bool operator==(const WeightLayout&) const = default;
};

/// How many input channels are worked on at a time.
int64_t ifm_group_depth(Traversal traversal, int ifm_bits);

inline int64_t channels_of_core(int64_t channels, int cores, int core) { return (channels + cores - 1 - core) / cores; }

/// The slots of one core's stream.
WeightSlots weight_slots(const WeightLayout& layout, int core);

/// A record has 40 bits of bias.
void append_scale_record(Bytes& bytes, const ScaleRecord& record);
ScaleRecord read_scale_record(const uint8_t* bytes);

}  // namespace tosafuzz::npu_sim::u55
