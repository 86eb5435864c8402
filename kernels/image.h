#pragma once

#include <cstdint>
#include <span>

#include "kernels/lanes.h"

// Padding, strides, dilation and zero points are the caller's business: they reach the kernels as offsets into an image
// that already holds them.
namespace tosafuzz::kernels {

/// This many elements after an image's end must be readable. Their values do not matter.
inline constexpr int64_t kImageSlack = kMaxLanes;

/// Element d of tap t of window w is image[origins[w] + taps[t] + d].
template <class Element>
struct WindowsOf {
  const Element* image;
  std::span<const int64_t> origins;
  std::span<const int64_t> taps;
  int64_t depth;
};

using Windows = WindowsOf<int16_t>;

}  // namespace tosafuzz::kernels
