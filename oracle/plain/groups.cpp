#include "oracle/plain/groups.h"

#include <algorithm>

namespace tosafuzz::oracle::plain {
namespace {

/// The input position that kernel position `k` reads for output position `o`, or -1.
int64_t source(const tosa::WindowAxis& axis, bool transposed, int64_t o, int64_t k) {
  int64_t at = o * axis.stride - axis.pad_before + k * axis.dilation;
  if (transposed) {
    at = o - axis.pad_before - k;
    if (at % axis.stride != 0) return -1;
    at /= axis.stride;
  }
  return at >= 0 && at < axis.input ? at : -1;
}

void find_hits(const Geometry& g, bool transposed, int64_t n, std::array<int64_t, 3> out, std::vector<Hit>& hits) {
  const auto& [depth, height, width] = g.axes;
  hits.clear();
  for (int64_t kd = 0; kd < depth.kernel; ++kd) {
    const int64_t d = source(depth, transposed, out[0], kd);
    for (int64_t ky = 0; d >= 0 && ky < height.kernel; ++ky) {
      const int64_t y = source(height, transposed, out[1], ky);
      for (int64_t kx = 0; y >= 0 && kx < width.kernel; ++kx) {
        const int64_t x = source(width, transposed, out[2], kx);
        if (x < 0) continue;
        hits.push_back({((n * depth.input + d) * height.input + y) * width.input + x,
                        (kd * height.kernel + ky) * width.kernel + kx});
      }
    }
  }
}

Sample sample(const Call& call, int64_t axis, int64_t output_position, int64_t stride) {
  const int64_t numerator = call[1][2 * axis];
  const int64_t position = output_position * call[1][2 * axis + 1] + call[2][axis];
  const int64_t index = position < 0 ? -1 : position / numerator;  // The offset is at least -numerator.
  return {std::max<int64_t>(index, 0) * stride, std::min(index + 1, call[0].shape()[axis + 1] - 1) * stride,
          position - index * numerator, numerator};
}

}  // namespace

void for_each_pixel(const Call& call, const Geometry& g, const std::function<void(const std::vector<Hit>&)>& visit) {
  std::vector<Hit> hits;
  for (int64_t n = 0; n < g.batch; ++n) {
    for (int64_t od = 0; od < g.outputs[0]; ++od) {
      for (int64_t oy = 0; oy < g.outputs[1]; ++oy) {
        for (int64_t ox = 0; ox < g.outputs[2]; ++ox) {
          find_hits(g, call.op == Op::kTransposeConv2d, n, {od, oy, ox}, hits);
          visit(hits);
        }
      }
    }
  }
}

void for_each_group(const Call& call, const std::function<void(std::span<const int64_t>)>& visit) {
  std::vector<int64_t> group;
  if (tosa::info(call.op).family == tosa::Family::kPool) {
    const Geometry g(call);
    return for_each_pixel(call, g, [&](const std::vector<Hit>& hits) {
      group.resize(hits.size());
      for (int64_t c = 0; c < g.in_channels; ++c) {
        std::ranges::transform(hits, group.begin(), [&](const Hit& hit) { return hit.pixel * g.in_channels + c; });
        visit(group);
      }
    });
  }
  const int64_t size = call[0].shape()[call.attributes.axis];
  const int64_t stride = strides_of(call[0].shape())[call.attributes.axis];
  group.resize(size);
  for (int64_t i = 0, count = call.result.size(); i < count; ++i) {
    for (int64_t k = 0; k < size; ++k) group[k] = (i / stride * size + k) * stride + i % stride;
    visit(group);
  }
}

void for_each_sample(const Call& call, const std::function<void(int64_t, const Sample&, const Sample&)>& visit) {
  const Shape strides = strides_of(call[0].shape());
  const Shape& shape = call.result.shape;
  for (int64_t n = 0; n < shape[0]; ++n) {
    for (int64_t oy = 0; oy < shape[1]; ++oy) {
      const Sample y = sample(call, 0, oy, strides[1]);
      for (int64_t ox = 0; ox < shape[2]; ++ox) {
        const Sample x = sample(call, 1, ox, strides[2]);
        for (int64_t c = 0; c < shape[3]; ++c) visit(n * strides[0] + c, y, x);
      }
    }
  }
}

}  // namespace tosafuzz::oracle::plain
