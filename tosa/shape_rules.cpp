#include "tosa/shape_rules.h"

#include <algorithm>
#include <numeric>

#include <bit>
#include "tosa/floats.h"
#include "tosa/rules.h"
#include "tosa/window.h"

namespace tosafuzz::tosa {
namespace {

/// A node, with its operands at hand.
struct Site {
  const Graph& graph;
  const Node& node;
  Operands known;
  std::optional<Rule> waived;
  const Attributes& attributes = node.attributes;

  const Shape& shape(size_t operand) const { return graph.type(node.inputs[operand]).shape; }
  DType dtype(size_t operand) const { return graph.type(node.inputs[operand]).dtype; }
  std::string_view name(size_t operand) const { return info(node.op).operand(operand).name; }
  const Shape& stated() const { return graph.type(node.output()).shape; }

  /// For a rule that the result's shape can do without.
  template <class... Args>
  void breaks(Rule rule, fmt::format_string<const Args&...> format, const Args&... args) const {
    if (rule != waived) broken(rule, format, args...);
  }

  void expect_length(size_t operand, int64_t length) const {
    if (shape(operand)[0] == length) return;
    broken(Rule::kOperandSize, "{} has {} values, but {} are expected", name(operand), shape(operand)[0], length);
  }

  /// The values of a shape operand. A file keeps sizes within 32 bits, so sums and products of two are safe.
  std::optional<Shape> list(size_t operand, int64_t length) const {
    expect_length(operand, length);
    if (known[operand] == nullptr) return std::nullopt;
    Shape values = known[operand]->values();
    for (const int64_t value : values) {
      if (!fits_signed(value, 32)) broken(Rule::kLevelSize, "{} holds {}, beyond 32 bits", name(operand), value);
    }
    return values;
  }

  void expect_equal(size_t operand, size_t axis, size_t other, size_t other_axis) const {
    if (shape(operand)[axis] == shape(other)[other_axis]) return;
    breaks(Rule::kDimensionMismatch, "axis {} of {} {} must equal axis {} of {} {}", axis, name(operand),
           format_list(shape(operand)), other_axis, name(other), format_list(shape(other)));
  }

  void check_zero_point(size_t operand) const {
    if (dtype(operand) == DType::kInt8 || known[operand] == nullptr) return;
    const int64_t value = (*known[operand])[0];
    if (to_number(dtype(operand), value) == 0) return;
    breaks(Rule::kZeroPoint, "{} is {}, but must be 0 for {}", name(operand), format_element(dtype(operand), value),
           name_of(dtype(operand)));
  }

