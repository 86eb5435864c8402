#pragma once

#include <functional>
#include <span>

#include "oracle/geometry.h"

// Which elements of the input each element of a result is made from.
namespace tosafuzz::oracle::plain {

/// A position of the kernel that lies on the input, and not on padding.
struct Hit {
  int64_t pixel;  // Row-major over batch and spatial axes of the input.
  int64_t tap;    // Row-major over the kernel.
};

/// Visits each pixel of a convolution's or a pool's result. Hits are in the specification's order, which decides
/// whether a partial sum overflows.
void for_each_pixel(const Call& call, const Geometry& g, const std::function<void(const std::vector<Hit>&)>& visit);

/// Calls term(input index, weight index) for each product in one element of a convolution's result.
template <class Term>
void for_each_product(const Call& call, const Geometry& g, const std::vector<Hit>& hits, int64_t oc, const Term& term) {
  const int64_t taps = g.taps();
  for (const auto [pixel, tap] : hits) {
    if (call.op == Op::kDepthwiseConv2d) {
      term(pixel * g.in_channels + oc / call[1].shape()[3], tap * g.out_channels + oc);
      continue;
    }
    for (int64_t ic = 0; ic < g.in_channels; ++ic) {
      term(pixel * g.in_channels + ic, (oc * taps + tap) * g.in_channels + ic);
    }
  }
}

/// Visits each element of the result of a pool, a reduction or ARGMAX, with the indices of its part of the input.
void for_each_group(const Call& call, const std::function<void(std::span<const int64_t>)>& visit);

/// Where an output position of RESIZE falls on one axis: between `low` and `high`, `fraction` / `unit` of the way.
struct Sample {
  int64_t low, high, fraction, unit;

  int64_t nearest() const { return 2 * fraction >= unit ? high : low; }
};

/// Visits each element of RESIZE's result. `base` is the input's index at row 0 and column 0; the samples hold what to
/// add to it.
void for_each_sample(const Call& call,
                     const std::function<void(int64_t base, const Sample& y, const Sample& x)>& visit);

}  // namespace tosafuzz::oracle::plain
