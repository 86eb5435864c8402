#pragma once

#include <vector>

#include "kernels/image.h"

namespace tosafuzz::kernels {

/// Sums are best made and scaled in blocks that stay in the first-level cache, and that hold whole tiles of windows.
inline constexpr int64_t kSumsInBlock = 3072;
inline constexpr int64_t kWindowsInTile = 12;

/// Weights that are laid out once, to be applied to many windows. `Element` is int16_t or, if has_byte_products(),
/// int8_t. Sums wrap at 32 bits, so the caller must know that every result fits.
template <class Element>
class Filter {
 public:
  /// Weight d of tap t of channel c is at[c * channel_stride + t * tap_stride + d].
  struct Weights {
    const Element* at;
    int64_t taps, depth;
    int64_t tap_stride = depth;
    int64_t channel_stride = taps * depth;
  };

  /// sums[w][c] = start[c] + the sum over t and d of (element(w, t, d) - zero) * weight(c, t, d). If the depth fills
  /// whole lanes, the image needs no slack.
  static Filter dense(const Weights& weights, std::span<const int32_t> start, Element zero = 0);
  /// sums[w][d] = start[d] + the sum over t of element(w, t, d) * weight(0, t, d). For bytes, see depthwise.h.
  static Filter depthwise(const Weights& weights, std::span<const int32_t> start)
    requires(sizeof(Element) == 2);

  /// The windows have the taps and the depth of the weights.
  void apply(const WindowsOf<Element>& windows, int32_t* sums) const;

 private:
  Filter(bool is_dense, int64_t lines_of_weights, std::span<const int32_t> start);
  int32_t* column(int64_t channel) { return &lines_[channel / kMaxLanes * panel_lines_].lanes[channel % kMaxLanes]; }
  void take_off(Element zero, int64_t taps, int64_t depth);

  bool is_dense_;
  int64_t channels_;
  /// A panel serves kMaxLanes channels: a line of start values, and then the weights in the order of their use. A lane
  /// of a dense filter holds as many neighbouring weights as fit.
  int64_t panel_lines_;
  std::vector<Line> lines_;
};

}  // namespace tosafuzz::kernels
