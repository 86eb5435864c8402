#include "oracle/arithmetic.h"
#include "oracle/plain/groups.h"
#include "oracle/plain/operators.h"

namespace tosafuzz::oracle::plain {
namespace {

/// Fills the result with element(hits, output channel).
template <class Element>
Tensor for_each_window(const Call& call, const Geometry& g, const Element& element) {
  TensorBuffer output(call.result);
  int64_t next = 0;
  for_each_pixel(call, g, [&](const std::vector<Hit>& hits) {
    for (int64_t oc = 0; oc < g.out_channels; ++oc) output.set(next++, element(hits, oc));
  });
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

  return for_each_window(call, g, [&](const std::vector<Hit>& hits, int64_t oc) {
    int64_t acc = 0;
    for_each_product(call, g, hits, oc, [&](int64_t input_index, int64_t weight_index) {
      acc = must_fit(acc + (input[input_index] - input_zp) * (weight[weight_index] - weight_zp), bits);
    });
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
