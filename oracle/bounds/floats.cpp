#include "tosa/floats.h"

#include <algorithm>
#include <cfloat>
#include <numbers>

#include <array>
#include "oracle/bounds/operators.h"
#include "oracle/plain/groups.h"
#include "oracle/vector/operators.h"

namespace tosafuzz::oracle {
namespace {

using tosa::Compliance;
using tosa::NanMode;

/// The ends of a span, and the places between them where an operator may turn or jump.
template <class Visit>
void for_each_turn(const Span& span, const Visit& visit) {
  if (!span.has_numbers()) return;
  visit(span.low);
  if (span.low == span.high && span.low != 0) return;
  visit(span.high);
  for (const double inner : {-0.0, 0.0}) {
    if (span.holds(inner)) visit(inner);
  }
}

Span unary_image(Op op, const Span& x) {
  Span image{.nan = x.nan};
  for_each_turn(x, [&](double value) { image.add(plain::unary_reference(op, value)); });
  if ((op != Op::kSin && op != Op::kCos) || x.low >= x.high) return image;
  // Between two points, these rise above the higher by no more than half the distance, and no more than its square / 8.
  const double width = x.high - x.low;
  const double bulge = std::min(width / 2, width * width / 8);
  if (!std::isfinite(bulge)) return {-1, 1, true};
  return {std::max(image.low - bulge, -1.0), std::min(image.high + bulge, 1.0), image.nan};
}

Span binary_image(Op op, const Span& a, const Span& b) {
  Span image{.nan = a.nan || b.nan};
  for_each_turn(a,
                [&](double x) { for_each_turn(b, [&](double y) { image.add(plain::binary_reference(op, x, y)); }); });
  return image;
}

Span greater_of(const Span& a, const Span& b, NanMode mode) {
  Span result;
  if (a.has_numbers() && b.has_numbers()) result = {std::max(a.low, b.low), std::max(a.high, b.high)};
  if (mode == NanMode::kIgnore && a.nan) result.add(b);
  if (mode == NanMode::kIgnore && b.nan) result.add(a);
  result.nan = mode == NanMode::kIgnore ? a.nan && b.nan : a.nan || b.nan;
  return result.either_zero();
}

Span lesser_of(const Span& a, const Span& b, NanMode mode) {
  return greater_of(a.negated(), b.negated(), mode).negated();
}

Span compared(Op op, const Span& a, const Span& b) {
  bool can_hold = a.has_numbers() && b.has_numbers();
  bool must_hold = can_hold && !a.nan && !b.nan;
  if (op == Op::kEqual) {
    can_hold = can_hold && a.low <= b.high && b.low <= a.high;
    must_hold = must_hold && a.low == b.high && b.low == a.high;
  } else {
    can_hold = can_hold && (op == Op::kGreater ? a.high > b.low : a.high >= b.low);
    must_hold = must_hold && (op == Op::kGreater ? a.low > b.high : a.low >= b.high);
  }
  return {must_hold ? 1.0 : 0.0, can_hold ? 1.0 : 0.0};
}

/// The "Precision Requirements" of the operators that are no dot products. Where Arm's checker allows more than the
/// text of 1.0.2, so does this.
class FloatRules {
 public:
  explicit FloatRules(const BoundedCall& call)
      : call_(call), type_(call.result.dtype), format_(format_of(type_)), mode_(call.attributes.nan_mode) {}

