#include "generators/invalid.h"

#include <algorithm>

#include "generators/mutations.h"
#include "generators/steps.h"
#include "oracle/oracle.h"
#include "tosa/shape_rules.h"
#include "tosa/verifier.h"

namespace tosafuzz::generators {
namespace {

/// Leaves the last node, and what leads up to it.
void keep_only_last(GeneratedCase& made) {
  tosa::Graph& graph = made.graph;
  const tosa::Node last = graph.nodes.back();
  graph.outputs = last.outputs;
  std::vector<bool> live = live_values(graph);
  if (graph.outputs.empty()) {  // A case must have one.
    graph.outputs.push_back(graph.add_constant(Tensor::filled({DType::kInt32, {1}}, 0), "result"));
    live.push_back(true);
  }
  std::erase_if(graph.nodes, [&](const tosa::Node& node) { return !is_live(node, live); });
  for (size_t i = graph.inputs.size(); i-- > 0;) {
    if (live[graph.inputs[i]]) continue;
    graph.inputs.erase(graph.inputs.begin() + i);
    made.inputs.erase(made.inputs.begin() + i);
  }
  made.expected.clear();
}

/// A valid case that ends in this form.
GeneratedCase ending_in(Choices& choices, const Support& support, Form form, int most_operators) {
  Builder b(choices, support, {.sizes = choices.one_of({Sizes::kUsual, Sizes::kTiny, Sizes::kRound})});
  const int before = choices.percent(50) ? 0 : std::min(most_operators - 1, 3);
  if (before > 0) b.try_to(before, [&] { begin_branch(b); });
  const int first = b.operator_count();
  add_form(b, form, b.latest_result());
  GeneratedCase made = std::move(b).finish();
  std::vector<tosa::Node>& nodes = made.graph.nodes;
  const auto found = std::ranges::find(nodes.begin() + first, nodes.end(), form.op, &tosa::Node::op);
  if (found == nodes.end()) throw Rejected();
  nodes.erase(found + 1, nodes.end());
  return made;
}

void refit_results(tosa::Graph& graph, tosa::Rule rule) {
  const tosa::Node& node = graph.nodes.back();
  if (rule == tosa::Rule::kOutputShape || info(node.op).family == tosa::Family::kControlFlow) return;
  tosa::StaticValues values(graph);
  for (const tosa::Node& earlier : std::span(graph.nodes).first(graph.nodes.size() - 1)) {
    values.pass(earlier, tosa::kLevel8K);
  }
  const Result<Shape> shape = attempt([&] {
    check_signature(graph, node, tosa::kLevel8K);
    return result_shape(graph, node, values.operands_of(node), rule);
  });
  if (!shape || element_count(*shape) == 0) return;
  for (const ValueId id : node.outputs) graph.values[id].type.shape = *shape;
}

/// Where the verifier can look past the rule, the graph must then be valid. A level limit would excuse the target.
bool breaks_only(const tosa::Graph& graph, tosa::Rule rule) {
  const std::string_view label = tosa::all_rules()[static_cast<size_t>(rule)].label;
  const Result<void> verdict = verify(graph);
  const Result<void> waived = verify(graph, tosa::kLevel8K, rule);
  const auto is_within_level = [](const tosa::Value& value) { return value.type.rank() <= tosa::kLevel8K.max_rank; };
  return !verdict && verdict.error().label() == label && (waived || waived.error().label() == label) &&
         std::ranges::all_of(graph.values, is_within_level);
}

std::optional<GeneratedCase> try_mutation(Choices& choices, const Support& support, const InvalidMutation& mutation,
                                          Op op, int most_operators) {
  std::vector<Form> forms;
  std::ranges::copy_if(support.forms, std::back_inserter(forms), [&](Form form) { return form.op == op; });
  for (int tries = 0; tries < 200; ++tries) {
    try {
      GeneratedCase made = ending_in(choices, support, choices.one_of(forms), most_operators);
      mutation.commit({made, choices});
      refit_results(made.graph, mutation.rule);
      keep_only_last(made);
      if (!breaks_only(made.graph, mutation.rule) || std::ssize(made.graph.nodes) > std::max(most_operators, 2)) {
        continue;
      }
      made.broken_rule = tosa::all_rules()[static_cast<size_t>(mutation.rule)].label;
      return made;
    } catch (const Rejected&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace

GeneratedCase generate_invalid(Choices& choices, const Support& support, uint64_t number, int most_operators) {
  std::vector<std::pair<const InvalidMutation*, std::vector<Op>>> ways;
  for (const InvalidMutation& mutation : invalid_mutations()) {
    std::vector<Op> ops;
    for (const Form& form : support.forms) {
      if (mutation.applies(info(form.op)) && (ops.empty() || ops.back() != form.op)) ops.push_back(form.op);
    }
    if (!ops.empty()) ways.emplace_back(&mutation, std::move(ops));
  }
  // Some ways need a type that `support` lacks.
  for (size_t skipped = 0; skipped < ways.size(); ++skipped) {
    const auto& [mutation, ops] = ways[(number + skipped) % ways.size()];
    const Op op = ops[(number / ways.size() + number % ways.size()) % ops.size()];
    if (auto made = try_mutation(choices, support, *mutation, op, most_operators)) return std::move(*made);
  }
  unsupported("negative tests of these operators");
}

GeneratedCase last_operator_alone(const GeneratedCase& invalid) {
  GeneratedCase alone = invalid;
  tosa::Graph& graph = alone.graph;
  const tosa::Node last = graph.nodes.back();
  graph.nodes.pop_back();
  graph.outputs = last.inputs;
  const Result<std::vector<Tensor>> operands = oracle::run(graph, alone.inputs);
  if (!operands) return invalid;
  graph.nodes = {last};
  graph.variables.clear();
  for (size_t k = 0; k < last.inputs.size(); ++k) {
    const ValueId id = last.inputs[k];
    if (graph.type(id).dtype == DType::kShape) graph.values[id].constant = (*operands)[k];
    if (graph.is_constant(id) || std::ranges::count(graph.inputs, id) > 0) continue;
    graph.inputs.push_back(id);
    alone.inputs.push_back((*operands)[k]);
  }
  if (last.outputs.empty()) return invalid;
  keep_only_last(alone);
  return alone;
}

}  // namespace tosafuzz::generators
