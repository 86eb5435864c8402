#pragma once

#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "kernels/path.h"
#include "oracle/call.h"
#include "tosa/description.h"

// The specification bounds the error of each operator, given that operator's actual operands. So through a graph, each
// element carries all the values that a compliant implementation might hold for it.
namespace tosafuzz::oracle {

/// The numbers from `low` to `high`, where -0 is below +0; and perhaps NaN. As it stands, it holds nothing.
struct Span {
  double low = INFINITY;
  double high = -INFINITY;
  bool nan = false;

  static Span of(double value) { return std::isnan(value) ? Span{.nan = true} : Span{value, value}; }
  static Span anything() { return {-INFINITY, INFINITY, true}; }

  bool has_numbers() const { return low <= high; }
  /// One number, or zeros, or NaN alone.
  bool is_point() const { return nan ? !has_numbers() : low == high; }
  double magnitude() const { return std::max(std::fabs(low), std::fabs(high)); }
  bool holds(double number) const;

  void add(double value) { add(of(value)); }
  void add(const Span& other);
  /// With both zeros, if it has one.
  Span either_zero() const { return {low == 0 ? -0.0 : low, high == 0 ? 0.0 : high, nan}; }
  Span negated() const { return {-high, -low, nan}; }
};

using Spans = std::vector<Span>;

/// What a tensor might hold.
struct Bounds {
  Spans spans;
  bool is_unsigned = false;  // They are of the bits read as unsigned.
};

/// Null where nothing but the oracle's own value is right.
using BoundsPtr = std::shared_ptr<const Bounds>;

/// A call, with the bounds of each operand.
struct BoundedCall : Call {
  std::span<const BoundsPtr> operand_bounds;  // Or none at all.
  /// Set for a test of Arm's suite, which is judged as Arm's checker does it: no input is flushed to zero, the sign of
  /// a zero does not count, and an operator's formula also holds for zeros and infinities.
  const tosa::Compliance* suite = nullptr;
  kernels::Path path = kernels::Path::kPlain;

  bool is_exact(size_t operand) const { return operand_bounds.empty() || !operand_bounds[operand]; }
  /// Of the operand as it is held.
  Spans spans(size_t operand) const;
  /// Of the operand as arithmetic may see it, with subnormal numbers flushed or not.
  Spans factors(size_t operand) const;
  Span flushed(Span span, DType dtype) const;
};

/// `spans`, which are of a tensor of shape `from`, broadcast to `to`.
Spans broadcast_spans(Spans spans, const Shape& from, const Shape& to);

/// tosa_reference_ulp.
double ulp_at(DType dtype, double reference);

/// The values that round to an element within these errors of the reference. An implementation may keep results in a
/// wider type, so that is more than the elements themselves.
Span within_error(DType dtype, const Span& reference, double below, double above);

/// Whether a result may be stored as this element.
bool admits(DType dtype, const Span& span, double value, bool minds_sign_of_zero);

/// The elements that a span admits: "3", "0.5 to 0.75, or NaN".
std::string describe(DType dtype, const Span& span);

/// For a graph of which nothing sound can be said, such as one that branches on a value near a threshold.
[[noreturn]] void depends_on_rounding();

}  // namespace tosafuzz::oracle