  Span unary(const Span& x) const {
    const Span image = unary_image(call_.op, x);
    if (type_ == DType::kBool) return {x.low <= 0 && x.high >= 0 ? 0.0 : 1.0, x.nan || x.magnitude() > 0 ? 1.0 : 0.0};
    if (call_[0].dtype() == DType::kBool) return image;
    if (!info(type_).is_float) {
      if (x.nan) depends_on_rounding();
      return {static_cast<double>(to_element(type_, x.low)), static_cast<double>(to_element(type_, x.high))};
    }
    const bool is_in_table = x.is_point() && (x.low == 0 || std::isinf(x.low));
    if (is_in_table && call_.suite == nullptr && call_.op != Op::kCast && call_.op != Op::kNegate) return image;
    const double size = x.magnitude();
    switch (call_.op) {
      case Op::kAbs: return image;
      // Its table gives -0 for +0, and its pseudocode +0.
      case Op::kNegate: return image.either_zero();
      case Op::kCast: return in_ulps(image, 0.5, 1);
      case Op::kCeil:
      case Op::kFloor: return in_ulps(image, 0.5, 0.5);
      case Op::kErf: return in_ulps(image, 5, 5);
      case Op::kReciprocal: return in_ulps(image, 1, 1);
      case Op::kRsqrt: return in_ulps(image, 2, 2);
      case Op::kSigmoid: return around(image, absolute(image.magnitude(), 2 * (1 + size)));
      case Op::kTanh: return around(image, absolute(image.magnitude(), 4 * (exp_base() + 2 * size), 0.5));
      case Op::kExp: return around(image, absolute(image.magnitude(), exp_base() + 2 * size));
      case Op::kLog: return around(image, absolute(image.magnitude(), 5, 0.5));
      case Op::kCos: return around(image, absolute(1 + size, 1, 0, 2));
      case Op::kSin: return around(image, std::max(absolute(size, 2, 0, 2), std::numbers::pi * format_.normal_min));
      default: has_no_bound();
    }
  }

  Span clamp(const Span& x) const {
    const auto limit = [&](const tosa::Scalar& bound) {
      return call_.flushed(Span::of(to_number(type_, bound.value)), type_);
    };
    return lesser_of(greater_of(x, limit(call_.attributes.min_val), mode_), limit(call_.attributes.max_val), mode_);
  }

  Span binary(const Span& a, const Span& b) const {
    switch (call_.op) {
      case Op::kMaximum: return greater_of(a, b, mode_);
      case Op::kMinimum: return lesser_of(a, b, mode_);
      case Op::kEqual:
      case Op::kGreater:
      case Op::kGreaterEqual: return compared(call_.op, a, b);
      case Op::kPow: return power(a, b);
      case Op::kAdd:
      case Op::kSub:
      case Op::kMul: return in_ulps(binary_image(call_.op, a, b), arithmetic_ulps(type_), arithmetic_ulps(type_));
      default: has_no_bound();
    }
  }

  Span group(const Spans& input, std::span<const int64_t> indices) const {
    if (call_.op == Op::kArgmax) return argmax(input, indices);
    if (call_.op == Op::kReduceProduct) return product(input, indices);
    Span acc = input[indices.front()].either_zero();
    for (const int64_t i : indices.subspan(1)) {
      acc = call_.op == Op::kReduceMin ? lesser_of(acc, input[i], mode_) : greater_of(acc, input[i], mode_);
    }
    return acc;
  }

  Spans resize(const Spans& input) const {
    plain::Numbers lows;
    plain::Numbers highs;
    double largest = 0;
    for (const Span& x : input) {
      lows.push_back(x.has_numbers() ? x.low : NAN);
      highs.push_back(x.has_numbers() ? x.high : NAN);
      largest = std::max(largest, x.nan ? INFINITY : x.magnitude());
    }
    lows = plain::resize_reference(call_, lows);
    highs = plain::resize_reference(call_, highs);
    if (call_.attributes.mode == tosa::ResizeMode::kNearest && call_.suite == nullptr) {
      add_rounded_samples(input, lows, highs);
    }
    Spans result(lows.size(), Span::anything());
    for (size_t i = 0; i < result.size(); ++i) {
      if (has(Compliance::Mode::kMaxRelative)) {
        const double error = std::max(call_.suite->absolute, absolute(call_.suite->largest_input, call_.suite->ulp));
        result[i] = around(Span::of(lows[i]), error);
      } else if (std::isfinite(largest)) {
        result[i] = around({lows[i], highs[i]}, std::max(absolute(largest, 20), 0.006 * largest));
      }
    }
    return result;
  }

