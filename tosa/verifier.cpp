#include "tosa/verifier.h"

#include <algorithm>

#include <map>
#include "tosa/rules.h"
#include "tosa/shape_rules.h"
#include "tosa/window.h"

namespace tosafuzz::tosa {
namespace {

void check_dataflow(const Graph& graph) {
  std::vector<bool> defined(graph.values.size());
  const auto value = [&](ValueId id) -> const Value& {
    if (id < 0 || id >= std::ssize(graph.values)) broken(Rule::kDataflow, "value {} does not exist", id);
    return graph.values[id];
  };
  const auto define = [&](ValueId id) {
    if (value(id).constant || defined[id]) broken(Rule::kDataflow, "%{} is defined twice", value(id).name);
    defined[id] = true;
  };
  const auto use = [&](ValueId id) {
    const Value& used = value(id);
    if (used.constant ? used.constant->type() != used.type : !defined[id]) {
      broken(Rule::kDataflow, "%{} is used before it has a value", used.name);
    }
  };
  std::ranges::for_each(graph.inputs, define);
  for (const Node& node : graph.nodes) {
    std::ranges::for_each(node.inputs, use);
    std::ranges::for_each(node.outputs, define);
  }
  std::ranges::for_each(graph.outputs, use);
}

void check_fusion(const Graph& graph) {
  if (std::ranges::none_of(graph.nodes, &Node::fused)) return;
  const std::vector<int> uses = use_counts(graph);
  const std::vector<int> producer = producers(graph);
  for (const Node& node : graph.nodes) {
    if (node.fused && (node.inputs.empty() || producer[node.inputs[0]] < 0 || uses[node.inputs[0]] != 1)) {
      broken(Rule::kFusion, "{} is fused, but is not the only user of an operator's result", describe(graph, node));
    }
  }
}

void check_supported(const Graph& graph, int depth) {
  for (const ValueId id : graph.inputs) {
    if (depth == 0 && std::ranges::count(graph.type(id).shape, -1) > 0) unsupported("inputs with an open dimension");
  }
}

void check_operands(const Graph& graph, const Node& node, const Level& level) {
  const OpInfo& op = info(node.op);
  const size_t inputs = node.inputs.size();
  if (op.least_inputs ? inputs < *op.least_inputs : inputs != op.operands.size()) {
    broken(Rule::kOperandCount, "has {} inputs, but {}{} are expected", inputs, op.least_inputs ? "at least " : "",
           op.least_inputs.value_or(op.operands.size()));
  }
  if (op.results != kAnyCount && std::ssize(node.outputs) != op.results) {
    broken(Rule::kOperandCount, "has {} outputs, but {} are expected", node.outputs.size(), op.results);
  }
  for (size_t i = 0; i < inputs; ++i) {
    const OperandInfo& operand = op.operand(i);
    const TensorType& type = graph.type(node.inputs[i]);
    const int max_rank = operand.max_rank == kLevel8K.max_rank ? level.max_rank : operand.max_rank;
    if (type.rank() < operand.min_rank || type.rank() > max_rank) {
      const bool low = type.rank() < operand.min_rank;
      broken(Rule::kOperandRank, "{} is {}, but its rank must be {}{}", operand.name, to_string(type),
             operand.min_rank == max_rank ? ""
             : low                        ? "at least "
                                          : "at most ",
             low ? operand.min_rank : max_rank);
    }
    if (operand.is_single && type.shape[0] != 1) {
      broken(Rule::kOperandSize, "{} is {}, but its shape must be [1]", operand.name, to_string(type));
    }
  }
}

void check_attributes(const Graph& graph, const Node& node) {
  for (const AttributeField& field : info(node.op).attributes) {
    std::visit(
        [&]<class T>(T Attributes::* member) {
          const T& value = node.attributes.*member;
          bool is_set = true;
          if constexpr (std::is_same_v<T, IntList>) {
            if (field.length != 0 && std::ssize(value) != field.length) {
              broken(Rule::kAttribute, "{} has {} values, but {} are expected", field.name, value.size(), field.length);
            }
          } else if constexpr (std::is_same_v<T, NanMode>) {  // Integers have no NaN to treat.
            is_set = value != T::kUnset || !info(graph.type(node.inputs[0]).dtype).is_float;
          } else if constexpr (AttributeEnum<T>) {
            is_set = value != T::kUnset;
          } else if constexpr (std::is_same_v<T, Subgraph>) {
            is_set = value.graph != nullptr;
          }
          if (!is_set) broken(Rule::kAttribute, "{} is not set", field.name);
        },
        field.member);
  }
}

std::string type_names(const Graph& graph, const std::vector<ValueId>& ids, bool with_shapes = false) {
  std::string text;
  for (const ValueId id : ids) {
    if (!text.empty()) text += ", ";
    text += with_shapes ? to_string(graph.type(id)) : std::string(name_of(graph.type(id).dtype));
  }
  return text;
}

void check_types(const Graph& graph, const Node& node) {
  if (type_row_of(graph, node) != nullptr) return;
  const DType acc = node.attributes.acc_type;
  broken(Rule::kTypeRow, "the operator has no form ({}) -> {}{}{}", type_names(graph, node.inputs),
         type_names(graph, node.outputs), acc == DType::kNone ? "" : " with acc_type ",
         acc == DType::kNone ? "" : name_of(acc));
}

void check_result_shapes(const Graph& graph, const Node& node, Operands known, std::optional<Rule> waived) {
  Shape expected = result_shape(graph, node, known, waived);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    expected = shape_of_result(node, i, std::move(expected));
    if (const Shape& stated = graph.type(node.outputs[i]).shape; stated != expected && waived != Rule::kOutputShape) {
      broken(Rule::kOutputShape, "the result has shape {}, but the operands give {}", format_list(stated),
             format_list(expected));
    }
  }
}

void check_size(const Value& value, const Level& level) {
  const TensorType& type = value.type;
  if (type.dtype == DType::kShape) return;
  if (type.size() == 0) broken(Rule::kEmptyDimension, "%{} is {}, which has no elements", value.name, to_string(type));
  if (type.rank() > level.max_rank) {
    broken(Rule::kLevelRank, "%{} has rank {}, above the level's {}", value.name, type.rank(), level.max_rank);
  }
  if (!fits_signed(type.size() * divide_up(info(type.dtype).bits, 8), level.max_log2_size + 1)) {
    broken(Rule::kLevelSize, "%{} is {}, larger than the level's {} bytes", value.name, to_string(type),
           low_bits(-1, level.max_log2_size));
  }
}

void check_kernel_level(int64_t size, const Level& level) {
  if (size <= level.max_kernel) return;
  broken(Rule::kLevelKernel, "a kernel, padding or transform of {} is above the level's {}", size, level.max_kernel);
}

void check_window_level(Op op, const Attributes& attributes, const Shape& input, const Shape& weight,
                        const Level& level) {
  for (const WindowAxis& axis : window_of(op, attributes, input, weight)) {
    check_kernel_level(std::max({axis.kernel * axis.dilation, axis.pad_before, axis.pad_after}), level);
    if (axis.stride > level.max_stride) {
      broken(Rule::kLevelStride, "stride {} is above the level's {}", axis.stride, level.max_stride);
    }
  }
}

void check_list_level(const Graph& graph, const Node& node, const Level& level) {
  const size_t inputs = node.inputs.size() - (node.op == Op::kCondIf ? 1 : 0);
  if (const size_t count = std::max(inputs, node.outputs.size()); count > level.max_list) {
    broken(Rule::kLevelList, "a list of {} is longer than the level's {}", count, level.max_list);
  }
  if (info(node.op).family != Family::kShape || node.op == Op::kDim) return;
  const int64_t length = graph.type(node.op == Op::kConcatShape ? node.output() : node.inputs[0]).size();
  if (length > level.max_shape_length) {
    broken(Rule::kLevelList, "a shape of {} values is longer than the level's {}", length, level.max_shape_length);
  }
}

void check_scales(const Tensor* multipliers, const Tensor* shifts) {
  if (const int64_t least = multipliers != nullptr ? range_of(*multipliers).min : 0; least < 0) {
    broken(Rule::kScaleMultiplier, "multiplier {} is negative", least);
  }
  if (shifts == nullptr) return;
  if (const auto [least, most] = range_of(*shifts); least < 2 || most > 62) {
    broken(Rule::kScaleShift, "shift {} is outside [2, 62]", least < 2 ? least : most);
  }
}

/// The level limits, and the REQUIRE conditions on compile-time operands.
void check_predictable(const Graph& graph, const Node& node, Operands known, const Level& level) {
  const TensorType& in = graph.type(node.inputs[0]);
  switch (info(node.op).family) {
    case Family::kPool: return check_window_level(node.op, node.attributes, in.shape, {}, level);
    case Family::kConvolution:
      return check_window_level(node.op, node.attributes, in.shape, graph.type(node.inputs[1]).shape, level);
    case Family::kAdaptivePool:
    case Family::kBlockProduct: {
      const Operands lists = known.last(3);
      if (node.op == Op::kMatmulTBlockScaled || std::ranges::count(lists, nullptr) > 0) return;
      const auto [op, attributes] =
          fixed_window(node.op, node.attributes, {lists[0]->values(), lists[1]->values(), lists[2]->values()});
      return check_window_level(op, attributes, in.shape, graph.type(node.inputs[2]).shape, level);
    }
    case Family::kFft: return check_kernel_level(std::max(in.shape[1], in.shape[2]), level);
    case Family::kResize:
      if (known[1] == nullptr) return;
      if (const Shape scale = known[1]->values();
          std::min(scale[1], scale[3]) > 0 && std::max(scale[0] / scale[1], scale[2] / scale[3]) > level.max_scale) {
        broken(Rule::kLevelScale, "scale {} is above the level's {}", format_list(scale), level.max_scale);
      }
      return;
    case Family::kTable:
      if (const int64_t size = graph.type(node.inputs[1]).size(), wanted = in.dtype == DType::kInt8 ? 256 : 513;
          size != wanted) {
        broken(Rule::kTableSize, "the table has {} entries, but {} are expected", size, wanted);
      }
      return;
    case Family::kMul:
      if (const int64_t shift = known[2] != nullptr ? (*known[2])[0] : 0, most = in.dtype == DType::kInt32 ? 63 : 0;
          shift < 0 || shift > most) {
        broken(Rule::kMulShift, "shift {} is outside [0, {}] for {}", shift, most, name_of(in.dtype));
      }
      return;
    case Family::kRescale: return check_scales(known[1], known[2]);
    default: return;
  }
}

void check_int4_range(const Value& value) {
  if (value.type.dtype == DType::kInt4 && value.constant && range_of(*value.constant).min < info(DType::kInt4).min) {
    broken(Rule::kInt4Range, "%{} holds -8, but i4 goes from -7 to 7", value.name);
  }
}

class Verifier {
 public:
  Verifier(const Graph& outermost, const Level& level, std::optional<Rule> waived) : level_(level), waived_(waived) {
    for (const Variable& variable : outermost.variables) {
      if (!variables_.emplace(variable.name, variable.type).second) {
        broken(Rule::kVariable, "the variable '{}' is declared twice", variable.name);
      }
      check_size({variable.name, variable.type}, level);
    }
  }

