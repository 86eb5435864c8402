#include "tosa/verifier.h"

#include <algorithm>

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
    if (node.fused && (producer[node.inputs[0]] < 0 || uses[node.inputs[0]] != 1)) {
      broken(Rule::kFusion, "{} is fused, but is not the only user of an operator's result", describe(graph, node));
    }
  }
}

void check_supported(const Graph& graph) {
  for (const Value& value : graph.values) {
    if (info(value.type.dtype).is_float) unsupported("floating-point tensors");
    if (value.type.dtype == DType::kInt64) unsupported("int64 tensors");
  }
  for (const ValueId id : graph.inputs) {
    if (std::ranges::count(graph.type(id).shape, -1) > 0) unsupported("inputs with an open dimension");
  }
}

void check_operands(const Graph& graph, const Node& node) {
  const OpInfo& op = info(node.op);
  const bool repeats = op.family == Family::kConcat && !node.inputs.empty();
  if ((!repeats && node.inputs.size() != op.operands.size()) || std::ssize(node.outputs) != op.results) {
    broken(Rule::kOperandCount, "has {} inputs and {} outputs, but {} and {} are expected", node.inputs.size(),
           node.outputs.size(), op.operands.size(), op.results);
  }
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const OperandInfo& operand = op.operand(i);
    const TensorType& type = graph.type(node.inputs[i]);
    if (type.rank() < operand.min_rank || type.rank() > operand.max_rank) {
      const bool low = type.rank() < operand.min_rank;
      broken(Rule::kOperandRank, "{} is {}, but its rank must be {}{}", operand.name, to_string(type),
             operand.min_rank == operand.max_rank ? ""
             : low                                ? "at least "
                                                  : "at most ",
             low ? operand.min_rank : operand.max_rank);
    }
    if (operand.is_single && type.shape[0] != 1) {
      broken(Rule::kOperandSize, "{} is {}, but its shape must be [1]", operand.name, to_string(type));
    }
  }
}

void check_attributes(const Node& node) {
  for (const AttributeField& field : info(node.op).attributes) {
    std::visit(
        [&]<class T>(T Attributes::* member) {
          const T& value = node.attributes.*member;
          if constexpr (std::is_same_v<T, IntList>) {
            if (field.length != 0 && std::ssize(value) != field.length) {
              broken(Rule::kAttribute, "{} has {} values, but {} are expected", field.name, value.size(), field.length);
            }
          } else if constexpr (AttributeEnum<T> && !std::is_same_v<T, NanMode>) {  // Integers have no NaN to treat.
            if (value == T::kUnset) broken(Rule::kAttribute, "{} is not set", field.name);
          }
        },
        field.member);
  }
}

void check_types(const Graph& graph, const Node& node) {
  if (type_row_of(graph, node) != nullptr) return;
  std::string types;
  for (const ValueId id : node.inputs) {
    types += fmt::format("{}{}", types.empty() ? "" : ", ", name_of(graph.type(id).dtype));
  }
  const DType acc = node.attributes.acc_type;
  broken(Rule::kTypeRow, "the operator has no form ({}) -> {}{}{}", types, name_of(graph.type(node.output()).dtype),
         acc == DType::kNone ? "" : " with acc_type ", acc == DType::kNone ? "" : name_of(acc));
}

/// The ERROR_IF conditions.
void check_legal(const Graph& graph, const Node& node) {
  check_operands(graph, node);
  check_attributes(node);
  check_types(graph, node);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (const OperandInfo& operand = info(node.op).operand(i);
        operand.is_constant && !graph.is_constant(node.inputs[i])) {
      fail({ErrorKind::kUnsupported, "the dynamic extension"},
           "not supported: the dynamic extension ({} is not a constant)", operand.name);
    }
  }
  const Shape expected = result_shape(graph, node);
  if (const Shape& stated = graph.type(node.output()).shape; stated != expected) {
    broken(Rule::kOutputShape, "the result has shape {}, but the operands give {}", format_list(stated),
           format_list(expected));
  }
}

void check_size(const Value& value) {
  const TensorType& type = value.type;
  if (type.dtype == DType::kShape) return;
  if (type.size() == 0) broken(Rule::kEmptyDimension, "%{} is {}, which has no elements", value.name, to_string(type));
  if (type.rank() > level::kMaxRank) {
    broken(Rule::kLevelRank, "%{} has rank {}, above the level's {}", value.name, type.rank(), level::kMaxRank);
  }
  if (type.size() * divide_up(info(type.dtype).bits, 8) > level::kMaxBytes) {
    broken(Rule::kLevelSize, "%{} is {}, larger than the level's {} bytes", value.name, to_string(type),
           level::kMaxBytes);
  }
}

