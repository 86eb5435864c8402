#include <cmath>

#include "oracle/arithmetic.h"
#include "oracle/plain/operators.h"
#include "oracle/plain/reference.h"
#include "oracle/strided.h"

namespace tosafuzz::oracle::plain {
namespace {

using tosa::broken;
using tosa::Rule;

/// Storing an element keeps its low bits, which is the specification's truncation.
template <class Element>
Tensor for_each_element(const Call& call, const Element& element) {
  TensorBuffer output(call.result);
  for (int64_t i = 0; i < output.size(); ++i) output.set(i, element(i));
  return std::move(output).finish();
}

int64_t negate(const Call& call, int64_t value) {
  const int64_t negated = must_fit(Int128{call.scalar(1)} - value, call.result.dtype);
  return saturate(negated + call.scalar(2), call.result.dtype);
}

int64_t unary_element(const Call& call, int64_t value) {
  switch (call.op) {
    case Op::kAbs: return must_fit(value < 0 ? -Int128{value} : value, call.result.dtype);
    case Op::kBitwiseNot: return ~value;
    case Op::kCast: return call.result.dtype == DType::kBool ? value != 0 : value;
    case Op::kClamp: return std::clamp(value, call.attributes.min_val.value, call.attributes.max_val.value);
    case Op::kClz: return info(call.result.dtype).bits - std::bit_width(low_bits(value, info(call.result.dtype).bits));
    case Op::kLogicalNot: return value == 0;
    case Op::kNegate: return negate(call, value);
    default: fail(ErrorKind::kInternal, "{} is not a unary operator", tosa::name_of(call.op));
  }
}

int64_t shift(const Call& call, int64_t value, int64_t amount) {
  const int bits = tosa::info(call.result.dtype).bits;
  if (amount < 0 || amount >= bits) broken(Rule::kShiftAmount, "a shift by {} is outside [0, {}]", amount, bits - 1);
  if (call.op == Op::kLogicalLeftShift) return value << amount;
  if (call.op == Op::kLogicalRightShift) return static_cast<int64_t>(low_bits(value, bits) >> amount);
  const bool round_up = call.attributes.round && amount > 0 && (value >> (amount - 1) & 1) != 0;
  return (value >> amount) + (round_up ? 1 : 0);
}

int64_t intdiv(int64_t a, int64_t b, DType dtype) {
  if (b == 0) broken(Rule::kDivideByZero, "{} is divided by 0", a);
  return must_fit(Int128{a} / b, dtype);
}

int64_t mul(int64_t a, int64_t b, int64_t shift) {
  if (shift == 0) return static_cast<int64_t>(Int128{a} * b);
  // 128 bits, because INT32_MIN squared plus the rounding term of shift 63 is 2^63.
  return must_fit(static_cast<int64_t>((Int128{a} * b + (Int128{1} << (shift - 1))) >> shift), 32);
}

int64_t binary_element(const Call& call, int64_t a, int64_t b) {
  switch (call.op) {
    case Op::kAdd: return must_fit(Int128{a} + b, call.result.dtype);
    case Op::kSub: return must_fit(Int128{a} - b, call.result.dtype);
    case Op::kMul: return mul(a, b, call.scalar(2));
    case Op::kIntdiv: return intdiv(a, b, call.result.dtype);
    case Op::kMaximum: return std::max(a, b);
    case Op::kMinimum: return std::min(a, b);
    case Op::kBitwiseAnd:
    case Op::kLogicalAnd: return a & b;
    case Op::kBitwiseOr:
    case Op::kLogicalOr: return a | b;
    case Op::kBitwiseXor:
    case Op::kLogicalXor: return a ^ b;
    case Op::kArithmeticRightShift:
    case Op::kLogicalLeftShift:
    case Op::kLogicalRightShift: return shift(call, a, b);
    case Op::kEqual: return a == b;
    case Op::kGreater: return a > b;
    case Op::kGreaterEqual: return a >= b;
    default: fail(ErrorKind::kInternal, "{} is not a binary operator", tosa::name_of(call.op));
  }
}

int64_t interpolate(const Tensor& table, int64_t value) {
  const int64_t index = (value + 32768) >> 7;
  const int64_t slope = table[index + 1] - table[index];
  if (!fits_signed(slope, 16)) {
    broken(Rule::kTableSlope, "entries {} and {} differ by {}, which does not fit int16", index, index + 1, slope);
  }
  return table[index] * 128 + slope * (value & 127);
}

}  // namespace

double unary_reference(Op op, double x) {
  switch (op) {
    case Op::kAbs: return std::fabs(x);
    case Op::kCast: return x;
    case Op::kCeil: return std::ceil(x);
    case Op::kCos: return std::cos(x);
    case Op::kErf: return std::erf(x);
    case Op::kExp: return std::exp(x);
    case Op::kFloor: return std::floor(x);
    case Op::kLog: return std::log(x);
    case Op::kNegate: return -x;
    case Op::kReciprocal: return 1 / x;
    case Op::kRsqrt: return 1 / std::sqrt(x);
    case Op::kSigmoid: return 1 / (1 + std::exp(-x));
    case Op::kSin: return std::sin(x);
    case Op::kTanh: return std::tanh(x);
    default: fail(ErrorKind::kInternal, "{} is not a unary operator on floats", tosa::name_of(op));
  }
}

double binary_reference(Op op, double a, double b) {
  switch (op) {
    case Op::kAdd: return a + b;
    case Op::kSub: return a - b;
    case Op::kMul: return a * b;
    case Op::kPow: return std::pow(a, b);
    default: fail(ErrorKind::kInternal, "{} is not an arithmetic operator on floats", tosa::name_of(op));
  }
}

Tensor unary(const Call& call) {
  return for_each_element(call, [&](int64_t i) { return unary_element(call, call[0][i]); });
}

Tensor binary(const Call& call) {
  const Tensor a = broadcast_to(call[0], call.result.shape);
  const Tensor b = broadcast_to(call[1], call.result.shape);
  return for_each_element(call, [&](int64_t i) { return binary_element(call, a[i], b[i]); });
}

Tensor select(const Call& call) {
  const Tensor condition = broadcast_to(call[0], call.result.shape);
  const Tensor if_true = broadcast_to(call[1], call.result.shape);
  const Tensor if_false = broadcast_to(call[2], call.result.shape);
  return for_each_element(call, [&](int64_t i) { return condition[i] != 0 ? if_true[i] : if_false[i]; });
}

Tensor table(const Call& call) {
  const Tensor& input = call[0];
  return for_each_element(call, [&](int64_t i) {
    return input.dtype() == DType::kInt8 ? call[1][input[i] + 128] : interpolate(call[1], input[i]);
  });
}

}  // namespace tosafuzz::oracle::plain
