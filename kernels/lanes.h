#pragma once

#include <array>
#include <cstdint>
#include <span>

// Moving integers of 1, 2 or 4 bytes into and out of wider lanes.
namespace tosafuzz::kernels {

/// No vector that the kernels use has more 32-bit lanes.
inline constexpr int64_t kMaxLanes = 16;

/// As many lanes as the widest vector has, on a cache line of their own.
struct alignas(4 * kMaxLanes) Line {
  std::array<int32_t, kMaxLanes> lanes;
};

/// Sign-extends `count` elements of `size` bytes.
void widen(const void* from, int size, int64_t count, int32_t* to);

/// Keeps the low `size` bytes of `count` lanes.
void narrow(const int32_t* from, int64_t count, int size, void* to);

/// to[i] = from[i] + offset, which must fit.
void add_offset(const int8_t* from, int64_t count, int offset, int16_t* to);

/// Replaces each of `count` lanes by the table entry that it is the index of.
void look_up(const int32_t* table, int32_t* lanes, int64_t count);

/// A function from bytes to 32 bits.
struct alignas(64) ByteTable {
  /// `values` are those of -128 to 127.
  explicit ByteTable(std::span<const int32_t, 256> values);

  std::array<int32_t, 256> entries;                // From -128.
  std::array<std::array<uint8_t, 256>, 4> planes;  // Each byte of the entries apart, by the bits of the index.
};

/// sums[i] = first(a[i]) + second(b[i]), which must fit.
void add_entries(const ByteTable& first, const int8_t* a, const ByteTable& second, const int8_t* b, int64_t count,
                 int32_t* sums);

}  // namespace tosafuzz::kernels
