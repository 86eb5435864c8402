#include "tosa/serializer/upgrade.h"

#include <algorithm>
#include <cmath>

#include "tosa/floats.h"
#include "tosa/rules.h"
#include "tosa/serializer/converters.h"
#include "tosa/window.h"

namespace tosafuzz::tosa {
namespace {

/// One axis of RESIZE: output position i reads input position (i * step + start) / unit.
struct Sampling {
  int64_t unit, step, start;
};

/// The writers rounded a ratio of sizes to FP32.
Sampling sampling_of_floats(double step, double start) {
  for (int64_t unit = 1; unit <= 2048 && std::fabs(step) + std::fabs(start) < 1e6; ++unit) {
    const auto scaled = [&](double value) { return value * static_cast<double>(unit); };
    const auto is_whole = [&](double value) {
      return std::fabs(scaled(value) - std::round(scaled(value))) <= scaled(0x1p-22 * std::max(std::fabs(value), 1.0));
    };
    if (is_whole(step) && is_whole(start)) return {unit, std::llround(scaled(step)), std::llround(scaled(start))};
  }
  unsupported("a float RESIZE whose stride and offset are no fractions with a denominator up to 2048");
}

class Upgrader {
 public:
  Upgrader(StoredOperator stored, const Destination& to)
      : stored_(std::move(stored)), to_(to), graph_(to.graph), node_(stored_.node), a_(node_.attributes) {}

  void run() {
    const std::string_view name = stored_.form.name;
    if (name == "PLACEHOLDER" || name == "YIELD") return;
    if (name == "IDENTITYN") return identities();
    if (name == "RELUN" && stored_.form.tag != 0) node_.op = Op::kClamp;
    if (name == "FULLY_CONNECTED") node_.op = Op::kConv2d;
    if (node_.op == Op{}) fail(kWrongLayout, "the layout no longer has {}", name);
    if (a_.nan_mode == NanMode::kUnset) a_.nan_mode = NanMode::kPropagate;
    // The verifier names what is wrong with the others.
    if (!node_.inputs.empty() && node_.outputs.size() == 1) {
      upgrade_attributes();
      upgrade_operands();
      if (name == "FULLY_CONNECTED") return fully_connected();
      if (info(node_.op).family == Family::kPool || info(node_.op).family == Family::kConvolution) upgrade_window();
    }
    graph_.nodes.push_back(std::move(node_));
  }

 private:
  TensorType type(size_t operand) const { return graph_.type(node_.inputs[operand]); }
  TensorType result() const { return graph_.type(node_.output()); }
  int64_t number(std::string_view field) const { return stored_[field].ints.empty() ? 0 : stored_[field].ints[0]; }
  void set_field(std::string_view name, IntList values) {
    stored_.fields.insert(stored_.fields.begin(), {name, std::move(values)});
  }

  ValueId list(DType dtype, const IntList& values) const {
    return graph_.add_constant(Tensor::of({dtype, {std::ssize(values)}}, values));
  }

  ValueId add(Op op, std::vector<ValueId> inputs, TensorType out) const {
    const ValueId id = to_.add_result(node_.output(), std::move(out));
    graph_.nodes.push_back({op, std::move(inputs), {id}});
    return id;
  }

  ValueId reshaped(ValueId x, const Shape& shape) const {
    if (graph_.is_constant(x)) return graph_.add_constant(graph_.constant(x).reshaped(shape));
    return add(Op::kReshape, {x, list(DType::kShape, shape)}, {graph_.type(x).dtype, shape});
  }

  /// Keeps the start of each axis.
  void crop_input(const Shape& size) {
    if (size == type(0).shape) return;
    node_.inputs[0] =
        add(Op::kSlice, {node_.inputs[0], list(DType::kShape, Shape(size.size())), list(DType::kShape, size)},
            {type(0).dtype, size});
  }

  void identities() const {
    if (node_.inputs.size() != node_.outputs.size()) broken(Rule::kOperandCount, "IDENTITYN's lists differ in length");
    for (size_t i = 0; i < node_.inputs.size(); ++i) {
      graph_.nodes.push_back({Op::kIdentity, {node_.inputs[i]}, {node_.outputs[i]}});
    }
  }

