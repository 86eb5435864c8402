#include "oracle/vector/layers.h"

#include <algorithm>

#include "formats/limits.h"
#include "oracle/dispatch.h"
#include "oracle/vector/convolution.h"
#include "oracle/vector/operators.h"
#include "oracle/vector/scaling.h"

namespace tosafuzz::oracle::vector {
namespace {

using tosa::Node;
using tosa::ValueId;

/// A sum of fewer elements is done before its tables are made.
constexpr int64_t kLeastSumElements = 1024;

/// What follows a layer's 32-bit sums.
struct Tail {
  ValueId output;
  std::optional<Scaling> scaling;
};

class ConvolutionLayer final : public Layer {
 public:
  /// The first operand has a type alone.
  ConvolutionLayer(const tosa::Graph& graph, const Node& node, std::array<Tensor, 5> operands)
      : graph_(graph), node_(node), operands_(std::move(operands)) {
    inputs.fill(node.inputs[0]);
  }

  template <class Use>
  decltype(auto) with_call(const Use& use) const {
    std::array<const Tensor*, 5> operands{};
    std::ranges::transform(operands_, operands.begin(), [](const Tensor& operand) { return &operand; });
    return use(Call{node_.op, node_.attributes, operands, graph_.type(node_.output())});
  }

  void finish(const Tail& tail) {
    output = tail.output;
    if (tail.scaling) scaler_ = tail.scaling->scaler();
  }

  void keep_weights() override { laid_out_ = with_call(Convolution::lay_out); }

  Tensor run(const Tensor& input, const Tensor& /*second*/, Team& team) const override {
    const auto own = laid_out_ ? nullptr : with_call(Convolution::lay_out);
    return (own ? own : laid_out_)->run(input, scaler_ ? &*scaler_ : nullptr, graph_.type(output), team);
  }

 private:
  const tosa::Graph& graph_;
  const Node& node_;
  std::array<Tensor, 5> operands_;
  std::optional<kernels::Scaler> scaler_;
  std::unique_ptr<Convolution> laid_out_;
};

/// An operand of a sum: an int8 tensor, and what its RESCALEs make of each value from -128.
struct Term {
  ValueId source;
  Tensor values;
};

class SumLayer final : public Layer {
 public:
  SumLayer(const tosa::Graph& graph, const Term& first, const Term& second, ValueId result, kernels::Scaler scaler)
      : tables_{table_of(first), table_of(second)}, type_(graph.type(result)), scaler_(std::move(scaler)) {
    inputs = {first.source, second.source};
    output = result;
  }

  Tensor run(const Tensor& first, const Tensor& second, Team& /*team*/) const override {
    TensorBuffer result(type_);
    alignas(kernels::Line) std::array<int32_t, 2048> sums;
    for (int64_t at = 0; at < result.size(); at += std::ssize(sums)) {
      const int64_t count = std::min(std::ssize(sums), result.size() - at);
      add_entries(tables_[0], first.data<int8_t>() + at, tables_[1], second.data<int8_t>() + at, count, sums.data());
      scaler_.apply(sums.data(), count, result.data<uint8_t>() + at * tosa::storage_size(type_.dtype));
    }
    return std::move(result).finish();
  }

 private:
  static kernels::ByteTable table_of(const Term& term) {
    return kernels::ByteTable(std::span<const int32_t, 256>(term.values.data<int32_t>(), 256));
  }

  std::array<kernels::ByteTable, 2> tables_;
  const tosa::TensorType& type_;
  kernels::Scaler scaler_;
};

bool may_be_layer(const tosa::Graph& graph, const Node& node) {
  const bool is_sum = node.op == Op::kAdd || node.op == Op::kSub;
  if (!is_sum && tosa::info(node.op).family != tosa::Family::kConvolution) return false;
  const tosa::TensorType& type = graph.type(node.output());
  // What is beyond a limit must fail as it does on the plain path.
  return type.dtype == DType::kInt32 && (!is_sum || type.size() >= kLeastSumElements) &&
         type.size() <= std::min(limit(formats::Limit::kTensor) / 4, limit(formats::Limit::kSteps));
}

class Finder {
 public:
  explicit Finder(const tosa::Graph& graph)
      : graph_(graph), uses_(tosa::use_counts(graph)), producers_(tosa::producers(graph)), readers_(uses_.size(), -1) {
    for (int index = 0; index < std::ssize(graph.nodes); ++index) {
      if (!graph.nodes[index].inputs.empty()) readers_[graph.nodes[index].inputs[0]] = index;
    }
  }

