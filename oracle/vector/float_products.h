#pragma once

#include <functional>
#include <optional>

#include "kernels/float_filter.h"
#include "oracle/plain/reference.h"
#include "oracle/vector/image.h"

// The fp64 sums of the float convolutions and MATMUL on vector code. They have the bits of plain::dot_products().
namespace tosafuzz::oracle::vector {

/// A convolution whose weights are finite, so that padding adds nothing.
class FloatConvolution {
 public:
  /// Whether the vector path suits the shapes.
  static bool suits(const Call& call);
  /// `Weight` is float or double.
  template <class Weight>
  FloatConvolution(const Call& call, const Weight* weights);

  /// Numbers for the input, with the padding written out.
  using Image = std::shared_ptr<double>;
  /// fill(first, count, to) gives the numbers of those elements of the input, for each image.
  template <size_t kCount>
  std::array<Image, kCount> images(
      const std::function<void(int64_t, int64_t, std::array<double*, kCount>)>& fill) const;

  /// Calls visit(first pixel, count) for blocks of the result that stay in the cache.
  void for_each_block(const std::function<void(int64_t, int64_t)>& visit) const;
  /// How many sums a block may write.
  int64_t block_size() const { return block_ * channels_ + kernels::kMaxLanes; }
  /// The sums of a block, with a bias for each channel. See FloatFilter for `least`.
  void sums(const Image& image, int64_t first, int64_t count, std::optional<double> least, std::span<const double> bias,
            double* to) const;
  /// The same for one pixel, where the input is `value` at these taps, and padding at the others.
  plain::Numbers sums_of_constant(double value, const std::vector<bool>& taps, double least,
                                  std::span<const double> bias) const;

 private:
  int64_t input_size_, channels_, multiplier_;
  ImageLayout layout_;
  kernels::FloatFilter filter_;
  int64_t block_;  // In pixels.
};

/// A bias for each channel.
plain::Numbers spread_bias(const Call& call, plain::Numbers bias);

/// As plain::dot_products(), which it calls for what has no vector code.
plain::Numbers dot_products(const Call& call, std::span<const plain::Numbers> operands, bool of_magnitudes = false);

}  // namespace tosafuzz::oracle::vector
