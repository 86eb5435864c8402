// Control flow and variables.

#include <algorithm>

#include "generators/emitters.h"
#include "generators/steps.h"

namespace tosafuzz::generators {
namespace {

constexpr int kMostDepth = 2;

/// Builds a subgraph that takes values like `operands`. `fill` is given its inputs, and returns its outputs.
template <class Fill>
tosa::Subgraph subgraph(Builder& outer, const std::vector<ValueId>& operands, const Fill& fill) {
  const DType type = outer.dtype(operands.back());
  const bool has_operators = std::ranges::any_of(outer.support.forms, [&](Form form) {
    return form.row->in == type && info(form.op).family != tosa::Family::kVariable;
  });
  const Support all = support_for(outer.support.scope);
  Builder inner(outer.choices, has_operators ? outer.support : all, outer.style);
  std::vector<ValueId> inputs;
  inputs.reserve(operands.size());
  {
    const Leaning real_inputs(inner.style.constant_inputs, 0);
    for (const ValueId id : operands) inputs.push_back(inner.input(outer.tensor(id)));
  }
  inner.seal(outer.depth() + 1);
  std::vector<ValueId> outputs = fill(inner, inputs);
  return {std::make_shared<tosa::Graph>(std::move(inner).finish_subgraph(std::move(outputs)))};
}

/// A result with the type of `x`, from a few operators.
ValueId transformed(Builder& b, ValueId x) {
  const TensorType type = b.tensor(x).type();
  ValueId last = x;
  for (int64_t wanted = b.choices.between(1, 3), tries = 0; wanted > 0 && tries < 10; ++tries) {
    b.try_to(kMaxOperators, [&] {
      const ValueId next = any_operator(b, last);
      if (b.tensor(next).type() != type || b.operator_count() > 12) throw Rejected();
      last = next;
      --wanted;
    });
  }
  return last != x ? last : b.add_helper(Op::kIdentity, {x}, type);
}

ValueId emit_branch(Builder& b, ValueId x) {
  std::vector<ValueId> passed{x};
  if (const auto other = b.pick_value([&](ValueId id) { return id != x && b.dtype(id) == b.dtype(x); });
      other && b.choices.percent(50)) {
    passed.insert(passed.begin(), *other);
  }
  const size_t results = b.choices.percent(25) ? passed.size() : 1;
  const auto branch = [&](Builder& inner, const std::vector<ValueId>& inputs) {
    std::vector<ValueId> outputs;
    for (const ValueId id : std::span(inputs).last(results)) outputs.push_back(transformed(inner, id));
    return outputs;
  };
  std::optional<ValueId> condition =
      b.pick_value([&](ValueId id) { return b.dtype(id) == DType::kBool && b.size(id) == 1; });
  if (!condition) {
    const Shape shape(b.choices.between(0, 2), 1);
    const Tensor value = Tensor::filled({DType::kBool, shape}, b.choices.between(0, 1));
    condition = b.choices.percent(20) ? b.constant(value) : b.input(value);
  }
  tosa::Node node{Op::kCondIf,
                  {*condition},
                  {},
                  {.first_graph = subgraph(b, passed, branch), .second_graph = subgraph(b, passed, branch)}};
  node.inputs.insert(node.inputs.end(), passed.begin(), passed.end());
  std::vector<TensorType> types;
  for (const ValueId id : std::span(passed).last(results)) types.push_back(b.tensor(id).type());
  return b.add_node(std::move(node), types).back();
}

ValueId emit_loop(Builder& b, ValueId x) {
  // Only the integer profile compares integers.
  const TensorType counter{(b.support.scope & tosa::part::kInteger) != 0 ? DType::kInt32 : DType::kFp32, {}};
  const int64_t rounds = b.choices.one_of<int64_t>({0, 1, 2, 2, 3, 3, 5});
  const std::vector<ValueId> passed{b.constant(filled_with(counter, 0)), x};
  const auto condition = [&](Builder& inner, const std::vector<ValueId>& inputs) -> std::vector<ValueId> {
    return {
        inner.add_helper(Op::kGreater, {inner.constant(filled_with(counter, rounds)), inputs[0]}, {DType::kBool, {}})};
  };
  const auto body = [&](Builder& inner, const std::vector<ValueId>& inputs) -> std::vector<ValueId> {
    return {inner.add_helper(Op::kAdd, {inputs[0], inner.constant(filled_with(counter, 1))}, counter),
            transformed(inner, inputs[1])};
  };
  tosa::Node node{Op::kWhileLoop,
                  passed,
                  {},
                  {.first_graph = subgraph(b, passed, condition), .second_graph = subgraph(b, passed, body)}};
  return b.add_node(std::move(node), {counter, b.tensor(x).type()}).back();
}

}  // namespace

ValueId emit_control_flow(Builder& b, Form form, ValueId x) {
  if (b.depth() == kMostDepth) throw Rejected();
  return form.op == Op::kCondIf ? emit_branch(b, x) : emit_loop(b, x);
}

ValueId emit_variable(Builder& b, Form form, ValueId x) {
  if (b.depth() > 0) throw Rejected();
  const TensorType type = b.tensor(x).type();
  const bool reads_first = form.op == Op::kVariableRead || b.choices.percent(50);
  const Attributes variable{.name =
                                b.declare(type, reads_first ? std::optional(b.draw(type, b.range(x))) : std::nullopt)};
  const auto read = [&] {
    return b.add_node({Op::kVariableRead, {}, {}, variable}, {type}, Builder::Check::kNone).front();
  };
  // The new value is made from the old, since Arm's model orders operators by their data alone.
  if (reads_first) {
    const ValueId old = read();
    if (form.op == Op::kVariableRead && b.choices.percent(50)) return old;
    const ValueId chooser = b.constant(uniform_tensor(b.choices.seed(), {DType::kBool, type.shape}, {0, 1}));
    x = b.add_helper(Op::kSelect, {chooser, old, x}, type);
  }
  b.add_node({Op::kVariableWrite, {x}, {}, variable}, {}, Builder::Check::kNone);
  return read();
}

}  // namespace tosafuzz::generators
