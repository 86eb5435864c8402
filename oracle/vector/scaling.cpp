#include "oracle/vector/scaling.h"

#include <algorithm>

#include "oracle/arithmetic.h"

namespace tosafuzz::oracle::vector {

Scaling::Scaling(const Call& rescale) : channels_(rescale[1].size()) {
  const tosa::Attributes& a = rescale.attributes;
  const Signedness in{tosa::info(rescale[0].dtype()).bits, a.input_unsigned};
  const Signedness out{tosa::info(rescale.result.dtype).bits, a.output_unsigned};
  ends_ = {.input_mask = static_cast<int32_t>(in.extend(-1)),
           .input_zp = static_cast<int32_t>(in.extend(rescale.scalar(3))),
           .output_zp = static_cast<int32_t>(out.extend(rescale.scalar(4))),
           .min = static_cast<int32_t>(out.min()),
           .max = static_cast<int32_t>(out.max()),
           .result_size = out.bits / 8};
  for (size_t c = 0; c < channels_.size(); ++c) {
    const int shift = static_cast<uint8_t>(rescale[2].data<int8_t>()[c]);
    const int64_t half = int64_t{1} << (shift - 1);
    const int64_t second = a.rounding_mode == tosa::Rounding::kDouble && shift > 31 ? 1 << 30 : 0;
    channels_[c] = {rescale[1].data<int32_t>()[c], half - second, half + second, shift};
  }
}

void Scaling::clamp(int64_t min, int64_t max) {
  ends_.min = static_cast<int32_t>(std::clamp<int64_t>(ends_.min, min, max));
  ends_.max = static_cast<int32_t>(std::clamp<int64_t>(ends_.max, min, max));
}

}  // namespace tosafuzz::oracle::vector
