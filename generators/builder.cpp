#include "generators/builder.h"

#include <algorithm>

#include "oracle/oracle.h"
#include "tosa/shape_rules.h"

namespace tosafuzz::generators {

const tosa::Node* Builder::producer(ValueId id) const {
  const auto found = std::ranges::find(graph_.nodes, id, &tosa::Node::output);
  return found != graph_.nodes.end() ? &*found : nullptr;
}

Tensor Builder::draw(TensorType type, ValueRange range) {
  const Values values = choices.percent(65) ? style.values : choices.percent(20) ? Values::kEnds : Values::kUniform;
  return aimed_tensor(choices.seed(), std::move(type), range, values);
}

int64_t Builder::draw_zero_point(DType type) {
  if (type != DType::kInt8 || !choices.percent(style.zero_points)) return 0;
  if (choices.percent(15)) return choices.one_of<int64_t>({-128, 127});
  return choices.percent(30) ? choices.between(-128, 127) : choices.between(-24, 24);
}

ValueId Builder::add_value(char prefix, Tensor value, bool is_variable) {
  const ValueId id = graph_.add_value({prefix + std::to_string(known_.size()), value.type(), std::nullopt});
  const ValueRange values = range_of(value);
  known_.push_back({std::move(value), values, is_variable});
  return id;
}

ValueId Builder::input(Tensor value) {
  graph_.inputs.push_back(add_value('x', std::move(value), true));
  return graph_.inputs.back();
}

ValueId Builder::constant(Tensor value) {
  for (ValueId id = 0; id < std::ssize(known_); ++id) {
    if (known_[id].tensor.size() == value.size() && graph_.values[id].constant == value && !choices.percent(30)) {
      return id;
    }
  }
  const ValueId id = add_value('c', value, false);
  graph_.values[id].constant = std::move(value);
  return id;
}

ValueId Builder::add(Op op, std::vector<ValueId> operands, DType result, Attributes attributes) {
  const ValueId id = add_value('t', {}, false);
  tosa::Node node{op, std::move(operands), {id}, std::move(attributes)};
  TensorType& type = graph_.values[id].type;
  type.dtype = result;
  type.shape = tosa::result_shape(graph_, node);
  if (type.size() > budget().result_elements || !support.allows(graph_, node)) throw Rejected();

  Known& known = known_[id];
  std::vector<const Tensor*> values;
  for (const ValueId operand : node.inputs) {
    values.push_back(&known_[operand].tensor);
    known.is_variable = known.is_variable || known_[operand].is_variable;
  }
  Result<Tensor> computed = oracle::evaluate(node, values, type);
  if (!computed) {
    if (computed.error().kind() == ErrorKind::kUnpredictable) throw Rejected();
    throw Error(computed.error());
  }
  known.tensor = std::move(*computed);
  known.range = range_of(known.tensor);
  // A few dull results stay, since saturation is worth testing too.
  if (is_dull(known.tensor, known.range) && !choices.percent(8)) throw Rejected();

  for (const ValueId operand : node.inputs) ++known_[operand].uses;
  graph_.nodes.push_back(std::move(node));
  if (veto_ && veto_(graph_, graph_.nodes.back())) throw Rejected();
  return id;
}

bool Builder::is_reusable(ValueId id) const {
  return !graph_.is_constant(id) && (support.stored_int48 || dtype(id) != DType::kInt48);
}

std::optional<ValueId> Builder::pick_value(const Filter& filter) {
  std::vector<ValueId> candidates;
  std::vector<int> weights;
  for (ValueId id = 0; id < std::ssize(known_); ++id) {
    if (!is_reusable(id) || !filter(id)) continue;
    candidates.push_back(id);
    weights.push_back(known_[id].uses == 0 ? 6 : 1);
  }
  return candidates.empty() ? std::nullopt : std::optional(candidates[choices.weighted(weights)]);
}

std::optional<ValueId> Builder::pick_constant(const Filter& filter) {
  std::vector<ValueId> candidates;
  for (ValueId id = 0; id < std::ssize(known_); ++id) {
    if (graph_.is_constant(id) && filter(id)) candidates.push_back(id);
  }
  return candidates.empty() ? std::nullopt : std::optional(choices.one_of(candidates));
}

std::optional<ValueId> Builder::latest_result() const {
  for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
    if (known_[node->output()].is_variable && is_reusable(node->output())) return node->output();
  }
  return std::nullopt;
}

void Builder::try_to(int most_operators, const std::function<void()>& body) {
  const size_t values = known_.size();
  const size_t nodes = graph_.nodes.size();
  const size_t inputs = graph_.inputs.size();
  const auto kept = [&] {
    try {
      body();
      return operator_count() <= most_operators;
    } catch (const Rejected&) {
      return false;
    }
  };
  if (kept()) return;
  for (; graph_.nodes.size() > nodes; graph_.nodes.pop_back()) {
    for (const ValueId operand : graph_.nodes.back().inputs) --known_[operand].uses;
  }
  graph_.values.resize(values);
  graph_.inputs.resize(inputs);
  known_.resize(values);
}

GeneratedCase Builder::finish() && {
  std::erase_if(graph_.inputs, [&](ValueId id) { return known_[id].uses == 0; });
  for (const tosa::Node& node : graph_.nodes) {
    const ValueId id = node.output();
    if (known_[id].uses == 0 || (is_reusable(id) && (known_[id].is_exposed || choices.percent(style.inner_outputs)))) {
      graph_.outputs.push_back(id);
      if (known_[id].uses > 0 && veto_ && veto_(graph_, node)) graph_.outputs.pop_back();
    }
  }
  // The order in which a graph lists its ends need not be the order of their use.
  for (std::vector<ValueId>* ends : {&graph_.inputs, &graph_.outputs}) {
    if (!choices.percent(30)) continue;
    const std::vector<ValueId> listed = *ends;
    std::ranges::transform(choices.permutation(std::ssize(listed)), ends->begin(),
                           [&](int64_t i) { return listed[i]; });
  }
  GeneratedCase result;
  for (const ValueId id : graph_.inputs) result.inputs.push_back(tensor(id));
  for (const ValueId id : graph_.outputs) result.expected.push_back(tensor(id));
  result.graph = std::move(graph_);
  return result;
}

}  // namespace tosafuzz::generators
