#include "oracle/arithmetic.h"
#include "oracle/plain/groups.h"
#include "oracle/plain/operators.h"

namespace tosafuzz::oracle::plain {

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
  TensorBuffer output(call.result);
  int64_t next = 0;
  for_each_sample(call, [&](int64_t base, const Sample& y, const Sample& x) {
    const auto row = [&](int64_t iy) {
      return input[base + iy + x.low] * (x.unit - x.fraction) + input[base + iy + x.high] * x.fraction;
    };
    output.set(next++, call.attributes.mode == tosa::ResizeMode::kNearest
                           ? input[base + y.nearest() + x.nearest()]
                           : row(y.low) * (y.unit - y.fraction) + row(y.high) * y.fraction);
  });
  return std::move(output).finish();
}

}  // namespace tosafuzz::oracle::plain
