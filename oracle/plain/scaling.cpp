#include "oracle/arithmetic.h"
#include "oracle/plain/operators.h"

namespace tosafuzz::oracle::plain {
namespace {

/// Where an output position of RESIZE falls on one axis: between `low` and `high`, `fraction` / `unit` of the way.
struct Sample {
  int64_t low, high, fraction, unit;

  int64_t nearest() const { return 2 * fraction >= unit ? high : low; }
};

Sample sample(const Call& call, int64_t axis, int64_t output_position) {
  const int64_t numerator = call[1][2 * axis];
  const int64_t position = output_position * call[1][2 * axis + 1] + call[2][axis];
  const int64_t index = position < 0 ? -1 : position / numerator;  // The offset is at least -numerator.
  return {std::max<int64_t>(index, 0), std::min(index + 1, call[0].shape()[axis + 1] - 1), position - index * numerator,
          numerator};
}

}  // namespace

Tensor rescale(const Call& call) {
  const tosa::Attributes& a = call.attributes;
  const Signedness in{tosa::info(call[0].dtype()).bits, a.input_unsigned};
  const Signedness out{tosa::info(call.result.dtype).bits, a.output_unsigned};
  const Tensor& multiplier = call[1];
  const Tensor& shift = call[2];
  const int64_t input_zp = in.extend(call.scalar(3));
  const int64_t output_zp = out.extend(call.scalar(4));

  TensorBuffer output(call.result);
  for (int64_t i = 0; i < output.size(); ++i) {
    const int64_t value = in.extend(call[0][i]) - input_zp;
    const int64_t c = i % multiplier.size();
    const int64_t scaled =
        a.scale32 ? apply_scale_32(value, multiplier[c], shift[c], a.rounding_mode == tosa::Rounding::kDouble)
                  : apply_scale_16(value, multiplier[c], shift[c]);
    // Read to the letter, apply_clip_u would take a negative result for a huge one. Arm's model gives 0, as here.
    output.set(i, std::clamp(must_fit(scaled + output_zp, 32), out.min(), out.max()));
  }
  return std::move(output).finish();
}

Tensor resize(const Call& call) {
  const Tensor& input = call[0];
  const Shape strides = strides_of(input.shape());
  const Shape& shape = call.result.shape;
  TensorBuffer output(call.result);
  int64_t next = 0;
  for (int64_t n = 0; n < shape[0]; ++n) {
    for (int64_t oy = 0; oy < shape[1]; ++oy) {
      const Sample y = sample(call, 0, oy);
      for (int64_t ox = 0; ox < shape[2]; ++ox) {
        const Sample x = sample(call, 1, ox);
        for (int64_t c = 0; c < shape[3]; ++c) {
          const auto at = [&](int64_t iy, int64_t ix) {
            return input[n * strides[0] + iy * strides[1] + ix * strides[2] + c];
          };
          const auto row = [&](int64_t iy) {
            return at(iy, x.low) * (x.unit - x.fraction) + at(iy, x.high) * x.fraction;
          };
          output.set(next++, call.attributes.mode == tosa::ResizeMode::kNearest
                                 ? at(y.nearest(), x.nearest())
                                 : row(y.low) * (y.unit - y.fraction) + row(y.high) * y.fraction);
        }
      }
    }
  }
  return std::move(output).finish();
}

}  // namespace tosafuzz::oracle::plain