  void check(const Graph& graph, int depth) const {
    check_dataflow(graph);
    check_supported(graph, depth);
    // An operator stops at its first ERROR_IF, but the graph goes on, and a failed REQUIRE elsewhere overrides the
    // error.
    std::optional<Error> first_error;
    StaticValues values(graph);
    for (const Node& node : graph.nodes) {
      const Result<void> verdict = attempt([&] {
        check_node(graph, node, values.operands_of(node), depth);
        values.pass(node, level_);
      });
      if (verdict) continue;
      const Error error = verdict.error().in(describe(graph, node));
      if (error.kind() != ErrorKind::kInvalid) throw Error(error);
      if (!first_error) first_error = error;
    }
    if (first_error) throw Error(*first_error);
    check_fusion(graph);
    std::ranges::for_each(graph.values, check_int4_range);
    for (const Value& value : graph.values) check_size(value, level_);
  }

 private:
  void check_node(const Graph& graph, const Node& node, Operands known, int depth) const {
    check_signature(graph, node, level_);
    switch (info(node.op).family) {
      case Family::kControlFlow: check_control_flow(graph, node, depth); break;
      case Family::kVariable: check_variable(graph, node); break;
      case Family::kCustom: break;
      default: check_result_shapes(graph, node, known, waived_); check_predictable(graph, node, known, level_);
    }
    check_list_level(graph, node, level_);
  }

