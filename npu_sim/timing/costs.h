#pragma once

#include "npu_sim/timing/bus.h"
#include "npu_sim/work.h"

// How much each unit has to do for a part of a kernel operation.
namespace tosafuzz::npu_sim::timing {

/// The traffic for a box of a map. Without bricks, one burst holds at most `most_channels` of a pixel.
Traffic traffic_of(const Bus& bus, const FeatureMap& map, const Box& box, int64_t most_channels = INT64_MAX);

/// The part of its input that a reader needs for a block of the OFM, with some taps of the kernel and some channels.
Box input_of(const Reader& reader, const Box& block, const Box& kernel);

struct JobCost {
  double mac_cycles = 0;
  double weights = 0;  // With the padding in their stream.
};

/// The cost of a block of the OFM with a part of the kernel.
JobCost cost_of(const Work& work, const Extent& block, const Extent& kernel);

/// The weights that the decoders deliver in a cycle. `weights` is their number in the operation's stream.
double decoding_rate(const Work& work, const Constants& constants, double weights);

/// The cycles that the output stage needs for each element.
double output_cycles(const Work& work, const Constants& constants);

}  // namespace tosafuzz::npu_sim::timing
