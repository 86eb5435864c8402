#pragma once

#include <cstdint>

#include "formats/bytes.h"
#include "npu_sim/bulk.h"
#include "npu_sim/u85/operation.h"

namespace tosafuzz::npu_sim::u85 {

/// value * multiplier, shifted right and rounded. The product is exact.
class Scaler {
 public:
  explicit Scaler(const Scale& scale) : multiplier_(scale.multiplier), shift_(scale.shift) {
    if (shift_ == 0) return;
    const int64_t half = int64_t{1} << (shift_ - 1);
    const int64_t second = shift_ > 31 - scale.double_round_shift ? int64_t{1} << (30 - scale.double_round_shift) : 0;
    switch (scale.rounding) {
      case Rounding::kDoubleSymmetric: set_addends(half + second, half - second); break;
      case Rounding::kNatural: set_addends(half, half); break;
      case Rounding::kDoubleAsymmetric: set_addends(half + second, half + second); break;
      case Rounding::kSymmetric: set_addends(half, half - 1); break;
      case Rounding::kToZero: set_addends(0, half - 1 + half); break;
      case Rounding::kToLower: break;
    }
  }

  Int128 product(int64_t value) const { return Int128{value} * multiplier_; }
  Int128 operator()(int64_t value) const {
    return (product(value) + (value < 0 ? if_negative_ : otherwise_)) >> shift_;
  }
  /// The same for the vector path.
  bulk::Factor factor(int64_t bias) const { return {bias, multiplier_, if_negative_, otherwise_, shift_}; }

 private:
  void set_addends(int64_t otherwise, int64_t if_negative) {
    otherwise_ = otherwise;
    if_negative_ = if_negative;
  }

  int64_t multiplier_;
  int shift_;
  int64_t otherwise_ = 0;
  int64_t if_negative_ = 0;
};

}  // namespace tosafuzz::npu_sim::u85
