// The error bounds of the operators that float networks are mostly made of.

#include <map>

#include "oracle/bounds/operators.h"
#include "oracle/plain/groups.h"
#include "oracle/vector/float_loops.h"
#include "oracle/vector/float_products.h"
#include "oracle/vector/operators.h"

namespace tosafuzz::oracle::vector {
namespace {

using plain::Numbers;

/// An operand's spans before flushing. They are only copied if it has no bounds of its own.
class OperandSpans {
 public:
  OperandSpans(const BoundedCall& call, size_t operand)
      : own_(call.is_exact(operand) ? call.spans(operand) : Spans()),
        spans_(call.is_exact(operand) ? own_ : call.operand_bounds[operand]->spans) {}

  const Span* at(int64_t index) const { return &spans_[index]; }

 private:
  Spans own_;
  const Spans& spans_;
};

Flush flush_of(DType dtype) { return {format_of(dtype).may_flush ? format_of(dtype).normal_min : 0}; }

/// Whether flushing leaves the number as it is, and it is finite.
bool is_ordinary(DType dtype, double number) {
  return std::isfinite(number) && (number == 0 || std::fabs(number) >= flush_of(dtype).below);
}

bool is_exact_and_ordinary(const BoundedCall& call, size_t operand) {
  const Tensor& tensor = call[operand];
  if (!call.is_exact(operand)) return false;
  if (tensor.dtype() == DType::kFp32) return are_ordinary(tensor);
  return std::ranges::all_of(numbers_of(tensor), [&](double number) { return is_ordinary(tensor.dtype(), number); });
}

/// Calls fill(first, some) for pieces of the result that stay in the cache. Sizing the result first would write it
/// twice.
template <class Fill>
Spans spans_in_pieces(int64_t count, const Fill& fill) {
  constexpr int64_t kSpansInPiece = 512;
  Spans result, piece(std::min(count, kSpansInPiece));
  result.reserve(count);
  for (int64_t first = 0; first < count; first += kSpansInPiece) {
    piece.resize(std::min(count - first, kSpansInPiece));
    fill(first, piece);
    result.insert(result.end(), piece.begin(), piece.end());
  }
  return result;
}

/// Without a local bound, every input counts as the largest. A pixel's bounds then depend only on which taps miss.
class GlobalBounds {
 public:
  GlobalBounds(const Call& call, const FloatConvolution& convolution, double largest, double least,
               const Numbers& bias) {
    const Geometry g(call);
    std::vector<bool> taps;
    std::vector<int64_t> last{-1};
    plain::for_each_pixel(call, g, [&](const std::vector<plain::Hit>& hits) {
      if (std::ranges::equal(hits, last, {}, &plain::Hit::tap)) return of_pixels_.push_back(of_pixels_.back());
      last.resize(hits.size());
      std::ranges::transform(hits, last.begin(), &plain::Hit::tap);
      taps.assign(g.taps(), false);
      for (const int64_t tap : last) taps[tap] = true;
      const auto [entry, is_new] = by_taps_.try_emplace(taps);
      if (is_new) entry->second = convolution.sums_of_constant(largest, taps, least, bias);
      of_pixels_.push_back(&entry->second);
    });
  }

  void copy(int64_t first, int64_t count, double* to) const {
    for (const Numbers* bounds : std::span(of_pixels_).subspan(first, count)) to = std::ranges::copy(*bounds, to).out;
  }

 private:
  std::map<std::vector<bool>, Numbers> by_taps_;
  std::vector<const Numbers*> of_pixels_;
};

std::optional<Spans> convolution_spans(const BoundedCall& call) {
  if (!is_exact_and_ordinary(call, 1) || !is_exact_and_ordinary(call, 2)) return {};
  const FloatConvolution convolution = call[1].dtype() == DType::kFp32
                                           ? FloatConvolution(call, call[1].data<float>())
                                           : FloatConvolution(call, numbers_of(call[1]).data());
  const OperandSpans input(call, 0);
  const double least = format_of(call[0].dtype()).normal_min;
  double largest = least;
  const auto split = [&]<size_t kCount>(int64_t first, int64_t count, std::array<double*, kCount> to) {
    const std::span<const Span> some(input.at(first), count);
    largest = std::max(
        largest, split_spans(some, flush_of(call[0].dtype()), least, to[0], to[1], kCount > 2 ? to.back() : nullptr));
  };
  // The middles, the radii and, for a local bound, the magnitudes.
  std::array<FloatConvolution::Image, 3> images;
  if (call.attributes.local_bound) {
    images = convolution.images<3>(split);
  } else {
    std::ranges::move(convolution.images<2>(split), images.begin());
  }
  if (std::isinf(largest)) return {};

  const Numbers bias = spread_bias(call, numbers_of(call[2]));
  Numbers bias_bound(bias.size());
  std::ranges::transform(bias, bias_bound.begin(), [&](double x) { return std::max(std::fabs(x), least); });
  std::optional<GlobalBounds> global;
  if (!call.attributes.local_bound) global.emplace(call, convolution, largest, least, bias_bound);

  const double units = dot_product_units(call);
  Numbers middles(convolution.block_size()), radii(middles.size()), bounds(middles.size());
  const PlainSpan plain = [&](int64_t i) {
    return span_of_sum(call.result.dtype, middles[i], radii[i], bounds[i], units);
  };
  Spans result, block(middles.size());
  result.reserve(call.result.size());
  convolution.for_each_block([&](int64_t first, int64_t count) {
    convolution.sums(images[0], first, count, {}, bias, middles.data());
    convolution.sums(images[1], first, count, 0, {}, radii.data());
    global ? global->copy(first, count, bounds.data())
           : convolution.sums(images[2], first, count, least, bias_bound, bounds.data());
    const auto some = std::span(block).first(count * bias.size());
    sum_spans(format_of(call.result.dtype), units, middles.data(), radii.data(), bounds.data(), some, plain);
    result.insert(result.end(), some.begin(), some.end());
  });
  return result;
}

std::optional<Spans> clamped_spans(const BoundedCall& call) {
  const DType dtype = call.result.dtype;
  const double min = to_number(dtype, call.attributes.min_val.value),
               max = to_number(dtype, call.attributes.max_val.value);
  if (!(std::isinf(min) || is_ordinary(dtype, min)) || !(std::isinf(max) || is_ordinary(dtype, max))) return {};
  const OperandSpans input(call, 0);
  return spans_in_pieces(call.result.size(), [&](int64_t first, std::span<Span> some) {
    clamp_spans(input.at(first), flush_of(dtype), min, max, some,
                [&](int64_t i) { return elementwise_span(call, *input.at(first + i), {}); });
  });
}

Spans added_spans(const BoundedCall& call) {
  const DType dtype = call.result.dtype;
  const OperandSpans a(call, 0), b(call, 1);
  return spans_in_pieces(call.result.size(), [&](int64_t first, std::span<Span> some) {
    add_spans(format_of(dtype), arithmetic_ulps(dtype), a.at(first), call.op == Op::kAdd ? 1 : -1, b.at(first),
              flush_of(dtype), some,
              [&](int64_t i) { return elementwise_span(call, *a.at(first + i), *b.at(first + i)); });
  });
}

}  // namespace

std::optional<Spans> float_spans(const BoundedCall& call) {
  if (call.suite != nullptr) return {};
  if (FloatConvolution::suits(call)) return convolution_spans(call);
  if (call.op == Op::kClamp) return clamped_spans(call);
  if ((call.op == Op::kAdd || call.op == Op::kSub) && call[0].shape() == call[1].shape()) return added_spans(call);
  return {};
}

}  // namespace tosafuzz::oracle::vector
