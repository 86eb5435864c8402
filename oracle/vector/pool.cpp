#include "kernels/windows.h"
#include "oracle/arithmetic.h"
#include "oracle/vector/image.h"
#include "oracle/vector/operators.h"

namespace tosafuzz::oracle::vector {
namespace {

/// How many kernel positions of one window lie on the input.
int64_t positions_inside(const tosa::WindowAxis& axis, int64_t output) {
  const int64_t first = output * axis.stride - axis.pad_before;
  return std::min(first + axis.kernel, axis.input) - std::max<int64_t>(first, 0);
}

void divide_by_counts(const Call& call, const Geometry& g, int32_t* sums) {
  const tosa::DTypeInfo& type = tosa::info(call.result.dtype);
  const int64_t output_zp = call.scalar(2);
  for (int64_t row = 0; row < g.batch * g.outputs[1]; ++row) {
    for (int64_t ox = 0; ox < g.outputs[2]; ++ox) {
      const auto [multiplier, shift] =
          reciprocal_scale(positions_inside(g.axes[1], row % g.outputs[1]) * positions_inside(g.axes[2], ox));
      const int64_t round = int64_t{1} << (shift - 1);
      for (int64_t c = 0; c < g.out_channels; ++c, ++sums) {
        *sums =
            static_cast<int32_t>(std::clamp(((*sums * multiplier + round) >> shift) + output_zp, type.min, type.max));
      }
    }
  }
}

}  // namespace

std::optional<Tensor> pool(const Call& call) {
  const Geometry g(call);
  const bool average = call.op == Op::kAvgPool2d;
  const int64_t input_zp = average ? call.scalar(1) : 0;
  // A sum that fits int32 also meets the REQUIRE of apply_scale_32, since it is at most 2^15 times the count.
  if (average && g.taps() * magnitude_bound(call[0].dtype(), input_zp) > INT32_MAX) return {};
  if (!ImageLayout::is_worthwhile(call, g.in_channels)) return {};
  ImageLayout layout(call, g.in_channels);
  layout.join_windows();
  const Tensor image = layout.image<int16_t>(call[0], static_cast<int>(-input_zp), average ? 0 : INT16_MIN);

  TensorBuffer output(call.result);
  std::vector<int32_t> values(output.size());
  if (average) {
    kernels::window_sums(layout.windows<int16_t>(image), values.data());
    divide_by_counts(call, g, values.data());
  } else {
    kernels::window_maxima(layout.windows<int16_t>(image), values.data());
  }
  kernels::narrow(values.data(), output.size(), tosa::storage_size(call.result.dtype), output.data<void>());
  return std::move(output).finish();
}

}  // namespace tosafuzz::oracle::vector