  /// One element of the input's type, from whichever fields hold it. Writers stored a narrow float as it is, or as
  /// FP32.
  int64_t scalar(const std::string& name) const {
    const DType dtype = type(0).dtype;
    const FieldValue& own = stored_.find(name) != nullptr ? stored_[name] : stored_[name + ".float"];
    if (!info(dtype).is_float) {
      if (stored_.find(name + ".int") != nullptr || own.bytes.empty()) return number(name + ".int");
    } else if (own.bytes.empty()) {
      if (own.floats.empty() && number(name + ".int") != 0) fail(kWrongLayout, "{} is no float", name);
      return to_element(dtype, own.floats.empty() ? 0 : own.floats[0]);
    } else if (own.bytes.size() >= 4 && load<uint16_t>(&own.bytes[2]) != 0) {
      return to_element(dtype, load<float>(own.bytes.data()));
    }
    return unpack({dtype, {}}, own.bytes)[0];
  }

  void upgrade_attributes() {
    const DType out = result().dtype;
    if (out == DType::kShape) return use_shape_operator();
    switch (node_.op) {
      case Op::kClamp:
        // Converters gave an int8 RELU the limits of int32.
        for (auto [bound, name] : {std::pair(&a_.min_val, "min_val"), {&a_.max_val, "max_val"}}) {
          bound->value = std::clamp(scalar(name), info(type(0).dtype).min, info(type(0).dtype).max);
        }
        break;
      case Op::kPad: set_field("pad_const", {scalar("pad_const") + number("first_zp")}); break;
      case Op::kRescale:
        a_.rounding_mode = number("double_round") != 0 ? Rounding::kDouble : Rounding::kSingle;
        a_.input_unsigned = a_.input_unsigned || to_.is_unsigned(node_.inputs[0]);
        a_.output_unsigned = a_.output_unsigned || to_.is_unsigned(node_.output());
        break;
      case Op::kTranspose:
        if (node_.inputs.size() != 2) break;
        if (!graph_.is_constant(node_.inputs[1])) unsupported("a TRANSPOSE whose permutation is not a constant");
        if (type(1).size() > formats::kMaxRank) broken(Rule::kPermutation, "perms has {} values", type(1).size());
        a_.perms = graph_.constant(node_.inputs[1]).values();
        node_.inputs.pop_back();
        break;
      case Op::kResize:
        if (stored_.find("output_size") != nullptr) upgrade_resize();
        break;
      default: break;
    }
  }

  /// In 0.80 the ordinary operators took shapes too.
  void use_shape_operator() {
    switch (node_.op) {
      case Op::kAdd: node_.op = Op::kAddShape; break;
      case Op::kSub: node_.op = Op::kSubShape; break;
      case Op::kMul: node_.op = Op::kMulShape; break;
      case Op::kIntdiv: node_.op = Op::kDivShape; break;
      case Op::kConcat: node_.op = Op::kConcatShape; break;
      default: break;
    }
  }

  void upgrade_resize() {
    Shape input = type(0).shape;
    const IntList size = stored_["output_size"].ints;
    const bool is_float = info(type(0).dtype).is_float;
    const int64_t bits = number("fraction_bits");
    const size_t steps = is_float ? stored_["step.float"].floats.size() : stored_["step"].ints.size();
    const size_t starts = is_float ? stored_["start.float"].floats.size() : stored_["start"].ints.size();
    if (size.size() != 2 || steps != 2 || starts != 2) fail(kWrongLayout, "a RESIZE lacks its size, stride or offset");
    if (input.size() != 4) return;
    if (!is_float && (bits < 1 || bits > 11)) broken(Rule::kResizeScale, "RESIZE: shift {} is outside [1, 11]", bits);

    IntList scale;
    IntList offset;
    IntList border;
    for (size_t i = 0; i < 2; ++i) {
      const Sampling s = is_float
                             ? sampling_of_floats(stored_["step.float"].floats[i], stored_["start.float"].floats[i])
                             : Sampling{int64_t{1} << bits, stored_["step"].ints[i], stored_["start"].ints[i]};
      const int64_t last = (size[i] - 1) * s.step + s.start;
      // The border may not leave 16 rows unread.
      if (last - (input[i + 1] - 1) * s.unit < -16 * s.unit) input[i + 1] = std::max<int64_t>(last, 0) / s.unit + 2;
      scale.insert(scale.end(), {s.unit, s.step});
      offset.push_back(s.start);
      border.push_back(last - (input[i + 1] - 1) * s.unit);
    }
    crop_input(input);
    set_field("scale", scale);
    set_field("offset", offset);
    set_field("border", border);
  }