 private:
  [[noreturn]] void has_no_bound() const { fail(ErrorKind::kInternal, "{} has no error bound", name_of(call_.op)); }
  bool has(Compliance::Mode mode) const { return call_.suite != nullptr && call_.suite->mode == mode; }
  double exp_base() const { return type_ == DType::kFp32 ? 3 : 1; }
  Span around(const Span& reference, double error) const { return within_error(type_, reference, error, error); }

  /// The pseudocode works out the distance to a sample in the tensor's type, which can take it past a half.
  void add_rounded_samples(const Spans& input, plain::Numbers& lows, plain::Numbers& highs) const {
    const auto rounded = [&](double number) { return to_number(type_, to_element(type_, number)); };
    const auto choices = [&](const plain::Sample& s) {
      const auto fraction = static_cast<double>(s.fraction);
      const auto unit = static_cast<double>(s.unit);
      const auto pick = [&](double distance) { return rounded(distance) >= 0.5 ? s.high : s.low; };
      return std::array{s.nearest(), pick(fraction / unit), pick(rounded(fraction) / rounded(unit))};
    };
    size_t i = 0;
    plain::for_each_sample(call_, [&](int64_t base, const plain::Sample& y, const plain::Sample& x) {
      const std::array columns = choices(x);
      for (const int64_t row : choices(y)) {
        for (const int64_t column : columns) {
          lows[i] = std::min(lows[i], input[base + row + column].low);
          highs[i] = std::max(highs[i], input[base + row + column].high);
        }
      }
      ++i;
    });
  }

  /// calcAbsErrorBound.
  double absolute(double magnitude, double factor, double lower_bound = 0, double divisor = 1) const {
    if (!std::isfinite(factor) && magnitude == 0) return 0;
    const double bound = std::max({magnitude, format_.normal_min, lower_bound > 0 ? lower_bound / factor : 0});
    return std::exp2(-format_.fraction_bits / divisor) * bound * factor;
  }

  Span in_ulps(const Span& reference, double away_from_zero, double towards_zero) const {
    if (has(Compliance::Mode::kUlp)) {
      std::tie(away_from_zero, towards_zero) = std::tie(call_.suite->ulp, call_.suite->ulp_lower);
    }
    // Near an end, only the next larger ulp can reach past it.
    const auto error = [&](double end, bool is_outer) {
      const double size = std::min(reference.magnitude(), 2 * std::fabs(end));
      return (is_outer ? away_from_zero : towards_zero) * ulp_at(type_, size);
    };
    return within_error(type_, reference, error(reference.low, reference.low < 0),
                        error(reference.high, reference.high > 0));
  }

  Span power(const Span& x, const Span& y) const {
    if (x.nan || y.nan || !std::isfinite(x.magnitude() + y.magnitude()) || x.low < 0 || (x.low == 0 && y.low <= 0)) {
      depends_on_rounding();
    }
    const Span image = binary_image(Op::kPow, x, y);
    if (x.high == 0 || y.magnitude() == 0) return image.either_zero();
    // Below the least double, the result is 0 within any bound.
    const double logarithm = std::max(std::fabs(std::log(std::max(x.low, DBL_TRUE_MIN))), std::fabs(std::log(x.high)));
    const double exponent = y.magnitude() * logarithm;
    const double product_error = absolute(exponent, 5.5, 0.55 * y.magnitude());
    const double reach =
        x.is_point() && y.is_point() ? std::fabs(y.low * std::log(x.low) + product_error) : exponent + product_error;
    const double size = image.magnitude();
    return around(image, (size == 0 ? 0 : size * std::expm1(product_error)) + absolute(size, exp_base() + 2 * reach));
  }

