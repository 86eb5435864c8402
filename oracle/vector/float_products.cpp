#include "oracle/vector/float_products.h"

#include <algorithm>
#include <cmath>

#include "oracle/vector/float_loops.h"
#include "oracle/vector/operators.h"
#include "tosa/floats.h"
#include "tosa/storage.h"

namespace tosafuzz::oracle::vector {
namespace {

using plain::Numbers;

/// A block holds whole tiles of the kernel, and enough of them to pay for fetching the weights.
constexpr int64_t kDoublesInBlock = 1024;
constexpr int64_t kPixelsInTile = 12;

int64_t channel_multiplier(const Call& call) { return call.op == Op::kDepthwiseConv2d ? call[1].shape()[3] : 1; }

kernels::FloatFilter::Sizes filter_sizes(const Call& call, int64_t taps) {
  const int64_t channels = call.result.shape.back();
  if (call.op == Op::kDepthwiseConv2d) return {true, channels, taps, 1, 1, channels};
  const int64_t depth = call[0].shape().back();
  return {false, channels, taps, depth, taps * depth, 1};
}

bool are_finite(const Numbers& numbers) {
  return std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
}

Numbers convolution_of(const Call& call, std::span<const Numbers> operands) {
  const FloatConvolution convolution(call, operands[1].data());
  const auto [image] = convolution.images<1>(
      [&](int64_t first, int64_t count, std::array<double*, 1> to) { std::copy_n(&operands[0][first], count, to[0]); });
  const Numbers bias = spread_bias(call, operands[2]);
  Numbers sums(call.result.size() + kernels::kMaxLanes);
  convolution.for_each_block([&](int64_t first, int64_t count) {
    convolution.sums(image, first, count, {}, bias, &sums[first * bias.size()]);
  });
  sums.resize(call.result.size());
  return sums;
}

Numbers matmul_of(const Call& call, const Numbers& a, const Numbers& b) {
  const int64_t height = call[0].shape()[1], inner = call[0].shape()[2], width = call[1].shape()[2];
  constexpr int64_t kRowsInBlock = 4 * kPixelsInTile;
  const std::array<int64_t, 1> taps{0};
  std::vector<int64_t> rows(std::min(height, kRowsInBlock));
  for (int64_t h = 0; h < std::ssize(rows); ++h) rows[h] = h * inner;
  Numbers sums(call.result.size() + kernels::kMaxLanes);
  for (int64_t n = 0; n < call.result.shape[0]; ++n) {
    const kernels::FloatFilter filter({false, width, 1, inner, 1, width}, &b[n * inner * width]);
    for (int64_t h = 0; h < height; h += kRowsInBlock) {
      const auto some = std::span(rows).first(std::min(kRowsInBlock, height - h));
      filter.apply({&a[(n * height + h) * inner], some, taps, inner}, {}, &sums[(n * height + h) * width]);
    }
  }
  sums.resize(call.result.size());
  return sums;
}

/// It needs no array of all the sums, nor one of the weights as doubles.
Tensor fp32_convolution(const Call& call) {
  const FloatConvolution convolution(call, call[1].data<float>());
  const auto [image] = convolution.images<1>([&](int64_t first, int64_t count, std::array<double*, 1> to) {
    widen(call[0].data<float>() + first, count, to[0]);
  });
  const Numbers bias = spread_bias(call, numbers_of(call[2]));
  Numbers sums(convolution.block_size());
  TensorBuffer output(call.result);
  convolution.for_each_block([&](int64_t first, int64_t count) {
    convolution.sums(image, first, count, {}, bias, sums.data());
    round_to_fp32(sums.data(), count * std::ssize(bias), output.data<float>() + first * bias.size());
  });
  return std::move(output).finish();
}

}  // namespace

bool FloatConvolution::suits(const Call& call) {
  return tosa::info(call.op).family == tosa::Family::kConvolution &&
         ImageLayout::is_worthwhile(call, call[0].shape().back() * channel_multiplier(call), sizeof(double));
}

template <class Weight>
FloatConvolution::FloatConvolution(const Call& call, const Weight* weights)
    : input_size_(call[0].size()),
      channels_(call.result.shape.back()),
      multiplier_(channel_multiplier(call)),
      layout_(call, call[0].shape().back() * multiplier_),
      filter_(filter_sizes(call, layout_.taps()), weights),
      block_(std::min(std::max<int64_t>(kDoublesInBlock / channels_ / kPixelsInTile, 2) * kPixelsInTile,
                      layout_.window_count())) {}

template <size_t kCount>
std::array<FloatConvolution::Image, kCount> FloatConvolution::images(
    const std::function<void(int64_t, int64_t, std::array<double*, kCount>)>& fill) const {
  std::array<Image, kCount> all;
  for (Image& image : all) image = std::static_pointer_cast<double>(tosa::allocate_elements(8 * layout_.size()));
  const auto copy = [&](int64_t first, int64_t count, int64_t at) {
    std::array<double*, kCount> to{};
    std::ranges::transform(all, to.begin(), [&](const Image& image) { return image.get() + at; });
    fill(first / multiplier_, count / multiplier_, to);
    // Each channel is repeated, which turns a depth multiplier into plain depthwise work.
    for (double* numbers : to) {
      for (int64_t i = count; multiplier_ > 1 && i-- > 0;) numbers[i] = numbers[i / multiplier_];
    }
  };
  layout_.for_each_run(input_size_ * multiplier_, copy, [&](int64_t at, int64_t count) {
    for (const Image& image : all) std::fill_n(image.get() + at, count, 0);
  });
  return all;
}

void FloatConvolution::for_each_block(const std::function<void(int64_t, int64_t)>& visit) const {
  for (int64_t first = 0; first < layout_.window_count(); first += block_) {
    visit(first, std::min(block_, layout_.window_count() - first));
  }
}

void FloatConvolution::sums(const Image& image, int64_t first, int64_t count, std::optional<double> least,
                            std::span<const double> bias, double* to) const {
  kernels::WindowsOf<double> windows = layout_.windows(static_cast<const double*>(image.get()));
  windows.origins = windows.origins.subspan(first, count);
  filter_.apply(windows, least, to);
  if (!bias.empty()) add_to_rows(bias, count, to);
}

Numbers FloatConvolution::sums_of_constant(double value, const std::vector<bool>& taps, double least,
                                           std::span<const double> bias) const {
  const int64_t depth = layout_.depth();
  Numbers image(2 * depth + kernels::kImageSlack);
  std::fill_n(image.begin(), depth, value);
  std::vector<int64_t> offsets(taps.size());
  std::transform(taps.begin(), taps.end(), offsets.begin(), [&](bool is_hit) { return is_hit ? 0 : depth; });
  const std::array<int64_t, 1> origins{0};
  Numbers sums(channels_ + kernels::kMaxLanes);
  filter_.apply({image.data(), origins, offsets, depth}, least, sums.data());
  add_to_rows(bias, 1, sums.data());
  sums.resize(channels_);
  return sums;
}

template FloatConvolution::FloatConvolution(const Call&, const float*);
template FloatConvolution::FloatConvolution(const Call&, const double*);
template std::array<FloatConvolution::Image, 3> FloatConvolution::images(
    const std::function<void(int64_t, int64_t, std::array<double*, 3>)>&) const;
template std::array<FloatConvolution::Image, 2> FloatConvolution::images(
    const std::function<void(int64_t, int64_t, std::array<double*, 2>)>&) const;

Numbers spread_bias(const Call& call, Numbers bias) {
  bias.resize(call.result.shape.back(), double{bias.front()});
  return bias;
}

Numbers dot_products(const Call& call, std::span<const Numbers> operands, bool of_magnitudes) {
  if (call.op == Op::kMatmul) return matmul_of(call, operands[0], operands[1]);
  if (FloatConvolution::suits(call) && are_finite(operands[1])) return convolution_of(call, operands);
  return plain::dot_products(call, operands, of_magnitudes);
}

std::optional<Tensor> with_floats(const Call& call) {
  const bool is_fp32 = call[0].dtype() == DType::kFp32 && call.result.dtype == DType::kFp32;
  if (call.op != Op::kMatmul && !FloatConvolution::suits(call)) return is_fp32 ? fp32_elementwise(call) : std::nullopt;
  if (is_fp32 && call.op != Op::kMatmul && call[1].dtype() == DType::kFp32 && are_ordinary(call[1])) {
    return fp32_convolution(call);
  }
  std::vector<Numbers> operands(plain::factor_count(call.op));
  for (size_t k = 0; k < operands.size(); ++k) operands[k] = numbers_of(call[k]);
  return tensor_of_numbers(call.result, vector::dot_products(call, operands));
}

}  // namespace tosafuzz::oracle::vector