  DType operand_type(const OperandInfo& operand) const {
    const DType weight = node_.inputs.size() > 1 ? type(1).dtype : DType::kInt8;
    return slot_type(operand.type, {type(0).dtype, result().dtype, 0, weight}, a_);
  }

  ValueId zero_point(DType dtype, int64_t value) const {
    if (value != 0 &&
        (info(dtype).is_float || value < info(dtype).min || value - info(dtype).max > info(dtype).max + 1)) {
      broken(Rule::kZeroPoint, "{}: {} is no zero point for {}", describe(graph_, node_), value, name_of(dtype));
    }
    return list(dtype, {value});
  }

  ValueId parameter(const OperandInfo& operand, IntList values) const {
    const DType dtype = operand_type(operand);
    // -1 stood for "the rest".
    if ((operand.name == "shape" || operand.name == "size") && std::ssize(values) == result().rank()) {
      for (size_t i = 0; i < values.size(); ++i) values[i] = values[i] == -1 ? result().shape[i] : values[i];
    }
    const auto fits = [&](int64_t value) { return value >= info(dtype).min && value <= info(dtype).max; };
    if (!std::ranges::all_of(values, fits)) {
      fail(kWrongLayout, "{}: {} does not fit {}", describe(graph_, node_), operand.name, name_of(dtype));
    }
    if (node_.op == Op::kTable && values.size() != 256 && values.size() != 513) {
      fail(kWrongLayout, "{}: the table has {} entries", describe(graph_, node_), values.size());
    }
    return list(dtype, values);
  }

  /// Each operand of 1.0 was an input already, perhaps of another type or rank, or a field.
  void upgrade_operands() {
    const std::vector<OperandInfo>& operands = info(node_.op).operands;
    int zero_points = 0;
    for (size_t k = 1; k < operands.size(); ++k) {
      const OperandInfo& operand = operands[k];
      const bool is_zero_point = operand.role == tosa::Role::kZeroPoint;
      const std::string_view field = !is_zero_point ? operand.name : zero_points++ == 0 ? "first_zp" : "second_zp";
      if (k < node_.inputs.size()) {
        if (!operand.is_constant || !graph_.is_constant(node_.inputs[k]) || info(type(k).dtype).is_float) continue;
        const IntList values = graph_.constant(node_.inputs[k]).values();
        if (const IntList& stated = stored_[field].ints; field == "padding" && !stated.empty() && stated != values) {
          fail(kWrongLayout, "a PAD has two paddings");
        }
        const bool is_right = type(k).dtype == operand_type(operand) && type(k).rank() == 1;
        if (!is_right || std::ranges::count(values, -1) > 0) node_.inputs[k] = parameter(operand, values);
      } else if (k > node_.inputs.size()) {
        return;
      } else if (is_zero_point) {
        node_.inputs.push_back(zero_point(operand_type(operand), number(field)));
      } else if (stored_.find(field) != nullptr || (node_.op == Op::kMul && operand.is_constant)) {
        node_.inputs.push_back(parameter(operand, operand.is_single ? IntList{number(field)} : stored_[field].ints));
      }
    }
  }

  /// A convolution gave its accumulator as it was, so one with narrow inputs and an FP32 result is one of FP32.
  void upgrade_types() {
    const DType out = result().dtype;
    if (node_.op == Op::kMaxPool2d) return;
    if (a_.acc_type == DType::kNone) {
      const bool is_narrow_integer = out == DType::kInt8 || out == DType::kInt16;
      a_.acc_type = is_narrow_integer ? DType::kInt32 : out == DType::kBf16 ? DType::kFp32 : out;
    }
    const DType in = type(0).dtype;
    if (node_.inputs.size() != 5 || out != DType::kFp32 || (in != DType::kFp16 && in != DType::kBf16)) return;
    for (const size_t k : {0, 1}) node_.inputs[k] = add(Op::kCast, {node_.inputs[k]}, {out, type(k).shape});
    node_.inputs[3] = node_.inputs[4] = list(out, {0});
  }