  /// Returns null if the node is at the heart of no layer. No node is in two: a term's RESCALEs lead back to int8, and
  /// the RESCALE of a tail to 32-bit sums.
  std::unique_ptr<Layer> layer_around(const Node& node) {
    members_.clear();
    if (!may_be_layer(graph_, node) || !is_simple(graph_, node)) return nullptr;
    return node.op == Op::kAdd || node.op == Op::kSub ? sum_layer(node) : convolution_layer(node);
  }

  /// The other nodes of the last layer.
  std::span<const int> members() const { return members_; }

 private:
  std::unique_ptr<Layer> convolution_layer(const Node& node) {
    std::array<Tensor, 5> operands{Tensor(graph_.type(node.inputs[0]), nullptr)};
    for (size_t i = 1; i < operands.size(); ++i) {
      std::optional<Tensor> operand = constant_behind(node.inputs[i]);
      if (!operand) return nullptr;
      operands[i] = std::move(*operand);
    }
    const Tensor bias = operands[2];
    auto layer = std::make_unique<ConvolutionLayer>(graph_, node, std::move(operands));
    const std::optional<int64_t> bound = layer->with_call([](const Call& call) {
      return steps_of(call) <= limit(formats::Limit::kSteps) ? bound_on_sums(call) : std::nullopt;
    });
    if (!bound) return nullptr;
    layer->finish(tail_of(node, graph_.type(node.output()).shape.back(),
                          [&](int64_t c) { return *bound + std::abs(bias[bias.size() == 1 ? 0 : c]); }));
    return layer;
  }

  std::unique_ptr<Layer> sum_layer(const Node& node) {
    const std::optional<Term> first = term_behind(node, 0);
    std::optional<Term> second = first ? term_behind(node, 1) : std::nullopt;
    if (!second) return nullptr;
    int64_t bound = 0;
    for (const tosa::ValueRange range : {range_of(first->values), range_of(second->values)}) {
      bound += std::max(-range.min, range.max);
    }
    // The scaler takes no magnitude beyond 31 bits, so the sum cannot overflow either.
    const Tail tail = tail_of(node, 1, [&](int64_t) { return bound; });
    if (!tail.scaling) return nullptr;
    if (node.op == Op::kSub) {
      std::vector<int64_t> negated = second->values.values();
      std::ranges::transform(negated, negated.begin(), std::negate());
      second->values = Tensor::of(second->values.type(), negated);
    }
    return std::make_unique<SumLayer>(graph_, *first, *second, tail.output, tail.scaling->scaler());
  }

  /// Runs the RESCALEs that lead from an int8 tensor to one operand on all 256 values, none of which may fail.
  std::optional<Term> term_behind(const Node& sum, size_t operand) {
    const size_t earlier = members_.size();
    ValueId id = sum.inputs[operand];
    if (graph_.type(id).shape != graph_.type(sum.output()).shape) return {};
    while (graph_.type(id).dtype != DType::kInt8) {
      if (producers_[id] < 0 || uses_[id] != 1) return {};
      const Node& node = graph_.nodes[producers_[id]];
      if (node.op != Op::kRescale || node.attributes.per_channel || !is_simple(graph_, node)) return {};
      members_.push_back(producers_[id]);
      id = node.inputs[0];
    }
    TensorBuffer all({DType::kInt8, {256}});
    for (int64_t i = 0; i < all.size(); ++i) all.set(i, i - 128);
    Term term{id, std::move(all).finish()};
    for (size_t i = members_.size(); i-- > earlier;) {
      const Node& node = graph_.nodes[members_[i]];
      const tosa::TensorType type{graph_.type(node.output()).dtype, {256}};
      std::optional<Tensor> next = rescale({node.op, node.attributes, rescale_operands(node, term.values), type});
      if (!next) return {};
      term.values = std::move(*next);
    }
    return term;
  }

