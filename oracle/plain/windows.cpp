#include "oracle/arithmetic.h"
#include "oracle/geometry.h"
#include "oracle/plain/operators.h"

namespace tosafuzz::oracle::plain {
namespace {

/// A position of the kernel that lies on the input, and not on padding.
struct Hit {
  int64_t pixel;  // Row-major over batch and spatial axes of the input.
  int64_t tap;    // Row-major over the kernel.
};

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

/// Fills the result with element(hits, output channel). Hits are in the specification's order, which decides whether
/// a partial sum overflows.
template <class Element>
Tensor for_each_window(const Call& call, const Geometry& g, const Element& element) {
  TensorBuffer output(call.result);
  std::vector<Hit> hits;
  int64_t next = 0;
  for (int64_t n = 0; n < g.batch; ++n) {
    for (int64_t od = 0; od < g.outputs[0]; ++od) {
      for (int64_t oy = 0; oy < g.outputs[1]; ++oy) {
        for (int64_t ox = 0; ox < g.outputs[2]; ++ox) {
          find_hits(g, call.op == Op::kTransposeConv2d, n, {od, oy, ox}, hits);
          for (int64_t oc = 0; oc < g.out_channels; ++oc) output.set(next++, element(hits, oc));
        }
      }
    }
  }
  return std::move(output).finish();
}

}  // namespace

Tensor convolution(const Call& call) {
  const Geometry g(call);
  const Tensor& input = call[0];
  const Tensor& weight = call[1];
  const Tensor& bias = call[2];
  const int64_t input_zp = call.scalar(3);
  const int64_t weight_zp = call.scalar(4);
  const int bits = tosa::info(call.result.dtype).bits;
  const int64_t taps = g.taps();

  return for_each_window(call, g, [&](const std::vector<Hit>& hits, int64_t oc) {
    int64_t acc = 0;
    const auto accumulate = [&](int64_t input_index, int64_t weight_index) {
      acc = must_fit(acc + (input[input_index] - input_zp) * (weight[weight_index] - weight_zp), bits);
    };
    for (const auto [pixel, tap] : hits) {
      if (call.op == Op::kDepthwiseConv2d) {
        accumulate(pixel * g.in_channels + oc / weight.shape()[3], tap * g.out_channels + oc);
        continue;
      }
      for (int64_t ic = 0; ic < g.in_channels; ++ic) {
        accumulate(pixel * g.in_channels + ic, (oc * taps + tap) * g.in_channels + ic);
      }
    }
    return must_fit(acc + bias[bias.size() == 1 ? 0 : oc], bits);
  });
}

Tensor matmul(const Call& call) {
  const Tensor& a = call[0];
  const Tensor& b = call[1];
  const int64_t a_zp = call.scalar(2);
  const int64_t b_zp = call.scalar(3);
  const int64_t height = a.shape()[1];
  const int64_t inner = a.shape()[2];
  const int64_t width = b.shape()[2];
  const int bits = tosa::info(call.result.dtype).bits;

  TensorBuffer output(call.result);
  for (int64_t n = 0; n < a.shape()[0]; ++n) {
    for (int64_t h = 0; h < height; ++h) {
      for (int64_t w = 0; w < width; ++w) {
        int64_t acc = 0;
        for (int64_t c = 0; c < inner; ++c) {
          acc =
              must_fit(acc + (a[(n * height + h) * inner + c] - a_zp) * (b[(n * inner + c) * width + w] - b_zp), bits);
        }
        output.set((n * height + h) * width + w, acc);
      }
    }
  }
  return std::move(output).finish();
}

Tensor avg_pool2d(const Call& call) {
  const Geometry g(call);
  const int64_t input_zp = call.scalar(1);
  const int64_t output_zp = call.scalar(2);
  return for_each_window(call, g, [&](const std::vector<Hit>& hits, int64_t c) {
    int64_t acc = 0;
    for (const Hit& hit : hits) acc = must_fit(acc + call[0][hit.pixel * g.in_channels + c] - input_zp, 32);
    const Scale scale = reciprocal_scale(std::ssize(hits));
    return saturate(apply_scale_32(acc, scale.multiplier, scale.shift, false) + output_zp, call.result.dtype);
  });
}

Tensor max_pool2d(const Call& call) {
  const Geometry g(call);
  return for_each_window(call, g, [&](const std::vector<Hit>& hits, int64_t c) {
    int64_t acc = tosa::info(call.result.dtype).min;
    for (const Hit& hit : hits) acc = std::max(acc, call[0][hit.pixel * g.in_channels + c]);
    return acc;
  });
}

}  // namespace tosafuzz::oracle::plain
