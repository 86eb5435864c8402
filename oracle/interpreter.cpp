#include "oracle/interpreter.h"

#include <algorithm>

#include "formats/limits.h"
#include "oracle/bounds/operators.h"
#include "oracle/dispatch.h"
#include "oracle/equivalent.h"
#include "oracle/schedule.h"
#include "tosa/floats.h"
#include "tosa/invocations.h"
#include "tosa/verifier.h"

namespace tosafuzz::oracle {
namespace {

/// Null if it allows nothing that the value itself does not.
BoundsPtr unless_exact(Bounds bounds, const Tensor& value) {
  const bool is_float = info(value.dtype()).is_float;
  const auto is_exact = [&](const Span& span) {
    return span.is_point() && (!is_float || span.nan || std::signbit(span.low) == std::signbit(span.high));
  };
  bool same = std::ranges::all_of(bounds.spans, is_exact);
  for (int64_t i = 0; same && is_float && i < value.size(); ++i) {
    const double number = to_number(value.dtype(), value[i]);
    same = std::isnan(number) ? bounds.spans[i].nan : bounds.spans[i].holds(number);
  }
  return same ? nullptr : std::make_shared<Bounds>(std::move(bounds));
}

bool is_true(const Bounded& condition) {
  if (condition.bounds) depends_on_rounding();
  return condition.value[0] != 0;
}

std::vector<Bounded> bind_inputs(const tosa::Graph& graph, std::span<const Tensor> inputs) {
  if (inputs.size() != graph.inputs.size()) {
    fail(ErrorKind::kBadInput, "the graph has {} inputs, but {} are given", graph.inputs.size(), inputs.size());
  }
  std::vector<Bounded> bound;
  for (const Tensor& given : inputs) {
    const tosa::Value& input = graph.values[graph.inputs[bound.size()]];
    if (given.type() != input.type) {
      fail(ErrorKind::kBadInput, "input %{} is {}, but {} is given", input.name, to_string(input.type),
           to_string(given.type()));
    }
    bound.push_back({given});
  }
  return bound;
}

}  // namespace

Interpreter::Interpreter(std::span<const tosa::Variable> variables, Settings settings) : settings_(settings) {
  for (const tosa::Variable& variable : variables) declare(variable);
}

void Interpreter::declare(const tosa::Variable& variable) {
  variables_[variable.name] = variable.initial ? std::optional(Bounded{*variable.initial}) : std::nullopt;
}

void Interpreter::count_work(int64_t steps) {
  if (open_loops_ == 0) return;
  loop_work_ += 1 + steps / formats::kStepsPerLoopWork;
  check_limit(formats::Limit::kLoopWork, loop_work_, formats::kBeyondLimit, "loops run more");
}

Bounded Interpreter::on_tensors(const BoundedCall& call) {
  bool is_exact = call.attributes.rounding_mode != tosa::Rounding::kInexact;
  for (size_t k = 0; k < call.operands.size(); ++k) {
    if (call.is_exact(k)) continue;
    if (tosa::info(call.op).operand(k).is_constant) depends_on_rounding();
    is_exact = false;
  }
  if (has_equivalent(call)) return on_tensors(Equivalent(call).call());
  if (open_loops_ > 0) count_work(std::max(steps_of(call), call[0].size()));
  Bounded result{compute(call, settings_.path)};
  if (!settings_.bounds) return result;
  if (computes_with_floats(call)) {
    result.bounds = unless_exact({float_spans(call)}, result.value);
  } else if (!is_exact) {
    result.bounds = unless_exact(other_bounds(call), result.value);
  }
  return result;
}

std::vector<Bounded> Interpreter::control_flow(const tosa::Node& node, std::vector<Bounded> operands) {
  const tosa::Graph& first = *node.attributes.first_graph.graph;
  const tosa::Graph& second = *node.attributes.second_graph.graph;
  if (node.op == Op::kCondIf) {
    const bool condition = is_true(operands.front());
    operands.erase(operands.begin());
    const tosa::Graph& taken = condition ? first : second;
    return run_on(taken, Schedule(taken), std::move(operands));
  }
  const Schedule condition(first), body(second);
  ++open_loops_;
  while (is_true(run_on(first, condition, operands).front())) {
    check_limit(formats::Limit::kLoopTrips, ++loop_trips_, formats::kBeyondLimit, "loops run more");
    count_work(0);
    operands = run_on(second, body, std::move(operands));
  }
  --open_loops_;
  return operands;
}

std::vector<Bounded> Interpreter::step(const tosa::Graph& graph, const tosa::Node& node, tosa::Operands operands,
                                       std::span<const BoundsPtr> operand_bounds) {
  const auto operand = [&](size_t k) {
    return Bounded{*operands[k], operand_bounds.empty() ? nullptr : operand_bounds[k]};
  };
  std::vector<Bounded> results;
  const tosa::Family family = tosa::info(node.op).family;
  if (family == tosa::Family::kCustom) unsupported("evaluating a CUSTOM operator");
  if (family == tosa::Family::kControlFlow) {
    for (size_t k = 0; k < operands.size(); ++k) results.push_back(operand(k));
    return control_flow(node, std::move(results));
  }
  if (family == tosa::Family::kVariable) {
    count_work(0);
    std::optional<Bounded>& variable = variables_[node.attributes.name];
    if (node.op == Op::kVariableWrite) variable = operand(0);
    if (!variable) broken(tosa::Rule::kVariableUnset, "the variable '{}' has no value yet", node.attributes.name);
    results.resize(node.outputs.size(), *variable);
    return results;
  }
  if (!is_simple(graph, node)) check_operand_values(graph, node, operands, settings_.level);
  if (family == tosa::Family::kShape) {
    count_work(0);
    if (node.op == Op::kSliceShape && (operand(1).bounds || operand(2).bounds)) depends_on_rounding();
    if (auto shape = evaluate_shape_operator(graph, node, operands, settings_.level)) {
      results.push_back({std::move(*shape)});
    }
    return results;
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const Call call{
        node.op, node.attributes, operands, graph.type(node.outputs[i]), i, graph.type(node.output()).dtype};
    results.push_back(on_tensors({call, operand_bounds, settings_.suite, settings_.path}));
  }
  return results;
}

std::vector<Bounded> Interpreter::run_on(const tosa::Graph& graph, const Schedule& schedule,
                                         std::vector<Bounded> inputs, vector::Team* team) {
  count_work(std::ssize(graph.values));
  // The inputs have the first slots.
  std::vector<Bounded> slots = std::move(inputs);
  slots.resize(schedule.slot_count);
  const auto slot = [&](tosa::ValueId id) -> Bounded& { return slots[schedule.slots[id]]; };
  const auto value = [&](tosa::ValueId id) { return graph.is_constant(id) ? &graph.constant(id) : &slot(id).value; };
  const auto bounds = [&](tosa::ValueId id) { return graph.is_constant(id) ? nullptr : slot(id).bounds; };

  std::vector<const Tensor*> operands;
  std::vector<BoundsPtr> operand_bounds;
  const auto take = [&](const Schedule::Step& own) {
    const tosa::Node& node = *own.node;
    if (const vector::Layer* layer = own.layer) {
      slot(layer->output).value = layer->run(*value(layer->inputs[0]), *value(layer->inputs[1]), *team);
      return;
    }
    operands.resize(node.inputs.size());
    std::ranges::transform(node.inputs, operands.begin(), value);
    if (settings_.bounds) {
      operand_bounds.resize(node.inputs.size());
      std::ranges::transform(node.inputs, operand_bounds.begin(), bounds);
    }
    if (own.is_simple) {
      const Call call{node.op, node.attributes, operands, graph.type(node.output())};
      slot(node.output()) = on_tensors({call, operand_bounds, settings_.suite, settings_.path});
      return;
    }
    std::vector<Bounded> results = step(graph, node, operands, operand_bounds);
    for (size_t i = 0; i < results.size(); ++i) slot(node.outputs[i]) = std::move(results[i]);
  };
  size_t released = 0;
  for (const Schedule::Step& own : schedule.steps) {
    with_context([&] { return describe(graph, *own.node); }, [&] { take(own); });
    for (; released < own.released_end; ++released) slots[schedule.released[released]] = {};
  }

  std::vector<Bounded> outputs;
  outputs.reserve(graph.outputs.size());
  for (const tosa::ValueId id : graph.outputs) outputs.push_back({*value(id), bounds(id)});
  return outputs;
}

std::vector<Bounded> Interpreter::run(const tosa::Graph& graph, std::span<const Tensor> inputs) {
  loop_trips_ = loop_work_ = 0;
  return run_on(graph, Schedule(graph), bind_inputs(graph, inputs));
}

std::vector<Tensor> Interpreter::invoke(const tosa::Graph& graph, std::span<const Tensor> inputs,
                                        const Schedule& schedule, int threads, State* state) {
  for (const tosa::Variable& variable : graph.variables) {
    if (state == nullptr || !state->contains(variable.name)) continue;
    const Tensor& kept = state->at(variable.name);
    if (kept.dtype() != variable.type.dtype || kept.size() != variable.type.size()) {
      unsupported("a variable whose size changes");
    }
    variables_[variable.name] = Bounded{kept.reshaped(variable.type.shape)};
  }
  vector::Team team(threads);
  std::vector<Tensor> results = invoke_all(graph, inputs, [&](std::span<const Tensor> own) {
    loop_trips_ = loop_work_ = 0;
    std::vector<Tensor> outputs;
    outputs.reserve(graph.outputs.size());
    for (Bounded& output : run_on(graph, schedule, bind_inputs(graph, own), &team)) {
      outputs.push_back(std::move(output.value));
    }
    return outputs;
  });
  for (const auto& [name, variable] : variables_) {
    if (state != nullptr && variable) (*state)[name] = variable->value;
  }
  return results;
}

}  // namespace tosafuzz::oracle
