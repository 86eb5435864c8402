#include "bench/power/site.h"

#include <fmt/core.h>

#include <algorithm>

namespace tosafuzz::bench {

using tosa::Tensor;

tosa::WindowAxis Site::window(size_t axis) const {
  return window_of(node().op, attributes(), shape(), is(tosa::Family::kPool) ? Shape() : shape(1))[axis];
}

bool Site::follows(tosa::Op op, size_t k) const {
  const auto found = std::ranges::find(graph.nodes, node().inputs[k], &tosa::Node::output);
  return found != graph.nodes.end() && found->op == op;
}

Site Site::before(size_t k) const { return {graph, static_cast<size_t>(producers(graph)[node().inputs[k]])}; }

std::optional<Site> Site::earlier(const std::function<bool(const Site&)>& test) const {
  for (size_t index = index_; index-- > 0;) {
    if (test({graph, index})) return Site(graph, index);
  }
  return std::nullopt;
}

void Site::edit(size_t k, const std::function<void(Shape&)>& change) const {
  Shape list = values(k);
  change(list);
  node().inputs[k] = graph.add_constant(Tensor::of({type(k), shape(k)}, list));
}

void Site::fill(size_t k, int64_t value) const {
  node().inputs[k] = graph.add_constant(Tensor::filled({type(k), shape(k)}, value));
}

void Site::do_nothing() const {
  const tosa::ValueId sizes = graph.add_constant(Tensor::of({tosa::DType::kShape, {result().rank()}}, result().shape));
  node() = {tosa::Op::kReshape, {node().inputs[0], sizes}, node().outputs};
}

void Site::slip(size_t axis) const {
  tosa::IntList& pad = attributes().pad;
  const int64_t step = pad[2 * axis] > pad[2 * axis + 1] ? -1 : 1;
  pad[2 * axis] += step;
  pad[2 * axis + 1] -= step;
}

void Site::overwrite_operand(bool for_readers, bool for_outputs) const {
  const tosa::ValueId operand = node().inputs[0];
  for (size_t later = index_ + 1; for_readers && later < graph.nodes.size(); ++later) {
    if (graph.nodes[later].inputs[0] == operand) graph.nodes[later].inputs[0] = node().output();
  }
  if (for_outputs && !graph.is_output(node().output())) std::ranges::replace(graph.outputs, operand, node().output());
}

void Site::insert(tosa::Op op, const std::vector<Tensor>& constants, tosa::TensorType type, tosa::Attributes with) {
  tosa::Node added{op,
                   {node().inputs[0]},
                   {graph.add_value({fmt::format("added{}", graph.values.size()), std::move(type), std::nullopt})},
                   std::move(with)};
  for (const Tensor& constant : constants) added.inputs.push_back(graph.add_constant(constant));
  node().inputs[0] = added.output();
  graph.nodes.insert(graph.nodes.begin() + static_cast<int64_t>(index_++), std::move(added));
}

void apply_everywhere(const Rewrite& rewrite, tosa::Graph& graph) {
  for (size_t index = graph.nodes.size(); index-- > 0;) {
    if (Site site(graph, index); rewrite.applies(site)) rewrite.apply(site);
  }
}

}  // namespace tosafuzz::bench