  int32_t axis() const {
    if (attributes.axis < 0 || attributes.axis >= std::ssize(shape(0))) {
      broken(Rule::kAxis, "axis {} does not exist in {}", attributes.axis, format_list(shape(0)));
    }
    return attributes.axis;
  }
};

int64_t exact_quotient(const Site& site, int64_t dividend, int64_t divisor) {
  if (dividend % divisor != 0) {
    site.breaks(Rule::kInexactDivision, "steps of {} do not cover the distance {} exactly", divisor, dividend);
  }
  return dividend / divisor;
}

void check_padding(const Site& site, int64_t before, int64_t after) {
  if (before < 0 || after < 0) site.breaks(Rule::kPadNegative, "padding {} is negative", std::min(before, after));
}

int64_t window_output(const Site& site, const WindowAxis& axis) {
  const Op op = site.node.op;
  if (axis.stride < 1) broken(Rule::kStride, "stride {} is below 1", axis.stride);
  if (op == Op::kTransposeConv2d) {
    if (const int64_t least = std::min(axis.pad_before, axis.pad_after); least <= -axis.kernel) {
      site.breaks(Rule::kOutPad, "out_pad {} removes the whole kernel of {}", least, axis.kernel);
    }
    return (axis.input - 1) * axis.stride + axis.pad_before + axis.pad_after + axis.kernel;
  }
  if (axis.dilation < 1) site.breaks(Rule::kDilation, "dilation {} is below 1", axis.dilation);
  check_padding(site, axis.pad_before, axis.pad_after);
  if (info(op).family == Family::kPool) {
    if (axis.kernel < 1) broken(Rule::kKernel, "kernel size {} is below 1", axis.kernel);
    if (const int64_t most = std::max(axis.pad_before, axis.pad_after); most >= axis.kernel) {
      site.breaks(Rule::kPadExceedsKernel, "padding {} must be less than the kernel size {}", most, axis.kernel);
    }
  }
  return exact_quotient(site, axis.input + axis.pad_before + axis.pad_after - axis.extent(), axis.stride) + 1;
}

Shape windowed(const Site& site, const Shape& weight, int64_t channels) {
  Shape result{site.shape(0)[0]};
  for (const WindowAxis& axis : window_of(site.node.op, site.attributes, site.shape(0), weight)) {
    result.push_back(window_output(site, axis));
  }
  result.push_back(channels);
  return result;
}

Shape pool(const Site& site) {
  for (size_t operand = 1; operand < site.node.inputs.size(); ++operand) site.check_zero_point(operand);
  return windowed(site, {}, site.shape(0)[3]);
}

Shape convolution(const Site& site) {
  site.check_zero_point(3);
  site.check_zero_point(4);
  const Shape& weight = site.shape(1);
  const size_t last = weight.size() - 1;
  const bool depthwise = site.node.op == Op::kDepthwiseConv2d;
  site.expect_equal(0, last, 1, depthwise ? 2 : last);
  const int64_t channels = depthwise ? weight[2] * weight[3] : weight[0];
  if (const int64_t biases = site.shape(2)[0]; biases != channels && biases != 1) {
    site.breaks(Rule::kBiasSize, "bias has {} values, but 1 or {} are expected", biases, channels);
  }
  return windowed(site, weight, channels);
}

Shape matmul(const Site& site) {
  // The pseudocode of 1.0.2 has this condition inverted. Its comment, and Arm's model, allow zero points for int8.
  site.check_zero_point(2);
  site.check_zero_point(3);
  site.expect_equal(0, 0, 1, 0);
  site.expect_equal(0, 2, 1, 1);
  return {site.shape(0)[0], site.shape(0)[1], site.shape(1)[2]};
}

Shape broadcast(const Site& site, size_t operands) {
  Shape result = site.shape(0);
  for (size_t operand = 1; operand < operands; ++operand) {
    const Shape& shape = site.shape(operand);
    if (!std::ranges::equal(result, shape, [](int64_t a, int64_t b) { return a == b || a == 1 || b == 1; })) {
      site.breaks(Rule::kBroadcast, "{} {} does not broadcast with {}", site.name(operand), format_list(shape),
                  format_list(result));
    }
    for (size_t axis = 0; axis < std::min(shape.size(), result.size()); ++axis) {
      if (result[axis] == 1) result[axis] = shape[axis];
    }
  }
  return result;
}

Shape argmax(const Site& site) {
  Shape result = site.shape(0);
  result.erase(result.begin() + site.axis());
  return result;
}

Shape reduce(const Site& site) {
  Shape result = site.shape(0);
  result[site.axis()] = 1;
  return result;
}

Shape clamp(const Site& site) {
  const DTypeInfo& type = info(site.dtype(0));
  const int64_t min = site.attributes.min_val.value;
  const int64_t max = site.attributes.max_val.value;
  if (!type.is_float && (min < type.min || max > type.max)) {
    site.breaks(Rule::kClampBounds, "the bounds {} and {} do not fit {}", min, max, type.name);
  }
  if (const bool in_order = to_number(type.dtype, min) <= to_number(type.dtype, max); !in_order) {
    site.breaks(Rule::kClampBounds, "max_val {} is not at least min_val {}", format_element(type.dtype, max),
                format_element(type.dtype, min));
  }
  return site.shape(0);
}

Shape concat(const Site& site) {
  const int32_t axis = site.axis();
  Shape result = site.shape(0);
  for (size_t operand = 1; operand < site.node.inputs.size(); ++operand) {
    const Shape& shape = site.shape(operand);
    if (shape.size() != result.size()) {
      broken(Rule::kOperandRank, "inputs {} and {} differ in rank", format_list(site.shape(0)), format_list(shape));
    }
    for (int32_t other = 0; other < std::ssize(shape); ++other) {
      if (other != axis) site.expect_equal(operand, other, 0, other);
    }
    result[axis] += shape[axis];
  }
  return result;
}

Shape pad(const Site& site) {
  Shape result = site.shape(0);
  const std::optional<Shape> given = site.list(1, 2 * std::ssize(result));
  if (!given) return site.stated();
  const Shape& padding = *given;
  for (size_t axis = 0; axis < result.size(); ++axis) {
    check_padding(site, padding[2 * axis], padding[2 * axis + 1]);
    result[axis] += padding[2 * axis] + padding[2 * axis + 1];
  }
  return result;
}

Shape reshape(const Site& site) {
  Shape result = site.list(1, site.shape(1)[0]).value_or(site.stated());
  if (element_count(result) != element_count(site.shape(0))) {
    site.breaks(Rule::kReshapeSize, "{} and {} differ in size", format_list(site.shape(0)), format_list(result));
  }
  return result;
}

Shape slice(const Site& site) {
  const Shape& input = site.shape(0);
  const Shape start = site.list(1, std::ssize(input)).value_or(Shape(input.size()));
  const std::optional<Shape> given = site.list(2, std::ssize(input));
  if (!given) return site.stated();
  const Shape& size = *given;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    if (start[axis] < 0 || size[axis] <= 0 || start[axis] + size[axis] > input[axis]) {
      site.breaks(Rule::kSliceBounds, "start {} and size {} do not give a part of {}", format_list(start),
                  format_list(size), format_list(input));
    }
  }
  return size;
}

Shape tile(const Site& site) {
  Shape result = site.shape(0);
  const std::optional<Shape> multiples = site.list(1, std::ssize(result));
  if (!multiples) return site.stated();
  for (size_t axis = 0; axis < result.size(); ++axis) result[axis] *= (*multiples)[axis];
  return result;
}

Shape transpose(const Site& site) {
  const IntList& perms = site.attributes.perms;
  IntList axes(site.shape(0).size());
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::ranges::is_permutation(perms, axes)) {
    broken(Rule::kPermutation, "perms {} is not a permutation of {}", format_list(perms), format_list(axes));
  }
  Shape result;
  for (const int64_t axis : perms) result.push_back(site.shape(0)[axis]);
  return result;
}

