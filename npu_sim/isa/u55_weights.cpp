#include "npu_sim/isa/u55_weights.h"

#include <algorithm>

namespace tosafuzz::npu_sim::u55 {
namespace {

/// A half-open range of channels.
struct Range {
  int64_t first;
  int64_t end;
};

struct SubKernel {
  int64_t top, left, height, width;
};

class SlotLister {
 public:
  SlotLister(const WeightLayout& layout, int core)
      : layout_(layout), core_(core), channels_(channels_of_core(layout.ofm_depth, layout.cores, core)) {}

  WeightSlots list() {
    slots_.run_length = layout_.traversal == Traversal::kDepthwise ? 1 : 8;
    slots_.expect(channels_ * layout_.kernel.size());
    const int64_t block_depth = channels_of_core(layout_.block_depth, layout_.cores, core_);
    if (block_depth == 0 && channels_ > 0) bad_stream("the OFM block is too shallow for two cores");
    const int64_t group_depth = ifm_group_depth(layout_.traversal, layout_.ifm_bits);
    for (int64_t block = 0; block < channels_; block += block_depth) {
      for (int64_t group = 0; group < layout_.kernel.depth; group += group_depth) {
        add_group({block, std::min(block + block_depth, channels_)}, {group, group + group_depth});
      }
    }
    return std::move(slots_);
  }

 private:
  void add_group(Range block, Range group) {
    const Extent& kernel = layout_.kernel;
    for (int64_t top = 0; top < kernel.height; top += layout_.sub_kernel_height) {
      for (int64_t left = 0; left < kernel.width; left += layout_.sub_kernel_width) {
        const SubKernel part{top, left, std::min(layout_.sub_kernel_height, kernel.height - top),
                             std::min(layout_.sub_kernel_width, kernel.width - left)};
        if (layout_.traversal != Traversal::kPartKernelFirst) {
          add_sub_kernel(block, group, part);
          continue;
        }
        for (int64_t first = group.first; first < std::min(group.end, kernel.depth); first += 8) {
          add_sub_kernel(block, {first, first + 8}, part);
        }
      }
    }
  }

  int64_t position_multiple() const {
    if (layout_.traversal == Traversal::kDepthFirst) return 1;
    return layout_.traversal == Traversal::kPartKernelFirst && layout_.ifm_bits == 16 ? 2 : 4;
  }

  void add_sub_kernel(Range block, Range inputs, const SubKernel& part) {
    const Extent& kernel = layout_.kernel;
    const int64_t micro = layout_.micro_block_depth;
    const int64_t positions = part.height * part.width;
    const int64_t padded_positions = round_up(positions, position_multiple());
    const int64_t length = slots_.run_length;
    WeightSlots::Run* run = slots_.add_runs(round_up(block.end - block.first, micro) * padded_positions *
                                            ((inputs.end - inputs.first) / length));

    for (int64_t outputs = block.first; outputs < block.end; outputs += micro) {
      for (int64_t position = 0; position < padded_positions; ++position) {
        const int64_t tap = (part.top + position / part.width) * kernel.width + part.left + position % part.width;
        for (int64_t first = inputs.first; first < inputs.end; first += length, run += micro) {
          if (position >= positions || first >= kernel.depth) continue;
          for (int64_t output = outputs; output < std::min(outputs + micro, channels_); ++output) {
            const int64_t index = (output * layout_.cores + core_) * kernel.size() + tap * kernel.depth + first;
            run[output - outputs] = {static_cast<int32_t>(index),
                                     static_cast<int32_t>(std::min(length, kernel.depth - first))};
          }
        }
      }
    }
  }

  const WeightLayout& layout_;
  int core_;
  int64_t channels_;
  WeightSlots slots_;
};

}  // namespace

int64_t ifm_group_depth(Traversal traversal, int ifm_bits) {
  if (traversal == Traversal::kDepthwise) return 1;
  return traversal == Traversal::kDepthFirst && ifm_bits == 8 ? 32 : 16;
}

WeightSlots weight_slots(const WeightLayout& layout, int core) { return SlotLister(layout, core).list(); }

void append_scale_record(Bytes& bytes, const ScaleRecord& record) {
  append_le(bytes, record.bias, 5);
  append_le(bytes, record.scale, 4);
  append_le(bytes, record.shift, 1);
}

ScaleRecord read_scale_record(const uint8_t* bytes) {
  return {sign_extend(load_le(bytes, 5), 40), load<uint32_t>(bytes + 5), bytes[9] & 63};
}

}  // namespace tosafuzz::npu_sim::u55
