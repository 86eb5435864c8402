#pragma once

#include <memory>
#include <optional>

#include "kernels/scaler.h"
#include "oracle/call.h"
#include "oracle/vector/team.h"

namespace tosafuzz::oracle::vector {

/// A bound on the magnitude of a convolution's sums, partial ones too, before the bias. Nothing if a sum with its bias
/// might overflow, or the vector path does not suit the shapes. Reads the first operand's type, and not its values.
std::optional<int64_t> bound_on_sums(const Call& call);

/// A convolution to int32 that has such a bound, with its weights laid out.
class Convolution {
 public:
  /// Reads the first operand's type, and not its values.
  static std::unique_ptr<Convolution> lay_out(const Call& call);

  Convolution() = default;
  Convolution(const Convolution&) = delete;
  Convolution& operator=(const Convolution&) = delete;
  virtual ~Convolution() = default;

  /// `result` is the convolution's type or, with a scaler that takes all its sums, the scaler's. It and the input may
  /// have any shape.
  virtual Tensor run(const Tensor& input, const kernels::Scaler* scaler, const tosa::TensorType& result,
                     Team& team) const = 0;
};

}  // namespace tosafuzz::oracle::vector
