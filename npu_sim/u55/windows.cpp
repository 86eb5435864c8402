#include "kernels/windows.h"

#include <algorithm>
#include <cstdlib>

#include "formats/limits.h"
#include "npu_sim/isa/weight_codec.h"
#include "npu_sim/u55/scaling.h"
#include "npu_sim/u55/stages.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

/// The IFM as the kernel sees it: less its zero point, and upscaled.
struct Image {
  Extent extent;
  std::vector<int32_t> values;

  const int32_t* pixel(int64_t y, int64_t x) const { return &values[(y * extent.width + x) * extent.depth]; }
};

Image load_image(const Machine& machine, const Operation& op) {
  const int64_t depth_summed =
      op.ifm.extent.depth == op.ofm.extent.depth && op.code != Code::kConv ? 1 : op.ifm.extent.depth;
  if (Int128{op.ofm.extent.size()} * op.rows.kernel * op.columns.kernel * depth_summed > formats::kMaxSteps) {
    fail(formats::kBeyondLimit, "the operation takes more than the limit of {} steps", formats::kMaxSteps);
  }
  Image stored{op.ifm.extent, read_map(machine, op.ifm)};
  if (op.upscale == Upscale::kNone) return stored;

  Image image{{op.rows.input, op.columns.input, stored.extent.depth}, {}};
  image.values.resize(image.extent.size());
  const int64_t step = op.upscale == Upscale::kZeros ? 2 : 1;
  for (int64_t y = 0; y < image.extent.height; y += step) {
    for (int64_t x = 0; x < image.extent.width; x += step) {
      std::copy_n(stored.pixel(y / 2, x / 2), image.extent.depth,
                  &image.values[(y * image.extent.width + x) * image.extent.depth]);
    }
  }
  return image;
}

/// Calls visit(IFM pixel, tap) for each position of the kernel at OFM pixel `at` that is not on padding.
template <class Visit>
void for_each_tap(const Operation& op, const Image& image, int64_t at, const Visit& visit) {
  const int64_t top = at / op.ofm.extent.width * op.rows.stride - op.rows.pad_before;
  const int64_t left = at % op.ofm.extent.width * op.columns.stride - op.columns.pad_before;
  for (int64_t ky = 0; ky < op.rows.kernel; ++ky) {
    const int64_t y = top + ky * op.rows.dilation;
    for (int64_t kx = 0; y >= 0 && y < image.extent.height && kx < op.columns.kernel; ++kx) {
      const int64_t x = left + kx * op.columns.dilation;
      if (x >= 0 && x < image.extent.width) visit(image.pixel(y, x), ky * op.columns.kernel + kx);
    }
  }
}

int64_t ofm_pixels(const Operation& op) { return op.ofm.extent.height * op.ofm.extent.width; }

std::vector<int64_t> plain_products(const Operation& op, const Image& image, const std::vector<int16_t>& weights) {
  const int64_t channels = op.ofm.extent.depth;
  const int64_t taps = op.rows.kernel * op.columns.kernel;
  const int64_t depth = image.extent.depth;
  std::vector<int64_t> sums(op.ofm.extent.size());
  for (int64_t at = 0; at < ofm_pixels(op); ++at) {
    for_each_tap(op, image, at, [&](const int32_t* pixel, int64_t tap) {
      for (int64_t c = 0; c < channels; ++c) {
        int64_t& sum = sums[at * channels + c];
        if (op.code == Code::kDepthwise) {
          sum += int64_t{pixel[c]} * weights[c * taps + tap];
          continue;
        }
        for (int64_t i = 0; i < depth; ++i) sum += int64_t{pixel[i]} * weights[(c * taps + tap) * depth + i];
      }
    });
  }
  return sums;
}

