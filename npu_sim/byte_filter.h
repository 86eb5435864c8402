#pragma once

#include "npu_sim/bulk.h"
#include "npu_sim/image.h"

// The commonest operation, a CONV or DEPTHWISE from int8 to int8, in 32-bit lanes from end to end. It is only for the
// vector path, and only where it is sure that no step overflows.
namespace tosafuzz::npu_sim {

/// An output stage that scales each channel, adds a zero point and clamps.
struct ByteOutput {
  std::vector<bulk::Factor> factors;
  int32_t zero_point = 0;
  int32_t min = 0, max = 0;
  bool operator==(const ByteOutput&) const = default;
};

/// Whether the run and the operands allow it, so far as that can be said without the output stage.
bool may_filter_bytes(const Machine& machine, const ImageSource& source, const Weights& weights, const FeatureMap& ofm);

/// Computes and stores the whole OFM in `region`. Returns false, and does nothing, if a step might overflow.
bool filter_bytes(const ImageSource& source, Weights& weights, bool depthwise, ByteOutput output, const Bands& bands,
                  Region& region, const FeatureMap& ofm);

}  // namespace tosafuzz::npu_sim