  std::array<const Tensor*, 5> rescale_operands(const Node& node, const Tensor& input) const {
    const auto given = [&](size_t i) { return &graph_.constant(node.inputs[i]); };
    return {&input, given(1), given(2), given(3), given(4)};
  }

  /// The simple node that has the value as its first operand, if nothing else uses it; or -1.
  int sole_reader(ValueId id) const {
    return uses_[id] == 1 && readers_[id] >= 0 && is_simple(graph_, graph_.nodes[readers_[id]]) ? readers_[id] : -1;
  }

  /// A constant, or one that is reshaped or transposed for this use alone.
  std::optional<Tensor> constant_behind(ValueId id) {
    if (graph_.is_constant(id)) return graph_.constant(id);
    if (producers_[id] < 0 || uses_[id] != 1) return {};
    const Node& node = graph_.nodes[producers_[id]];
    if (node.op != Op::kReshape && node.op != Op::kTranspose) return {};
    if (!graph_.is_constant(node.inputs[0]) || !is_simple(graph_, node)) return {};
    members_.push_back(producers_[id]);
    const std::array operands{&graph_.constant(node.inputs[0])};
    return compute({node.op, node.attributes, operands, graph_.type(id)}, kernels::Path::kVector);
  }

  /// `bound` gives the greatest magnitude of a channel's sums.
  template <class Bound>
  Tail tail_of(const Node& heart, int64_t channels, const Bound& bound) {
    Tail tail{heart.output()};
    const auto absorb = [&](const Node& node) {
      const tosa::Attributes& a = node.attributes;
      if (node.op == Op::kClamp && tail.scaling) {
        tail.scaling->clamp(a.min_val.value, a.max_val.value);
        return true;
      }
      if (node.op != Op::kRescale || tail.scaling || !a.scale32 || a.output_unsigned) return node.op == Op::kReshape;
      const Tensor sums(graph_.type(node.inputs[0]), nullptr);
      const std::array operands = rescale_operands(node, sums);
      if (operands[1]->size() != 1 && operands[1]->size() != channels) return false;
      Scaling scaling({node.op, a, operands, graph_.type(node.output())});
      for (int64_t c = 0; c < channels; ++c) {
        if (!scaling.takes(c, bound(c))) return false;
      }
      tail.scaling = std::move(scaling);
      return true;
    };
    for (int next = sole_reader(tail.output); next >= 0 && absorb(graph_.nodes[next]);
         next = sole_reader(tail.output)) {
      tail.output = graph_.nodes[next].output();
      members_.push_back(next);
    }
    return tail;
  }

  const tosa::Graph& graph_;
  std::vector<int> uses_;
  std::vector<int> producers_;
  std::vector<int> readers_;  // For each value, a node that has it as its first operand, or -1.
  std::vector<int> members_;
};

}  // namespace

Layers::Layers(const tosa::Graph& graph) {
  if (std::ranges::none_of(graph.nodes, [&](const Node& node) { return may_be_layer(graph, node); })) return;
  roles_.assign(graph.nodes.size(), kAlone);
  Finder finder(graph);
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    std::unique_ptr<Layer> layer = finder.layer_around(graph.nodes[index]);
    if (!layer) continue;
    for (const int member : finder.members()) roles_[member] = kInside;
    roles_[index] = static_cast<int>(layers_.size());
    layers_.push_back(std::move(layer));
  }
}

void Layers::keep_weights() {
  for (const std::unique_ptr<Layer>& layer : layers_) layer->keep_weights();
}

}  // namespace tosafuzz::oracle::vector