  void check_variable(const Graph& graph, const Node& node) const {
    const std::string& name = node.attributes.name;
    const auto found = variables_.find(name);
    if (found == variables_.end()) broken(Rule::kVariable, "the variable '{}' is not declared", name);
    if (const TensorType& type = graph.type(node.inputs.empty() ? node.output() : node.inputs[0]);
        type != found->second) {
      broken(Rule::kVariable, "the variable '{}' is {}, not {}", name, to_string(found->second), to_string(type));
    }
  }

  void check_control_flow(const Graph& graph, const Node& node, int depth) const {
    if (depth >= level_.max_nesting && waived_ != Rule::kNesting) {
      broken(Rule::kNesting, "control flow is nested deeper than the level's {}", level_.max_nesting);
    }
    const bool is_loop = node.op == Op::kWhileLoop;
    const std::vector<ValueId> passed(node.inputs.begin() + (is_loop ? 0 : 1), node.inputs.end());
    const auto expect_same = [&](Rule rule, std::string_view what, const Graph& owner, const std::vector<ValueId>& ids,
                                 const std::vector<ValueId>& wanted) {
      const std::string found = type_names(owner, ids, true);
      const std::string expected = type_names(graph, wanted, true);
      if (found != expected && rule != waived_) broken(rule, "{} are ({}), not ({})", what, found, expected);
    };
    const auto expect_condition = [&](const Graph& owner, const std::vector<ValueId>& ids) {
      const bool fits = ids.size() == 1 && owner.type(ids[0]).dtype == DType::kBool && owner.type(ids[0]).size() == 1;
      if (fits || waived_ == Rule::kCondition) return;
      broken(Rule::kCondition, "the condition is ({}), not one bool", type_names(owner, ids, true));
    };

    if (is_loop) expect_same(Rule::kOutputShape, "the results", graph, node.outputs, passed);
    if (!is_loop) expect_condition(graph, {node.inputs[0]});
    for (const AttributeField& field : info(node.op).attributes) {
      const auto member = std::get<Subgraph Attributes::*>(field.member);
      const Graph& inner = *(node.attributes.*member).graph;
      with_context(field.name, [&] {
        check_dataflow(inner);
        expect_same(Rule::kSubgraphInputs, "its inputs", inner, inner.inputs, passed);
        if (is_loop && member == &Attributes::first_graph) return expect_condition(inner, inner.outputs);
        expect_same(Rule::kSubgraphOutputs, "its outputs", inner, inner.outputs, is_loop ? passed : node.outputs);
      });
    }
    for (const AttributeField& field : info(node.op).attributes) {
      const Graph& inner = *(node.attributes.*std::get<Subgraph Attributes::*>(field.member)).graph;
      with_context(field.name, [&] { check(inner, depth + 1); });
    }
  }

