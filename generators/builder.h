#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <vector>

#include "generators/data.h"
#include "generators/generator.h"
#include "oracle/interpreter.h"

namespace tosafuzz::generators {

using tosa::Attributes;
using tosa::Op;
using tosa::ValueId;

/// Thrown to give up on the operators being added: a result was unpredictable, too large or dull.
struct Rejected : std::exception {};

/// A graph under construction. The oracle runs as it grows, so the value of every tensor is known.
class Builder {
 public:
  Builder(Choices& source, const Support& limits, Style own = {}, Veto veto = {}, const Tally* earlier = nullptr);

  /// These return copies, since adding a value moves the others.
  Tensor tensor(ValueId id) const { return known_[id].tensor; }
  Shape shape(ValueId id) const { return graph_.type(id).shape; }
  DType dtype(ValueId id) const { return graph_.type(id).dtype; }
  int rank(ValueId id) const { return graph_.type(id).rank(); }
  int64_t size(ValueId id) const { return known_[id].tensor.size(); }
  ValueRange range(ValueId id) const { return known_[id].range; }
  bool is_variable(ValueId id) const { return known_[id].is_variable; }
  int operator_count() const { return static_cast<int>(graph_.nodes.size()); }

  /// These two last until the next operator is added. The producer is null for an input or a constant.
  const std::vector<tosa::Node>& nodes() const { return graph_.nodes; }
  const tosa::Node* producer(ValueId id) const;

  Budget budget() const { return budget_for(style.sizes); }
  /// Values within `range`, mostly of the style's kind.
  Tensor draw(TensorType type, ValueRange range);
  /// 0 for every type but int8.
  int64_t draw_zero_point(DType type);

  ValueId input(Tensor value);
  /// Mostly shares an equal constant, if there is one.
  ValueId constant(Tensor value);
  ValueId single(DType type, int64_t value) { return constant(filled_with({type, {1}}, value)); }
  ValueId zero_point(DType type) { return single(type, draw_zero_point(type)); }
  ValueId shape_constant(const Shape& values) {
    return constant(Tensor::of({DType::kShape, {std::ssize(values)}}, values));
  }
  ValueId input_or_constant(Tensor value) {
    return choices.percent(style.constant_operands) ? constant(std::move(value)) : input(std::move(value));
  }

  /// Adds an operator and computes its result. Throws Rejected.
  ValueId add(Op op, std::vector<ValueId> operands, DType result, Attributes attributes = {});

  /// Whether a node must be within the support, and its results worth comparing.
  enum class Check : uint8_t { kAll, kNone };
  /// The same for any node, given the types of its results.
  std::vector<ValueId> add_node(tosa::Node node, const std::vector<TensorType>& results, Check check = Check::kAll);
  /// For an operator that another cannot do without, such as a loop's counter.
  ValueId add_helper(Op op, std::vector<ValueId> operands, const TensorType& result) {
    return add_node({op, std::move(operands)}, {result}, Check::kNone).front();
  }
  /// Returns the variable's name.
  std::string declare(const TensorType& type, std::optional<Tensor> initial);

  /// Makes a result an output, even if something reads it.
  void expose(ValueId id) { known_[id].is_exposed = true; }

  using Filter = std::function<bool(ValueId)>;
  /// One of the graph inputs and results that pass the filter, favouring those that nothing uses yet.
  std::optional<ValueId> pick_value(const Filter& filter);
  std::optional<ValueId> pick_constant(const Filter& filter);
  /// One of the results of shape operators.
  std::optional<ValueId> pick_shape(const Filter& filter);
  /// The latest result that depends on a graph input and may be used again.
  std::optional<ValueId> latest_result() const;

  /// Calls `body`. If that throws Rejected, or leaves more than `most_operators`, undoes all that it added.
  void try_to(int most_operators, const std::function<void()>& body);

  /// Makes an output of every result that nothing uses, and of a few others: more of those with error bounds, which
  /// only grows further on.
  GeneratedCase finish() &&;

  /// Makes this a subgraph with the inputs that it has now. Any later one becomes a constant.
  void seal(int depth) { depth_ = depth; }
  int depth() const { return depth_; }
  tosa::Graph finish_subgraph(std::vector<ValueId> outputs) &&;

  Choices& choices;
  const Support& support;
  Style style;
  const Tally* seen;  // May be null.

 private:
  struct Known {
    Tensor tensor;
    ValueRange range;
    bool is_variable = false;  // It depends on a graph input.
    bool is_exposed = false;
    int uses = 0;
    oracle::BoundsPtr bounds;
  };

  ValueId add_value(char prefix, Tensor value, bool is_variable);
  bool is_reusable(ValueId id) const;
  void vary(tosa::Node& node);
  void compute(const tosa::Node& node, Check check);
  void append(tosa::Node node, Check check);

  Veto veto_;
  tosa::Graph graph_;
  std::vector<Known> known_;
  oracle::Interpreter interpreter_;
  int depth_ = 0;
};

}  // namespace tosafuzz::generators
