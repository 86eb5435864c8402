#pragma once

#include <optional>
#include <variant>

#include "kernels/filter.h"
#include "oracle/vector/image.h"
#include "oracle/vector/scaler.h"
#include "oracle/vector/team.h"

namespace tosafuzz::oracle::vector {

/// A bound on the magnitude of a convolution's sums, partial ones too, before the bias. Nothing if a sum with its bias
/// might overflow, or the vector path does not suit the shapes. Reads the first operand's type, and not its values.
std::optional<int64_t> bound_on_sums(const Call& call);

/// A convolution to int32 that has such a bound, with its weights laid out.
class Convolution {
 public:
  /// Reads the first operand's type, and not its values.
  explicit Convolution(const Call& call);

  /// `result` is the convolution's type or, with a scaler that takes all its sums, the scaler's, in any shape.
  Tensor run(const Tensor& input, const Scaler* scaler, const tosa::TensorType& result, Team& team) const;

 private:
  using AnyFilter = std::variant<kernels::Filter<int16_t>, kernels::Filter<uint8_t>>;
  static AnyFilter filter_of(const Call& call, ImageLayout& layout);

  ImageLayout layout_;
  AnyFilter filter_;
  int input_zp_;
  int64_t depth_multiplier_;
  int64_t steps_;
};

}  // namespace tosafuzz::oracle::vector
