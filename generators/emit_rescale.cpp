#include <algorithm>
#include <cstdlib>

#include "generators/draws.h"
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
  kWhole,       // A whole number, if the result has room for one.
  kNearTie,     // Takes the greatest value as near to a tie as it can, from either side.
  kUnit,
};

/// A scale that takes a magnitude of `from` to about `to`. It meets apply_scale_32's REQUIRE for any value up to
/// `from`.
Scale scale_between(Choices& choices, int64_t from, int64_t to, bool scale32, ScaleStyle style) {
  int width = scale32 ? 31 : 15;
  if (style == ScaleStyle::kUnit) return {int64_t{1} << (width - 1), width - 1};
  if (style == ScaleStyle::kWhole && to >= from) {
    const int64_t factor = std::min(choices.between(1, 9), to / from);
    const int64_t shift = width - bits_in(factor);
    return {factor << shift, shift};
  }
  if (style == ScaleStyle::kShort) width = static_cast<int>(choices.between(3, width));
  const int64_t least_shift = scale32 ? bits_in(from) + 1 : 2;
  const int64_t shift = std::clamp<int64_t>(width - 1 + bits_in(from) - bits_in(to), least_shift, 62);
  Int128 product = Int128{to} << shift;
  if (style == ScaleStyle::kNearTie) product -= (Int128{1} << (shift - 1)) + 1 - (choices.percent(50) ? from : 0);
  auto multiplier = static_cast<int64_t>(std::clamp<Int128>(product / from, 1, scale32 ? INT32_MAX : INT16_MAX));
  if (style == ScaleStyle::kPowerOfTwo) multiplier = int64_t{1} << (bits_in(multiplier) - 1);
  return {multiplier, shift};
}

ScaleStyle draw_scale_style(Builder& b) {
  using enum ScaleStyle;
  if (b.choices.percent(b.style.idle)) return kUnit;
  if (b.choices.percent(b.style.aimed)) return b.choices.one_of({kPowerOfTwo, kPowerOfTwo, kNearTie, kWhole, kWhole});
  return b.choices.percent(20) ? b.choices.one_of({kPowerOfTwo, kShort}) : kNormalised;
}

/// For each channel, the greatest distance of a value from the zero point, and at least 1.
std::vector<int64_t> amplitudes(const Tensor& input, int64_t channels, bool is_unsigned, int64_t zero_point) {
  const int bits = is_unsigned ? info(input.dtype()).bits : 64;
  const auto extend = [&](int64_t value) { return static_cast<int64_t>(low_bits(value, bits)); };
  if (channels == 1 && !is_unsigned) {
    const ValueRange range = extremes_of(input);
    return {amplitude({range.min - zero_point, range.max - zero_point})};
  }
  std::vector<int64_t> result(channels);
  tosa::with_storage_type(input.dtype(), [&]<class T>() {
    // With the sign bit flipped, unsigned values have the order of signed ones.
    const T flip = is_unsigned ? std::numeric_limits<T>::min() : T{0};
    std::vector<T> least(channels, std::numeric_limits<T>::max()), most(channels, std::numeric_limits<T>::min());
    for (int64_t first = 0; first < input.size(); first += channels) {
      const T* __restrict row = input.data<T>() + first;
      T* __restrict low = least.data();
      T* __restrict high = most.data();
      for (int64_t c = 0, count = channels; c < count; ++c) {
        const auto value = static_cast<T>(row[c] ^ flip);
        low[c] = value < low[c] ? value : low[c];
        high[c] = value > high[c] ? value : high[c];
      }
    }
    for (int64_t c = 0; c < channels; ++c) {
      result[c] =
          amplitude({extend(least[c] ^ flip) - extend(zero_point), extend(most[c] ^ flip) - extend(zero_point)});
    }
  });
  return result;
}

/// A zero point's stored bits.
int64_t draw_side_zero_point(Builder& b, DType dtype, bool is_unsigned) {
  if (!is_unsigned) return b.draw_zero_point(dtype);
  if (dtype == DType::kInt16) return b.choices.percent(70) ? INT16_MIN : 0;
  return sign_extend(b.draw_zero_point(dtype) + 128, 8);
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
  Attributes a;
  a.scale32 = form.row->in != DType::kInt48 && !choices.percent(20);
  a.rounding_mode = a.scale32 && choices.percent(50) ? tosa::Rounding::kDouble : tosa::Rounding::kSingle;
  a.per_channel = b.rank(x) > 0 && choices.percent(b.shape(x).back() <= 1024 ? 35 : 10);
  if (std::max(info(form.row->in).bits, info(form.row->out).bits) <= 16 && choices.percent(15)) {
    (choices.percent(50) ? a.input_unsigned : a.output_unsigned) = true;
  }
  return rescale_with(b, x, form.row->out, a);
}

ValueId rescale_with(Builder& b, ValueId x, DType out, Attributes a) {
  if (a.rounding_mode == tosa::Rounding::kUnset) a.rounding_mode = tosa::Rounding::kSingle;
  const DType in = b.dtype(x);
  const int64_t input_zp = draw_side_zero_point(b, in, a.input_unsigned);
  const int64_t output_zp = draw_side_zero_point(b, out, a.output_unsigned);

  const int64_t channels = a.per_channel ? b.shape(x).back() : 1;
  const int64_t target = draw_target(b.choices, out);
  const ScaleStyle style = draw_scale_style(b);
  SeededChoices choices(b.choices.seed());
  std::vector<int64_t> multipliers;
  std::vector<int64_t> shifts;
  for (const int64_t from : amplitudes(b.tensor(x), channels, a.input_unsigned, input_zp)) {
    const Scale scale = scale_between(choices, from, choices.between(target / 2, target), a.scale32, style);
    multipliers.push_back(scale.multiplier);
    shifts.push_back(scale.shift);
  }
  return b.add(
      Op::kRescale,
      {x, b.constant(Tensor::of({a.scale32 ? DType::kInt32 : DType::kInt16, {channels}}, multipliers)),
       b.constant(Tensor::of({DType::kInt8, {channels}}, shifts)), b.single(in, input_zp), b.single(out, output_zp)},
      out, a);
}

ValueId maybe_requantise(Builder& b, ValueId x, DType usual) {
  const DType out = b.choices.percent(25) ? b.choices.one_of({DType::kInt8, DType::kInt16, DType::kInt32}) : usual;
  const std::optional<Form> rescale = b.support.find(Op::kRescale, b.dtype(x), out);
  const bool needed = b.dtype(x) == DType::kInt48 && !b.support.stored_int48;
  if (!rescale && needed) throw Rejected();
  if (!rescale || (!needed && b.choices.percent(20))) return x;

  // As converters write a fully connected layer.
  const std::optional<Form> flatten = b.support.find(Op::kReshape, b.dtype(x), b.dtype(x));
  if (!needed && flatten && b.choices.percent(6)) x = emit_reshape(b, *flatten, x);
  const ValueId narrow = emit_rescale(b, *rescale, x);
  const std::optional<Form> clamp = b.support.find(Op::kClamp, out, out);
  return clamp && b.choices.percent(40) ? emit_clamp(b, *clamp, narrow) : narrow;
}

}  // namespace tosafuzz::generators