Shape gather(const Site& site) {
  site.expect_equal(0, 0, 1, 0);
  return {site.shape(0)[0], site.shape(1)[1], site.shape(0)[2]};
}

Shape scatter(const Site& site) {
  site.expect_equal(0, 0, 1, 0);
  site.expect_equal(2, 0, 0, 0);
  site.expect_equal(2, 1, 1, 1);
  site.expect_equal(2, 2, 0, 2);
  return site.shape(0);
}

Shape resize(const Site& site) {
  const bool widens = site.graph.type(site.node.output()).dtype != site.dtype(0);
  if (!info(site.dtype(0)).is_float && widens != (site.attributes.mode == ResizeMode::kBilinear)) {
    site.breaks(Rule::kTypeRow, "BILINEAR must widen its result, and NEAREST must not");
  }
  const std::optional<Shape> scales = site.list(1, 4);
  const std::optional<Shape> offsets = site.list(2, 2);
  const std::optional<Shape> borders = site.list(3, 2);
  if (!scales || !offsets || !borders) return site.stated();
  Shape result = site.shape(0);
  for (size_t i = 0; i < 2; ++i) {
    const int64_t n = (*scales)[2 * i];
    const int64_t d = (*scales)[2 * i + 1];
    const int64_t offset = (*offsets)[i];
    const int64_t border = (*borders)[i];
    if (n <= 0 || d <= 0) broken(Rule::kResizeScale, "scale {}/{} must be positive", n, d);
    if (n > 2048 || d >= 16 * n) {
      site.breaks(Rule::kResizeScale, "scale {}/{} must be above 1/16, with a numerator up to 2048", n, d);
    }
    if (offset < -n || offset >= 16 * n) {
      site.breaks(Rule::kResizeOffset, "offset {} is outside [{}, {})", offset, -n, 16 * n);
    }
    if (border < -16 * n || border >= n) {
      site.breaks(Rule::kResizeBorder, "border {} is outside [{}, {})", border, -16 * n, n);
    }
    const int64_t input = result[i + 1];
    result[i + 1] = exact_quotient(site, (input - 1) * n - offset + border, d) + 1;
    if (const int64_t most = std::max(input, result[i + 1]); most >= 16384) {
      site.breaks(Rule::kResizeSize, "a height or width of {} is not below 16384", most);
    }
  }
  return result;
}

void check_rescale_zero_point(const Site& site, size_t operand, bool is_unsigned) {
  // 32768 has the bits of INT16_MIN.
  const Tensor* value = site.known[operand];
  if (is_unsigned && site.dtype(operand) == DType::kInt16 && value != nullptr && (*value)[0] == INT16_MIN) return;
  site.check_zero_point(operand);
}

