#pragma once

#include <span>
#include <vector>

#include "npu_sim/bands.h"
#include "npu_sim/weights.h"
#include "npu_sim/window.h"

// Sums and extremes over windows, which all families form alike. Results are row-major over the OFM.
namespace tosafuzz::npu_sim {

/// The IFM as the kernel sees it: less its zero point, and upscaled.
struct Image {
  Window window;
  int64_t depth = 1;
  std::vector<int32_t> values;

  const int32_t* pixel(int64_t y, int64_t x) const { return &values[(y * window.columns.input + x) * depth]; }

  /// Calls visit(IFM pixel, tap) for each position of the kernel at OFM pixel `at` that is not on padding.
  template <class Visit>
  void for_each_tap(int64_t at, const Visit& visit) const {
    const WindowAxis& rows = window.rows;
    const WindowAxis& columns = window.columns;
    const int64_t top = at / columns.outputs * rows.stride - rows.pad_before;
    const int64_t left = at % columns.outputs * columns.stride - columns.pad_before;
    for (int64_t ky = 0; ky < rows.kernel; ++ky) {
      const int64_t y = top + ky * rows.dilation;
      for (int64_t kx = 0; y >= 0 && y < rows.input && kx < columns.kernel; ++kx) {
        const int64_t x = left + kx * columns.dilation;
        if (x >= 0 && x < columns.input) visit(pixel(y, x), ky * columns.kernel + kx);
      }
    }
  }
};

/// The IFM of a convolution or a pool.
struct ImageSource {
  Input ifm;
  Window window;
};

/// Each input channel goes into `fan_out` output channels. Throws kBeyondLimit if that is too much work.
ImageSource open_image(Machine& machine, const FeatureMap& ifm, const Window& window, const Bands& bands,
                       int64_t fan_out = 1);

/// What a band of the OFM sees.
Image image_for(Machine& machine, const ImageSource& source, const Box& band);

/// CONV, with weights[channels][height][width][depth].
std::vector<int64_t> dense_products(const Image& image, Weights& weights, kernels::Path path);
/// DEPTHWISE, with weights[depth][height][width].
std::vector<int64_t> depthwise_products(const Image& image, Weights& weights, kernels::Path path);

/// Padding is left out, so a window that lies wholly on it gives one of these.
inline constexpr int64_t kNoMaximum = INT64_MIN;
inline constexpr int64_t kNoMinimum = INT64_MAX;
std::vector<int64_t> window_maxima(const Image& image);
std::vector<int64_t> window_minima(const Image& image);
/// Replaces those two by values beyond any input. What the hardware has there is not known, so the operation must be
/// one in which that cannot show: unscaled, clamped, and with the same type and zero point on both sides.
void settle_empty_windows(Machine& machine, std::span<int64_t> results, bool cannot_show);
bool have_one_narrow_type(const FeatureMap& ifm, const FeatureMap& ofm);

std::vector<int64_t> window_sums(const Image& image);
/// The sums divided by the number of positions that are not padding, with ties away from zero.
std::vector<int64_t> window_averages(Machine& machine, const Image& image);
/// REDUCE_SUM: the sum of each pixel's channels.
std::vector<int64_t> depth_sums(const Image& image, int64_t ofm_depth);

/// Whether each value is a signed number of this many bits.
bool all_fit(std::span<const int64_t> values, int bits);
/// Refuses, as not modelled, sums that need more bits than the accumulators have.
void check_accumulators(std::span<const int64_t> sums, int bits);

}  // namespace tosafuzz::npu_sim
