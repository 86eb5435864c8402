#include <algorithm>

#include "oracle/bounds/operators.h"
#include "oracle/equivalent.h"
#include "tosa/floats.h"

namespace tosafuzz::oracle {
namespace {

/// `scale` holds no zero and no negative number.
Span times_scale(const Span& x, const Span& scale) {
  Span product{.nan = x.nan || scale.nan};
  if (!x.has_numbers() || !scale.has_numbers()) return product;
  for (const double end : {scale.low, scale.high}) product.add(Span{x.low * end, x.high * end});
  return product;
}

Spans from_blocks(const BoundedCall& call) {
  const DType type = call.result.dtype;
  return Equivalent::scaled(call.spans(0), call.spans(1), [&](const Span& x, const Span& scale) {
    const Span product = times_scale(x, scale);
    if (!std::isfinite(product.magnitude())) return product;
    const double error = std::max(ulp_at(type, x.magnitude()) * scale.high, format_of(type).normal_min);
    return within_error(type, product, error, error);
  });
}

/// The specification allows a scale that is one step too large, or one too small if the data then still fit, with the
/// data that go with that scale. Spans cannot say which go together, so here any of those data go with any scale.
Spans to_blocks(const BoundedCall& call) {
  const DType type = call.first_type;
  const tosa::FloatFormat& format = format_of(type);
  const double ulps = type == DType::kFp8E4M3 ? 2 : 1;
  const double reach = format.normal_max + ulps * ulp_at(type, format.normal_max);
  Spans values = call.factors(0);
  Spans scales;
  for (size_t first = 0; first < values.size(); first += tosa::kBlockSize) {
    const auto block = std::span(values).subspan(first, tosa::kBlockSize);
    Span largest{0, 0};
    for (const Span& x : block) {
      largest.high = std::max(largest.high, x.nan ? INFINITY : x.magnitude());
      largest.low = std::max({largest.low, x.low, -x.high});
    }
    if (std::isinf(largest.high)) {
      scales.push_back({format_of(DType::kFp8UE8M0).normal_min, format_of(DType::kFp8UE8M0).normal_max, true});
      std::ranges::fill(block, Span::anything());
      continue;
    }
    Span& scale =
        scales.emplace_back(plain::block_scale(largest.low, type), 2 * plain::block_scale(largest.high, type));
    if (2 * largest.low / scale.low <= reach) scale.low /= 2;
    for (Span& x : block) {
      x = times_scale(x, {1 / scale.high, 1 / scale.low});
      const double error = ulps * ulp_at(type, std::max(2 * x.magnitude(), format.normal_min));
      x = {x.low - error, x.high + error};
    }
  }
  return call.result_index == 0 ? values : scales;
}

}  // namespace

Spans block_spans(const BoundedCall& call) {
  if (call.op == Op::kCastToBlockScaled) return to_blocks(call);
  if (call.op == Op::kCastFromBlockScaled) return from_blocks(call);
  const Equivalent product(call);
  std::vector<BoundsPtr> factors;
  for (Spans& spans : product.factors([&](size_t k) { return call.spans(k); }, times_scale)) {
    factors.push_back(std::make_shared<Bounds>(std::move(spans)));
  }
  return dot_product_spans({product.call(), factors, call.suite});
}

}  // namespace tosafuzz::oracle
