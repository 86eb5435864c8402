#include "generators/data.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "generators/draws.h"
#include "tosa/floats.h"
#include "tosa/invocations.h"

namespace tosafuzz::generators {
namespace {

template <class Element>
Tensor make_tensor(TensorType type, const Element& element) {
  const DType dtype = type.dtype;
  tosa::TensorBuffer buffer(std::move(type));
  tosa::with_storage_type(dtype, [&]<class T>() {
    for (T& value : std::span(buffer.data<T>(), buffer.size())) value = static_cast<T>(element());
  });
  return std::move(buffer).finish();
}

uint64_t count_of(ValueRange range) { return static_cast<uint64_t>(range.max) - static_cast<uint64_t>(range.min) + 1; }

int64_t uniform(formats::Noise& noise, ValueRange range) {
  return static_cast<int64_t>(range.min + noise.below(count_of(range)));
}

/// Half of the values are the ends of the range, their neighbours, 0 or -1.
Tensor ends_tensor(formats::Noise noise, TensorType type, ValueRange range) {
  const auto legal = [&](int64_t value) { return std::clamp(value, range.min, range.max); };
  constexpr int64_t kSpecials = 6;
  // The rest are zeros, which a uniform value takes its place among.
  const std::array<int64_t, 16> special{range.min, range.max, legal(0), legal(range.min + 1), legal(range.max - 1),
                                        legal(-1)};
  const DType dtype = type.dtype;
  tosa::TensorBuffer buffer(std::move(type));
  tosa::with_storage_type(dtype, [&]<class T>() {
    // One draw picks a special value, or says that the next draw is a uniform one. Reading each draw in both ways saves
    // a branch that would be mispredicted half of the time.
    std::array<int64_t, 256> kinds, uniforms;
    T* const end = buffer.data<T>() + buffer.size();
    int64_t is_uniform = 0;  // Or -1.
    for (T* next = buffer.data<T>(); next != end;) {
      const size_t draws = std::min<size_t>(end - next, kinds.size());
      draw_below(noise, 2 * kSpecials, 0, std::span(kinds).first(draws));
      draw_below(noise, count_of(range), range.min, std::span(uniforms).first(draws));
      noise.skip(draws);
      for (size_t i = 0; i < draws; ++i) {
        *next = static_cast<T>((uniforms[i] & is_uniform) | special[kinds[i] | (is_uniform & 15)]);
        is_uniform = ~is_uniform & (kSpecials - 1 - kinds[i]) >> 63;
        next += 1 + is_uniform;
      }
    }
  });
  return std::move(buffer).finish();
}

/// Of each four neighbours in a row, two are `zero`, and the others come from the palette.
Tensor sparse_tensor(formats::Noise noise, TensorType type, std::span<const int64_t> palette, int64_t zero) {
  constexpr std::array<std::array<int, 2>, 6> kTwoOfFour{{{0, 1}, {0, 2}, {1, 2}, {0, 3}, {1, 3}, {2, 3}}};
  const int64_t row = type.shape.empty() ? 1 : type.shape.back();
  const DType dtype = type.dtype;
  tosa::TensorBuffer buffer(std::move(type));
  tosa::with_storage_type(dtype, [&]<class T>() {
    T* const values = buffer.data<T>();
    std::fill_n(values, buffer.size(), static_cast<T>(zero));
    for (int64_t start = 0; start < buffer.size(); start += row) {
      for (int64_t column = 0; column < row; column += 4) {
        for (const int place : kTwoOfFour[noise.below(kTwoOfFour.size())]) {
          if (column + place < row) {
            values[start + column + place] = static_cast<T>(palette[noise.below(palette.size())]);
          }
        }
      }
    }
  });
  return std::move(buffer).finish();
}

/// Zeros, infinities, NaN and the ends of the format. A range without negative numbers is an operator's domain.
double special_float(formats::Noise& noise, const tosa::FloatFormat& format, ValueRange range) {
  const std::array<double, 9> sizes{0, 0,        1,  format.normal_min, format.normal_min / 2, format.normal_max,
                                    2, INFINITY, NAN};
  if (range.min >= 0) return sizes.at(2 + noise.below(5));
  const double size = sizes.at(noise.below(sizes.size()));
  return noise.below(2) == 0 ? size : -size;
}

Tensor float_tensor(uint64_t seed, TensorType type, ValueRange range, Values values) {
  formats::Noise noise(seed);
  const DType dtype = type.dtype;
  const tosa::FloatFormat& format = format_of(dtype);
  if (values == Values::kSameSign && range.min < 0 && range.max > 0) (noise.below(2) == 0 ? range.min : range.max) = 0;
  const double low = std::clamp(static_cast<double>(range.min), -format.normal_max, format.normal_max);
  const double high = std::clamp(static_cast<double>(range.max), -format.normal_max, format.normal_max);
  const uint64_t rarity = uint64_t{4} << noise.below(6);
  return make_tensor(std::move(type), [&] {
    double number = low + (high - low) * static_cast<double>(noise.next() >> 11) * 0x1p-53;
    // Sums and products of halves are exact, and often equal.
    if (values == Values::kSmall) number = std::clamp(std::round(2 * std::fmod(number, 4)) / 2, low, high);
    if (values == Values::kSparse && range.min < 0 && noise.below(2) == 0) number = 0;
    if (values == Values::kEnds && low < high && noise.below(rarity) == 0) number = special_float(noise, format, range);
    return to_element(dtype, number);
  });
}

}  // namespace

ValueRange full_range(DType dtype) {
  // A quarter of int64 leaves room for sums and differences of the ends.
  if (dtype == DType::kInt64) return {INT64_MIN / 4, INT64_MAX / 4};
  return info(dtype).is_float ? ValueRange{-4, 4} : ValueRange{info(dtype).min, info(dtype).max};
}

ValueRange value_range(const Tensor& tensor) {
  if (tensor.dtype() == DType::kInt64) return within(range_of(tensor), full_range(DType::kInt64));
  if (!info(tensor.dtype()).is_float) return extremes_of(tensor);
  std::vector<double> numbers = numbers_of(tensor);
  std::erase_if(numbers, [](double number) { return !std::isfinite(number); });
  if (numbers.empty()) return {};
  const auto [least, most] = std::ranges::minmax(numbers);
  const auto whole = [](double number) { return static_cast<int64_t>(std::clamp(number, -0x1p30, 0x1p30)); };
  return {whole(std::floor(least)), whole(std::ceil(most))};
}

Tensor filled_with(TensorType type, int64_t number) {
  const int64_t element = info(type.dtype).is_float ? to_element(type.dtype, static_cast<double>(number)) : number;
  return Tensor::filled(std::move(type), element);
}

int64_t amplitude(ValueRange range) { return std::max({-range.min, range.max, int64_t{1}}); }

ValueRange within(ValueRange range, ValueRange bounds) {
  return {std::clamp(range.min, bounds.min, bounds.max), std::clamp(range.max, bounds.min, bounds.max)};
}

int bits_in(int64_t value) { return static_cast<int>(std::bit_width(static_cast<uint64_t>(value))); }

ValueRange draw_range(Choices& choices, DType dtype) {
  const int bits = info(dtype).bits;
  if (info(dtype).is_float) {
    const auto size = choices.one_of<int64_t>({1, 1, 2, 4, 4, 4, 4, 10, 10, 200, 200, 100000});
    return {-size, size};
  }
  if (bits <= 8 || choices.percent(bits == 16 ? 70 : 15)) return full_range(dtype);
  const int64_t limit = int64_t{1} << choices.between(5, std::min(bits - 2, 60));
  return {-limit, limit - 1};
}

Tensor uniform_tensor(uint64_t seed, TensorType type, ValueRange range) {
  if (info(type.dtype).is_float) return float_tensor(seed, std::move(type), range, Values::kUniform);
  const DType dtype = type.dtype;
  tosa::TensorBuffer buffer(std::move(type));
  draw_below(formats::Noise(seed), count_of(range), range.min, dtype, buffer);
  return std::move(buffer).finish();
}

Tensor aimed_tensor(uint64_t seed, TensorType type, ValueRange range, Values values) {
  if (info(type.dtype).is_float) return float_tensor(seed, std::move(type), range, values);
  formats::Noise noise(seed);
  const auto legal = [&](int64_t value) { return std::clamp(value, range.min, range.max); };
  switch (values) {
    case Values::kUniform: break;
    case Values::kEnds: return ends_tensor(noise, std::move(type), range);
    case Values::kSmall: {
      const int64_t reach = int64_t{2} << noise.below(3);
      range = within({legal(0) - reach, legal(0) + reach}, range);
      break;
    }
    case Values::kSameSign: {
      const int64_t width = (range.max - range.min + 7) / 8;
      range = noise.below(2) == 0 ? ValueRange{range.min, range.min + width} : ValueRange{range.max - width, range.max};
      break;
    }
    case Values::kSparse: {
      std::vector<int64_t> palette(2 + noise.below(30));
      for (int64_t& value : palette) value = uniform(noise, range);
      return sparse_tensor(noise, std::move(type), palette, legal(0));
    }
  }
  return uniform_tensor(seed, std::move(type), range);
}

Tensor drawn_input(const TensorType& type, size_t index, uint64_t seed) {
  const bool is_wide = info(type.dtype).bits > 16 && !info(type.dtype).is_float;
  return uniform_tensor(formats::derive_seed(seed, index), type, full_range(is_wide ? DType::kInt16 : type.dtype));
}

std::vector<Tensor> complete_inputs(const tosa::Case& stored, uint64_t seed) {
  const std::optional<int64_t> height = stored.stack_height();
  std::vector<Tensor> inputs;
  for (const std::optional<Tensor>& input : stored.inputs) {
    const size_t index = inputs.size();
    const TensorType& type = stored.graph.type(stored.graph.inputs[index]);
    inputs.push_back(input ? *input : drawn_input(height ? stack_type(type, *height) : type, index, seed));
  }
  return inputs;
}

tosa::Samples drawn_samples(const TensorType& type, size_t index, uint64_t seed) {
  return {{}, [type, index, seed](int64_t next) -> tosa::Samples::Reader {
            return [type, index, seed, next]() mutable {
              const int64_t own = next++;
              return drawn_input(type, index, own == 0 ? seed : formats::derive_seed(~seed, own));
            };
          }};
}

bool is_dull(const Tensor& tensor, ValueRange range) {
  const int64_t size = tensor.size();
  if (size < 4) return false;
  if (info(tensor.dtype()).is_float) {
    const auto is_finite = [](double number) { return std::isfinite(number); };
    if (2 * std::ranges::count_if(numbers_of(tensor), is_finite) < size) return true;
    range = range_of(tensor);
  }
  if (range.min == range.max) return true;
  if (size < 16) return false;
  const auto [at_min, at_max] = count_ends(tensor, range);
  if (10 * std::max(at_min, at_max) > 9 * size) return true;
  const ValueRange type = full_range(tensor.dtype());
  const int64_t saturated = (range.min == type.min ? at_min : 0) + (range.max == type.max ? at_max : 0);
  return tensor.dtype() != DType::kBool && 2 * saturated >= size;
}

}  // namespace tosafuzz::generators
