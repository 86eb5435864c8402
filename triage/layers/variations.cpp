#include "triage/layers/variations.h"

#include <algorithm>
#include <cmath>

#include "generators/data.h"
#include "generators/layers/evaluation.h"
#include "generators/layers/generator.h"
#include "triage/layers/reducer.h"

namespace tosafuzz::triage {
namespace {

using frontends::Layer;
using frontends::LayerKind;
using frontends::Network;
using frontends::TensorId;
using frontends::TensorInfo;

/// A network with more layers than this is only cut down.
constexpr int64_t kMostMutatedLayers = 10;
constexpr int64_t kMostWindowLayers = 5;
constexpr int64_t kMostInputElements = 500000;

/// A network with its inputs, while it is being edited.
struct Sketch {
  Network network;
  std::vector<tosa::Tensor> inputs;
};

bool has_window(const Layer& layer) {
  using enum LayerKind;
  return layer.kind == kConv || layer.kind == kDepthwiseConv || layer.kind == kMaxPool || layer.kind == kAveragePool;
}

/// Whether other shapes only lead to other shapes. A constant that states a size could otherwise contradict them.
bool takes_any_shape(const Network& network) {
  return std::ranges::none_of(network.layers, [&](const Layer& layer) {
    return has_fixed_result(layer) || !layer.subgraphs.empty() || has_state(network, layer);
  });
}

TestCase window_of_layers(const TestCase& test, const Network& network, generators::Choices& choices) {
  const int64_t size = std::ssize(network.layers);
  const int64_t length = choices.between(1, std::min(size, kMostWindowLayers));
  const int64_t first = choices.between(0, size - length);
  const std::vector<size_t> kept = indices_from(first, first + length);
  const frontends::Rounding rounding = test.source.rounding;
  return case_of_layers(network, generators::evaluate_layers(network, test.inputs, rounding), kept, rounding);
}

/// Gives one axis another size, in every input that has the same size there. Channels stay if a layer has weights.
void resize_inputs(Sketch& sketch, generators::Choices& choices) {
  const Shape first = sketch.inputs[choices.below(sketch.inputs.size())].shape();
  const int64_t least = std::ranges::any_of(sketch.network.layers, has_weights) ? 1 : 0;
  if (std::ssize(first) <= least) unsupported("such a resize");
  const int64_t from_last = choices.between(least, std::min<int64_t>(std::ssize(first) - 1, 2));
  const int64_t old = first.rbegin()[from_last];
  const int64_t size = choices.percent(70) ? choices.between(1, 2 * old + 2) : choices.one_of({1, 8, 16, 33, 64});
  for (size_t i = 0; i < sketch.inputs.size(); ++i) {
    TensorInfo& tensor = sketch.network.tensors[sketch.network.inputs[i]];
    if (from_last >= std::ssize(tensor.shape) || tensor.shape.rbegin()[from_last] != old) continue;
    tensor.shape.rbegin()[from_last] = size;
    if (element_count(tensor.shape) > kMostInputElements) unsupported("so large an input");
    sketch.inputs[i] = generators::uniform_tensor(choices.seed(), frontends::tosa_type_of(tensor),
                                                  generators::value_range(sketch.inputs[i]));
  }
}

void change_option(Layer& layer, generators::Choices& choices) {
  using enum frontends::Activation;
  frontends::Options& o = layer.options;
  if (!has_window(layer)) unsupported("a layer without a window");
  const auto draw = [&](int64_t most) { return static_cast<int32_t>(choices.between(1, most)); };
  switch (choices.below(5)) {
    case 0: o.activation = choices.one_of({kNone, kRelu, kRelu6, kReluN1To1}); break;
    case 1: o.padding = choices.one_of({frontends::Padding::kSame, frontends::Padding::kValid}); break;
    case 2: o.stride_y = draw(3); break;
    case 3: o.stride_x = draw(3); break;
    default:
      (has_weights(layer) ? std::tie(o.dilation_y, o.dilation_x) : std::tie(o.kernel_y, o.kernel_x)) =
          std::tuple{draw(3), draw(3)};
  }
}

/// Scales a layer's weights and biases alike, which changes its multipliers and no other layer's.
void change_scales(Network& network, Layer& layer, generators::Choices& choices) {
  if (!has_weights(layer) || network.tensors[layer.inputs[1]].quantization.scales.empty()) unsupported("no scales");
  const float factor = static_cast<float>(choices.between(1 << 21, 1 << 24)) / (1 << 23);
  const float ratio = factor * network.tensors[layer.inputs[0]].scale() / network.tensors[layer.outputs[0]].scale();
  for (const float scale : network.tensors[layer.inputs[1]].quantization.scales) {
    // Converters give multipliers in this range, and the kernels are exact there.
    if (scale * ratio >= 1 || scale * ratio < std::ldexp(1.F, -24)) unsupported("such a multiplier");
  }
  for (TensorId& id : std::span(layer.inputs).subspan(1)) {
    if (id == frontends::kAbsent) continue;
    TensorInfo copy = network.tensors[id];
    if (!copy.data) unsupported("weights that are not constant");
    copy.name = fmt::format("scaled{}", network.tensors.size());
    for (float& scale : copy.quantization.scales) scale *= factor;
    id = static_cast<TensorId>(network.tensors.size());
    network.tensors.push_back(std::move(copy));
  }
}

/// Appends `tail`, whose first input then comes from the last output through a QUANTIZE.
void append_network(Sketch& sketch, const TestCase& tail) {
  Network other = without_handles(network_in(tail));
  Network& network = sketch.network;
  const TensorInfo from = network.tensors[network.outputs.back()];
  const TensorInfo& to = other.tensors[other.inputs.front()];
  if (!takes_any_shape(other) || from.type != to.type || from.type.size > 2 || from.shape.size() != to.shape.size() ||
      from.quantization.scales.size() != 1 || to.quantization.scales.size() != 1 ||
      std::abs(std::ilogb(from.scale() / to.scale())) > 4) {
    unsupported("such a splice");
  }
  if (!from.shape.empty() && from.shape.back() != to.shape.back() && std::ranges::any_of(other.layers, has_weights)) {
    unsupported("other channels");
  }
  const auto first = static_cast<TensorId>(network.tensors.size());
  for (TensorInfo& tensor : other.tensors) tensor.name = fmt::format("s{}_{}", first, tensor.name);
  std::ranges::move(other.tensors, std::back_inserter(network.tensors));
  network.layers.push_back({LayerKind::kQuantize, {network.outputs.back()}, {other.inputs.front() + first}});
  network.outputs.pop_back();
  for (Layer& layer : other.layers) {
    for (TensorId& id : layer.inputs) id += id == frontends::kAbsent ? 0 : first;
    for (TensorId& id : layer.outputs) id += first;
    network.layers.push_back(std::move(layer));
  }
  for (size_t i = 1; i < other.inputs.size(); ++i) {
    network.inputs.push_back(other.inputs[i] + first);
    sketch.inputs.push_back(tail.inputs[i]);
  }
  for (const TensorId id : other.outputs) network.outputs.push_back(id + first);
}

void expose_layer(Network& network, const Layer& layer) {
  if (layer.outputs.empty() || std::ranges::count(network.outputs, layer.outputs.front()) > 0) {
    unsupported("an output twice");
  }
  network.outputs.push_back(layer.outputs.front());
}

}  // namespace

std::vector<Neighbour> neighbouring_networks(const TestCase& test) {
  const Network network = without_handles(network_in(test));
  const frontends::Rounding rounding = test.source.rounding;
  const std::vector<tosa::Tensor> values = generators::evaluate_layers(network, test.inputs, rounding);
  std::vector<Neighbour> list;
  const auto offer = [&](std::string words, const std::function<TestCase()>& make) {
    if (Result<TestCase> made = attempt(make)) list.push_back({std::move(words), std::move(*made)});
  };
  for (size_t i = 0; i < network.layers.size(); ++i) {
    const Layer& layer = network.layers[i];
    const bool is_only_one = std::ranges::count(network.layers, layer.kind, &Layer::kind) == 1;
    const std::string name = fmt::format("the {}{}", name_of(layer), is_only_one ? "" : fmt::format(" of layer {}", i));
    std::vector<size_t> others = indices_from(0, network.layers.size());
    std::erase(others, i);
    offer("without " + name, [&] { return case_of_layers(network, values, others, rounding); });
    for (const LayerProperty& property : layer_properties()) {
      if (!can_remove(property, network, i)) continue;
      offer(fmt::format("without the property '{}' of {}", property.name, name), [&] {
        Network plainer = network;
        property.remove(plainer.layers[i].options);
        return case_of(plainer, test.inputs, rounding);
      });
    }
    offer(fmt::format("with the result of {} as an output too", name), [&] {
      Network wider = network;
      expose_layer(wider, layer);
      return case_of(wider, test.inputs, rounding);
    });
  }
  return list;
}

TestCase generated_network(const TestCase& test, bool is_alike, generators::Choices& choices) {
  const Network own = network_in(test);
  std::vector<LayerKind> kinds;
  for (const Layer& layer : own.layers) {
    if (is_alike) kinds.push_back(layer.kind);
  }
  const int most = static_cast<int>(std::min<size_t>(own.layers.size() + 1, 4));
  generators::GeneratedNetwork made = generate_network(choices, most, {}, /*may_invoke_again=*/false, kinds);
  // The generator falls back on a RELU.
  if (is_alike &&
      std::ranges::find_first_of(made.network.layers, kinds, {}, &Layer::kind) == made.network.layers.end()) {
    unsupported("no such layers");
  }
  return case_of(made.network, std::move(made.inputs), test.source.rounding);
}

TestCase mutated_network(const TestCase& test, const TestCase* partner, generators::Choices& choices) {
  Sketch sketch{without_handles(network_in(test)), test.inputs};
  Network& network = sketch.network;
  if (network.layers.empty() || sketch.inputs.empty()) unsupported("an empty network");
  if (std::ssize(network.layers) > kMostMutatedLayers || !takes_any_shape(network) ||
      (network.layers.size() > 1 && choices.percent(10))) {
    return window_of_layers(test, network, choices);
  }
  Layer& layer = network.layers[choices.below(network.layers.size())];
  constexpr std::array kWeights{6, 4, 2, 1, 8};
  switch (choices.weighted(std::span(kWeights).first(kWeights.size() - (partner == nullptr ? 1 : 0)))) {
    case 0: resize_inputs(sketch, choices); break;
    case 1: change_option(layer, choices); break;
    case 2: change_scales(network, layer, choices); break;
    case 3: expose_layer(network, layer); break;
    default: append_network(sketch, window_of_layers(*partner, without_handles(network_in(*partner)), choices));
  }
  // This drops the constants that no layer reads any more.
  const std::vector<size_t> all = indices_from(0, network.layers.size());
  return case_of_layers(network, generators::values_of_inputs(network, sketch.inputs), all, test.source.rounding);
}

}  // namespace tosafuzz::triage
