#include "triage/trigger.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>

namespace tosafuzz::triage {
namespace {

using tosa::Graph;
using tosa::Node;
using tosa::Op;

/// Unconnected parts can be placed in very many ways.
constexpr int kMostSteps = 20000;

bool reads(const Node& node, const Node& earlier) {
  return std::ranges::find_first_of(node.inputs, earlier.outputs) != node.inputs.end();
}

/// Whether the result has the operand's values in their order, zero points aside. Compilers take such an operator away.
bool hands_on(const Graph& graph, const Node& node) {
  if (!is_simple(graph, node)) return false;
  const Shape& shape = graph.type(node.inputs[0]).shape;
  switch (node.op) {
    case Op::kIdentity:
    case Op::kReshape: return true;
    case Op::kSlice:
    case Op::kPad:
    case Op::kTile:
    case Op::kConcat: return shape == graph.type(node.output()).shape;
    case Op::kReverse: return shape[node.attributes.axis] == 1;
    case Op::kTranspose: {
      tosa::IntList axes = node.attributes.perms;
      std::erase_if(axes, [&](int64_t axis) { return shape[axis] == 1; });
      return std::ranges::is_sorted(axes);
    }
    case Op::kCast: return info(graph.type(node.output()).dtype).bits > info(graph.type(node.inputs[0]).dtype).bits;
    case Op::kRescale: return graph.constant(node.inputs[1])[0] == int64_t{1} << graph.constant(node.inputs[2])[0];
    default: return false;
  }
}

bool share_operand(const Graph& graph, const Node& a, const Node& b) {
  for (size_t k = 0; k < a.inputs.size(); ++k) {
    if (shares(graph, a, k, b)) return true;
  }
  return false;
}

class Matcher {
 public:
  Matcher(const Trigger& trigger, const Graph& graph, size_t most, Likeness likeness)
      : trigger_(trigger), graph_(graph), most_(most), likeness_(likeness) {}

  std::vector<std::vector<bool>> run() && {
    extend();
    return std::move(found_);
  }

 private:
  /// The nodes that only hand the result of `earlier` on to `node`. Nothing if it does not get there.
  std::optional<std::vector<size_t>> path(const Node& earlier, const Node& node) const {
    if (reads(node, earlier)) return std::vector<size_t>();
    if (earlier.outputs.empty()) return std::nullopt;
    if (producer_.empty()) producer_ = producers(graph_);
    for (tosa::ValueId id : node.inputs) {
      std::vector<size_t> between;
      for (int i = producer_[id]; i > &earlier - graph_.nodes.data() && hands_on(graph_, graph_.nodes[i]);
           i = producer_[id]) {
        between.push_back(i);
        id = graph_.nodes[i].inputs[0];
      }
      if (id == earlier.output()) return between;
    }
    return std::nullopt;
  }

  std::vector<bool> marks() const {
    std::vector<bool> marks(graph_.nodes.size());
    for (size_t k = 0; k < chosen_.size(); ++k) {
      marks[chosen_[k]] = true;
      for (const size_t i : trigger_.parts[k].reads) {
        const auto between = path(graph_.nodes[chosen_[i]], graph_.nodes[chosen_[k]]);
        for (const size_t index : between.value_or(std::vector<size_t>())) marks[index] = true;
      }
    }
    return marks;
  }

  bool fits(const Trigger::Part& part, const Node& node) const {
    const auto placed = [&](size_t index) -> const Node& { return graph_.nodes[chosen_[index]]; };
    if (!std::ranges::all_of(part.reads, [&](size_t i) { return path(placed(i), node).has_value(); }) ||
        !std::ranges::all_of(part.shares, [&](size_t i) { return share_operand(graph_, node, placed(i)); })) {
      return false;
    }
    for (size_t i = 0; i < all_properties().size(); ++i) {
      if (part.properties[i] && !(is_simple(graph_, node) && all_properties()[i].holds(graph_, node))) return false;
    }
    return true;
  }

  void extend() {
    if (chosen_.size() == trigger_.parts.size()) {
      if (std::vector<bool> place = marks(); std::ranges::count(found_, place) == 0) found_.push_back(std::move(place));
      return;
    }
    const Trigger::Part& part = trigger_.parts[chosen_.size()];
    const OperatorSet& like = operators_like(part.op, likeness_);
    size_t first = 0;
    for (const size_t read : part.reads) first = std::max(first, chosen_[read] + 1);
    for (size_t i = first; i < graph_.nodes.size() && found_.size() < most_; ++i) {
      if (!like[static_cast<size_t>(graph_.nodes[i].op)] || std::ranges::count(chosen_, i) > 0) continue;
      if (++steps_ > kMostSteps) return;
      if (!fits(part, graph_.nodes[i])) continue;
      chosen_.push_back(i);
      extend();
      chosen_.pop_back();
    }
  }