  Span argmax(const Spans& input, std::span<const int64_t> indices) const {
    // NaN is ordered beyond the infinities.
    const auto rank = [&](int64_t i) {
      const Span& x = input[i];
      Span place =
          x.has_numbers() ? Span{std::clamp(x.low, -DBL_MAX, DBL_MAX), std::clamp(x.high, -DBL_MAX, DBL_MAX)} : Span();
      if (x.nan) place.add(mode_ == NanMode::kPropagate ? INFINITY : -INFINITY);
      return place;
    };
    size_t surest = 0;  // The first with the greatest lower end.
    for (size_t k = 1; k < indices.size(); ++k) {
      if (rank(indices[k]).low > rank(indices[surest]).low) surest = k;
    }
    Span result = Span::of(static_cast<double>(surest));
    const double mark = rank(indices[surest]).low;
    for (size_t k = 0; k < indices.size(); ++k) {
      const double best = rank(indices[k]).high;
      if (k < surest ? best >= mark : best > mark) result.add(static_cast<double>(k));
    }
    return result;
  }

  Span product(const Spans& input, std::span<const int64_t> indices) const {
    Span image = Span::of(1);
    double largest_part = 1;
    double smallest_part = 1;
    for (const int64_t i : indices) {
      const Span& x = input[i];
      image = binary_image(Op::kMul, image, x);
      if (!x.has_numbers() || x.magnitude() == 0) continue;
      largest_part *= std::max(x.magnitude(), 1.0);
      smallest_part *= std::min(x.magnitude(), 1.0);
    }
    const double growth =
        std::pow(1 + std::ldexp(1.0, -format_.fraction_bits - 1), static_cast<double>(indices.size()));
    // The formula does not allow for a partial product that overflows or underflows, as the pseudocode's may.
    const bool may_leave_range =
        largest_part * growth > format_.normal_max || smallest_part < format_.normal_min * growth;
    if (call_.suite == nullptr && image.has_numbers() && may_leave_range) return Span::anything();
    return around(image, std::max(image.magnitude(), format_.normal_min) * (growth - 1));
  }

  const BoundedCall& call_;
  DType type_;
  const tosa::FloatFormat& format_;
  NanMode mode_;
};

}  // namespace

Span elementwise_span(const BoundedCall& call, const Span& a, const Span& b) {
  const Span first = call.flushed(a, call[0].dtype());
  return call.op == Op::kClamp ? FloatRules(call).clamp(first)
                               : FloatRules(call).binary(first, call.flushed(b, call[1].dtype()));
}

Spans float_spans(const BoundedCall& call) {
  using tosa::Family;
  if (call.path == kernels::Path::kVector) {
    if (std::optional<Spans> spans = vector::float_spans(call)) return std::move(*spans);
  }
  if (plain::is_dot_product(call.op)) return dot_product_spans(call);
  const Family family = tosa::info(call.op).family;
  if (family == Family::kBlockCast || family == Family::kBlockProduct) return block_spans(call);
  const FloatRules rules(call);
  Spans first = call.factors(0);
  if (family == Family::kResize) return rules.resize(first);
  if (family == Family::kPool || family == Family::kReduce || family == Family::kArgmax) {
    Spans result;
    plain::for_each_group(call, [&](std::span<const int64_t> group) { result.push_back(rules.group(first, group)); });
    return result;
  }
  if (family == Family::kBroadcast || family == Family::kMul) {
    first = broadcast_spans(std::move(first), call[0].shape(), call.result.shape);
    const Spans second = broadcast_spans(call.factors(1), call[1].shape(), call.result.shape);
    for (size_t i = 0; i < first.size(); ++i) first[i] = rules.binary(first[i], second[i]);
    return first;
  }
  for (Span& x : first) x = family == Family::kClamp ? rules.clamp(x) : rules.unary(x);
  return first;
}

}  // namespace tosafuzz::oracle