/// Gives nothing if the image does not fit the kernels' 16 bits, or is mostly padding.
std::optional<std::vector<int64_t>> vector_products(const Operation& op, const Image& image,
                                                    const std::vector<int16_t>& weights) {
  if (image.values.empty()) return {};
  const auto [least, most] = std::ranges::minmax(image.values);
  const int64_t depth = image.extent.depth;
  const int64_t row_size = (op.columns.pad_before + image.extent.width + op.columns.pad_after) * depth;
  const int64_t size = (op.rows.pad_before + image.extent.height + op.rows.pad_after) * row_size;
  if (least < INT16_MIN || most > INT16_MAX || size > 65536 + 16 * image.extent.size()) return {};

  std::vector<int16_t> padded(size + kernels::kImageSlack);
  for (int64_t y = 0; y < image.extent.height; ++y) {
    std::copy_n(image.pixel(y, 0), image.extent.width * depth,
                &padded[(op.rows.pad_before + y) * row_size + op.columns.pad_before * depth]);
  }
  const auto grid = [&](int64_t height, int64_t width, int64_t step_y, int64_t step_x) {
    std::vector<int64_t> offsets;
    offsets.reserve(height * width);
    for (int64_t y = 0; y < height; ++y) {
      for (int64_t x = 0; x < width; ++x) offsets.push_back(y * step_y * row_size + x * step_x * depth);
    }
    return offsets;
  };
  const auto origins = grid(op.ofm.extent.height, op.ofm.extent.width, op.rows.stride, op.columns.stride);
  const auto taps = grid(op.rows.kernel, op.columns.kernel, op.rows.dilation, op.columns.dilation);
  const kernels::Windows windows{padded.data(), origins, taps, depth};

  const int64_t max_product = int64_t{std::max(-least, most)} * kMaxWeight;
  const std::vector<int64_t> zeros(op.ofm.extent.depth);
  std::vector<int64_t> sums(op.ofm.extent.size());
  if (op.code == Code::kConv) {
    kernels::dot_products(windows, weights.data(), max_product, zeros, sums.data());
    return sums;
  }
  std::vector<int16_t> by_tap(weights.size());
  for (size_t i = 0; i < weights.size(); ++i) by_tap[i % taps.size() * depth + i / taps.size()] = weights[i];
  kernels::depthwise(windows, by_tap.data(), max_product, zeros, sums.data());
  return sums;
}

void check_accumulators(const Machine& machine, const std::vector<int64_t>& sums) {
  const auto format = static_cast<Accumulator>(machine.registers.parameter(Code::kAccFormat) & 3);
  if (format > Accumulator::kInt40) not_modelled("floating-point accumulators");
  const int bits = format == Accumulator::kInt32 ? 32 : 40;
  // A sum fits exactly if adding half of the range leaves it without higher bits.
  uint64_t seen = 0;
  for (const int64_t sum : sums) seen |= sum + (int64_t{1} << (bits - 1));
  if (seen >> bits != 0) not_modelled("an accumulator that overflows");
}

void scale_by_records(const Machine& machine, const Operation& op, std::vector<int64_t>& sums) {
  const std::vector<ScaleRecord> records = load_scale_records(machine, op);
  const Rounding rounding = op.checked_rounding();
  for (auto sum = sums.begin(); sum != sums.end();) {
    for (const ScaleRecord& record : records) {
      *sum = scaled(*sum + record.bias, record.scale, record.shift, rounding);
      ++sum;
    }
  }
}

void scale_globally(const Operation& op, std::vector<int64_t>& sums) {
  const Scale scale = op.required_global_scale();
  if (scale == Scale{}) return;
  const Rounding rounding = op.checked_rounding();
  for (int64_t& sum : sums) sum = scaled(sum, scale.scale, scale.shift, rounding);
}

/// Folds each window with `combine`, channel by channel, then calls finish(results of the pixel, positions seen).
template <class Combine, class Finish>
std::vector<int64_t> fold_windows(const Operation& op, const Image& image, int64_t start, const Combine& combine,
                                  const Finish& finish) {
  const int64_t depth = image.extent.depth;
  std::vector<int64_t> results(op.ofm.extent.size(), start);
  for (int64_t at = 0; at < ofm_pixels(op); ++at) {
    int64_t* channels = &results[at * depth];
    int64_t count = 0;
    for_each_tap(op, image, at, [&](const int32_t* pixel, int64_t) {
      for (int64_t c = 0; c < depth; ++c) channels[c] = combine(channels[c], int64_t{pixel[c]});
      ++count;
    });
    if (count == 0) not_modelled("a pooling window that lies wholly on padding");
    finish(std::span(channels, depth), count);
  }
  return results;
}