  const Trigger& trigger_;
  const Graph& graph_;
  size_t most_;
  Likeness likeness_;
  mutable std::vector<int> producer_;  // Made when it is first needed.
  std::vector<size_t> chosen_;
  std::vector<std::vector<bool>> found_;
  int steps_ = 0;
};

/// By distance from the inputs and then by operator, so that the order of parallel branches does not matter.
std::vector<size_t> canonical_order(const Graph& graph) {
  const std::vector<int> producer = producers(graph);
  std::vector<int> depth(graph.nodes.size());
  for (size_t i = 0; i < depth.size(); ++i) {
    for (const tosa::ValueId id : graph.nodes[i].inputs) {
      if (producer[id] >= 0) depth[i] = std::max(depth[i], depth[producer[id]] + 1);
    }
  }
  std::vector<size_t> order(graph.nodes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return std::tuple(depth[i], graph.nodes[i].op, i); });
  return order;
}

/// The JSON library would cast any number, whether or not it fits. The limit leaves room to count on.
int64_t count_from(const nlohmann::json& json, std::string_view field) {
  if (!json.is_number_integer() || json < 0 || json > int64_t{1} << 62) {
    fail(ErrorKind::kBadInput, R"(a trigger's "{}" must be a whole number from 0 to 2^62, not {:.40})", field,
         json.dump());
  }
  return json;
}

std::vector<size_t> indices_in(const nlohmann::json& part, std::string_view field) {
  std::vector<size_t> indices;
  for (const nlohmann::json& index : part.value(field, nlohmann::json::array_t())) {
    indices.push_back(count_from(index, field));
  }
  return indices;
}

bool are_of_one_family(Op a, Op b) {
  const auto is_plain = [](Op op) {
    const tosa::Family family = info(op).family;
    return op != Op::kCast && op != Op::kSelect && family != tosa::Family::kConvolution;
  };
  return info(a).family == info(b).family && is_plain(a) && is_plain(b);
}

}  // namespace

OperatorSet operators_in(const Graph& graph) {
  OperatorSet operators;
  for (const Node& node : graph.nodes) operators.set(static_cast<size_t>(node.op));
  return operators;
}

const OperatorSet& operators_like(Op op, Likeness likeness) {
  static const auto table = [] {
    std::array<std::pair<OperatorSet, OperatorSet>, tosa::kOperatorCount + 1> sets;
    for (size_t a = 1; a < sets.size(); ++a) {
      auto& [exact, family] = sets[a];
      family = exact.set(a);
      for (size_t b = 1; b < sets.size(); ++b) {
        if (are_of_one_family(static_cast<Op>(a), static_cast<Op>(b))) family.set(b);
      }
    }
    return sets;
  }();
  const auto& [exact, family] = table[static_cast<size_t>(op)];
  return likeness == Likeness::kExact ? exact : family;
}

bool has_parts_among(const Trigger& trigger, const OperatorSet& operators, Likeness likeness) {
  return std::ranges::all_of(
      trigger.parts, [&](const Trigger::Part& part) { return (operators_like(part.op, likeness) & operators).any(); });
}

bool shares(const Graph& graph, const Node& node, size_t k, const Node& other) {
  const tosa::Value& value = graph.values[node.inputs[k]];
  if (!value.constant) return std::ranges::count(other.inputs, node.inputs[k]) > 0;
  if (value.type.dtype == tosa::DType::kShape || (value.type.size() == 1 && value.type.rank() < 4)) return false;
  return std::ranges::any_of(other.inputs,
                             [&](tosa::ValueId id) { return graph.values[id].constant == value.constant; });
}

Trigger trigger_of(const Graph& graph, const std::vector<Properties>& needed) {
  Trigger trigger;
  const std::vector<size_t> order = canonical_order(graph);
  for (const size_t index : order) {
    const Node& node = graph.nodes[index];
    Trigger::Part part{node.op, needed[index]};
    for (size_t i = 0; i < trigger.parts.size(); ++i) {
      if (reads(node, graph.nodes[order[i]])) part.reads.push_back(i);
      if (share_operand(graph, node, graph.nodes[order[i]])) part.shares.push_back(i);
    }
    trigger.parts.push_back(std::move(part));
  }
  return trigger;
}

std::vector<std::vector<bool>> find_trigger(const Trigger& trigger, const Graph& graph, size_t most,
                                            Likeness likeness) {
  return Matcher(trigger, graph, most, likeness).run();
}

void to_json(nlohmann::json& json, const Trigger& trigger) {
  json = {{"met", trigger.met}, {"guilty", trigger.guilty}, {"parts", nlohmann::json::array()}};
  for (const Trigger::Part& part : trigger.parts) {
    nlohmann::json entry{{"operator", name_of(part.op)}};
    for (size_t i = 0; i < all_properties().size(); ++i) {
      if (part.properties[i]) entry["traits"].push_back(all_properties()[i].name);
    }
    if (!part.reads.empty()) entry["reads"] = part.reads;
    if (!part.shares.empty()) entry["shares"] = part.shares;
    json["parts"].push_back(std::move(entry));
  }
}

void from_json(const nlohmann::json& json, Trigger& trigger) {
  trigger = {{},
             count_from(json.value("met", nlohmann::json(0)), "met"),
             count_from(json.value("guilty", nlohmann::json(0)), "guilty")};
  for (const nlohmann::json& entry : json.at("parts")) {
    const std::string name = entry.at("operator");
    const std::optional<tosa::Op> op = tosa::op_named(name);
    if (!op) fail(ErrorKind::kBadInput, "'{}' is not a TOSA 1.0 operator", name);
    Trigger::Part part{*op, {}, indices_in(entry, "reads"), indices_in(entry, "shares")};
    for (const std::string& property : entry.value("traits", std::vector<std::string>())) {
      part.properties.set(property_named(property));
    }
    const auto is_earlier = [&](size_t index) { return index < trigger.parts.size(); };
    if (!std::ranges::all_of(part.reads, is_earlier) || !std::ranges::all_of(part.shares, is_earlier)) {
      fail(ErrorKind::kBadInput, "part {} of a trigger refers to one that does not come before it",
           trigger.parts.size());
    }
    trigger.parts.push_back(std::move(part));
  }
  if (trigger.parts.empty()) fail(ErrorKind::kBadInput, "a trigger has no parts");
}

}  // namespace tosafuzz::triage
