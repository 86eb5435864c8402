#include "oracle/dispatch.h"

#include "formats/limits.h"
#include "oracle/equivalent.h"
#include "oracle/geometry.h"
#include "oracle/plain/operators.h"
#include "oracle/vector/operators.h"
#include "tosa/size.h"

namespace tosafuzz::oracle {
namespace {

using tosa::Family;

struct Implementation {
  Tensor (*plain)(const Call&) = nullptr;
  std::optional<Tensor> (*vector)(const Call&) = nullptr;
};

Tensor same_elements(const Call& call) { return call[0].reshaped(call.result.shape); }

Implementation implementation_of(Op op) {
  switch (tosa::info(op).family) {
    case Family::kArgmax: return {plain::argmax};
    case Family::kPool: return {op == Op::kAvgPool2d ? plain::avg_pool2d : plain::max_pool2d, vector::pool};
    case Family::kConvolution: return {plain::convolution, vector::convolution};
    case Family::kMatmul: return {plain::matmul, vector::matmul};
    case Family::kUnary:
      if (op == Op::kIdentity) return {same_elements};
      [[fallthrough]];
    case Family::kClamp:
    case Family::kNegate: return {plain::unary, vector::elementwise};
    case Family::kTable: return {plain::table, vector::elementwise};
    case Family::kBroadcast:
    case Family::kMul: return {op == Op::kSelect ? plain::select : plain::binary, vector::elementwise};
    case Family::kReduce: return {plain::reduce};
    case Family::kConcat: return {plain::concat};
    case Family::kPad: return {plain::pad};
    case Family::kReshape: return {same_elements};
    case Family::kReverse: return {plain::reverse};
    case Family::kSlice: return {plain::slice};
    case Family::kTile: return {plain::tile};
    case Family::kTranspose: return {plain::transpose};
    case Family::kGather: return {plain::gather};
    case Family::kScatter: return {plain::scatter};
    case Family::kResize: return {plain::resize, vector::resize};
    case Family::kRescale: return {plain::rescale, vector::rescale};
    case Family::kFft:
    case Family::kAdaptivePool:
    case Family::kRowGather:
    case Family::kBlockCast:
    case Family::kBlockProduct:
    case Family::kShape:
    case Family::kControlFlow:
    case Family::kVariable:
    case Family::kCustom:
    case Family::kDeclaration: break;
  }
  fail(ErrorKind::kInternal, "{} is no operator on integer tensors", tosa::name_of(op));
}

int64_t steps_per_element(const Call& call) {
  switch (tosa::info(call.op).family) {
    case Family::kPool: return Geometry(call).taps();
    case Family::kConvolution: return call[1].size() / call.result.shape.back();
    case Family::kMatmul: return call[0].shape()[2];
    case Family::kFft: return call[0].size() / call[0].shape()[0];
    case Family::kBlockProduct: return steps_per_element(Equivalent({call}).call());
    default: return 1;
  }
}

}  // namespace

bool only_moves(Op op) {
  switch (tosa::info(op).family) {
    case Family::kConcat:
    case Family::kPad:
    case Family::kReshape:
    case Family::kReverse:
    case Family::kSlice:
    case Family::kTile:
    case Family::kTranspose:
    case Family::kGather:
    case Family::kScatter: return true;
    default: return op == Op::kIdentity;
  }
}

bool computes_with_floats(const Call& call) {
  const bool has_float = tosa::info(call[0].dtype()).is_float || tosa::info(call.result.dtype).is_float;
  return has_float && !only_moves(call.op) && call.op != Op::kSelect;
}

int64_t steps_of(const Call& call) {
  return static_cast<int64_t>(std::min<Int128>(Int128{call.result.size()} * steps_per_element(call), kHugeCount));
}

Tensor compute(const Call& call, kernels::Path path) {
  if (call.op == Op::kReshape) return same_elements(call);
  if (has_equivalent(call)) return compute(Equivalent({call}).call(), path);
  check_limit(formats::Limit::kSteps, steps_of(call), formats::kBeyondLimit, "the operator takes more");
  const Family family = tosa::info(call.op).family;
  if (family == Family::kBlockCast || family == Family::kBlockProduct) return plain::with_blocks(call);
  if (computes_with_floats(call)) {
    // The float64 values must fit the limit as well.
    tosa::check_size(tosa::TensorType{DType::kInt64, {std::max(call.result.size(), call[0].size())}});
    std::optional<Tensor> result = path == kernels::Path::kVector ? vector::with_floats(call) : std::nullopt;
    return result ? std::move(*result) : plain::with_floats(call);
  }
  const Implementation implementation = implementation_of(call.op);
  const bool has_int64 = call[0].dtype() == DType::kInt64 || call.result.dtype == DType::kInt64;
  if (path == kernels::Path::kVector && implementation.vector != nullptr && !has_int64) {
    if (std::optional<Tensor> result = implementation.vector(call)) return std::move(*result);
  }
  return implementation.plain(call);
}

}  // namespace tosafuzz::oracle