std::vector<int64_t> max_pool(const Operation& op, const Image& image) {
  // With the global scale off nothing is scaled either: MAX never reads scale records.
  if (op.global_scale.value_or(Scale{}) != Scale{}) not_modelled("a scale on MAX pooling");
  return fold_windows(op, image, INT64_MIN, std::ranges::max, [](std::span<int64_t>, int64_t) {});
}

/// The hardware divides only when there is padding. Otherwise the compiler puts the divisor into the scale.
std::vector<int64_t> average_pool(const Machine& machine, const Operation& op, const Image& image) {
  if (op.is_padded()) {
    if (op.global_scale.value_or(Scale{}) != Scale{}) not_modelled("a scale on padded AVERAGE pooling");
    if (std::max(op.rows.kernel, op.columns.kernel) > 8) not_modelled("padded AVERAGE pooling beyond 8x8");
    return fold_windows(op, image, 0, std::plus(), [](std::span<int64_t> sums, int64_t count) {
      for (int64_t& sum : sums) sum = (2 * sum + (sum < 0 ? -count : count)) / (2 * count);
    });
  }
  std::vector<int64_t> sums = fold_windows(op, image, 0, std::plus(), [](std::span<int64_t>, int64_t) {});
  check_accumulators(machine, sums);
  if (op.global_scale) {
    scale_globally(op, sums);
  } else {
    scale_by_records(machine, op, sums);
  }
  return sums;
}

std::vector<int64_t> reduce_sum(const Machine& machine, const Operation& op, const Image& image) {
  if (op.ofm.extent.depth != 1 || op.rows.kernel * op.columns.kernel != 1 || op.is_padded()) {
    not_modelled("REDUCE_SUM with a kernel, padding or more than one output channel");
  }
  std::vector<int64_t> sums(op.ofm.extent.size());
  for (int64_t at = 0; at < ofm_pixels(op); ++at) {
    for_each_tap(op, image, at, [&](const int32_t* pixel, int64_t) {
      for (int64_t c = 0; c < image.extent.depth; ++c) sums[at] += pixel[c];
    });
  }
  check_accumulators(machine, sums);
  scale_globally(op, sums);
  return sums;
}

}  // namespace

std::vector<int64_t> convolve(const Machine& machine, const Operation& op) {
  if (op.global_scale) not_modelled("the global scale on a convolution");
  if (op.ifm.bytes == 4) not_modelled("a convolution of 32-bit data");
  const Image image = load_image(machine, op);
  const std::vector<int16_t> weights = load_weights(machine, op);

  std::optional<std::vector<int64_t>> fast;
  if (machine.path == kernels::Path::kVector) fast = vector_products(op, image, weights);
  std::vector<int64_t> sums = fast ? std::move(*fast) : plain_products(op, image, weights);
  check_accumulators(machine, sums);
  scale_by_records(machine, op, sums);
  return sums;
}

std::vector<int64_t> pool(const Machine& machine, const Operation& op) {
  // Vela 5.2.0 copies 32-bit data with a 1x1 pool where a REVERSE has nothing to do.
  const bool is_copy = op.rows.kernel * op.columns.kernel == 1 && op.global_scale == Scale{};
  if (op.ifm.bytes == 4 && op.pool != PoolMode::kReduceSum && !is_copy) {
    not_modelled("MAX or AVERAGE pooling of 32-bit data");
  }
  const Image image = load_image(machine, op);
  if (op.pool == PoolMode::kMax) return max_pool(op, image);
  return op.pool == PoolMode::kAverage ? average_pool(machine, op, image) : reduce_sum(machine, op, image);
}

}  // namespace tosafuzz::npu_sim::u55
