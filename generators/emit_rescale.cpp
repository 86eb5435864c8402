#include <algorithm>
#include <cstdlib>

#include "generators/emitters.h"

namespace tosafuzz::generators {
namespace {

struct Scale {
  int64_t multiplier;
  int64_t shift;
};

enum class ScaleStyle : uint8_t {
  kNormalised,  // The multiplier uses all of its bits, as converters write it.
  kPowerOfTwo,  // Makes rounding ties common.
  kShort,       // Leading zeros, and a smaller shift.
};

/// A scale that takes a magnitude of `from` to about `to`. It meets apply_scale_32's REQUIRE for any value up to
/// `from`.
Scale scale_between(Choices& choices, int64_t from, int64_t to, bool scale32, ScaleStyle style) {
  int width = scale32 ? 31 : 15;
  if (style == ScaleStyle::kShort) width = static_cast<int>(choices.between(3, width));
  const int64_t least_shift = scale32 ? bits_in(from) + 1 : 2;
  const int64_t shift = std::clamp<int64_t>(width - 1 + bits_in(from) - bits_in(to), least_shift, 62);
  const int64_t most = scale32 ? INT32_MAX : INT16_MAX;
  auto multiplier = static_cast<int64_t>(std::clamp<Int128>((Int128{to} << shift) / from, 1, most));
  if (style == ScaleStyle::kPowerOfTwo) multiplier = int64_t{1} << (bits_in(multiplier) - 1);
  return {multiplier, shift};
}

/// For each channel, the greatest distance of a value from the zero point, and at least 1.
std::vector<int64_t> amplitudes(const Tensor& input, int64_t channels, bool is_unsigned, int64_t zero_point) {
  const int bits = is_unsigned ? info(input.dtype()).bits : 64;
  const auto extend = [&](int64_t value) { return static_cast<int64_t>(low_bits(value, bits)); };
  std::vector<int64_t> result(channels, 1);
  for (int64_t i = 0; i < input.size();) {
    for (int64_t& most : result) most = std::max(most, std::abs(extend(input[i++]) - extend(zero_point)));
  }
  return result;
}

/// A zero point's stored bits.
int64_t draw_side_zero_point(Choices& choices, DType dtype, bool is_unsigned) {
  if (!is_unsigned) return draw_zero_point(choices, dtype);
  if (dtype == DType::kInt16) return choices.percent(70) ? INT16_MIN : 0;
  return sign_extend(draw_zero_point(choices, dtype) + 128, 8);
}

/// The magnitude to aim for. A narrow result is now and then driven a little into saturation.
int64_t draw_target(Choices& choices, DType dtype) {
  if (dtype == DType::kInt32) return int64_t{1} << choices.between(8, 29);
  const int64_t half_range = info(dtype).max + 1;
  return choices.percent(25) ? 2 * half_range : half_range;
}

}  // namespace

ValueId emit_rescale(Builder& b, Form form, ValueId x) {
  Choices& choices = b.choices;
  const DType in = form.row->in;
  const DType out = form.row->out;
  Attributes a;
  a.scale32 = in != DType::kInt48 && !choices.percent(20);
  a.rounding_mode = a.scale32 && choices.percent(50) ? tosa::Rounding::kDouble : tosa::Rounding::kSingle;
  a.per_channel = b.rank(x) > 0 && b.shape(x).back() <= 256 && choices.percent(40);
  if (std::max(info(in).bits, info(out).bits) <= 16 && choices.percent(20)) {
    (choices.percent(50) ? a.input_unsigned : a.output_unsigned) = true;
  }
  const int64_t input_zp = draw_side_zero_point(choices, in, a.input_unsigned);
  const int64_t output_zp = draw_side_zero_point(choices, out, a.output_unsigned);

  const int64_t channels = a.per_channel ? b.shape(x).back() : 1;
  const int64_t target = draw_target(choices, out);
  const ScaleStyle style =
      choices.percent(30) ? choices.one_of({ScaleStyle::kPowerOfTwo, ScaleStyle::kShort}) : ScaleStyle::kNormalised;
  std::vector<int64_t> multipliers;
  std::vector<int64_t> shifts;
  for (const int64_t from : amplitudes(b.tensor(x), channels, a.input_unsigned, input_zp)) {
    const Scale scale = scale_between(choices, from, choices.between(target / 2, target), a.scale32, style);
    multipliers.push_back(scale.multiplier);
    shifts.push_back(scale.shift);
  }
  return b.add(
      form.op,
      {x, b.constant(Tensor::of({a.scale32 ? DType::kInt32 : DType::kInt16, {channels}}, multipliers)),
       b.constant(Tensor::of({DType::kInt8, {channels}}, shifts)), b.single(in, input_zp), b.single(out, output_zp)},
      out, a);
}

ValueId maybe_requantise(Builder& b, ValueId x, DType usual) {
  const auto find_form = [&](Op op, DType in, DType out) -> std::optional<Form> {
    for (const Form& form : b.support.forms) {
      if (form.op == op && form.row->in == in && form.row->out == out) return form;
    }
    return std::nullopt;
  };
  const DType out = b.choices.percent(25) ? b.choices.one_of({DType::kInt8, DType::kInt16, DType::kInt32}) : usual;
  const std::optional<Form> rescale = find_form(Op::kRescale, b.dtype(x), out);
  const bool needed = b.dtype(x) == DType::kInt48 && !b.support.stored_int48;
  if (!rescale && needed) throw Rejected();
  if (!rescale || (!needed && b.choices.percent(20))) return x;

  const ValueId narrow = emit_rescale(b, *rescale, x);
  const std::optional<Form> clamp = find_form(Op::kClamp, out, out);
  return clamp && b.choices.percent(40) ? emit_clamp(b, *clamp, narrow) : narrow;
}

}  // namespace tosafuzz::generators
