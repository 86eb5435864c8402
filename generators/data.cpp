#include "generators/data.h"

#include <algorithm>
#include <array>
#include <bit>

namespace tosafuzz::generators {
namespace {

constexpr int64_t kMaxInputElements = 2048;

template <class Element>
Tensor make_tensor(TensorType type, const Element& element) {
  const DType dtype = type.dtype;
  tosa::TensorBuffer buffer(std::move(type));
  tosa::with_storage_type(dtype, [&]<class T>() {
    for (T& value : std::span(buffer.data<T>(), buffer.size())) value = static_cast<T>(element());
  });
  return std::move(buffer).finish();
}

int64_t uniform(formats::Noise& noise, ValueRange range) {
  const uint64_t count = static_cast<uint64_t>(range.max) - static_cast<uint64_t>(range.min) + 1;
  return static_cast<int64_t>(range.min + noise.below(count));
}

int64_t draw_channels(Choices& choices) {
  return choices.percent(35) ? choices.one_of<int64_t>({8, 15, 16, 17, 24, 31, 32, 33, 48}) : choices.between(1, 12);
}

}  // namespace

ValueRange full_range(DType dtype) { return {info(dtype).min, info(dtype).max}; }

int64_t amplitude(ValueRange range) { return std::max({-range.min, range.max, int64_t{1}}); }

int bits_in(int64_t value) { return static_cast<int>(std::bit_width(static_cast<uint64_t>(value))); }

ValueRange draw_range(Choices& choices, DType dtype) {
  const int bits = info(dtype).bits;
  if (bits <= 8 || choices.percent(bits == 16 ? 70 : 15)) return full_range(dtype);
  const int64_t limit = int64_t{1} << choices.between(5, bits - 2);
  return {-limit, limit - 1};
}

Tensor uniform_tensor(uint64_t seed, TensorType type, ValueRange range) {
  formats::Noise noise(seed);
  return make_tensor(std::move(type), [&] { return uniform(noise, range); });
}

Tensor draw_tensor(Choices& choices, TensorType type, ValueRange range) {
  if (!choices.percent(20)) return uniform_tensor(choices.seed(), std::move(type), range);
  formats::Noise noise(choices.seed());
  const std::array<int64_t, 3> special{range.min, range.max, std::clamp<int64_t>(0, range.min, range.max)};
  return make_tensor(std::move(type), [&] {
    const uint64_t kind = noise.below(16);
    return kind < special.size() ? special[kind] : uniform(noise, range);
  });
}

std::vector<Tensor> complete_inputs(const tosa::Case& stored, uint64_t seed) {
  std::vector<Tensor> inputs;
  for (const std::optional<Tensor>& input : stored.inputs) {
    const TensorType& type = stored.graph.type(stored.graph.inputs[inputs.size()]);
    const ValueRange range = full_range(info(type.dtype).bits > 16 ? DType::kInt16 : type.dtype);
    inputs.push_back(input ? *input : uniform_tensor(formats::derive_seed(seed, inputs.size()), type, range));
  }
  return inputs;
}

Shape draw_shape(Choices& choices, int rank) {
  Shape shape(rank);
  for (int axis = 0; axis < rank; ++axis) {
    if (axis == rank - 1) {
      shape[axis] = rank == 1 ? choices.between(1, 100) : draw_channels(choices);
    } else if (axis == 0 && rank >= 4) {
      shape[axis] = choices.percent(15) ? choices.between(2, 3) : 1;
    } else {
      shape[axis] = choices.between(1, rank > 4 ? 4 : 12);
    }
  }
  while (element_count(shape) > kMaxInputElements) {
    int64_t& longest = *std::max_element(shape.begin(), shape.end() - 1);
    longest = (longest + 1) / 2;
  }
  return shape;
}

Shape draw_factors(Choices& choices, int64_t size, int rank) {
  Shape shape(rank, 1);
  const int first = rank >= 4 && !choices.percent(15) ? 1 : 0;
  for (int64_t factor = 2; size > 1; ++factor) {
    if (factor * factor > size) factor = size;
    for (; size % factor == 0; size /= factor) shape[choices.between(first, rank - 1)] *= factor;
  }
  return shape;
}

int64_t draw_zero_point(Choices& choices, DType dtype) {
  if (dtype != DType::kInt8 || !choices.percent(75)) return 0;
  if (choices.percent(15)) return choices.one_of<int64_t>({-128, 127});
  return choices.percent(30) ? choices.between(-128, 127) : choices.between(-24, 24);
}

bool is_dull(const Tensor& tensor, ValueRange range) {
  const int64_t size = tensor.size();
  if (size < 4) return false;
  if (range.min == range.max) return true;
  if (size < 16) return false;
  const auto count = [&](int64_t value) {
    return tosa::with_storage_type(tensor.dtype(), [&]<class T>() {
      return std::count(tensor.data<T>(), tensor.data<T>() + size, static_cast<T>(value));
    });
  };
  const int64_t at_min = count(range.min);
  const int64_t at_max = count(range.max);
  if (10 * std::max(at_min, at_max) > 9 * size) return true;
  const ValueRange type = full_range(tensor.dtype());
  const int64_t saturated = (range.min == type.min ? at_min : 0) + (range.max == type.max ? at_max : 0);
  return tensor.dtype() != DType::kBool && 2 * saturated >= size;
}

}  // namespace tosafuzz::generators
