#include <array>

#include "kernels/filter.h"
#include "kernels/instruction_sets.h"
#include "kernels/windows.h"
#include "oracle/strided.h"
#include "oracle/vector/image.h"
#include "oracle/vector/operators.h"

namespace tosafuzz::oracle::vector {
namespace {

/// An int16 product can reach 2^30, which is too much for the kernel, so the weights' two bytes go in separately.
void wide_dot_products(const kernels::Windows& windows, const std::vector<int16_t>& weights, int64_t channels,
                       int64_t* sums) {
  constexpr int64_t kMaxProduct = int64_t{32768} * 255;
  const std::vector<int64_t> zeros(channels);
  std::vector<int64_t> high_sums(windows.origins.size() * channels);
  std::vector<int16_t> part(weights.size());
  std::ranges::transform(weights, part.begin(), [](int16_t weight) { return weight >> 8; });
  kernels::dot_products(windows, part.data(), kMaxProduct, zeros, high_sums.data());
  std::ranges::transform(weights, part.begin(), [](int16_t weight) { return weight & 255; });
  kernels::dot_products(windows, part.data(), kMaxProduct, zeros, sums);
  for (size_t i = 0; i < high_sums.size(); ++i) sums[i] += high_sums[i] * 256;
}

}  // namespace

std::optional<Tensor> matmul(const Call& call) {
  const int64_t height = call[0].shape()[1];
  const int64_t inner = call[0].shape()[2];
  const int64_t width = call[1].shape()[2];
  const DType dtype = call[0].dtype();
  const int64_t a_zp = call.scalar(2), b_zp = call.scalar(3);
  if (inner * magnitude_bound(dtype, a_zp) * magnitude_bound(dtype, b_zp) > tosa::info(call.result.dtype).max) {
    return {};
  }

  const bool as_bytes = dtype == DType::kInt8 && b_zp == 0 && kernels::has_byte_products();
  const std::vector<int16_t> words = as_bytes ? std::vector<int16_t>() : centred(call[0], a_zp);
  std::vector<int8_t> bytes(as_bytes ? call[0].size() + kernels::kImageSlack : 0);
  if (as_bytes) std::copy_n(call[0].data<int8_t>(), call[0].size(), bytes.data());

  const std::array<int64_t, 1> taps{0};
  const std::vector<int32_t> zeros(width);
  std::vector<int64_t> rows(height);
  TensorBuffer output(call.result);
  for (int64_t n = 0; n < call.result.shape[0]; ++n) {
    for (int64_t h = 0; h < height; ++h) rows[h] = (n * height + h) * inner;
    const Tensor columns = read_box({width, inner}, call[1], {n * inner * width, {1, width}});
    const int64_t first = n * height * width;
    if (as_bytes) {
      kernels::Filter<int8_t>::dense({columns.data<int8_t>(), 1, inner}, zeros, static_cast<int8_t>(a_zp))
          .apply({bytes.data(), rows, taps, inner}, output.data<int32_t>() + first);
    } else if (dtype == DType::kInt8) {
      kernels::dot_products({words.data(), rows, taps, inner}, centred(columns, b_zp).data(), zeros,
                            output.data<int32_t>() + first);
    } else {
      wide_dot_products({words.data(), rows, taps, inner}, centred(columns, 0), width, output.data<int64_t>() + first);
    }
  }
  return std::move(output).finish();
}

}  // namespace tosafuzz::oracle::vector
