#pragma once

#include <memory>
#include <optional>

#include "kernels/image.h"

namespace tosafuzz::kernels {

/// Weights for sums of doubles, laid out once. Each sum starts from 0, and takes its products in the order of the taps
/// and then of the depth, with no fused multiply-add. So it has the same bits as a plain loop, on every machine.
class FloatFilter {
 public:
  /// Weight d of tap t of channel c is at c * channel_stride + (t * depth + d) * step. A depthwise filter has depth 1.
  struct Sizes {
    bool is_depthwise;
    int64_t channels, taps, depth;
    int64_t channel_stride, step;
  };

  /// `Weight` is float or double.
  template <class Weight>
  FloatFilter(const Sizes& sizes, const Weight* weights);

  /// sums[w][c] = the sum over t and d of element(w, t, d) * weight(c, t, d); or, if it is depthwise, the sum over t of
  /// element(w, t, c) * weight(c, t). With `least`, each weight counts as its magnitude, or as that if it is greater.
  /// Up to kMaxLanes values after the sums are overwritten.
  void apply(const WindowsOf<double>& windows, std::optional<double> least, double* sums) const;

 private:
  Sizes sizes_;
  std::unique_ptr<Line[]> lines_;  // For each eight channels, a line for each tap and depth.
};

}  // namespace tosafuzz::kernels
