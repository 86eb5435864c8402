#include "oracle/plain/reference.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "formats/error.h"
#include "oracle/plain/groups.h"

namespace tosafuzz::oracle::plain {
namespace {

using tosa::Family;

Numbers convolution_sums(const Call& call, std::span<const Numbers> operands, bool of_magnitudes) {
  const Geometry g(call);
  const Numbers& input = operands[0];
  const Numbers& weight = operands[1];
  const Numbers& bias = operands[2];
  // What all the weights of a channel give when they meet zeros: NaN if one is not finite.
  Numbers padded(g.out_channels);
  const int64_t length = std::ssize(weight) / g.out_channels;
  for (int64_t i = 0; of_magnitudes && i < std::ssize(weight); ++i) {
    padded[call.op == Op::kDepthwiseConv2d ? i % g.out_channels : i / length] += 0 * weight[i];
  }
  Numbers sums;
  for_each_pixel(call, g, [&](const std::vector<Hit>& hits) {
    for (int64_t oc = 0; oc < g.out_channels; ++oc) {
      double acc = std::ssize(hits) < g.taps() ? padded[oc] : 0;
      for_each_product(call, g, hits, oc, [&](int64_t i, int64_t w) { acc += input[i] * weight[w]; });
      sums.push_back(acc + bias[bias.size() == 1 ? 0 : oc]);
    }
  });
  return sums;
}

Numbers matmul_sums(const Call& call, const Numbers& a, const Numbers& b) {
  const int64_t height = call[0].shape()[1];
  const int64_t inner = call[0].shape()[2];
  const int64_t width = call[1].shape()[2];
  Numbers sums(call.result.size());
  for (int64_t row = 0; row < call[0].shape()[0] * height; ++row) {
    for (int64_t c = 0; c < inner; ++c) {
      const double* from = &b[(row / height * inner + c) * width];
      for (int64_t w = 0; w < width; ++w) sums[row * width + w] += a[row * inner + c] * from[w];
    }
  }
  return sums;
}

Numbers group_sums(const Call& call, const Numbers& input) {
  Numbers sums;
  for_each_group(call, [&](std::span<const int64_t> group) {
    double acc = 0;
    for (const int64_t i : group) acc += input[i];
    sums.push_back(call.op == Op::kAvgPool2d ? acc / static_cast<double>(group.size()) : acc);
  });
  return sums;
}

/// What the real and the imaginary input are multiplied by, at each of the angles that an FFT has.
struct Coefficients {
  Coefficients(const Call& call, int64_t height, int64_t width, bool of_magnitudes) {
    const int64_t steps = std::max(height, width);
    // Two fractions of a turn are added, so the angles go round twice.
    for (int64_t k = 0; k < 2 * steps; ++k) {
      const double turns = static_cast<double>(k) / static_cast<double>(steps);
      const double angle = (call.attributes.inverse ? -2 : 2) * std::numbers::pi * turns;
      const bool is_real = call.result_index == 0;
      of_real.push_back(is_real ? std::cos(angle) : -std::sin(angle));
      of_imaginary.push_back(is_real ? std::sin(angle) : std::cos(angle));
    }
    for (Numbers* list : {&of_real, &of_imaginary}) {
      for (double& each : *list) each = of_magnitudes ? std::fabs(each) : each;
    }
  }

  Numbers of_real;
  Numbers of_imaginary;
};

Numbers fft_sums(const Call& call, std::span<const Numbers> operands, bool of_magnitudes) {
  const int64_t height = call[0].shape()[1];
  const int64_t width = call[0].shape()[2];
  const int64_t y_steps = std::max(height, width) / height;
  const int64_t x_steps = std::max(height, width) / width;
  const Coefficients coefficients(call, height, width, of_magnitudes);
  const bool skips_zeros = call.op == Op::kRfft2d && call.result_index == 1;
  const auto is_half_turns = [](int64_t fraction, int64_t size) { return (2 * fraction & (size - 1)) == 0; };

  const int64_t columns = call.result.shape[2];
  Numbers sums(call.result.size());
  for (int64_t out = 0; out < std::ssize(sums); ++out) {
    int64_t in = out / columns / height * height * width;
    const int64_t oy = out / columns % height;
    const int64_t ox = out % columns;
    for (int64_t iy = 0, ay = 0; iy < height; ++iy, ay = (ay + oy) & (height - 1)) {
      for (int64_t ix = 0, ax = 0; ix < width; ++ix, ++in, ax = (ax + ox) & (width - 1)) {
        const int64_t k = ay * y_steps + ax * x_steps;
        if (skips_zeros && is_half_turns(ay, height) && is_half_turns(ax, width)) {
          sums[out] += of_magnitudes ? 0 * operands[0][in] : 0;
        } else if (call.op == Op::kRfft2d) {
          sums[out] += operands[0][in] * coefficients.of_real[k];
        } else {
          sums[out] += operands[0][in] * coefficients.of_real[k] + operands[1][in] * coefficients.of_imaginary[k];
        }
      }
    }
  }
  return sums;
}

}  // namespace

bool is_dot_product(Op op) {
  const Family family = tosa::info(op).family;
  return family == Family::kConvolution || family == Family::kMatmul || family == Family::kFft ||
         op == Op::kAvgPool2d || op == Op::kReduceSum;
}

size_t factor_count(Op op) {
  return tosa::info(op).family == Family::kConvolution ? 3 : op == Op::kMatmul || op == Op::kFft2d ? 2 : 1;
}

int64_t dot_product_length(const Call& call) {
  switch (tosa::info(call.op).family) {
    case Family::kConvolution: return call[1].size() / call.result.shape.back();
    case Family::kMatmul: return call[0].shape()[2];
    case Family::kPool: return Geometry(call).taps();
    case Family::kFft: return std::ssize(call.operands) * call[0].shape()[1] * call[0].shape()[2];
    default: return call[0].shape()[call.attributes.axis];
  }
}

Numbers dot_products(const Call& call, std::span<const Numbers> operands, bool of_magnitudes) {
  switch (tosa::info(call.op).family) {
    case Family::kConvolution: return convolution_sums(call, operands, of_magnitudes);
    case Family::kMatmul: return matmul_sums(call, operands[0], operands[1]);
    case Family::kFft: return fft_sums(call, operands, of_magnitudes);
    default: return group_sums(call, operands[0]);
  }
}

Numbers resize_reference(const Call& call, const Numbers& input) {
  Numbers output;
  for_each_sample(call, [&](int64_t base, const Sample& y, const Sample& x) {
    if (call.attributes.mode == tosa::ResizeMode::kNearest) {
      return output.push_back(input[base + y.nearest() + x.nearest()]);
    }
    const double dy = static_cast<double>(y.fraction) / static_cast<double>(y.unit);
    const double dx = static_cast<double>(x.fraction) / static_cast<double>(x.unit);
    output.push_back(input[base + y.low + x.low] * (1 - dy) * (1 - dx) + input[base + y.low + x.high] * (1 - dy) * dx +
                     input[base + y.high + x.low] * dy * (1 - dx) + input[base + y.high + x.high] * dy * dx);
  });
  return output;
}

}  // namespace tosafuzz::oracle::plain
