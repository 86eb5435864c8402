#include "oracle/vector/layers.h"

#include <algorithm>

#include "formats/limits.h"
#include "oracle/dispatch.h"

namespace tosafuzz::oracle::vector {

template <class Use>
decltype(auto) Layer::with_call(const Use& use) const {
  std::array<const Tensor*, 5> operands{};
  std::ranges::transform(operands_, operands.begin(), [](const Tensor& operand) { return &operand; });
  return use(Call{convolution_->op, convolution_->attributes, operands, graph_->type(convolution_->output())});
}

Convolution Layer::lay_out() const {
  return with_call([](const Call& call) { return Convolution(call); });
}

Tensor Layer::run(const Tensor& input, Team& team) const {
  const Scaler* scaler = scaler_ ? &*scaler_ : nullptr;
  const tosa::TensorType& result = graph_->type(output_);
  return laid_out_ ? laid_out_->run(input, scaler, result, team) : lay_out().run(input, scaler, result, team);
}

class Layers::Finder {
 public:
  explicit Finder(const tosa::Graph& graph)
      : graph_(graph), uses_(tosa::use_counts(graph)), producers_(tosa::producers(graph)), readers_(uses_.size(), -1) {
    for (int index = 0; index < std::ssize(graph.nodes); ++index) {
      if (!graph.nodes[index].inputs.empty()) readers_[graph.nodes[index].inputs[0]] = index;
    }
  }

  static bool may_begin_layer(const tosa::Graph& graph, const tosa::Node& node) {
    return tosa::info(node.op).family == tosa::Family::kConvolution && graph.type(node.output()).dtype == DType::kInt32;
  }

  /// Sets `members` to the layer's nodes, besides the convolution.
  std::optional<Layer> layer_around(const tosa::Node& node, std::vector<int>& members) const {
    members.clear();
    if (!may_begin_layer(graph_, node) || !is_simple(graph_, node)) return {};
    Layer layer;
    layer.graph_ = &graph_;
    layer.convolution_ = &node;
    layer.output_ = node.output();
    layer.operands_[0] = Tensor(graph_.type(node.inputs[0]), nullptr);
    for (size_t i = 1; i < layer.operands_.size(); ++i) {
      std::optional<Tensor> operand = constant_behind(node.inputs[i], members);
      if (!operand) return {};
      layer.operands_[i] = std::move(*operand);
    }
    // What is beyond a limit must fail as it does on the plain path.
    const std::optional<int64_t> bound = layer.with_call([](const Call& call) {
      const bool fits =
          steps_of(call) <= limit(formats::Limit::kSteps) && call.result.size() <= limit(formats::Limit::kTensor) / 4;
      return fits ? bound_on_sums(call) : std::nullopt;
    });
    if (!bound) return {};
    for (int next = sole_reader(layer.output_); next >= 0 && absorb(layer, graph_.nodes[next], *bound);
         next = sole_reader(layer.output_)) {
      layer.output_ = graph_.nodes[next].output();
      members.push_back(next);
    }
    return layer;
  }

 private:
  /// The simple node that has the value as its first operand, if nothing else uses it; or -1.
  int sole_reader(tosa::ValueId id) const {
    return uses_[id] == 1 && readers_[id] >= 0 && is_simple(graph_, graph_.nodes[readers_[id]]) ? readers_[id] : -1;
  }

  /// A constant, or one that is reshaped or transposed for this use alone.
  std::optional<Tensor> constant_behind(tosa::ValueId id, std::vector<int>& members) const {
    if (graph_.is_constant(id)) return graph_.constant(id);
    if (producers_[id] < 0 || uses_[id] != 1) return {};
    const tosa::Node& node = graph_.nodes[producers_[id]];
    if (node.op != Op::kReshape && node.op != Op::kTranspose) return {};
    if (!graph_.is_constant(node.inputs[0]) || !is_simple(graph_, node)) return {};
    members.push_back(producers_[id]);
    const std::array operands{&graph_.constant(node.inputs[0])};
    return compute({node.op, node.attributes, operands, graph_.type(id)}, kernels::Path::kVector);
  }

  bool absorb(Layer& layer, const tosa::Node& node, int64_t bound) const {
    const tosa::Attributes& a = node.attributes;
    if (node.op == Op::kClamp && layer.scaler_) {
      layer.scaler_->clamp(a.min_val.value, a.max_val.value);
      return true;
    }
    if (node.op != Op::kRescale || layer.scaler_ || !a.scale32 || a.output_unsigned) return node.op == Op::kReshape;

    const Tensor sums(graph_.type(node.inputs[0]), nullptr);
    const auto given = [&](size_t i) { return &graph_.constant(node.inputs[i]); };
    const std::array operands{&sums, given(1), given(2), given(3), given(4)};
    const int64_t channels = graph_.type(layer.convolution_->output()).shape.back();
    if (given(1)->size() != 1 && given(1)->size() != channels) return false;
    Scaler scaler({node.op, a, operands, graph_.type(node.output())});
    const Tensor& bias = layer.operands_[2];
    for (int64_t c = 0; c < channels; ++c) {
      if (!scaler.takes(c, bound + std::abs(bias[bias.size() == 1 ? 0 : c]))) return false;
    }
    layer.scaler_ = std::move(scaler);
    return true;
  }

  const tosa::Graph& graph_;
  std::vector<int> uses_;
  std::vector<int> producers_;
  std::vector<int> readers_;  // For each value, a node that has it as its first operand, or -1.
};

Layers::Layers(const tosa::Graph& graph) {
  const auto count =
      std::ranges::count_if(graph.nodes, [&](const tosa::Node& node) { return Finder::may_begin_layer(graph, node); });
  if (count == 0) return;
  layers_.reserve(count);
  roles_.assign(graph.nodes.size(), kAlone);
  const Finder finder(graph);
  std::vector<int> members;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    std::optional<Layer> layer = finder.layer_around(graph.nodes[index], members);
    if (!layer) continue;
    for (const int member : members) roles_[member] = kInside;
    roles_[index] = static_cast<int>(layers_.size());
    layers_.push_back(std::move(*layer));
  }
}

void Layers::keep_weights() {
  for (Layer& layer : layers_) layer.laid_out_ = layer.lay_out();
}

}  // namespace tosafuzz::oracle::vector
