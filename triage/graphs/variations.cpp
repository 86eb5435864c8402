#include "triage/graphs/variations.h"

#include <algorithm>

#include "generators/data.h"
#include "tosa/verifier.h"
#include "triage/graphs/data.h"
#include "triage/graphs/properties.h"
#include "triage/graphs/refit.h"
#include "triage/graphs/replacements.h"

namespace tosafuzz::triage {
namespace {

using generators::Choices;
using tosa::DType;
using tosa::Node;
using tosa::ValueId;

/// A case with more operators than this is only cut down, and no window has more.
constexpr int64_t kMostMutatedNodes = 24;
constexpr int64_t kMostMutatedElements = 400000;

using Change = std::function<void(Edit&)>;

/// Edits one node, and adapts the rest of the graph. The values are left stale.
Draft with_change(Draft draft, size_t index, const Change& change) {
  Edit edit{draft, index};
  change(edit);
  refit(draft, edit.changed);
  if (draft.graph.outputs.empty() || draft.graph.nodes.empty()) unsupported("an empty graph");
  return draft;
}

void expose_result(Edit& edit) {
  if (edit.draft.graph.is_output(edit.node().output())) unsupported("an output twice");
  edit.draft.graph.outputs.push_back(edit.node().output());
}

void resize_source(Edit& edit, Choices& choices) {
  const ValueId id = edit.node().inputs[choices.below(std::min<size_t>(edit.node().inputs.size(), 2))];
  tosa::TensorType type = edit.draft.graph.type(id);
  if (!edit.draft.is_source(id) || type.dtype == DType::kShape || type.rank() == 0) unsupported("such a resize");
  int64_t& size = type.shape[choices.below(type.rank())];
  size = choices.percent(50) ? choices.between(1, 2 * size + 2) : choices.one_of({1, 2, 7, 8, 16, 17, 32, 48, 65});
  if (type.size() > kMostMutatedElements) unsupported("so large a tensor");
  edit.draft.set(id, resized(edit.draft.values[id], type));
  edit.changed = {id};
}

void change_attribute(Edit& edit, Choices& choices) {
  tosa::Attributes& a = edit.node().attributes;
  const auto fields = info(edit.node().op).attributes;
  if (fields.empty()) unsupported("an operator without attributes");
  const std::string_view name = fields[choices.below(fields.size())].name;
  const auto change_one = [&](tosa::IntList& list, int64_t least, int64_t most) {
    const size_t index = choices.below(list.size());
    list[index] = choices.between(least, most);
  };
  const int64_t rank = edit.draft.graph.type(edit.node().inputs.front()).rank();
  if (name == "stride" || name == "dilation") return change_one(name == "stride" ? a.stride : a.dilation, 1, 3);
  if (name == "kernel") return change_one(a.kernel, 1, 9);
  if (name == "pad") return change_one(a.pad, 0, 3);
  if (name == "perms") {
    a.perms = choices.permutation(rank);
  } else if (name == "axis" && rank > 0) {
    a.axis = static_cast<int32_t>(choices.below(rank));
  } else {
    unsupported("such an attribute");
  }
}

void change_zero_point(Edit& edit, Choices& choices) {
  const size_t k = choices.below(edit.node().inputs.size());
  const tosa::TensorType type = edit.operand(k).type();
  if (info(edit.node().op).operand(k).role != tosa::Role::kZeroPoint || type.dtype != DType::kInt8) {
    unsupported("such a zero point");
  }
  edit.set_operand(k, tosa::Tensor::filled(type, choices.percent(30) ? 0 : choices.between(INT8_MIN, INT8_MAX)));
}

/// Makes a constant of an input, or the reverse.
void toggle_constant(Edit& edit, Choices& choices) {
  const size_t k = choices.below(data_operands(edit.node()));
  const ValueId id = edit.node().inputs[k];
  if (!edit.draft.is_source(id)) unsupported("a computed operand");
  const ValueId other = edit.draft.graph.is_constant(id) ? edit.draft.add_input(edit.operand(k), id)
                                                         : edit.draft.add_constant(edit.operand(k));
  edit.node().inputs[k] = other;
}

/// Appends `tail`, whose first node then reads the result of the edited node.
void splice(Edit& edit, Draft tail) {
  Draft& draft = edit.draft;
  const ValueId joint = edit.node().output();
  const ValueId first = std::ssize(draft.values);
  const ValueId replaced = main_operand(tail.graph.nodes.front());
  if (tail.graph.is_constant(replaced)) unsupported("a splice into a constant");
  for (tosa::Value& value : tail.graph.values) value.name = fmt::format("s{}_{}", first, value.name);
  std::ranges::move(tail.graph.values, std::back_inserter(draft.graph.values));
  std::ranges::move(tail.values, std::back_inserter(draft.values));
  for (Node& node : tail.graph.nodes) {
    for (ValueId& id : node.inputs) id = id == replaced ? joint : id + first;
    for (ValueId& id : node.outputs) id += first;
  }
  std::ranges::move(tail.graph.nodes, std::back_inserter(draft.graph.nodes));
  std::erase(draft.graph.outputs, joint);
  for (const ValueId id : tail.graph.inputs) draft.graph.inputs.push_back(id + first);
  for (const ValueId id : tail.graph.outputs) draft.graph.outputs.push_back(id + first);
  edit.changed = {joint};
}

Draft window_of_nodes(const Draft& draft, Choices& choices, int64_t most) {
  const int64_t size = std::ssize(draft.graph.nodes);
  const int64_t length = choices.between(1, std::min(size, most));
  std::vector<bool> keep(size);
  std::fill_n(keep.begin() + choices.between(0, size - length), length, true);
  Draft window = extract(draft, keep);
  if (window.graph.nodes.empty()) unsupported("an empty graph");
  return window;
}

Change drawn_change(const Draft& draft, size_t index, const TestCase* partner, Choices& choices) {
  const Node& node = draft.graph.nodes[index];
  constexpr std::array kWeights{6, 4, 2, 1, 1, 1, 2, 4, 8};
  switch (choices.weighted(std::span(kWeights).first(kWeights.size() - (partner == nullptr ? 1 : 0)))) {
    case 0: return [&](Edit& edit) { resize_source(edit, choices); };
    case 1: return [&](Edit& edit) { change_attribute(edit, choices); };
    case 2: return [&](Edit& edit) { change_zero_point(edit, choices); };
    case 3: return [&](Edit& edit) { toggle_constant(edit, choices); };
    case 4: return expose_result;
    case 5: return [&](Edit& edit) { bypass(edit, choices.below(data_operands(edit.node()))); };
    case 6: {
      const DType type = types_like(draft.graph.type(main_operand(node)).dtype).at(choices.below(3));
      return [type](Edit& edit) { change_type(edit, type); };
    }
    case 7: {
      std::vector<Change> changes = replacements(node);
      if (choices.percent(75)) changes.clear();
      for (const Property& property : all_properties()) {
        if (property.holds(draft.graph, node)) changes.emplace_back(property.remove);
      }
      if (changes.empty()) unsupported("a plain operator");
      return choices.one_of(changes);
    }
    default: {
      const Draft tail = window_of_nodes(draft_of(partner->graph, partner->inputs), choices, 4);
      if (!is_all_simple(tail.graph)) unsupported("a splice with control flow");
      return [tail](Edit& edit) { splice(edit, tail); };
    }
  }
}

}  // namespace

std::vector<Neighbour> neighbouring_graphs(const TestCase& test) {
  const Draft draft = draft_of(test.graph, test.inputs);
  std::vector<Neighbour> list;
  for (size_t i = 0; i < draft.graph.nodes.size(); ++i) {
    const Node& node = draft.graph.nodes[i];
    const bool is_only_one = std::ranges::count(draft.graph.nodes, node.op, &Node::op) == 1;
    const std::string name = fmt::format("the {}{}", name_of(node.op),
                                         is_only_one ? "" : fmt::format(" %{}", result_name(draft.graph, node)));
    const auto offer = [&](std::string words, const std::function<Draft()>& make) {
      const Result<TestCase> made = attempt([&] {
        Draft other = make();
        recompute(other);
        return case_of(other);
      });
      if (made && !made->graph.nodes.empty()) list.push_back({std::move(words), *made});
    };
    const auto offer_change = [&](std::string words, const Change& change) {
      offer(std::move(words), [&] { return with_change(draft, i, change); });
    };
    std::vector<bool> others(draft.graph.nodes.size(), true);
    others[i] = false;
    offer("without " + name, [&] { return extract(draft, others); });
    if (!is_simple(draft.graph, node)) continue;
    for (size_t t = 0; t < all_properties().size(); ++t) {
      const Property& property = all_properties()[t];
      if (is_about_types(t) || !property.holds(draft.graph, node)) continue;
      offer_change(fmt::format("without the property '{}' of {}", property.name, name), property.remove);
    }
    offer_change(fmt::format("with the result of {} as an output too", name), expose_result);
    const DType own = draft.graph.type(main_operand(node)).dtype;
    for (const DType type : types_like(own)) {
      if (type == own) continue;
      offer_change(fmt::format("with {} on {}", name, info(type).name), [&](Edit& edit) { change_type(edit, type); });
    }
  }
  return list;
}

TestCase generated_graph(const TestCase& test, bool is_alike, const generators::Support& support, Choices& choices) {
  generators::Support own = in_scope(support, support.scope | parts_needed(test.graph));
  std::erase_if(own.forms, [&](const generators::Form& form) {
    return is_alike && std::ranges::count(test.graph.nodes, form.op, &Node::op) == 0;
  });
  if (own.forms.empty()) unsupported("no such operators");
  own.percent_outside = own.percent_probes = 0;
  const int most = static_cast<int>(std::min<size_t>(test.graph.nodes.size() + 1, 4));
  return {generate_for_target(choices, own, {.most_operators = most, .style = generators::draw_style(choices)})};
}

TestCase mutated_graph(const TestCase& test, const TestCase* partner, Choices& choices) {
  const Draft draft = draft_of(test.graph, test.inputs);
  if (draft.graph.nodes.empty()) unsupported("an empty graph");
  if (std::ssize(draft.graph.nodes) > kMostMutatedNodes || (draft.graph.nodes.size() > 1 && choices.percent(10))) {
    return case_of(window_of_nodes(draft, choices, kMostMutatedNodes / 2));
  }
  if (!is_all_simple(draft.graph)) unsupported("editing control flow");
  const size_t index = choices.below(draft.graph.nodes.size());
  Draft other = with_change(draft, index, drawn_change(draft, index, partner, choices));
  for (const tosa::Value& value : other.graph.values) {
    if (value.type.size() > kMostMutatedElements) unsupported("so large a tensor");
  }
  redraw(other, choices.seed());
  return case_of(other);
}

}  // namespace tosafuzz::triage
