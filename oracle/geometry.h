#pragma once

#include <array>

#include "oracle/call.h"
#include "tosa/window.h"

namespace tosafuzz::oracle {

/// The sizes of a convolution or a pool. A 2-D one has a depth axis of size 1, so that one loop serves both.
struct Geometry {
  explicit Geometry(const Call& call)
      : batch(call[0].shape().front()), in_channels(call[0].shape().back()), out_channels(call.result.shape.back()) {
    const bool is_pool = tosa::info(call.op).family == tosa::Family::kPool;
    const auto given = tosa::window_of(call.op, call.attributes, call[0].shape(), call[is_pool ? 0 : 1].shape());
    for (size_t i = 0; i < given.size(); ++i) {
      axes[3 - given.size() + i] = given[i];
      outputs[3 - given.size() + i] = call.result.shape[1 + i];
    }
  }

  int64_t taps() const { return axes[0].kernel * axes[1].kernel * axes[2].kernel; }

  int64_t batch;
  int64_t in_channels;
  int64_t out_channels;
  std::array<tosa::WindowAxis, 3> axes;
  std::array<int64_t, 3> outputs{1, 1, 1};
};

}  // namespace tosafuzz::oracle
