#include "kernels/windows.h"

#include <cstdlib>

#include "formats/limits.h"
#include "oracle/arithmetic.h"
#include "oracle/geometry.h"
#include "oracle/strided.h"
#include "oracle/vector/operators.h"

namespace tosafuzz::oracle::vector {
namespace {

using Int16s = std::vector<int16_t>;

/// Copies `count` elements of an 8- or 16-bit tensor, less its zero point. The difference always fits 16 bits.
void centre(const Tensor& tensor, int64_t first, int64_t count, int64_t zero_point, int16_t* to) {
  if (tensor.dtype() == DType::kInt16) {
    std::copy_n(tensor.data<int16_t>() + first, count, to);
    return;
  }
  const int8_t* from = tensor.data<int8_t>() + first;
  const auto offset = static_cast<int16_t>(zero_point);
  for (int64_t i = 0; i < count; ++i) to[i] = static_cast<int16_t>(from[i] - offset);
}

Int16s centred(const Tensor& tensor, int64_t zero_point) {
  Int16s values(tensor.size() + kernels::kImageSlack);
  centre(tensor, 0, tensor.size(), zero_point, values.data());
  return values;
}

/// The greatest magnitude that any value of the type has once the zero point is taken off.
int64_t magnitude_bound(DType dtype, int64_t zero_point) {
  return (int64_t{1} << (tosa::info(dtype).bits - 1)) + std::abs(zero_point);
}

/// One spatial axis of an image that has its padding, and for a transposed convolution its gaps, written out.
struct ImageAxis {
  int64_t size;
  int64_t first_input, input_step;
  int64_t output_step;
  int64_t first_tap, tap_step;
};

ImageAxis image_axis(const tosa::WindowAxis& axis, int64_t outputs, bool transposed) {
  if (transposed) {
    return {outputs + axis.kernel - 1, axis.pad_before + axis.kernel - 1, axis.stride, 1, axis.kernel - 1, -1};
  }
  return {axis.pad_before + axis.input + axis.pad_after, axis.pad_before, 1, axis.stride, 0, axis.dilation};
}

/// Replaces each offset by `count` of them: offset + first, offset + first + step, and so on.
void spread(std::vector<int64_t>& offsets, int64_t count, int64_t first, int64_t step) {
  std::vector<int64_t> result;
  result.reserve(offsets.size() * count);
  for (const int64_t offset : offsets) {
    for (int64_t i = 0; i < count; ++i) result.push_back(offset + first + i * step);
  }
  offsets = std::move(result);
}

struct Image {
  Int16s elements;
  std::vector<int64_t> origins{0};
  std::vector<int64_t> taps{0};
  int64_t depth = 0;

  kernels::Windows windows() const { return {elements.data(), origins, taps, depth}; }
};

/// Gives nothing if the image would be mostly padding, or too large.
std::optional<Image> make_image(const Call& call, const Geometry& g, const Tensor& input, int64_t zero_point,
                                int16_t padding) {
  std::array<ImageAxis, 3> axes{};
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i] = image_axis(g.axes[i], g.outputs[i], call.op == Op::kTransposeConv2d);
  }
  Image image{.depth = input.shape().back()};
  const Shape shape{g.batch, axes[0].size, axes[1].size, axes[2].size, image.depth};
  const int64_t size = element_count(shape);
  if (size > 65536 + 16 * (input.size() + call.result.size()) || 2 * size > formats::kMaxTensorBytes) return {};

  const Shape strides = strides_of(shape);
  std::vector<int64_t> runs{0};  // Where each run of input elements that stay together begins.
  spread(runs, g.batch, 0, strides[0]);
  spread(image.origins, g.batch, 0, strides[0]);
  for (size_t i = 0; i < axes.size(); ++i) {
    const ImageAxis& axis = axes[i];
    const int64_t stride = strides[i + 1];
    const bool whole_row = i == 2 && axis.input_step == 1;
    spread(runs, whole_row ? 1 : g.axes[i].input, axis.first_input * stride, axis.input_step * stride);
    spread(image.origins, g.outputs[i], 0, axis.output_step * stride);
    spread(image.taps, g.axes[i].kernel, axis.first_tap * stride, axis.tap_step * stride);
  }
  image.elements.assign(size + kernels::kImageSlack, padding);
  const int64_t run_size = input.size() / std::ssize(runs);
  for (int64_t i = 0; i < std::ssize(runs); ++i) {
    centre(input, i * run_size, run_size, zero_point, &image.elements[runs[i]]);
  }
  return image;
}

/// Each channel `times` over, which turns a depth multiplier into plain depthwise work.
Tensor repeat_channels(const Tensor& input, int64_t times) {
  Shape shape = input.shape();
  shape.back() *= times;
  return broadcast_to(input.reshaped({input.size(), 1}), {input.size(), times}).reshaped(shape);
}

template <class Sum>
std::vector<Sum> channel_biases(const Tensor& bias, int64_t channels) {
  std::vector<Sum> values(channels);
  for (int64_t c = 0; c < channels; ++c) values[c] = static_cast<Sum>(bias[bias.size() == 1 ? 0 : c]);
  return values;
}

