#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "formats/bytes.h"

// The compressed weight stream of the Ethos-U: values from -255 to 255, in slices that each have their own palette,
// Golomb-Rice parameters and zero runs.
namespace tosafuzz::npu_sim {

inline constexpr int kMaxWeight = 255;

/// Throws kBadStream if the stream is damaged or holds more than `most` weights.
std::vector<int16_t> decode_weights(ByteView stream, size_t most);

/// Writes fixed-width codes, as narrow as each slice allows, padded to a multiple of 16 bytes.
Bytes encode_weights(std::span<const int16_t> weights);

}  // namespace tosafuzz::npu_sim
