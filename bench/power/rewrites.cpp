// Wrong rewrites, in the kinds that the fixes in Vela's history fall into.

#include <algorithm>
#include <array>
#include <utility>

#include "bench/power/site.h"

namespace tosafuzz::bench {
namespace {

using enum tosa::Op;
using enum tosa::DType;
using tosa::Family;
using tosa::Tensor;
using If = const Site&;
using Do = Site&;

bool is_padded(If s, size_t axis = 0) { return s.window(axis).pad_before + s.window(axis).pad_after > 0; }
bool has_constant_parameters(If s) { return s.is(Family::kConvolution) && s.is_constant(1) && s.is_constant(2); }
bool is_narrowing_cast(If s) { return s.is(kCast) && s.result().dtype == kInt8 && s.type() != kBool; }
bool is_broadcast(If s) { return s.is(Family::kBroadcast) && s.shape() != s.result().shape; }
bool has_unit_scale(If s) { return s.values(1) == Shape{int64_t{1} << s.values(2)[0]}; }
bool is_plain_rescale(If s) { return s.is(kRescale) && s.type() == s.result().dtype; }
bool is_rescaled(If s, size_t k) { return s.follows(kRescale, k); }
int32_t longest_axis(If s) {
  const Shape shape = s.shape();
  return static_cast<int32_t>(std::ranges::max_element(shape) - shape.begin());
}
bool is_longer_than(If s, int64_t size) { return !s.shape().empty() && s.shape()[longest_axis(s)] > size; }

void slip(Do s) { s.slip(); }
void skip(Do s) { s.skip(); }
void do_nothing(Do s) { s.do_nothing(); }
void swap_operands(Do s) { std::swap(s.node().inputs[0], s.node().inputs[1]); }
void lose_offset(Do s) { s.before().fill(1, 0); }
void join_parts_backwards(Do s) { s.insert(kReverse, {}, {s.type(), s.shape()}, {.axis = longest_axis(s)}); }
void use_first_scale(Do s) { s.fill(1, s.values(1)[0]); }

template <size_t K>
void zero(Do s) {
  s.fill(K, 0);
}

void lose_last_weight(Do s) {
  s.edit(1, [](Shape& weights) { weights.back() = 0; });
}

void count_padding(Do s) {
  const tosa::IntList pad = std::exchange(s.attributes().pad, {0, 0, 0, 0});
  Shape shape = s.shape();
  shape[1] += pad[0] + pad[1];
  shape[2] += pad[2] + pad[3];
  s.insert(kPad,
           {Tensor::of({kShape, {8}}, Shape{0, 0, pad[0], pad[1], pad[2], pad[3], 0, 0}),
            s.graph.constant(s.node().inputs[1])},
           {s.type(), shape});
}

void lose_resize_offset(Do s) {
  const int64_t offset = s.values(2)[0];
  s.edit(2, [](Shape& offsets) { offsets[0] = 0; });
  s.edit(3, [&](Shape& borders) { borders[0] -= offset; });
}

void saturate_cast(Do s) {
  Site cast = s.before();
  cast.insert(kClamp, {}, {kInt16, cast.shape()}, {.min_val = {INT8_MIN}, .max_val = {INT8_MAX}});
}

std::optional<Site> twin_of(If s) {
  return s.earlier([&](If other) {
    return other.node().op == s.node().op && other.node().inputs[1] == s.node().inputs[1] &&
           other.shape(2) == s.shape(2) && other.type(2) == s.type(2);
  });
}

/// An earlier table of the same size, with one of the other size since.
std::optional<Site> evicted_table(If s) {
  const std::optional<Site> between = s.earlier([&](If other) { return other.is(kTable) && other.type() != s.type(); });
  return between ? between->earlier([&](If other) { return other.is(kTable) && other.type() == s.type(); })
                 : std::nullopt;
}

bool is_read_out_of_order(If s) {
  const auto& inputs = s.graph.inputs;
  const auto place = [&](size_t k) { return std::ranges::find(inputs, s.node().inputs[k]); };
  return s.node().inputs.size() == 2 && place(0) != inputs.end() && place(1) < place(0) && s.shape() == s.shape(1) &&
         s.type() == s.type(1);
}

// clang-format off
constexpr auto kRewrites = std::to_array<Rewrite>({
    // Decomposition
    {"large-stride-moves-padding", [](If s) { return s.is(kConv2d) && s.window().stride > 3 && is_padded(s); }, slip},
    {"unequal-dilations-lose-weight-zero-point",
     [](If s) { return s.is(kConv2d) && s.window(1).dilation > 2 && s.window().dilation > s.window(1).dilation; }, zero<4>},
    {"dilation-beyond-input-moves-padding",
     [](If s) { return s.is(kDepthwiseConv2d) && s.window().kernel > 1 && s.window().dilation > s.window().input; }, slip},
    {"window-in-padding-loses-bias",
     [](If s) { return s.is(kDepthwiseConv2d) && s.window().pad_before > s.window().extent(); }, zero<2>},
    {"batched-multiplier-swaps-weights",
     [](If s) { return s.is(kDepthwiseConv2d) && s.is_constant(1) && s.shape()[0] > 1 && s.shape(1)[3] > 1; },
     [](Do s) { s.edit(1, [](Shape& weights) { std::swap(weights[0], weights[1]); }); }},
    {"strided-run-time-bias-lost", [](If s) { return s.is(kConv2d) && !s.is_constant(2) && s.window().stride > 1; }, zero<2>},
    {"strided-depth-padding-moves", [](If s) { return s.is(kConv3d) && s.window().stride > 1 && is_padded(s); }, slip},
    {"dilated-sub-kernel-loses-tap",
     [](If s) { return s.is(kConv2d) && s.is_constant(1) && s.window().kernel > 8 && s.window().dilation > 1; },
     lose_last_weight},
    {"kernel-above-64-loses-tap",
     [](If s) { return has_constant_parameters(s) && std::max(s.window().kernel, s.window(1).kernel) > 64; },
     lose_last_weight},
    {"negative-out-pad-moves",
     [](If s) { return s.is(kTransposeConv2d) && s.window().stride > 2 && s.window().pad_before < -1 && s.window().pad_after >= 0; },
     slip},
    {"large-average-stride-loses-zero-point", [](If s) { return s.is(kAvgPool2d) && s.window(1).stride > 5; }, zero<1>},
    {"axis-above-65536-joined-backwards", [](If s) { return s.is(Family::kBroadcast) && is_longer_than(s, 65536); },
     join_parts_backwards},
    {"long-argmax-counts-backwards",
     [](If s) { return s.is(kArgmax) && is_longer_than(s, 32768) && s.attributes().axis == longest_axis(s); },
     join_parts_backwards},

    // Scale, rounding and zero point
    {"per-channel-rounds-once", [](If s) { return s.is(kRescale) && s.attributes().per_channel && s.type() == kInt16; },
     [](Do s) { s.attributes().rounding_mode = tosa::Rounding::kSingle; }},
    {"multiplier-cut-to-24-bits", [](If s) { return s.is(kRescale) && s.type() == kInt8 && s.result().dtype == kInt8 && s.values(1)[0] >= 1 << 30; },
     [](Do s) { s.edit(1, [](Shape& multipliers) { multipliers[0] &= ~int64_t{127}; }); }},
    {"multiplier-rounded-up",
     [](If s) { return s.is(kRescale) && s.type() == kInt8 && s.result().dtype == kInt8 && s.values(1)[0] >= 1 << 30 && s.values(1)[0] < INT32_MAX; },
     [](Do s) { s.edit(1, [](Shape& multipliers) { ++multipliers[0]; }); }},
    {"power-of-two-rounds-ties-down",
     [](If s) { return s.is(kRescale) && s.type() == kInt16 && s.result().dtype == kInt8 && s.values(1) == Shape{1 << 30}; },
     [](Do s) { s.fill(1, (1 << 30) - 1); }},
    {"padded-average-counts-padding", [](If s) { return s.is(kAvgPool2d) && s.type() == kInt16 && is_padded(s); }, count_padding},
    {"bilinear-loses-negative-offset",
     [](If s) { return s.attributes().mode == tosa::ResizeMode::kBilinear && s.values(2)[0] < 0 && s.values(3)[0] - s.values(2)[0] < s.values(1)[0]; },
     lose_resize_offset},
    {"constant-matrix-loses-zero-point", [](If s) { return s.is(kMatmul) && s.is_constant(1) && s.shape()[0] > 1; }, zero<3>},
    {"pad-before-sum-is-zero", [](If s) { return s.is(kReduceSum) && s.follows(kPad); }, [](Do s) { s.before().fill(2, 0); }},
    {"comparison-with-constant-takes-ties", [](If s) { return s.is(kGreater) && s.is_constant(1) && s.follows(kAdd); },
     [](Do s) { s.node().op = kGreaterEqual; }},

    // Fusing
    {"second-clamp-replaces-first", [](If s) { return s.is(kClamp) && s.follows(kClamp); }, skip},
    {"clamp-between-tables-lost", [](If s) { return s.is(kTable) && s.follows(kClamp) && s.before().follows(kTable); }, skip},
    {"cast-before-table-saturates",
     [](If s) { return s.is(kTable) && s.follows(kCast) && is_narrowing_cast(s.before()) && s.before().type() == kInt16; },
     saturate_cast},
    {"clamp-fused-into-an-output", [](If s) { return s.is(kClamp) && is_rescaled(s, 0); },
     [](Do s) { s.overwrite_operand(false, true); }},
    {"rescale-fused-past-a-second-reader", [](If s) { return is_plain_rescale(s) && s.follows(kMaxPool2d); },
     [](Do s) { s.overwrite_operand(true, false); }},
    {"add-of-one-rescale-scales-once", [](If s) { return s.is(kAdd) && is_rescaled(s, 0) && s.node().inputs[0] == s.node().inputs[1]; },
     zero<1>},
    {"operands-of-unlike-types-share-zero-point",
     [](If s) { return s.is(kSub) && is_rescaled(s, 0) && is_rescaled(s, 1) && s.before(0).type() == kInt16 && s.before(1).type() == kInt8; },
     [](Do s) { s.before(1).fill(3, 0); }},

    // Slice and concat offsets
    {"slice-before-strided-conv", [](If s) { return s.is(kConv2d) && s.window().stride > 1 && s.follows(kSlice); }, lose_offset},
    {"slice-before-slice", [](If s) { return s.is(kSlice) && s.follows(kSlice) && s.shape().size() > 4; }, lose_offset},
    {"slice-before-broadcast", [](If s) { return is_broadcast(s) && s.follows(kSlice); }, lose_offset},
    {"slice-before-scatter", [](If s) { return s.is(kScatter) && s.follows(kSlice); }, lose_offset},
    {"concat-of-a-transpose-above-rank-4",
     [](If s) { return s.is(kConcat) && s.node().inputs.size() > 1 && s.shape().size() > 4 && s.follows(kTranspose, 1); },
     swap_operands},

    // Reshapes
    {"per-channel-scales-cross-a-reshape", [](If s) { return s.is(kRescale) && s.follows(kReshape) && s.before().follows(kMatmul); },
     use_first_scale},
    {"zero-point-crosses-a-reshape",
     [](If s) { return s.is(kRescale) && s.type() == kInt8 && s.follows(kReshape) && s.shape().size() == 1 && is_rescaled(s.before(), 0); },
     [](Do s) { s.node().inputs[3] = s.before().before().node().inputs[4]; }},

    // Data types
    {"unsigned-operand-of-a-pool-read-as-signed",
     [](If s) { return s.is(kMaxPool2d) && s.type() == kInt8 && is_rescaled(s, 0) && s.before().type() == kInt8; },
     [](Do s) { s.before().attributes().input_unsigned = false; }},
    {"cast-to-bool-sees-16-bits", [](If s) { return s.is(kCast) && s.type() == kInt32 && s.result().dtype == kBool; },
     [](Do s) { s.insert(kCast, {}, {kInt16, s.shape()}); }},
    {"odd-int4-weights-lose-the-last",
     [](If s) { return has_constant_parameters(s) && s.type(1) == kInt4 && element_count(s.shape(1)) % 2 == 1; },
     lose_last_weight},

    // Transposes
    {"square-transpose-taken-for-a-reshape", [](If s) { return s.is(kTranspose) && s.type() == kInt16 && s.shape() == s.result().shape; },
     do_nothing},
    {"transpose-before-reshaped-matmul-lost", [](If s) { return s.is(kMatmul) && s.follows(kReshape) && s.before().follows(kTranspose); },
     [](Do s) { s.before().before().do_nothing(); }},

    // Memory, and inputs and outputs
    {"reverse-in-place", [](If s) { return s.is(kReverse); }, [](Do s) { s.overwrite_operand(true, true); }},
    {"inputs-bound-in-order-of-use", [](If s) { return s.is(kSub) && is_read_out_of_order(s); }, swap_operands},

    // Tables and weights
    {"evicted-table-taken-for-loaded", [](If s) { return s.is(kTable) && evicted_table(s); },
     [](Do s) { s.node().inputs[1] = evicted_table(s).value_or(s).node().inputs[1]; }},
    {"last-interval-of-a-table-is-flat", [](If s) { return s.is(kTable) && s.type() == kInt16; },
     [](Do s) { s.edit(1, [](Shape& entries) { entries[512] = entries[511]; }); }},
    {"cached-weights-keep-their-bias", [](If s) { return s.is(kDepthwiseConv2d) && twin_of(s); },
     [](Do s) { s.node().inputs[2] = twin_of(s).value_or(s).node().inputs[2]; }},
    {"bias-index-wraps-at-256", [](If s) { return has_constant_parameters(s) && s.shape(2)[0] > 256; },
     [](Do s) { s.edit(2, [](Shape& biases) { biases[256] = biases[0]; }); }},

    // Constant folding and identities
    {"folded-multiply-loses-shift", [](If s) { return s.is(kMul) && s.is_constant(0) && s.is_constant(1); }, zero<2>},
    {"folded-scalars-swap", [](If s) { return s.is(kSub) && s.is_constant(0) && s.is_constant(1) && s.result().size() == 1; },
     swap_operands},
    {"same-size-resize-loses-offset",
     [](If s) { return s.is(kResize) && s.result() == tosa::TensorType{s.type(), s.shape()} && s.values(1)[0] == s.values(1)[1] && s.values(1)[2] == s.values(1)[3]; },
     do_nothing},
    {"unit-rescale-loses-zero-points", [](If s) { return is_plain_rescale(s) && has_unit_scale(s); }, do_nothing},
});
// clang-format on

}  // namespace

std::span<const Rewrite> wrong_rewrites() { return kRewrites; }

}  // namespace tosafuzz::bench
