#include "npu_sim/strips.h"

// Highway includes this file again for each instruction set, and the compiler vectorises the loops for it.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "npu_sim/strips.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tosafuzz::npu_sim::HWY_NAMESPACE {
namespace {

template <class Stored, class T>
HWY_INLINE void move_run(const uint8_t* HWY_RESTRICT bytes, int64_t count, T zero_point, T* HWY_RESTRICT values) {
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<T>(load<Stored>(bytes + i * sizeof(Stored)) - zero_point);
}

template <class Stored, class T>
HWY_INLINE void move_run(uint8_t* HWY_RESTRICT bytes, int64_t count, T /*zero_point*/, const T* HWY_RESTRICT values) {
  for (int64_t i = 0; i < count; ++i) store(bytes + i * sizeof(Stored), static_cast<Stored>(values[i]));
}

/// The side that is constant is the source. The usual lengths are constants, which the compiler makes straight code of.
template <class Stored, class Byte, class T>
HWY_NOINLINE void move_strip(Byte* bytes, ByteRuns runs, int64_t depth, std::remove_const_t<T> zero_point, T* values) {
  const int64_t length = runs.size / int64_t{sizeof(Stored)};
  if (length == 1) {
    for (int64_t i = 0; i < runs.count; ++i) move_run<Stored>(bytes + i * runs.step, 1, zero_point, values + i * depth);
  } else if (length == kBrickDepth) {
    for (int64_t i = 0; i < runs.count; ++i) {
      move_run<Stored>(bytes + i * runs.step, kBrickDepth, zero_point, values + i * depth);
    }
  } else {
    for (int64_t i = 0; i < runs.count; ++i) {
      move_run<Stored>(bytes + i * runs.step, length, zero_point, values + i * depth);
    }
  }
}

template <class Byte, class T>
HWY_INLINE void move_box(Byte* memory, const FeatureMap& map, const Box& box, T* values) {
  auto* move = move_strip<int8_t, Byte, T>;
  if constexpr (sizeof(T) > 1) {
    if (map.bytes == 2) move = move_strip<int16_t, Byte, T>;
    if (map.bytes == 4) move = move_strip<int32_t, Byte, T>;
    if (map.bytes == 8) move = move_strip<int64_t, Byte, T>;
    // The low bits are stored alike for either sign.
    if constexpr (!std::is_const_v<T>) {
      if (!map.is_signed) move = map.bytes == 1 ? move_strip<uint8_t, Byte, T> : move_strip<uint16_t, Byte, T>;
    }
  }
  const auto zero_point = static_cast<std::remove_const_t<T>>(sizeof(T) > 1 ? map.zero_point : 0);
  for_each_strip(map, box, [&](const ByteRuns& runs, int64_t index) {
    move(memory + runs.offset, runs, box[2].size(), zero_point, values + index);
  });
}

}  // namespace

void unpack(const uint8_t* memory, const FeatureMap& map, const Box& box, int size, void* values) {
  if (size == 1) return move_box(memory, map, box, static_cast<int8_t*>(values));
  size == 4 ? move_box(memory, map, box, static_cast<int32_t*>(values))
            : move_box(memory, map, box, static_cast<int64_t*>(values));
}

void pack(const void* values, int size, const FeatureMap& map, const Box& box, uint8_t* memory) {
  size == 1 ? move_box(memory, map, box, static_cast<const int8_t*>(values))
            : move_box(memory, map, box, static_cast<const int64_t*>(values));
}

}  // namespace tosafuzz::npu_sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tosafuzz::npu_sim {

HWY_EXPORT(unpack);
HWY_EXPORT(pack);

template <class T>
void unpack_box(const uint8_t* memory, const FeatureMap& map, const Box& box, T* values) {
  HWY_DYNAMIC_DISPATCH(unpack)(memory, map, box, sizeof(T), values);
}

template <class T>
void pack_box(const T* values, const FeatureMap& map, const Box& box, uint8_t* memory) {
  HWY_DYNAMIC_DISPATCH(pack)(values, sizeof(T), map, box, memory);
}

template void unpack_box(const uint8_t*, const FeatureMap&, const Box&, int8_t*);
template void unpack_box(const uint8_t*, const FeatureMap&, const Box&, int32_t*);
template void unpack_box(const uint8_t*, const FeatureMap&, const Box&, int64_t*);
template void pack_box(const int8_t*, const FeatureMap&, const Box&, uint8_t*);
template void pack_box(const int64_t*, const FeatureMap&, const Box&, uint8_t*);

}  // namespace tosafuzz::npu_sim
#endif
