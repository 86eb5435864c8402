#include "tosa/floats.h"

#include <algorithm>
#include <cmath>

#include "oracle/plain/groups.h"
#include "oracle/plain/operators.h"
#include "oracle/plain/reference.h"
#include "oracle/strided.h"
#include "tosa/rules.h"

namespace tosafuzz::oracle::plain {
namespace {

/// apply_max_s and apply_min_s.
double extreme(bool is_max, double a, double b, tosa::NanMode mode) {
  if (std::isnan(a) || std::isnan(b)) return mode == tosa::NanMode::kPropagate ? NAN : std::isnan(a) ? b : a;
  return (a >= b) == is_max ? a : b;
}

double float_unary(const Call& call, double x) {
  const tosa::Attributes& a = call.attributes;
  if (call.op == Op::kClamp) {
    const double raised = extreme(true, x, to_number(call.result.dtype, a.min_val.value), a.nan_mode);
    return extreme(false, raised, to_number(call.result.dtype, a.max_val.value), a.nan_mode);
  }
  if (call.result.dtype == DType::kBool) return x != 0 ? 1 : 0;
  if (std::isnan(x) && !info(call.result.dtype).is_float) {
    tosa::broken(tosa::Rule::kCastNan, "NaN is cast to an integer");
  }
  return unary_reference(call.op, x);
}

double float_binary(const Call& call, double a, double b) {
  switch (call.op) {
    case Op::kMaximum:
    case Op::kMinimum: return extreme(call.op == Op::kMaximum, a, b, call.attributes.nan_mode);
    case Op::kEqual: return a == b ? 1 : 0;
    case Op::kGreater: return a > b ? 1 : 0;
    case Op::kGreaterEqual: return a >= b ? 1 : 0;
    case Op::kPow:
      if (!std::isfinite(a) || !std::isfinite(b) || a < 0 || (a == 0 && b <= 0)) {
        tosa::broken(tosa::Rule::kPowDomain, "{} is raised to the power of {}", a, b);
      }
      [[fallthrough]];
    default: return binary_reference(call.op, a, b);
  }
}

double float_group(const Call& call, const Numbers& input, std::span<const int64_t> group) {
  double acc = input[group.front()];
  size_t best = 0;
  for (size_t k = 1; k < group.size(); ++k) {
    const double value = input[group[k]];
    const double next = call.op == Op::kReduceProduct
                            ? acc * value
                            : extreme(call.op != Op::kReduceMin, value, acc, call.attributes.nan_mode);
    if (next != acc && !(std::isnan(next) && std::isnan(acc))) best = k;
    acc = next;
  }
  return call.op == Op::kArgmax ? static_cast<double>(best) : acc;
}

Numbers float_result(const Call& call) {
  using tosa::Family;
  if (is_dot_product(call.op)) {
    std::vector<Numbers> operands(factor_count(call.op));
    for (size_t k = 0; k < operands.size(); ++k) operands[k] = numbers_of(call[k]);
    return dot_products(call, operands);
  }
  const Family family = tosa::info(call.op).family;
  if (family == Family::kBroadcast || family == Family::kMul) {
    Numbers result = numbers_of(broadcast_to(call[0], call.result.shape));
    const Numbers second = numbers_of(broadcast_to(call[1], call.result.shape));
    for (size_t i = 0; i < result.size(); ++i) result[i] = float_binary(call, result[i], second[i]);
    return result;
  }
  const Numbers input = numbers_of(call[0]);
  if (family == Family::kResize) return resize_reference(call, input);
  Numbers result;
  if (family == Family::kPool || family == Family::kReduce || family == Family::kArgmax) {
    for_each_group(call, [&](std::span<const int64_t> group) { result.push_back(float_group(call, input, group)); });
  } else {
    for (const double x : input) result.push_back(float_unary(call, x));
  }
  return result;
}

}  // namespace

Tensor with_floats(const Call& call) { return tensor_of_numbers(call.result, float_result(call)); }

}  // namespace tosafuzz::oracle::plain