Shape rescale(const Site& site) {
  const Attributes& a = site.attributes;
  const DType in = site.dtype(0);
  const DType out = site.dtype(4);
  check_rescale_zero_point(site, 3, a.input_unsigned);
  check_rescale_zero_point(site, 4, a.output_unsigned);
  if (a.scale32 && in == DType::kInt48) site.breaks(Rule::kRescaleInt48, "scale32 must be false for an i48 input");
  if (!a.scale32 && a.rounding_mode == Rounding::kDouble) {
    site.breaks(Rule::kRescaleRounding, "DOUBLE_ROUND needs scale32");
  }
  if (a.input_unsigned && a.output_unsigned) site.breaks(Rule::kRescaleUnsigned, "only one side may be unsigned");
  if ((a.input_unsigned || a.output_unsigned) && std::max(info(in).bits, info(out).bits) > 16) {
    site.breaks(Rule::kRescaleUnsigned, "unsigned data needs i8 or i16 on both sides, not {} to {}", name_of(in),
                name_of(out));
  }
  if (a.per_channel && site.shape(0).empty()) {
    site.breaks(Rule::kRescalePerChannel, "an input of rank 0 has no channels");
  }
  const int64_t channels = a.per_channel && !site.shape(0).empty() ? site.shape(0).back() : 1;
  site.expect_length(1, channels);
  site.expect_length(2, channels);
  return site.shape(0);
}

Shape fft(const Site& site) {
  Shape result = site.shape(0);
  for (const size_t axis : {0, 1, 2}) {
    site.expect_equal(site.node.inputs.size() - 1, axis, 0, axis);
    if (axis > 0 && !std::has_single_bit(static_cast<uint64_t>(result[axis]))) {
      site.breaks(Rule::kFftSize, "a height or width of {} is not a power of two", result[axis]);
    }
  }
  if (site.node.op == Op::kRfft2d) result[2] = result[2] / 2 + 1;
  return result;
}

/// Applies the rules of the operator of 1.0 that does the same, once the window's operands are known.
Shape with_fixed_window(const Site& site) {
  const bool is_pool = info(site.node.op).family == Family::kAdaptivePool;
  const size_t first = site.node.inputs.size() - 3;
  const auto kernel_or_pad = site.list(first, is_pool ? 2 : 4);
  const auto stride = site.list(first + 1, 2);
  const auto pad_or_dilation = site.list(first + 2, is_pool ? 4 : 2);
  if (!kernel_or_pad || !stride || !pad_or_dilation) return site.stated();
  auto [op, attributes] = fixed_window(site.node.op, site.attributes, {*kernel_or_pad, *stride, *pad_or_dilation});
  const std::vector<ValueId>& ids = site.node.inputs;
  Node fixed{op, {ids.begin(), ids.begin() + first}, site.node.outputs, std::move(attributes)};
  if (is_pool) return pool({site.graph, fixed, site.known, site.waived});
  // There are no zero points, and unknown ones are not checked.
  fixed.inputs = {ids[0], ids[2], ids[4], ids[4], ids[4]};
  return convolution({site.graph, fixed, std::array<const Tensor*, 5>{}, site.waived});
}

Shape row_gather(const Site& site) {
  Shape result = gather(site);
  if (site.known[2] == nullptr) return site.stated();
  const int64_t count = (*site.known[2])[0];
  if (count < 1) broken(Rule::kSliceBounds, "row_count {} is below 1", count);
  result[1] *= count;
  return result;
}

/// Checks that an operand consists of whole blocks, and that the operand after it has a scale for each, if it must.
void check_blocks(const Site& site, size_t operand, bool has_scales = true) {
  if (site.attributes.block_size != kBlockSize) {
    broken(Rule::kAttribute, "block_size is {}, but must be {}", site.attributes.block_size, kBlockSize);
  }
  Shape scales = site.shape(operand);
  scales.back() = exact_quotient(site, scales.back(), kBlockSize);
  if (!has_scales || site.shape(operand + 1) == scales) return;
  site.breaks(Rule::kDimensionMismatch, "{} is {}, but must be {}", site.name(operand + 1),
              format_list(site.shape(operand + 1)), format_list(scales));
}

Shape block_product(const Site& site) {
  check_blocks(site, 0);
  check_blocks(site, 2);
  if (site.node.op == Op::kConv2dBlockScaled) return with_fixed_window(site);
  if (site.shape(2)[0] != 1) site.expect_equal(0, 0, 2, 0);
  site.expect_equal(0, 2, 2, 2);
  return {site.shape(0)[0], site.shape(0)[1], site.shape(2)[1]};
}

