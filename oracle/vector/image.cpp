#include "oracle/vector/image.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "formats/limits.h"

namespace tosafuzz::oracle::vector {
namespace {

/// Only an int8 tensor that goes into 16 bits gets an offset.
template <class Element>
void copy_with_offset(const Tensor& tensor, int64_t first, int64_t count, int offset, Element* to) {
  if constexpr (sizeof(Element) == 2) {
    if (tensor.dtype() != DType::kInt16) return kernels::add_offset(tensor.data<int8_t>() + first, count, offset, to);
  }
  std::copy_n(tensor.data<Element>() + first, count, to);
}

/// One spatial axis of an image that has its padding, and for a transposed convolution its gaps, written out.
struct ImageAxis {
  int64_t size;
  int64_t first_input, input_step;
  int64_t output_step;
  int64_t first_tap, tap_step;
};

ImageAxis image_axis(Op op, const Geometry& g, size_t index) {
  const tosa::WindowAxis& axis = g.axes[index];
  if (op == Op::kTransposeConv2d) {
    return {g.outputs[index] + axis.kernel - 1, axis.pad_before + axis.kernel - 1, axis.stride, 1, axis.kernel - 1, -1};
  }
  return {axis.pad_before + axis.input + axis.pad_after, axis.pad_before, 1, axis.stride, 0, axis.dilation};
}

std::array<int64_t, 5> image_shape(Op op, const Geometry& g, int64_t depth) {
  return {g.batch, image_axis(op, g, 0).size, image_axis(op, g, 1).size, image_axis(op, g, 2).size, depth};
}

/// Replaces each offset by `count` of them: offset + first, offset + first + step, and so on.
void spread(std::vector<int64_t>& offsets, int64_t count, int64_t first, int64_t step) {
  int64_t at = std::ssize(offsets);
  offsets.resize(at * count);
  while (at-- > 0) {
    const int64_t offset = offsets[at] + first;
    for (int64_t i = 0; i < count; ++i) offsets[at * count + i] = offset + i * step;
  }
}

void keep_every(std::vector<int64_t>& offsets, int64_t step) {
  for (int64_t i = 0; i * step < std::ssize(offsets); ++i) offsets[i] = offsets[i * step];
  offsets.resize(offsets.size() / step);
}

}  // namespace

int64_t magnitude_bound(DType dtype, int64_t zero_point) {
  return (int64_t{1} << (tosa::info(dtype).bits - 1)) + std::abs(zero_point);
}

std::vector<int16_t> centred(const Tensor& tensor, int64_t zero_point) {
  std::vector<int16_t> values(tensor.size() + kernels::kImageSlack);
  copy_with_offset(tensor, 0, tensor.size(), static_cast<int>(-zero_point), values.data());
  return values;
}

bool ImageLayout::is_worthwhile(const Call& call, int64_t depth, int element_size) {
  // An image must not bring a graph past the limit.
  const int64_t most = std::min(int64_t{1} << 29, limit(formats::Limit::kTensor) / element_size);
  const int64_t size = element_count(image_shape(call.op, Geometry(call), depth));
  return size <= 65536 + 16 * (call[0].size() + call.result.size()) && size + kernels::kImageSlack <= most;
}

ImageLayout::ImageLayout(const Call& call, int64_t depth) : depth_(depth) {
  const Geometry g(call);
  const auto shape = image_shape(call.op, g, depth);
  const Shape strides = strides_of(shape);
  size_ = element_count(shape);
  spread(runs_, g.batch, 0, strides[0]);
  spread(origins_, g.batch, 0, strides[0]);
  for (size_t i = 0; i < g.axes.size(); ++i) {
    const ImageAxis axis = image_axis(call.op, g, i);
    const int64_t stride = strides[i + 1];
    const bool whole_row = i == 2 && axis.input_step == 1;
    spread(runs_, whole_row ? 1 : g.axes[i].input, axis.first_input * stride, axis.input_step * stride);
    spread(origins_, g.outputs[i], 0, axis.output_step * stride);
    spread(taps_, g.axes[i].kernel, axis.first_tap * stride, axis.tap_step * stride);
  }
  is_padded_ = size_ != call[0].size() / g.in_channels * depth;
  if (!is_padded_) runs_ = {0};
  const ImageAxis row = image_axis(call.op, g, 2);
  row_of_taps_ = row.tap_step == 1 ? g.axes[2].kernel : 1;
  row_of_windows_ = row.output_step == 1 ? g.outputs[2] : 1;
}

void ImageLayout::join_taps() {
  keep_every(taps_, row_of_taps_);
  depth_ *= row_of_taps_;
}

int64_t ImageLayout::join_windows() {
  const int64_t count = std::gcd(row_of_windows_, kernels::kMaxLanes / std::gcd(depth_, kernels::kMaxLanes));
  keep_every(origins_, count);
  depth_ *= count;
  return count;
}

template <class Element>
Tensor ImageLayout::image(const Tensor& input, int offset, Element padding) const {
  TensorBuffer image({sizeof(Element) == 1 ? DType::kInt8 : DType::kInt16, {size()}});
  auto* elements = image.data<Element>();
  for_each_run(
      input.size(),
      [&](int64_t first, int64_t count, int64_t at) { copy_with_offset(input, first, count, offset, elements + at); },
      [&](int64_t at, int64_t count) { std::fill_n(elements + at, count, padding); });
  return std::move(image).finish();
}

template Tensor ImageLayout::image(const Tensor&, int, int16_t) const;
template Tensor ImageLayout::image(const Tensor&, int, int8_t) const;

}  // namespace tosafuzz::oracle::vector
