#include <algorithm>

#include "triage/graphs/locate.h"
#include "triage/graphs/reducer.h"
#include "triage/graphs/variations.h"

namespace tosafuzz::triage {
namespace {

using tosa::Graph;
using tosa::Node;
using tosa::Op;

/// Whether a node only forwards its operand's values in order, zero points aside. Compilers remove such operators.
bool passes_value_on(const Graph& graph, const Node& node) {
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

class GraphDataflow final : public Dataflow {
 public:
  GraphDataflow(const Graph& graph, std::span<const tosa::Tensor> inputs)
      : Dataflow(graph_dialect()), graph_(graph), inputs_(inputs) {
    operators.reserve(graph.nodes.size());
    for (const Node& node : graph.nodes) add(static_cast<OperatorCode>(node.op));
  }

  bool has(size_t index, size_t property) const override {
    if (answers_.empty()) answers_.resize(operators.size());
    auto& [asked, holds] = answers_[index];
    if (!asked[property]) {
      asked.set(property);
      holds[property] =
          is_simple(graph_, graph_.nodes[index]) && all_properties()[property].holds(graph_, graph_.nodes[index]);
    }
    return holds[property];
  }

  tosa::DType type_of(size_t index) const override {
    const Node& node = graph_.nodes[index];
    return is_simple(graph_, node) ? graph_.type(main_operand(node)).dtype : tosa::DType::kNone;
  }

  bool reads(size_t index, size_t earlier) const override {
    const std::vector<tosa::ValueId>& operands = graph_.nodes[index].inputs;
    return std::ranges::find_first_of(operands, graph_.nodes[earlier].outputs) != operands.end();
  }

  std::optional<std::vector<size_t>> path(size_t earlier, size_t index) const override {
    if (reads(index, earlier)) return std::vector<size_t>();
    if (graph_.nodes[earlier].outputs.empty()) return std::nullopt;
    for (tosa::ValueId id : graph_.nodes[index].inputs) {
      std::vector<size_t> between;
      for (int i = producer(id); std::cmp_greater(i, earlier) && passes_value_on(graph_, graph_.nodes[i]);
           i = producer(id)) {
        between.push_back(i);
        id = graph_.nodes[i].inputs[0];
      }
      if (id == graph_.nodes[earlier].output()) return between;
    }
    return std::nullopt;
  }

  bool share_operand(size_t index, size_t other) const override {
    for (size_t k = 0; k < graph_.nodes[index].inputs.size(); ++k) {
      if (shares(graph_, graph_.nodes[index], k, graph_.nodes[other])) return true;
    }
    return false;
  }

  /// Keeps the producer and reader of an int48 value together, if the target cannot store int48.
  void widen(std::vector<bool>& marks, const generators::Support& support) const override {
    for (size_t i = 0; i < marks.size() && !support.stored_int48; ++i) {
      if (graph_.nodes[i].inputs.empty()) continue;
      const tosa::ValueId id = graph_.nodes[i].inputs.front();
      if (graph_.type(id).dtype == tosa::DType::kInt48 && producer(id) >= 0 && (marks[i] || marks[producer(id)])) {
        marks[i] = marks[producer(id)] = true;
      }
    }
  }

  TestCase extract(const std::vector<bool>& keep, bool expose) const override {
    if (!draft_) draft_ = draft_of(graph_, inputs_);
    return case_of(triage::extract(*draft_, keep, expose));
  }

 private:
  int producer(tosa::ValueId id) const {
    if (producers_.empty()) producers_ = producers(graph_);
    return producers_[id];
  }

  const Graph& graph_;
  std::span<const tosa::Tensor> inputs_;
  // Computed on first use, since most views need none of these.
  mutable std::vector<std::pair<Properties, Properties>>
      answers_;  // Those asked of each operator, and those that hold.
  mutable std::vector<int> producers_;
  mutable std::optional<Draft> draft_;
};

class GraphDialect final : public Dialect {
 public:
  GraphDialect() : Dialect(frontends::kTosa, {}) {
    for (const Property& each : all_properties()) {
      properties.push_back({each.name, each.implies, true, is_about_types(properties.size())});
    }
  }

  std::string operator_name(OperatorCode code) const override {
    return code > 0 && code <= tosa::kOperatorCount ? std::string(name_of(static_cast<Op>(code))) : "";
  }
  std::unique_ptr<Dataflow> dataflow_of(const TestCase& test) const override {
    return std::make_unique<GraphDataflow>(test.graph, test.inputs);
  }
  std::unique_ptr<Reducer> reducer_for(ReductionRunner& runner, targets::TargetPtr target,
                                       const TestCase& test) const override {
    return std::make_unique<GraphReducer>(runner, std::move(target), draft_of(test.graph, test.inputs));
  }
  std::optional<TestCase> stripped(const TestCase& test, const Trigger& trigger) const override {
    return stripped_graph(draft_of(test.graph, test.inputs), trigger);
  }

  std::vector<Neighbour> neighbours(const TestCase& test) const override { return neighbouring_graphs(test); }
  TestCase mutated(const TestCase& test, const TestCase* partner, generators::Choices& choices) const override {
    return mutated_graph(test, partner, choices);
  }
  TestCase generated(const TestCase& test, bool is_alike, const generators::Support& support,
                     generators::Choices& choices) const override {
    return generated_graph(test, is_alike, support, choices);
  }

  Location locate(const TestCase& test, const targets::Execution& execution, const Outcome& outcome) const override {
    return locate_in_graph(test, execution, outcome);
  }
};

}  // namespace

const Dialect& graph_dialect() {
  static const GraphDialect dialect;
  return dialect;
}

std::unique_ptr<Dataflow> dataflow_of(const Graph& graph) {
  return std::make_unique<GraphDataflow>(graph, std::span<const tosa::Tensor>());
}

}  // namespace tosafuzz::triage
