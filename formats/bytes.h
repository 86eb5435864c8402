#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "tosafuzz/array.h"

namespace tosafuzz {

static_assert(std::endian::native == std::endian::little, "tensors in memory are used as little-endian file data");

__extension__ using Int128 = __int128;

/// A little-endian value from an address of any alignment.
template <class T>
T load(const uint8_t* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
void store(uint8_t* address, T value) {
  std::memcpy(address, &value, sizeof value);
}

/// Appends the low `size` bytes of `value`, lowest first.
inline void append_le(Bytes& bytes, uint64_t value, int size) {
  for (int i = 0; i < size; ++i) bytes.push_back(static_cast<uint8_t>(value >> (8 * i)));
}

/// The unsigned value of `size` bytes, lowest first.
inline uint64_t load_le(const uint8_t* address, int size) {
  uint64_t value = 0;
  std::memcpy(&value, address, size);
  return value;
}

/// The low `bits` bits of `value` as a two's-complement number; `bits` is 1 to 64.
constexpr int64_t sign_extend(uint64_t value, int bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

/// The low `bits` bits of `value`; `bits` is 1 to 64.
constexpr uint64_t low_bits(uint64_t value, int bits) { return value << (64 - bits) >> (64 - bits); }

constexpr bool fits_signed(Int128 value, int bits) {
  return value >= -(Int128{1} << (bits - 1)) && value < (Int128{1} << (bits - 1));
}

constexpr int64_t divide_up(int64_t value, int64_t step) { return (value + step - 1) / step; }
constexpr int64_t round_up(int64_t value, int64_t step) { return divide_up(value, step) * step; }

inline std::string_view as_text(ByteView bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }
inline ByteView as_bytes(std::string_view text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }

/// Whether bytes 4 to 7 hold a FlatBuffers file identifier.
inline bool has_identifier(ByteView file, std::string_view identifier) {
  return file.size() >= 8 && as_text(file.subspan(4, 4)) == identifier;
}

}  // namespace tosafuzz