  const Level& level_;
  std::optional<Rule> waived_;
  std::map<std::string_view, TensorType> variables_;
};

Parts parts_of(const Graph& graph, const Node& node) {
  if (!attempt([&] { check_signature(graph, node, kNoLevel); })) return part::kProfiles;
  Parts parts = type_row_of(graph, node)->needs;
  if (node.op == Op::kCast && node.attributes.input_unsigned) parts |= part::kDraft;
  if (node.attributes.rounding_mode == Rounding::kDouble) parts |= part::kDoubleRound;
  if (node.attributes.rounding_mode == Rounding::kInexact) parts |= part::kInexactRound;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const OperandInfo& operand = info(node.op).operand(i);
    if (operand.is_constant && operand.type != TypeSlot::kShape && !graph.is_constant(node.inputs[i])) {
      parts |= part::kDynamic;
    }
  }
  return parts;
}

}  // namespace

const TypeRow* type_row_of(const Graph& graph, const Node& node) {
  const OpInfo& op = info(node.op);
  const auto has_type = [&](ValueId id, DType dtype) { return dtype == DType::kNone || graph.type(id).dtype == dtype; };
  for (const TypeRow& row : op.rows) {
    bool matches = node.attributes.acc_type == row.acc;
    for (size_t i = 0; matches && i < node.outputs.size(); ++i) {
      matches = has_type(node.outputs[i], node.op == Op::kCastToBlockScaled && i == 1 ? DType::kFp8UE8M0 : row.out);
    }
    for (size_t i = 0; matches && i < node.inputs.size(); ++i) {
      matches = has_type(node.inputs[i], slot_type(op.operand(i).type, row, node.attributes));
    }
    if (matches) return &row;
  }
  return nullptr;
}

void check_signature(const Graph& graph, const Node& node, const Level& level) {
  check_operands(graph, node, level);
  check_attributes(graph, node);
  check_types(graph, node);
}

void check_operand_values(const Graph& graph, const Node& node, Operands known, const Level& level) {
  check_result_shapes(graph, node, known, std::nullopt);
  check_predictable(graph, node, known, level);
}

Parts parts_needed(const Graph& graph) {
  Parts profiles = part::kProfiles;
  Parts extensions = 0;
  for (const Graph* each : all_graphs(graph)) {
    for (const Node& node : each->nodes) {
      const Parts parts = parts_of(*each, node);
      profiles &= parts;
      extensions |= parts & part::kExtensions;
    }
  }
  return profiles | extensions;
}

bool uses_draft_tensors(const Graph& graph) {
  // Any other operator's new rows have a new type, and finding a row takes a good part of writing a file.
  const auto may_be_new = [](Op op) {
    return op == Op::kCast || op == Op::kMatmul || op == Op::kResize || info(op).family == Family::kConvolution;
  };
  return std::ranges::any_of(all_graphs(graph), [&](const Graph* each) {
    const auto is_new = [&](const Node& node) {
      const TypeRow* row = may_be_new(node.op) ? type_row_of(*each, node) : nullptr;
      return node.op > Op::kDivShape || (node.op == Op::kCast && node.attributes.input_unsigned) ||
             (row != nullptr && (row->needs & part::kDraftTensors) != 0);
    };
    return std::ranges::any_of(each->values, [](const Value& value) { return value.type.dtype > DType::kFp8E5M2; }) ||
           std::ranges::any_of(each->nodes, is_new);
  });
}

Result<void> verify(const Graph& graph, const Level& level, std::optional<Rule> waived) {
  return attempt([&] { Verifier(graph, level, waived).check(graph, 0); });
}

}  // namespace tosafuzz::tosa
