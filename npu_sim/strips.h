#pragma once

#include "npu_sim/feature_map.h"

// Moving a box of a map out of memory and into it, on the widest vectors that the machine has. `memory` is address 0 of
// the map, whose bytes must be known to be there. Values are in row-major order.
namespace tosafuzz::npu_sim {

/// Takes the zero point off, unless T is int8_t. That is for maps of bytes; the others are int32_t and int64_t.
template <class T>
void unpack_box(const uint8_t* memory, const FeatureMap& map, const Box& box, T* values);

/// Stores the low bits of each value. T is int64_t, or int8_t for a map of bytes.
template <class T>
void pack_box(const T* values, const FeatureMap& map, const Box& box, uint8_t* memory);

}  // namespace tosafuzz::npu_sim