void check_window_level(const Graph& graph, const Node& node) {
  const Shape& input = graph.type(node.inputs[0]).shape;
  const Shape& weight = info(node.op).family == Family::kPool ? input : graph.type(node.inputs[1]).shape;
  for (const WindowAxis& axis : window_of(node.op, node.attributes, input, weight)) {
    if (const int64_t most = std::max({axis.kernel * axis.dilation, axis.pad_before, axis.pad_after});
        most > level::kMaxKernel) {
      broken(Rule::kLevelKernel, "a dilated kernel or padding of {} is above the level's {}", most, level::kMaxKernel);
    }
    if (axis.stride > level::kMaxStride) {
      broken(Rule::kLevelStride, "stride {} is above the level's {}", axis.stride, level::kMaxStride);
    }
  }
}

/// The level limits, and the REQUIRE conditions on constant operands.
void check_predictable(const Graph& graph, const Node& node) {
  const auto constant = [&](size_t operand) -> const Tensor& { return graph.constant(node.inputs[operand]); };
  const DType in = graph.type(node.inputs[0]).dtype;
  switch (info(node.op).family) {
    case Family::kPool:
    case Family::kConvolution: check_window_level(graph, node); break;
    case Family::kConcat:
      if (node.inputs.size() > level::kMaxList) {
        broken(Rule::kLevelList, "{} inputs are more than the level's {}", node.inputs.size(), level::kMaxList);
      }
      break;
    case Family::kResize:
      if (const Tensor& scale = constant(1); std::max(scale[0] / scale[1], scale[2] / scale[3]) > level::kMaxScale) {
        broken(Rule::kLevelScale, "scale {} is above the level's {}", format_list(scale.values()), level::kMaxScale);
      }
      break;
    case Family::kTable:
      if (const int64_t size = in == DType::kInt8 ? 256 : 513; constant(1).size() != size) {
        broken(Rule::kTableSize, "the table has {} entries, but {} are expected", constant(1).size(), size);
      }
      break;
    case Family::kMul:
      if (const int64_t shift = constant(2)[0], most = in == DType::kInt32 ? 63 : 0; shift < 0 || shift > most) {
        broken(Rule::kMulShift, "shift {} is outside [0, {}] for {}", shift, most, name_of(in));
      }
      break;
    case Family::kRescale:
      if (const int64_t least = range_of(constant(1)).min; least < 0) {
        broken(Rule::kScaleMultiplier, "multiplier {} is negative", least);
      }
      if (const auto [least, most] = range_of(constant(2)); least < 2 || most > 62) {
        broken(Rule::kScaleShift, "shift {} is outside [2, 62]", least < 2 ? least : most);
      }
      break;
    default: break;
  }
}

void check_node(const Graph& graph, const Node& node) {
  check_legal(graph, node);
  check_predictable(graph, node);
}

void check_int4_range(const Value& value) {
  if (value.type.dtype == DType::kInt4 && value.constant && range_of(*value.constant).min < info(DType::kInt4).min) {
    broken(Rule::kInt4Range, "%{} holds -8, but i4 goes from -7 to 7", value.name);
  }
}

}  // namespace

const TypeRow* type_row_of(const Graph& graph, const Node& node) {
  const OpInfo& op = info(node.op);
  for (const TypeRow& row : op.rows) {
    bool matches = graph.type(node.output()).dtype == row.out && node.attributes.acc_type == row.acc;
    for (size_t i = 0; matches && i < node.inputs.size(); ++i) {
      matches = graph.type(node.inputs[i]).dtype == slot_type(op.operand(i).type, row, node.attributes);
    }
    if (matches) return &row;
  }
  return nullptr;
}

Result<void> verify(const Graph& graph) {
  return attempt([&] {
    check_dataflow(graph);
    check_supported(graph);
    // An operator stops at its first ERROR_IF, but the graph goes on, and a failed REQUIRE elsewhere overrides the
    // error.
    std::optional<Error> first_error;
    for (const Node& node : graph.nodes) {
      const Result<void> verdict = attempt([&] { check_node(graph, node); });
      if (verdict) continue;
      const Error error = verdict.error().in(describe(graph, node));
      if (error.kind() != ErrorKind::kInvalid) throw Error(error);
      if (!first_error) first_error = error;
    }
    if (first_error) throw Error(*first_error);
    check_fusion(graph);
    std::ranges::for_each(graph.values, check_int4_range);
    std::ranges::for_each(graph.values, check_size);
  });
}

}  // namespace tosafuzz::tosa
