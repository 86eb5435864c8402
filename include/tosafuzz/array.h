#pragma once

#include <cstdint>
#include <span>
#include <vector>

// Numbers in memory.
namespace tosafuzz {

using Bytes = std::vector<uint8_t>;
using ByteView = std::span<const uint8_t>;
using Shape = std::vector<int64_t>;

namespace formats {

/// An element type as NumPy spells it.
struct NumberType {
  char kind;  // 'b' bool, 'i' signed, 'u' unsigned, 'f' float, 'V' raw bytes.
  int size;   // Bytes.
  bool operator==(const NumberType&) const = default;
};

/// A dense, row-major, little-endian array.
struct Array {
  NumberType type;
  Shape shape;
  Bytes data;
};

/// A stored value v stands for scale * (v - zero point). With several, each is for one position along `dimension`.
struct Quantization {
  std::vector<float> scales;
  std::vector<int64_t> zero_points;
  int32_t dimension = 0;
  bool operator==(const Quantization&) const = default;
};

}  // namespace formats

using formats::Array;
using formats::NumberType;
using formats::Quantization;

}  // namespace tosafuzz
