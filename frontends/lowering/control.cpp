// Variables, and layers that call subgraphs.

#include <algorithm>

#include "frontends/lowering/site.h"

namespace tosafuzz::frontends {
namespace {

const tosa::Variable& declared(Variables& variables, const std::string& name, const TensorInfo& like) {
  auto found = std::ranges::find(variables, name, &tosa::Variable::name);
  if (found == variables.end()) {
    if (element_count(like.shape) == 0) unsupported("tensors without elements");
    found = variables.insert(found, {name, tosa_type_of(like), held(like, from_bytes(like, initial_bytes(like)))});
  }
  if (found->type.dtype != tosa_type_of(like).dtype) {
    fail(ErrorKind::kBadInput, "'{}' has another type than its variable", like.name);
  }
  return *found;
}

std::vector<tosa::TensorType> types_of(const tosa::Graph& graph, std::span<const ValueId> ids) {
  std::vector<tosa::TensorType> types;
  types.reserve(ids.size());
  for (const ValueId id : ids) types.push_back(graph.type(id));
  return types;
}

std::vector<tosa::TensorType> result_types(const tosa::Subgraph& inner) {
  return types_of(*inner.graph, inner.graph->outputs);
}

/// Adds COND_IF or WHILE_LOOP. Its results are those of its second subgraph.
Results call(const Site& s, Op op, const std::vector<ValueId>& operands, const tosa::Attributes& a) {
  const Network& inner = *s.layer.subgraphs.back();
  const auto type_in = [](const Network& network) {
    return [&network](TensorId id) { return network.tensors[id].type; };
  };
  if (!std::ranges::equal(s.layer.outputs, inner.outputs, {}, type_in(s.network), type_in(inner))) {
    fail(ErrorKind::kBadInput, "its results are not of the types that its subgraph gives");
  }
  return s.e.add_typed(op, operands, result_types(a.second_graph), a);
}

std::vector<ValueId> all_operands(const Site& s) {
  std::vector<ValueId> operands;
  operands.reserve(s.layer.inputs.size());
  for (size_t k = 0; k < s.layer.inputs.size(); ++k) operands.push_back(s.x(k));
  return operands;
}

void expect_condition(const std::vector<tosa::TensorType>& types) {
  if (types.size() != 1 || types[0].dtype != DType::kBool || types[0].size() != 1) {
    fail(ErrorKind::kBadInput, "its condition must be one bool");
  }
}

}  // namespace

ValueId read_variable(Emitter& e, Variables& variables, const std::string& name, const TensorInfo& like) {
  return e.add_typed(Op::kVariableRead, {}, {declared(variables, name, like).type}, {.name = name}).front();
}

void write_variable(Emitter& e, Variables& variables, const std::string& name, const TensorInfo& like, ValueId value) {
  const tosa::TensorType type = declared(variables, name, like).type;
  if (type.size() != e.size(value)) unsupported("a variable whose size changes");
  e.add_typed(Op::kVariableWrite, {e.reshape(value, type.shape)}, {}, {.name = name});
}

/// The handle names its variable already, so there is nothing to compute.
Results lower_var_handle(const Site& s) {
  if (s.layer.outputs.size() != 1 || !is_handle(s.out())) fail(ErrorKind::kBadInput, "its result must be one handle");
  return {};
}

Results lower_read_variable(const Site& s) {
  const ValueId value = read_variable(s.e, s.variables, variable_name(s.in(0)), s.out());
  return {element_count(s.out().shape) == s.e.size(value) ? s.e.reshape(value, s.out().shape) : value};
}

Results lower_assign_variable(const Site& s) {
  write_variable(s.e, s.variables, variable_name(s.in(0)), s.in(1), s.x(1));
  return {};
}

Results lower_call_once(const Site& s) {
  const tosa::Subgraph first_time = s.subgraph(0, {});
  if (!s.layer.outputs.empty() || !first_time.graph->outputs.empty()) fail(ErrorKind::kBadInput, "it has a result");
  // The flag is named after the variables that the call sets, so that it keeps its name in any part of the network.
  std::string name = "called";
  for (const TensorInfo& tensor : s.layer.subgraphs.front()->tensors) {
    if (!tensor.variable.empty()) name += "/" + tensor.variable;
  }
  const TensorInfo flag{name, kInt8, {1}};
  const ValueId has_run = s.e.cast(read_variable(s.e, s.variables, name, flag), DType::kBool);
  // Both branches give the flag's new value, since Arm's reference model refuses a COND_IF without a result.
  const auto branch = [&](tosa::Graph graph) {
    graph.outputs = {graph.add_constant(Tensor::filled(tosa_type_of(flag), 1))};
    return tosa::Subgraph{std::make_shared<tosa::Graph>(std::move(graph))};
  };
  const tosa::Attributes a{.first_graph = branch({}), .second_graph = branch(*first_time.graph)};
  write_variable(s.e, s.variables, name, flag, s.e.add_typed(Op::kCondIf, {has_run}, {tosa_type_of(flag)}, a).front());
  return {};
}

Results lower_if(const Site& s) {
  expect_condition({s.e.graph.type(s.x(0))});
  const std::vector<TensorId> given(s.layer.inputs.begin() + 1, s.layer.inputs.end());
  const tosa::Attributes a{.first_graph = s.subgraph(0, given), .second_graph = s.subgraph(1, given)};
  if (result_types(a.first_graph) != result_types(a.second_graph)) s.refuse("whose branches give different shapes");
  return call(s, Op::kCondIf, all_operands(s), a);
}

Results lower_while(const Site& s) {
  const std::vector<ValueId> operands = all_operands(s);
  const tosa::Attributes a{.first_graph = s.subgraph(0, s.layer.inputs), .second_graph = s.subgraph(1, s.layer.inputs)};
  expect_condition(result_types(a.first_graph));
  if (result_types(a.second_graph) != types_of(s.e.graph, operands)) s.refuse("whose body changes a shape");
  return call(s, Op::kWhileLoop, operands, a);
}

}  // namespace tosafuzz::frontends
