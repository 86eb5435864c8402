#include "kernels/lanes.h"

#include <cstring>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/lanes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/low_bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosafuzz::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<int32_t, kMaxLanes> kInt32;

template <class T>
void widen_from(const T* from, int64_t count, int32_t* to) {
  const hn::Rebind<T, decltype(kInt32)> source;
  const int64_t lanes = hn::Lanes(kInt32);
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) hn::StoreU(hn::PromoteTo(kInt32, hn::LoadU(source, from + i)), kInt32, to + i);
  for (; i < count; ++i) to[i] = from[i];
}

template <class T>
void narrow_to(const int32_t* from, int64_t count, T* to) {
  const int64_t lanes = hn::Lanes(kInt32);
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) store_low_bits(kInt32, hn::LoadU(kInt32, from + i), to + i);
  for (; i < count; ++i) to[i] = static_cast<T>(from[i]);
}

void widen_lanes(const void* from, int size, int64_t count, int32_t* to) {
  switch (size) {
    case 1: widen_from(static_cast<const int8_t*>(from), count, to); break;
    case 2: widen_from(static_cast<const int16_t*>(from), count, to); break;
    default: std::memcpy(to, from, count * sizeof *to); break;
  }
}

void narrow_lanes(const int32_t* from, int64_t count, int size, void* to) {
  switch (size) {
    case 1: narrow_to(from, count, static_cast<uint8_t*>(to)); break;
    case 2: narrow_to(from, count, static_cast<uint16_t*>(to)); break;
    default: std::memcpy(to, from, count * sizeof *from); break;
  }
}

template <class T>
void add_offset_to(const int8_t* from, int64_t count, int offset, T* to) {
  const hn::ScalableTag<T> target;
  const hn::Rebind<int8_t, decltype(target)> source;
  const int64_t lanes = hn::Lanes(target);
  const auto step = [&](int64_t i) HWY_ATTR {
    const auto addend = hn::Set(target, static_cast<T>(offset));
    if constexpr (sizeof(T) == 1) {
      hn::StoreU(hn::Add(hn::BitCast(target, hn::LoadU(source, from + i)), addend), target, to + i);
    } else {
      hn::StoreU(hn::Add(hn::PromoteTo(target, hn::LoadU(source, from + i)), addend), target, to + i);
    }
  };
  if (count < lanes) {
    for (int64_t i = 0; i < count; ++i) to[i] = static_cast<T>(from[i] + offset);
    return;
  }
  for (int64_t i = 0; i + lanes < count; i += lanes) step(i);
  step(count - lanes);
}

void offset_bytes(const int8_t* from, int64_t count, int offset, uint8_t* to) {
  add_offset_to(from, count, offset, to);
}
void offset_words(const int8_t* from, int64_t count, int offset, int16_t* to) {
  add_offset_to(from, count, offset, to);
}

void look_up_lanes(const int32_t* table, int32_t* values, int64_t count) {
  const int64_t lanes = hn::Lanes(kInt32);
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    hn::StoreU(hn::GatherIndex(kInt32, table, hn::LoadU(kInt32, values + i)), kInt32, values + i);
  }
  for (; i < count; ++i) values[i] = table[values[i]];
}

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace tosafuzz::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tosafuzz::kernels {

HWY_EXPORT(widen_lanes);
HWY_EXPORT(narrow_lanes);
HWY_EXPORT(offset_bytes);
HWY_EXPORT(offset_words);
HWY_EXPORT(look_up_lanes);
HWY_EXPORT(target_name);

void widen(const void* from, int size, int64_t count, int32_t* to) {
  HWY_DYNAMIC_DISPATCH(widen_lanes)(from, size, count, to);
}

void narrow(const int32_t* from, int64_t count, int size, void* to) {
  HWY_DYNAMIC_DISPATCH(narrow_lanes)(from, count, size, to);
}

void add_offset(const int8_t* from, int64_t count, int offset, uint8_t* to) {
  HWY_DYNAMIC_DISPATCH(offset_bytes)(from, count, offset, to);
}

void add_offset(const int8_t* from, int64_t count, int offset, int16_t* to) {
  HWY_DYNAMIC_DISPATCH(offset_words)(from, count, offset, to);
}

void look_up(const int32_t* table, int32_t* lanes, int64_t count) {
  HWY_DYNAMIC_DISPATCH(look_up_lanes)(table, lanes, count);
}

const char* instruction_set() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace tosafuzz::kernels
#endif
