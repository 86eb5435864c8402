#include "generators/builder.h"

#include <algorithm>

#include "tosa/floats.h"
#include "tosa/shape_rules.h"

namespace tosafuzz::generators {
namespace {

/// Whether so much is allowed for most elements that a comparison would say little. The bound of one operator can be
/// wide, but is the best there is; only what grows from several is held against a result.
bool is_vague(const oracle::Bounded& result, bool has_exact_operands) {
  if (!result.bounds) return false;
  double typical = 0;
  for (const double number : numbers_of(result.value)) typical += std::isfinite(number) ? std::fabs(number) : 0;
  typical /= static_cast<double>(result.value.size());
  const double most = has_exact_operands ? 1e300 : typical / 4;
  const auto is_wide = [&](const oracle::Span& span) { return span.high - span.low > most; };
  return 2 * std::ranges::count_if(result.bounds->spans, is_wide) > result.value.size();
}

}  // namespace

Builder::Builder(Choices& source, const Support& limits, Style own, Veto veto, const Tally* earlier)
    : choices(source),
      support(limits),
      style(std::move(own)),
      seen(earlier),
      veto_(std::move(veto)),
      interpreter_({}, {.bounds = (limits.scope & (tosa::part::kFloat | tosa::part::kInexactRound)) != 0}) {}

const tosa::Node* Builder::producer(ValueId id) const {
  const auto gives_it = [&](const tosa::Node& node) { return std::ranges::count(node.outputs, id) > 0; };
  const auto found = std::ranges::find_if(graph_.nodes, gives_it);
  return found != graph_.nodes.end() ? &*found : nullptr;
}

Tensor Builder::draw(TensorType type, ValueRange range) {
  if (style.splats > 0 && choices.percent(style.splats)) {
    const Values values = choices.one_of({Values::kEnds, Values::kSmall, Values::kUniform});
    const int64_t element = aimed_tensor(choices.seed(), {type.dtype, {}}, range, values)[0];
    return Tensor::filled(std::move(type), element);
  }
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
  const ValueRange values = value_range(value);
  known_.push_back({std::move(value), values, is_variable});
  return id;
}

ValueId Builder::input(Tensor value) {
  if (depth_ > 0 || (style.constant_inputs > 0 && choices.percent(style.constant_inputs))) {
    return constant(std::move(value));
  }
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

/// Draws what the emitters leave alone, because only some scopes have it.
void Builder::vary(tosa::Node& node) {
  Attributes& a = node.attributes;
  const tosa::OpInfo& op = info(node.op);
  const auto has = [&](tosa::Parts part) { return (support.scope & part) != 0; };
  if (a.rounding_mode == tosa::Rounding::kDouble && !has(tosa::part::kDoubleRound)) {
    a.rounding_mode = tosa::Rounding::kSingle;
  }
  if (node.op == Op::kRescale && has(tosa::part::kInexactRound) && choices.percent(20)) {
    a.rounding_mode = tosa::Rounding::kInexact;
  }
  if (info(dtype(node.inputs.front())).is_float) {
    if (std::ranges::count(op.attributes, "nan_mode", &tosa::AttributeField::name) > 0) {
      a.nan_mode = choices.one_of({tosa::NanMode::kPropagate, tosa::NanMode::kIgnore});
    }
    if (op.family == tosa::Family::kConvolution) a.local_bound = choices.percent(60);
  }
  if (!has(tosa::part::kDynamic) || op.family == tosa::Family::kShape || !op.operands.back().is_constant) return;
  const bool has_window = op.family == tosa::Family::kConvolution || op.family == tosa::Family::kPool;
  if (!support.dynamic_products && (has_window || op.family == tosa::Family::kMatmul)) return;
  for (size_t k = 0; k < node.inputs.size(); ++k) {
    ValueId& id = node.inputs[k];
    if (op.operand(k).is_constant && dtype(id) != DType::kShape && graph_.is_constant(id) && choices.percent(6)) {
      id = input(tensor(id));
    }
  }
}

void Builder::compute(const tosa::Node& node, Check check) {
  std::vector<const Tensor*> values;
  std::vector<oracle::BoundsPtr> operand_bounds;
  bool is_variable = node.inputs.empty();
  for (const ValueId operand : node.inputs) {
    values.push_back(&known_[operand].tensor);
    operand_bounds.push_back(known_[operand].bounds);
    is_variable = is_variable || known_[operand].is_variable;
  }
  Result<std::vector<oracle::Bounded>> results =
      attempt([&] { return interpreter_.step(graph_, node, values, operand_bounds); });
  if (!results) {
    const ErrorKind kind = results.error().kind();
    if (kind == ErrorKind::kUnpredictable || kind == ErrorKind::kUnsupported) throw Rejected();
    throw Error(results.error());
  }
  const bool has_exact_operands =
      std::ranges::count(operand_bounds, nullptr) == std::ssize(operand_bounds) && !node.attributes.first_graph.graph;
  bool is_poor = false;
  for (size_t i = 0; i < results->size(); ++i) {
    oracle::Bounded& result = (*results)[i];
    const ValueRange values_seen = value_range(result.value);
    is_poor =
        is_poor || (style.splats == 0 && is_dull(result.value, values_seen)) || is_vague(result, has_exact_operands);
    known_[node.outputs[i]] = {std::move(result.value), values_seen, is_variable, false, 0, std::move(result.bounds)};
  }
  // A few poor results stay, since saturation is worth testing too.
  if (check == Check::kAll && is_poor && !choices.percent(8)) throw Rejected();
}

void Builder::append(tosa::Node node, Check check) {
  if (check == Check::kAll) {
    const auto is_too_large = [&](ValueId id) { return graph_.type(id).size() > budget().result_elements; };
    if (std::ranges::any_of(node.outputs, is_too_large) || !support.allows(graph_, node)) throw Rejected();
    vary(node);
  }
  compute(node, check);
  for (const ValueId operand : node.inputs) ++known_[operand].uses;
  graph_.nodes.push_back(std::move(node));
  if (veto_ && veto_(graph_, graph_.nodes.back())) throw Rejected();
}

ValueId Builder::add(Op op, std::vector<ValueId> operands, DType result, Attributes attributes) {
  const ValueId id = add_value('t', {}, false);
  tosa::Node node{op, std::move(operands), {id}, std::move(attributes)};
  std::vector<const Tensor*> values;
  values.reserve(node.inputs.size());
  for (const ValueId operand : node.inputs) values.push_back(&known_[operand].tensor);
  TensorType& type = graph_.values[id].type;
  type.dtype = result;
  type.shape = tosa::result_shape(graph_, node, values);
  append(std::move(node), Check::kAll);
  return id;
}

std::vector<ValueId> Builder::add_node(tosa::Node node, const std::vector<TensorType>& results, Check check) {
  for (const TensorType& type : results) {
    node.outputs.push_back(add_value('t', {}, false));
    graph_.values.back().type = type;
  }
  std::vector<ValueId> ids = node.outputs;
  append(std::move(node), check);
  return ids;
}

std::string Builder::declare(const TensorType& type, std::optional<Tensor> initial) {
  graph_.variables.push_back({"v" + std::to_string(graph_.variables.size()), type, std::move(initial)});
  interpreter_.declare(graph_.variables.back());
  return graph_.variables.back().name;
}

bool Builder::is_reusable(ValueId id) const {
  return !graph_.is_constant(id) && dtype(id) != DType::kShape && (support.stored_int48 || dtype(id) != DType::kInt48);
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

std::optional<ValueId> Builder::pick_shape(const Filter& filter) {
  std::vector<ValueId> candidates;
  for (ValueId id = 0; id < std::ssize(known_); ++id) {
    if (dtype(id) == DType::kShape && !graph_.is_constant(id) && filter(id)) candidates.push_back(id);
  }
  return candidates.empty() ? std::nullopt : std::optional(choices.one_of(candidates));
}

std::optional<ValueId> Builder::latest_result() const {
  for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
    if (node->outputs.empty()) continue;
    if (const ValueId id = node->outputs.back(); known_[id].is_variable && is_reusable(id)) return id;
  }
  return std::nullopt;
}

void Builder::try_to(int most_operators, const std::function<void()>& body) {
  const size_t values = known_.size();
  const size_t nodes = graph_.nodes.size();
  const size_t inputs = graph_.inputs.size();
  const size_t variables = graph_.variables.size();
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
  graph_.variables.resize(variables);
  known_.resize(values);
}

GeneratedCase Builder::finish() && {
  std::erase_if(graph_.inputs, [&](ValueId id) { return known_[id].uses == 0; });
  for (const tosa::Node& node : graph_.nodes) {
    for (const ValueId id : node.outputs) {
      const Known& known = known_[id];
      if (known.uses == 0 ||
          (is_reusable(id) && (known.is_exposed || choices.percent(known.bounds ? 30 : style.inner_outputs)))) {
        graph_.outputs.push_back(id);
        if (known.uses > 0 && veto_ && veto_(graph_, node)) graph_.outputs.pop_back();
      }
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

tosa::Graph Builder::finish_subgraph(std::vector<ValueId> outputs) && {
  graph_.outputs = std::move(outputs);
  const std::vector<bool> live = live_values(graph_);
  std::erase_if(graph_.nodes, [&](const tosa::Node& node) { return !is_live(node, live); });
  return std::move(graph_);
}

}  // namespace tosafuzz::generators
