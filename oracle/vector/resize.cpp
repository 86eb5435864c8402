#include <algorithm>
#include <utility>

#include "oracle/vector/operators.h"

namespace tosafuzz::oracle::vector {
namespace {

/// The two rows or columns that one position of the result lies between, and the weight of each.
struct Neighbours {
  int64_t low, high;
  int32_t low_weight, high_weight;

  int64_t nearest() const { return high_weight >= low_weight ? high : low; }
};

/// `step` is the distance between two of the input's positions on the axis.
std::vector<Neighbours> neighbours_along(const Call& call, int64_t axis, int64_t step) {
  const int64_t unit = call[1][2 * axis];
  const int64_t last = call[0].shape()[axis + 1] - 1;
  std::vector<Neighbours> all(call.result.shape[axis + 1]);
  // Counted from one position before the first, since the offset is at least -unit.
  int64_t position = call[2][axis] + unit;
  for (Neighbours& one : all) {
    const auto fraction = static_cast<int32_t>(position % unit);
    one = {std::max<int64_t>(position / unit - 1, 0) * step, std::min(position / unit, last) * step,
           static_cast<int32_t>(unit - fraction), fraction};
    position += call[1][2 * axis + 1];
  }
  return all;
}

/// Calls pixel(image, y, x, to) for each pixel of the result.
template <class In, class Out, class Pixel>
Tensor by_pixels(const Call& call, const Pixel& pixel) {
  const Shape& shape = call[0].shape();
  TensorBuffer output(call.result);
  const std::vector<Neighbours> rows = neighbours_along(call, 0, shape[2] * shape[3]);
  const std::vector<Neighbours> columns = neighbours_along(call, 1, shape[3]);
  Out* to = output.data<Out>();
  for (int64_t n = 0; n < shape[0]; ++n) {
    const In* image = call[0].data<In>() + n * shape[1] * shape[2] * shape[3];
    for (const Neighbours& y : rows) {
      for (const Neighbours& x : columns) pixel(image, y, x, std::exchange(to, to + shape[3]));
    }
  }
  return std::move(output).finish();
}

/// `Sum` holds a bilinear result, whose weights add up to at most 2^22.
template <class In, class Sum>
Tensor resize_elements(const Call& call) {
  const int64_t channels = call[0].shape()[3];
  if (call.attributes.mode == tosa::ResizeMode::kNearest) {
    return by_pixels<In, In>(call, [=](const In* image, Neighbours y, Neighbours x, In* to) {
      std::copy_n(image + y.nearest() + x.nearest(), channels, to);
    });
  }
  return by_pixels<In, Sum>(call, [=](const In* image, Neighbours y, Neighbours x, Sum* __restrict to) {
    const auto left = static_cast<int16_t>(x.low_weight), right = static_cast<int16_t>(x.high_weight);
    const auto row = [=](int64_t at) { return Sum{image[at + x.low] * left + image[at + x.high] * right}; };
    for (int64_t c = 0; c < channels; ++c) to[c] = row(y.low + c) * y.low_weight + row(y.high + c) * y.high_weight;
  });
}

}  // namespace

std::optional<Tensor> resize(const Call& call) {
  return call[0].dtype() == DType::kInt8 ? resize_elements<int8_t, int32_t>(call)
                                         : resize_elements<int16_t, int64_t>(call);
}

}  // namespace tosafuzz::oracle::vector