Shape concat_shape(const Site& site) {
  int64_t length = 0;
  for (size_t operand = 0; operand < site.node.inputs.size(); ++operand) {
    if (site.shape(operand)[0] == 0) site.breaks(Rule::kOperandSize, "input {} is an empty shape", operand);
    length += site.shape(operand)[0];
  }
  return {length};
}

Shape slice_shape(const Site& site) {
  if (site.known[1] == nullptr || site.known[2] == nullptr) return site.stated();
  const int64_t start = (*site.known[1])[0];
  const int64_t size = (*site.known[2])[0];
  if (start < 0 || size <= 0 || start + size > site.shape(0)[0]) {
    broken(Rule::kSliceBounds, "start {} and size {} do not give a part of {} values", start, size, site.shape(0)[0]);
  }
  return {size};
}

void assert_equal_shape(const Site& site) {
  if (site.known[0] == nullptr || site.known[1] == nullptr) return;
  const Shape first = site.known[0]->values();
  const Shape second = site.known[1]->values();
  const bool broadcasts = site.attributes.allow_broadcast;
  const auto agree = [&](int64_t a, int64_t b) { return a == b || (broadcasts && (a == 1 || b == 1)); };
  if (!std::ranges::equal(first, second, agree)) {
    site.breaks(Rule::kShapeAssertion, "{} and {} differ", format_list(first), format_list(second));
  }
}

Shape shape_operator(const Site& site) {
  switch (site.node.op) {
    case Op::kDim: site.axis(); return {1};
    case Op::kConcatShape: return concat_shape(site);
    case Op::kSliceShape: return slice_shape(site);
    default: site.expect_length(site.node.inputs.size() - 1, site.shape(0)[0]);
  }
  if (site.node.op == Op::kAssertEqualShape) assert_equal_shape(site);
  return site.shape(0);
}

}  // namespace

Shape shape_of_result(const Node& node, size_t index, Shape first) {
  if (node.op == Op::kCastToBlockScaled && index == 1) first.back() /= kBlockSize;
  return first;
}

Shape result_shape(const Graph& graph, const Node& node) {
  return result_shape(graph, node, StaticValues(graph).operands_of(node));
}

Shape result_shape(const Graph& graph, const Node& node, Operands known, std::optional<Rule> waived) {
  const Site site{graph, node, known, waived};
  switch (info(node.op).family) {
    case Family::kArgmax: return argmax(site);
    case Family::kPool: return pool(site);
    case Family::kConvolution: return convolution(site);
    case Family::kMatmul: return matmul(site);
    case Family::kUnary:
      if (site.attributes.input_unsigned && (info(site.dtype(0)).is_float || site.dtype(0) == DType::kBool)) {
        site.breaks(Rule::kTypeRow, "input_unsigned needs an integer, not {}", name_of(site.dtype(0)));
      }
      [[fallthrough]];
    case Family::kTable: return site.shape(0);
    case Family::kAdaptivePool: return with_fixed_window(site);
    case Family::kRowGather: return row_gather(site);
    case Family::kBlockCast: check_blocks(site, 0, node.op == Op::kCastFromBlockScaled); return site.shape(0);
    case Family::kBlockProduct: return block_product(site);
    case Family::kClamp: return clamp(site);
    case Family::kNegate:
      site.check_zero_point(1);
      site.check_zero_point(2);
      return site.shape(0);
    case Family::kBroadcast: return broadcast(site, node.inputs.size());
    case Family::kMul: return broadcast(site, 2);
    case Family::kReduce: return reduce(site);
    case Family::kConcat: return concat(site);
    case Family::kPad: return pad(site);
    case Family::kReshape: return reshape(site);
    case Family::kReverse: site.axis(); return site.shape(0);
    case Family::kSlice: return slice(site);
    case Family::kTile: return tile(site);
    case Family::kTranspose: return transpose(site);
    case Family::kGather: return gather(site);
    case Family::kScatter: return scatter(site);
    case Family::kResize: return resize(site);
    case Family::kRescale: return rescale(site);
    case Family::kFft: return fft(site);
    case Family::kShape: return shape_operator(site);
    case Family::kControlFlow:
    case Family::kVariable:
    case Family::kCustom:
    case Family::kDeclaration: break;
  }
  fail(ErrorKind::kInternal, "the results of {} do not follow from its operands", name_of(node.op));
}

}  // namespace tosafuzz::tosa
