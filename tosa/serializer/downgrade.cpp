#include "tosa/serializer/downgrade.h"

#include <algorithm>

#include "tosa/floats.h"
#include "tosa/shape_operators.h"
#include "tosa/verifier.h"

namespace tosafuzz::tosa {
namespace {

[[noreturn]] void no_exact_form(const Graph& graph, const Node& node, const Layout& layout, std::string_view reason) {
  fail({ErrorKind::kUnsupported, "an operator with no exact form in that version"},
       "{} has no exact form in TOSA {}: {}", describe(graph, node), layout.name, reason);
}

/// Empty if it has one.
std::string why_no_old_form(const Graph& graph, const Node& node, const Layout& layout) {
  const OpInfo& op = info(node.op);
  if (op.family != Family::kVariable && layout.number_of(node.op) == 0) return "the operator is newer";
  const TypeRow& row = *type_row_of(graph, node);
  if (node.attributes.rounding_mode == Rounding::kInexact) return "inexact rounding is newer";
  if (info(row.in).is_float && node.attributes.nan_mode == NanMode::kIgnore) return "ignoring NaN is newer";
  if (op.family == Family::kConvolution && row.acc != row.out) return "its result must have the accumulator's type";
  for (size_t k = 0; k < node.inputs.size(); ++k) {
    if (is_field(layout, node.op, op.operand(k)) && !graph.is_constant(node.inputs[k])) {
      return fmt::format("{} must be a constant", op.operand(k).name);
    }
  }
  return {};
}

bool is_fp8(DType dtype) { return dtype == DType::kFp8E4M3 || dtype == DType::kFp8E5M2; }

Tensor int32_scalar(int64_t value) { return Tensor::filled({DType::kInt32, {}}, value); }

/// CLAMP and PAD hold an integer and an FP32 number, of which one is used.
Tensor split_scalar(const Graph& graph, const Node& node, std::string_view field) {
  const DType dtype = graph.type(node.inputs[0]).dtype;
  const int64_t element = node.op == Op::kPad         ? graph.constant(node.inputs[2])[0]
                          : field.starts_with("min_") ? node.attributes.min_val.value
                                                      : node.attributes.max_val.value;
  const bool is_float = info(dtype).is_float;
  if (field.ends_with(".int")) return int32_scalar(is_float ? 0 : element);
  return Tensor::filled({DType::kFp32, {}}, is_float ? to_element(DType::kFp32, to_number(dtype, element)) : 0);
}

std::optional<Tensor> old_zero_point(const Graph& graph, const Node& node, bool is_first) {
  if (node.op == Op::kMaxPool2d) return std::nullopt;
  const Tensor& stored = graph.constant(node.inputs[node.inputs.size() - (is_first ? 2 : 1)]);
  if (info(stored.dtype()).is_float) return std::nullopt;
  const bool is_unsigned = is_first ? node.attributes.input_unsigned : node.attributes.output_unsigned;
  return int32_scalar(is_unsigned ? static_cast<int64_t>(low_bits(stored[0], info(stored.dtype()).bits)) : stored[0]);
}

}  // namespace

void fold_missing_shape_operators(Graph& graph, const Layout& layout) {
  const bool has_extension = layout.name == "1.1";
  StaticValues values(graph);
  std::vector<Node> kept;
  for (Node& node : graph.nodes) {
    edit_subgraphs(node, [&](Graph& inner) { fold_missing_shape_operators(inner, layout); });
    if (info(node.op).family != Family::kShape) {
      kept.push_back(std::move(node));
      continue;
    }
    const Operands operands = values.operands_of(node);
    const bool is_known = std::ranges::count(operands, nullptr) == 0;
    if (node.op == Op::kDivShape && has_extension &&
        std::ranges::none_of(operands, [](const Tensor* each) { return each == nullptr || range_of(*each).min < 0; })) {
      node.op = Op::kDivFloorShape;
    }
    // A graph of negative tests is written too.
    std::ignore = attempt([&] {
      check_signature(graph, node, kNoLevel);
      check_operand_values(graph, node, operands, kNoLevel);
      values.pass(node, kNoLevel);
    });
    if (has_extension ? node.op != Op::kDivShape
                      : layout.has(quirk::kShapesAreInputs) && layout.is_old() && layout.number_of(node.op) != 0) {
      kept.push_back(std::move(node));
    } else if (node.outputs.empty() ? !is_known : values.find(node.output()) == nullptr) {
      no_exact_form(graph, node, layout, "the operator is missing there, and its operands are not known");
    } else if (!node.outputs.empty()) {
      graph.values[node.output()].constant = *values.find(node.output());
    }
  }
  graph.nodes = std::move(kept);
}

void check_has_old_form(const Graph& graph, const Layout& layout) {
  for (const Graph* each : all_graphs(graph)) {
    const auto holds_fp8 = [&](ValueId id) { return is_fp8(each->type(id).dtype); };
    for (const Node& node : each->nodes) {
      if (std::ranges::any_of(node.inputs, holds_fp8) || std::ranges::any_of(node.outputs, holds_fp8)) {
        no_exact_form(*each, node, layout, "FP8 is newer");
      }
      if (const std::string reason = why_no_old_form(*each, node, layout); !reason.empty()) {
        no_exact_form(*each, node, layout, reason);
      }
    }
    if (std::ranges::any_of(each->outputs, holds_fp8) || std::ranges::any_of(each->inputs, holds_fp8)) {
      unsupported(fmt::format("FP8 in TOSA {}", layout.name));
    }
  }
}

bool is_field(const Layout& layout, Op op, const OperandInfo& operand) {
  if (!layout.is_old() || !operand.is_constant || info(op).family == Family::kShape) return false;
  return operand.type != TypeSlot::kShape || op == Op::kResize || !layout.has(quirk::kShapesAreInputs);
}

std::optional<Tensor> old_field(const Graph& graph, const Node& node, const Layout& layout, std::string_view field) {
  if (field.contains('.')) return split_scalar(graph, node, field);
  if (field.ends_with("_zp")) return old_zero_point(graph, node, field == "first_zp");
  if (field == "double_round") return int32_scalar(node.attributes.rounding_mode == Rounding::kDouble ? 1 : 0);
  if (field == "output_shape") return Tensor::of({DType::kShape, {4}}, graph.type(node.output()).shape);
  for (size_t k = 0; k < node.inputs.size(); ++k) {
    const OperandInfo& operand = info(node.op).operand(k);
    if (operand.name == field && is_field(layout, node.op, operand)) return graph.constant(node.inputs[k]);
  }
  return std::nullopt;
}

}  // namespace tosafuzz::tosa
