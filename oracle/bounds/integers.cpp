#include <algorithm>
#include <numeric>

#include "formats/error.h"
#include "oracle/arithmetic.h"
#include "oracle/bounds/operators.h"
#include "oracle/dispatch.h"

namespace tosafuzz::oracle {
namespace {

/// Runs the operator on the positions of its operands' elements, to see where each goes.
Spans moved_spans(const BoundedCall& call) {
  Spans all;
  std::vector<Tensor> positions(call.operands.size());
  std::vector<const Tensor*> operands(call.operands.begin(), call.operands.end());
  for (size_t k = 0; k < operands.size(); ++k) {
    if (tosa::info(call.op).operand(k).type != tosa::TypeSlot::kIn) {
      if (!call.is_exact(k)) depends_on_rounding();
      continue;
    }
    Shape indices(call[k].size());
    std::iota(indices.begin(), indices.end(), std::ssize(all));
    operands[k] = &(positions[k] = Tensor::of({DType::kInt64, call[k].shape()}, indices));
    std::ranges::copy(call.spans(k), std::back_inserter(all));
  }
  const Tensor sources =
      compute({call.op, call.attributes, operands, {DType::kInt64, call.result.shape}}, kernels::Path::kPlain);
  Spans result(sources.size());
  for (int64_t i = 0; i < sources.size(); ++i) result[i] = all[sources[i]];
  return result;
}

Spans selected_spans(const BoundedCall& call) {
  const auto operand = [&](size_t k) { return broadcast_spans(call.spans(k), call[k].shape(), call.result.shape); };
  const Spans conditions = operand(0);
  const Spans if_true = operand(1);
  const Spans if_false = operand(2);
  Spans result(conditions.size());
  for (size_t i = 0; i < result.size(); ++i) {
    if (conditions[i].high != 0) result[i].add(if_true[i]);
    if (conditions[i].low == 0) result[i].add(if_false[i]);
  }
  return result;
}

/// Whether the result only rises, or only falls, as the data operands rise.
bool is_monotonic(const Call& call) {
  switch (call.op) {
    case Op::kCast:
      return call.result.dtype != DType::kBool && info(call.result.dtype).bits >= info(call[0].dtype()).bits;
    case Op::kRescale: return !call.attributes.input_unsigned && !call.attributes.output_unsigned;
    case Op::kAdd:
    case Op::kAvgPool2d:
    case Op::kClamp:
    case Op::kLogicalAnd:
    case Op::kLogicalNot:
    case Op::kLogicalOr:
    case Op::kMaximum:
    case Op::kMaxPool2d:
    case Op::kMinimum:
    case Op::kNegate: return true;
    default: return tosa::info(call.op).family == tosa::Family::kReduce;
  }
}

/// Of running it on all the lowest values and on all the highest.
Spans monotonic_spans(const BoundedCall& call) {
  if (!is_monotonic(call)) depends_on_rounding();
  Spans result(call.result.size());
  for (const auto end : {&Span::low, &Span::high}) {
    std::vector<Tensor> ends(call.operands.size());
    std::vector<const Tensor*> operands(call.operands.begin(), call.operands.end());
    for (size_t k = 0; k < operands.size(); ++k) {
      if (call.is_exact(k)) continue;
      Shape values;
      for (const Span& span : call.spans(k)) values.push_back(static_cast<int64_t>(span.*end));
      operands[k] = &(ends[k] = Tensor::of(call[k].type(), values));
    }
    const Result<Tensor> output =
        attempt([&] { return compute({call.op, call.attributes, operands, call.result}, kernels::Path::kPlain); });
    if (!output) depends_on_rounding();
    for (int64_t i = 0; i < output->size(); ++i) result[i].add(static_cast<double>((*output)[i]));
  }
  return result;
}

Bounds inexact_rescale(const BoundedCall& call) {
  const Signedness in{tosa::info(call[0].dtype()).bits, call.attributes.input_unsigned};
  const Signedness out{tosa::info(call.result.dtype).bits, call.attributes.output_unsigned};
  // This refuses ends that fail a REQUIRE.
  if (!call.is_exact(0)) static_cast<void>(monotonic_spans(call));
  const int64_t input_zp = in.extend(call.scalar(3));
  const auto output_zp = static_cast<double>(out.extend(call.scalar(4)));
  Bounds result{call.spans(0), out.is_unsigned};
  for (int64_t i = 0; i < call.result.size(); ++i) {
    const int64_t c = i % call[1].size();
    const auto end = [&](double x, double side) {
      const auto value = static_cast<double>(in.extend(static_cast<int64_t>(x)) - input_zp);
      const double reference = std::ldexp(value * static_cast<double>(call[1][c]), -static_cast<int>(call[2][c]));
      const double error = 0.5 + (3 * std::fabs(reference) + std::fabs(reference + output_zp)) * 0x1p-24;
      const double whole = side * std::floor(side * (reference + side * error + output_zp));
      return std::clamp(whole, static_cast<double>(out.min()), static_cast<double>(out.max()));
    };
    result.spans[i] = {end(result.spans[i].low, -1), end(result.spans[i].high, 1)};
  }
  return result;
}

}  // namespace

Bounds other_bounds(const BoundedCall& call) {
  // A span's ends are doubles, which must hold every operand and every sum of a few.
  for (const Tensor* operand : call.operands) {
    const auto [least, most] = operand->dtype() == DType::kInt64 ? range_of(*operand) : tosa::ValueRange();
    if (!fits_signed(least, 36) || !fits_signed(most, 36)) depends_on_rounding();
  }
  if (only_moves(call.op)) return {moved_spans(call)};
  if (call.op == Op::kSelect) return {selected_spans(call)};
  if (call.attributes.rounding_mode == tosa::Rounding::kInexact) return inexact_rescale(call);
  return {monotonic_spans(call)};
}

}  // namespace tosafuzz::oracle
