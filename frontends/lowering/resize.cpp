#include <algorithm>
#include <cmath>

#include "frontends/lowering/site.h"

namespace tosafuzz::frontends {
namespace {

struct Axis {
  int index;
  int64_t input;
  int64_t output;
  /// Each step of the output goes `from` / `to` through the input.
  int64_t from;
  int64_t to;

  float step() const { return static_cast<float>(from) / static_cast<float>(to); }
  int64_t within(float position) const {
    return static_cast<int64_t>(std::clamp(position, 0.F, static_cast<float>(input - 1)));
  }
};

std::array<Axis, 2> axes_of(const Site& s, ValueId image) {
  const Shape size = s.list(1, 2);
  const auto axis = [&](int index) {
    const int64_t input = s.e.shape(image)[index];
    const int64_t output = size[index - 1];
    if (output < 1) fail(ErrorKind::kBadInput, "its new size is {}", format_list(size));
    check_length(std::max(input, output));
    const int64_t corner = s.o.aligns_corners && output > 1 ? 1 : 0;
    return Axis{index, input, output, input - corner, output - corner};
  };
  return {axis(1), axis(2)};
}

/// The two neighbours of each output position, and their weights.
struct Neighbours {
  std::array<Shape, 2> positions;
  std::array<ValueId, 2> weights{};
};

Neighbours neighbours_of(const Site& s, const Axis& axis) {
  Neighbours result;
  std::array<std::vector<float>, 2> weights;
  for (int64_t i = 0; i < axis.output; ++i) {
    const auto index = static_cast<float>(i);
    const float position = s.o.has_half_pixel_centres ? (index + 0.5F) * axis.step() - 0.5F : index * axis.step();
    result.positions[0].push_back(axis.within(std::floor(position)));
    result.positions[1].push_back(axis.within(std::ceil(position)));
    weights[1].push_back(position - static_cast<float>(result.positions[0].back()));
    weights[0].push_back(1 - weights[1].back());
  }
  Shape shape(4, 1);
  shape[axis.index] = axis.output;
  for (const size_t k : {0, 1}) {
    const TensorInfo constant = constant_of(shape, weights.at(k));
    result.weights.at(k) = s.e.graph.add_constant(from_bytes(constant, *constant.data));
  }
  return result;
}

/// Each product and sum is in the reference kernel's order, since uint8 results depend on how they round.
ValueId bilinear_in_floats(const Site& s, ValueId image, const std::array<Axis, 2>& axes) {
  Emitter& e = s.e;
  const Neighbours rows = neighbours_of(s, axes[0]);
  const Neighbours columns = neighbours_of(s, axes[1]);
  if (!s.is_float()) image = e.with_number(Op::kAdd, e.cast(image, DType::kFp32), 128);
  std::array<ValueId, 2> lines{};
  for (const size_t y : {0, 1}) {
    lines.at(y) = e.binary(Op::kMul, e.take(image, 1, rows.positions.at(y)), rows.weights.at(y));
  }
  ValueId sum = -1;
  for (const size_t x : {0, 1}) {
    for (const ValueId line : lines) {
      const ValueId term = e.binary(Op::kMul, e.take(line, 2, columns.positions.at(x)), columns.weights.at(x));
      sum = sum < 0 ? term : e.binary(Op::kAdd, sum, term);
    }
  }
  if (s.is_float()) return sum;
  return e.cast(e.with_number(Op::kSub, e.unary(Op::kFloor, e.with_number(Op::kAdd, sum, 0.5)), 128), DType::kInt8);
}

/// With positions of 10 fraction bits. Halves are rounded up.
ValueId bilinear_in_integers(const Site& s, ValueId image, const std::array<Axis, 2>& axes) {
  constexpr int64_t kUnit = 1024;
  Emitter& e = s.e;
  Shape scale;
  Shape offset;
  Shape border;
  for (const Axis& axis : axes) {
    const bool repeats = axis.input == 1;
    if (repeats) image = e.take(image, axis.index, Shape(axis.output));
    const int64_t step = repeats ? kUnit : (kUnit * axis.from + axis.to / 2) / axis.to;
    scale.insert(scale.end(), {kUnit, step});
    offset.push_back(s.o.has_half_pixel_centres ? step / 2 - kUnit / 2 : 0);
    border.push_back((axis.output - 1) * step + offset.back() - (e.shape(image)[axis.index] - 1) * kUnit);
    if (step < 4 || step >= 16 * kUnit || border.back() >= kUnit || border.back() < -16 * kUnit ||
        std::max(axis.input, axis.output) >= 16384) {
      s.refuse("by more than TOSA's RESIZE allows");
    }
  }
  const DType type = e.dtype(image);
  const DType wide = type == DType::kInt8 ? DType::kInt32 : DType::kInt48;
  const ValueId sums = e.add(
      Op::kResize, {image, e.list(DType::kShape, scale), e.list(DType::kShape, offset), e.list(DType::kShape, border)},
      wide, {.mode = tosa::ResizeMode::kBilinear});
  return e.add(Op::kRescale,
               {sums, e.list(DType::kInt16, {1}), e.list(DType::kInt8, {20}), e.list(wide, {0}), e.list(type, {0})},
               type, {.rounding_mode = tosa::Rounding::kSingle});
}

}  // namespace

Results lower_resize_nearest(const Site& s) {
  ValueId image = s.image(0);
  for (const Axis& axis : axes_of(s, image)) {
    Shape positions;
    for (int64_t i = 0; i < axis.output; ++i) {
      const float position = (static_cast<float>(i) + (s.o.has_half_pixel_centres ? 0.5F : 0)) * axis.step();
      positions.push_back(axis.within(s.o.aligns_corners ? std::round(position) : position));
    }
    image = s.e.take(image, axis.index, positions);
  }
  return {s.from_image(image)};
}

Results lower_resize_bilinear(const Site& s) {
  Emitter& e = s.e;
  const ValueId image = s.image(0);
  const std::array<Axis, 2> axes = axes_of(s, image);
  if (s.is_float() || s.out().type == kUint8) {
    // With so few fraction bits the floats are exact, and integers give the same far more quickly.
    const auto is_exact = [](const Axis& axis) {
      return 64 * axis.from % axis.to == 0 && axis.from < 16 * axis.to && axis.output < 16384;
    };
    const bool takes_integers = !s.is_float() && std::ranges::all_of(axes, is_exact);
    return {s.from_image(takes_integers ? bilinear_in_integers(s, image, axes) : bilinear_in_floats(s, image, axes))};
  }
  // Halves go away from zero. For the complement of the image, up is down.
  const ValueId up = bilinear_in_integers(s, image, axes);
  const ValueId down = e.unary(Op::kBitwiseNot, bilinear_in_integers(s, e.unary(Op::kBitwiseNot, image), axes));
  return {s.from_image(e.select(e.with_number(Op::kGreater, e.cast(up, DType::kInt32), 0), up, down))};
}

}  // namespace tosafuzz::frontends
