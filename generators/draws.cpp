#include "generators/draws.h"

// Highway includes this file again for each instruction set, and the compiler vectorises the loops for it.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "generators/draws.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tosafuzz::generators::HWY_NAMESPACE {
namespace {

template <class T>
HWY_INLINE void draw(formats::Noise noise, uint64_t count, int64_t first, T* values, int64_t size) {
  // Only AVX-512 multiplies lanes of 64 bits, and no instruction set gives the high half of such a product.
  if (count > UINT32_MAX || HWY_MAX_BYTES < 64) {
    for (int64_t i = 0; i < size; ++i) values[i] = static_cast<T>(first + noise.below(count));
    return;
  }
  const auto narrow = static_cast<uint32_t>(count);
  for (int64_t i = 0; i < size; ++i) {
    const uint64_t bits = noise.next();
    values[i] = static_cast<T>(first + (((bits >> 32) * narrow + ((bits & UINT32_MAX) * narrow >> 32)) >> 32));
  }
}

template <class T>
HWY_INLINE tosa::ValueRange extremes(const T* values, int64_t size) {
  T min = values[0], max = min;
  for (int64_t i = 0; i < size; ++i) {
    min = values[i] < min ? values[i] : min;
    max = values[i] > max ? values[i] : max;
  }
  return {min, max};
}

/// Counters as narrow as the elements let a vector hold the most.
template <class T>
HWY_INLINE std::pair<int64_t, int64_t> ends(const T* values, int64_t size, tosa::ValueRange range) {
  constexpr int64_t kChunk = sizeof(T) == 1 ? 192 : 1 << 15;
  const auto min = static_cast<T>(range.min), max = static_cast<T>(range.max);
  std::pair<int64_t, int64_t> totals;
  for (int64_t first = 0; first < size; first += kChunk) {
    std::make_unsigned_t<T> at_min = 0, at_max = 0;
    for (int64_t i = first, end = std::min(first + kChunk, size); i < end; ++i) {
      at_min += values[i] == min ? 1 : 0;
      at_max += values[i] == max ? 1 : 0;
    }
    totals.first += at_min;
    totals.second += at_max;
  }
  return totals;
}

}  // namespace

HWY_FLATTEN void draw_all(formats::Noise noise, uint64_t count, int64_t first, tosa::DType dtype, void* values,
                          int64_t size) {
  switch (tosa::storage_size(dtype)) {
    case 1: return draw(noise, count, first, static_cast<int8_t*>(values), size);
    case 2: return draw(noise, count, first, static_cast<int16_t*>(values), size);
    case 4: return draw(noise, count, first, static_cast<int32_t*>(values), size);
    default: return draw(noise, count, first, static_cast<int64_t*>(values), size);
  }
}

tosa::ValueRange find_extremes(const tosa::Tensor& tensor) {
  switch (tosa::storage_size(tensor.dtype())) {
    case 1: return extremes(tensor.data<int8_t>(), tensor.size());
    case 2: return extremes(tensor.data<int16_t>(), tensor.size());
    case 4: return extremes(tensor.data<int32_t>(), tensor.size());
    default: return extremes(tensor.data<int64_t>(), tensor.size());
  }
}

std::pair<int64_t, int64_t> find_ends(const tosa::Tensor& tensor, tosa::ValueRange range) {
  switch (tosa::storage_size(tensor.dtype())) {
    case 1: return ends(tensor.data<int8_t>(), tensor.size(), range);
    case 2: return ends(tensor.data<int16_t>(), tensor.size(), range);
    case 4: return ends(tensor.data<int32_t>(), tensor.size(), range);
    default: return ends(tensor.data<int64_t>(), tensor.size(), range);
  }
}

}  // namespace tosafuzz::generators::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tosafuzz::generators {

HWY_EXPORT(draw_all);
HWY_EXPORT(find_extremes);
HWY_EXPORT(find_ends);

void draw_below(formats::Noise noise, uint64_t count, int64_t first, std::span<int64_t> values) {
  HWY_DYNAMIC_DISPATCH(draw_all)(noise, count, first, tosa::DType::kInt64, values.data(), std::ssize(values));
}

void draw_below(formats::Noise noise, uint64_t count, int64_t first, tosa::DType dtype, tosa::TensorBuffer& buffer) {
  HWY_DYNAMIC_DISPATCH(draw_all)(noise, count, first, dtype, buffer.data<void>(), buffer.size());
}

tosa::ValueRange extremes_of(const tosa::Tensor& tensor) {
  return tensor.size() == 0 ? tosa::ValueRange() : HWY_DYNAMIC_DISPATCH(find_extremes)(tensor);
}

std::pair<int64_t, int64_t> count_ends(const tosa::Tensor& tensor, tosa::ValueRange range) {
  return HWY_DYNAMIC_DISPATCH(find_ends)(tensor, range);
}

}  // namespace tosafuzz::generators
#endif