/// An int16 product can reach 2^30, which is too much for the kernel, so the weights' two bytes go in separately.
void wide_dot_products(const kernels::Windows& windows, const Int16s& weights, int64_t channels, int64_t* sums) {
  constexpr int64_t kMaxProduct = int64_t{32768} * 255;
  const std::vector<int64_t> zeros(channels);
  std::vector<int64_t> high_sums(windows.origins.size() * channels);
  Int16s part(weights.size());
  std::ranges::transform(weights, part.begin(), [](int16_t weight) { return weight >> 8; });
  kernels::dot_products(windows, part.data(), kMaxProduct, zeros, high_sums.data());
  std::ranges::transform(weights, part.begin(), [](int16_t weight) { return weight & 255; });
  kernels::dot_products(windows, part.data(), kMaxProduct, zeros, sums);
  for (size_t i = 0; i < high_sums.size(); ++i) sums[i] += high_sums[i] * 256;
}

/// How many kernel positions of one window lie on the input.
int64_t positions_inside(const tosa::WindowAxis& axis, int64_t output) {
  const int64_t first = output * axis.stride - axis.pad_before;
  return std::min(first + axis.kernel, axis.input) - std::max<int64_t>(first, 0);
}

void divide_by_counts(const Call& call, const Geometry& g, int32_t* sums) {
  const tosa::DTypeInfo& type = tosa::info(call.result.dtype);
  const int64_t output_zp = call.scalar(2);
  for (int64_t row = 0; row < g.batch * g.outputs[1]; ++row) {
    for (int64_t ox = 0; ox < g.outputs[2]; ++ox) {
      const auto [multiplier, shift] =
          reciprocal_scale(positions_inside(g.axes[1], row % g.outputs[1]) * positions_inside(g.axes[2], ox));
      const int64_t round = int64_t{1} << (shift - 1);
      for (int64_t c = 0; c < g.out_channels; ++c, ++sums) {
        *sums =
            static_cast<int32_t>(std::clamp(((*sums * multiplier + round) >> shift) + output_zp, type.min, type.max));
      }
    }
  }
}

}  // namespace

std::optional<Tensor> convolution(const Call& call) {
  const Geometry g(call);
  const bool depthwise = call.op == Op::kDepthwiseConv2d;
  const int64_t max_product =
      magnitude_bound(call[0].dtype(), call.scalar(3)) * magnitude_bound(call[1].dtype(), call.scalar(4));
  const auto [least_bias, most_bias] = tosa::range_of(call[2]);
  const int64_t terms = call[1].size() / g.out_channels;
  if (terms * max_product + std::max(-least_bias, most_bias) > tosa::info(call.result.dtype).max) return {};

  const Tensor input = depthwise ? repeat_channels(call[0], call[1].shape()[3]) : call[0];
  const std::optional<Image> image = make_image(call, g, input, call.scalar(3), 0);
  if (!image) return {};
  const Int16s weights = centred(call[1], call.scalar(4));

  TensorBuffer output(call.result);
  const auto sum = [&](auto... arguments) {
    if (depthwise) return kernels::depthwise(image->windows(), weights.data(), arguments...);
    kernels::dot_products(image->windows(), weights.data(), arguments...);
  };
  if (call.result.dtype == DType::kInt32) {
    sum(channel_biases<int32_t>(call[2], g.out_channels), output.data<int32_t>());
  } else {
    sum(max_product, channel_biases<int64_t>(call[2], g.out_channels), output.data<int64_t>());
  }
  return std::move(output).finish();
}

std::optional<Tensor> matmul(const Call& call) {
  const int64_t height = call[0].shape()[1];
  const int64_t inner = call[0].shape()[2];
  const int64_t width = call[1].shape()[2];
  const DType dtype = call[0].dtype();
  const int64_t max_product = magnitude_bound(dtype, call.scalar(2)) * magnitude_bound(dtype, call.scalar(3));
  if (inner * max_product > tosa::info(call.result.dtype).max) return {};

  const Int16s a = centred(call[0], call.scalar(2));
  std::vector<int64_t> rows{0};
  spread(rows, height, 0, inner);
  const std::array<int64_t, 1> taps{0};
  TensorBuffer output(call.result);
  for (int64_t n = 0; n < call.result.shape[0]; ++n) {
    const kernels::Windows windows{&a[n * height * inner], rows, taps, inner};
    const Int16s columns = centred(read_box({width, inner}, call[1], {n * inner * width, {1, width}}), call.scalar(3));
    if (dtype == DType::kInt8) {
      kernels::dot_products(windows, columns.data(), std::vector<int32_t>(width),
                            output.data<int32_t>() + n * height * width);
    } else {
      wide_dot_products(windows, columns, width, output.data<int64_t>() + n * height * width);
    }
  }
  return std::move(output).finish();
}

std::optional<Tensor> pool(const Call& call) {
  const Geometry g(call);
  const bool average = call.op == Op::kAvgPool2d;
  const int64_t input_zp = average ? call.scalar(1) : 0;
  // A sum that fits int32 also meets the REQUIRE of apply_scale_32, since it is at most 2^15 times the count.
  if (average && g.taps() * magnitude_bound(call[0].dtype(), input_zp) > INT32_MAX) return {};
  const std::optional<Image> image = make_image(call, g, call[0], input_zp, average ? 0 : INT16_MIN);
  if (!image) return {};

  TensorBuffer output(call.result);
  std::vector<int32_t> values(output.size());
  if (average) {
    kernels::window_sums(image->windows(), values.data());
    divide_by_counts(call, g, values.data());
  } else {
    kernels::window_maxima(image->windows(), values.data());
  }
  kernels::narrow(values.data(), output.size(), tosa::storage_size(call.result.dtype), output.data<void>());
  return std::move(output).finish();
}

}  // namespace tosafuzz::oracle::vector
