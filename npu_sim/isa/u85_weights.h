#pragma once

#include <cstdint>
#include <vector>

#include "formats/bytes.h"
#include "npu_sim/isa/npu.h"
#include "npu_sim/isa/weight_slots.h"

// How the U85 lays out an operation's weights, scales and biases. The cores take turns of four output channels.
namespace tosafuzz::npu_sim::u85 {

/// Everything that decides the order of an operation's weights.
struct WeightLayout {
  Traversal traversal = Traversal::kDepthFirst;
  int64_t ofm_depth = 1;
  Extent kernel;  // Before dilation. Its depth is the IFM's, or 1 for depthwise.
  int64_t stride_y = 1;
  int64_t stride_x = 1;
  int64_t sub_kernel_height = 8;  // 8 divided by the dilation.
  int64_t sub_kernel_width = 8;
  int ifm_bits = 8;
  bool sparse = false;
  int64_t block_depth = 16;
  int64_t micro_block_depth = 8;
  int macs = 128;
  int cores = 1;
  bool operator==(const WeightLayout&) const = default;
};

/// How many input channels are worked on at a time.
int64_t ifm_group_depth(const WeightLayout& layout);

/// The slots of one core's stream in the standard format.
WeightSlots weight_slots(const WeightLayout& layout, int core);

/// The slots of the one stream that serves all cores in the fast format.
WeightSlots fast_weight_slots(const WeightLayout& layout);

/// The first `count` weights of a stream in the fast format, or as many as it has.
std::vector<int16_t> decode_fast_weights(ByteView stream, size_t count);

/// The record's layout follows the width of the accumulators.
ScaleRecord read_scale_record(const uint8_t* bytes, int accumulator_bits);

}  // namespace tosafuzz::npu_sim::u85