  void fully_connected() {
    if (node_.inputs.size() != 5 || type(0).rank() != 2 || type(1).rank() != 2 || result().rank() != 2) {
      broken(Rule::kOperandRank, "FULLY_CONNECTED needs three inputs, the first two of rank 2 like its result");
    }
    const auto as_image = [](const Shape& shape) { return Shape{shape[0], 1, 1, shape[1]}; };
    for (const size_t k : {0, 1}) node_.inputs[k] = reshaped(node_.inputs[k], as_image(type(k).shape));
    a_ = {.stride = {1, 1}, .dilation = {1, 1}, .pad = {0, 0, 0, 0}};
    upgrade_types();
    const ValueId output = node_.output();
    const TensorType flat = result();
    node_.outputs = {to_.add_result(output, {flat.dtype, as_image(flat.shape)})};
    graph_.nodes.push_back(node_);
    graph_.nodes.push_back({Op::kReshape, {node_.output(), list(DType::kShape, flat.shape)}, {output}});
  }

  void upgrade_window() {
    upgrade_types();
    const bool is_pool = info(node_.op).family == Family::kPool;
    const size_t axes = node_.op == Op::kConv3d ? 3 : 2;
    const auto is_image = [&](const TensorType& each) { return each.shape.size() == axes + 2; };
    if (!is_image(type(0)) || !is_image(result()) || a_.stride.size() != axes ||
        !(is_pool || (node_.inputs.size() > 1 && is_image(type(1))))) {
      return;
    }
    if (node_.op == Op::kTransposeConv2d) return upgrade_out_pad();
    if (to_.layout.has(quirk::kLooseWindows) && a_.pad.size() == 2 * axes &&
        (is_pool ? a_.kernel : a_.dilation).size() == axes) {
      drop_unread_edges(type(is_pool ? 0 : 1).shape);
    }
  }

  void upgrade_out_pad() {
    if (std::ranges::any_of(stored_["dilation"].ints, [](int64_t dilation) { return dilation != 1; })) {
      if (stored_["dilation"].ints.size() != 2) fail(kWrongLayout, "a TRANSPOSE_CONV2D has no dilation");
      unsupported("a dilated TRANSPOSE_CONV2D");
    }
    if (!to_.layout.has(quirk::kCroppingOutPad)) return;
    for (int64_t& pad : a_.pad) pad = -pad;
    if (a_.pad.size() != 2) return;
    // Only the top and the left were stored.
    IntList all;
    for (size_t i = 0; i < 2; ++i) {
      const int64_t whole = (type(0).shape[i + 1] - 1) * a_.stride[i] + type(1).shape[i + 1];
      const int64_t after = std::clamp<int64_t>(result().shape[i + 1] - whole - a_.pad[i], INT32_MIN, INT32_MAX);
      all.insert(all.end(), {a_.pad[i], after});
    }
    a_.pad = std::move(all);
  }

  void drop_unread_edges(const Shape& weight) {
    Shape input = type(0).shape;
    size_t i = 0;
    for (const WindowAxis& axis : window_of(node_.op, a_, input, weight)) {
      const int64_t distance = axis.input + axis.pad_before + axis.pad_after - axis.extent();
      const int64_t excess = axis.stride > 0 && distance > 0 && axis.pad_after >= 0 ? distance % axis.stride : 0;
      const int64_t from_padding = std::clamp<int64_t>(axis.pad_after, 0, excess);
      a_.pad[2 * i + 1] -= from_padding;
      input[++i] -= excess - from_padding;
    }
    crop_input(input);
  }

  StoredOperator stored_;
  const Destination& to_;
  Graph& graph_;
  Node& node_;
  Attributes& a_;
};

}  // namespace

void upgrade(StoredOperator stored, const Destination& to) { Upgrader(std::move(stored), to).run(); }

}  // namespace tosafuzz::tosa
