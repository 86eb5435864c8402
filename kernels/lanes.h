#pragma once

#include <cstdint>

// Moving integers of 1, 2 or 4 bytes into and out of wider lanes.
namespace tosafuzz::kernels {

/// No vector that the kernels use has more 32-bit lanes.
inline constexpr int64_t kMaxLanes = 16;

/// Sign-extends `count` elements of `size` bytes.
void widen(const void* from, int size, int64_t count, int32_t* to);

/// Keeps the low `size` bytes of `count` lanes.
void narrow(const int32_t* from, int64_t count, int size, void* to);

/// to[i] = from[i] + offset, which must fit.
void add_offset(const int8_t* from, int64_t count, int offset, uint8_t* to);
void add_offset(const int8_t* from, int64_t count, int offset, int16_t* to);

/// Replaces each of `count` lanes by the table entry that it is the index of.
void look_up(const int32_t* table, int32_t* lanes, int64_t count);

/// The instruction set that the kernels use on this machine, such as "AVX2".
const char* instruction_set();

}  // namespace tosafuzz::kernels
