#include "generators/layers/generator.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "formats/error.h"
#include "generators/layers/evaluation.h"
#include "generators/layers/steps.h"
#include "tosa/invocations.h"

namespace tosafuzz::generators {
namespace {

constexpr int kPercentLarge = 2;

/// Whether the generator makes this layer on this type. The steps and TensorFlow Lite itself lack the others.
bool is_generated(LayerKind kind, formats::NumberType type) {
  using enum LayerKind;
  constexpr std::array kNotOnInt16{kPrelu,    kArgMax,    kHardSwish, kElu,  kGelu,
                                   kRelu0To1, kReluN1To1, kScatterNd, kSvdf, kSquaredDifference};
  constexpr std::array kNotOnUint8{kBatchMatmul,       kAbs,  kNeg, kExp, kLog, kElu, kRsqrt,
                                   kSquaredDifference, kLstm, kSvdf};
  return (type != frontends::kInt16 || std::ranges::count(kNotOnInt16, kind) == 0) &&
         (type != frontends::kUint8 || std::ranges::count(kNotOnUint8, kind) == 0);
}

bool is_of_pattern(LayerKind kind) {
  return std::ranges::any_of(layer_steps(), [&](const LayerStep& step) {
    return step.is_pattern && std::ranges::count(step.kinds, kind) + std::ranges::count(step.inner_kinds, kind) > 0;
  });
}

/// Asks the veto about each layer from number `first` on, as if it were the newest.
bool is_vetoed(const LayerVeto& veto, const frontends::Network& network, size_t first) {
  if (!veto) return false;
  if (veto(network)) return true;
  if (network.layers.size() == first + 1) return false;
  for (frontends::Network shorter = network; shorter.layers.size() > first + 1;) {
    shorter.layers.pop_back();
    if (veto(shorter)) return true;
  }
  return false;
}

/// Stacks the inputs of the first invocation with those of some more, unless that makes a result unpredictable.
void add_invocations(const NetworkMaker& m, GeneratedNetwork& made) {
  tosa::Stacker stacker;
  stacker.add(made.inputs);
  for (int64_t more = m.choices().between(1, 3); more > 0; --more) {
    std::vector<tosa::Tensor> inputs;
    inputs.reserve(made.network.inputs.size());
    for (const TensorId id : made.network.inputs) inputs.push_back(m.draw_values(made.network.tensors[id]));
    stacker.add(inputs);
  }
  std::vector<tosa::Tensor> stacks = stacker.stacks();
  if (attempt([&] { evaluate_layers(made.network, stacks, frontends::Rounding::kVela); })) {
    made.inputs = std::move(stacks);
  }
}

std::string kind_name(LayerKind kind) { return name_of(frontends::Layer{kind}); }

}  // namespace

GeneratedNetwork generate_network(Choices& choices, int most_layers, const LayerVeto& veto, bool may_invoke_again,
                                  std::span<const LayerKind> kinds) {
  using frontends::kInt8;
  NetworkMaker m(choices,
                 choices.one_of({kInt8, kInt8, kInt8, kInt8, frontends::kInt16, frontends::kInt16, frontends::kUint8}));
  Shape shape{choices.percent(90) ? 1 : 2, choices.between(1, 16), choices.between(1, 16), draw_channels(choices)};
  m.is_large = choices.percent(kPercentLarge) && most_layers > 4;
  if (m.is_large) {
    // Real networks have large maps with few channels, and then small maps with many.
    const int64_t side = choices.one_of({4, 7, 14, 28, 56, 96});
    shape = {1, side, choices.percent(70) ? side : choices.between(1, side),
             choices.one_of({3, 8, 16, 24}) * std::max<int64_t>(56 / side, 1) / (side > 56 ? 2 : 1)};
  } else if (choices.percent(15)) {
    shape.erase(shape.begin(), shape.begin() + choices.between(1, 3));
  }
  std::vector ends{m.input(shape, m.draw_quantization(3))};

  std::set<TensorId> taken;

  std::vector<int> weights;
  for (const LayerStep& step : layer_steps()) weights.push_back(step.weight * choices.one_of({1, 1, 1, 5}));
  // The first row of the table makes convolutions.
  if (m.is_large) weights.front() += std::accumulate(weights.begin(), weights.end(), 0);
  const int64_t wanted = choices.between(1, std::min(most_layers, 10));
  for (int tries = 0; tries < (kinds.empty() ? 60 : 300) && std::ssize(m.builder.network().layers) < wanted; ++tries) {
    const LayerStep& step = layer_steps()[choices.weighted(weights)];
    const LayerKind kind = choices.one_of(step.kinds);
    const TensorId x = choices.percent(80) ? ends.back() : choices.one_of(ends);
    if (!is_generated(kind, m.type) || (!kinds.empty() && std::ranges::count(kinds, kind) == 0)) continue;
    NetworkMaker next = m;
    const Result<TensorId> result = attempt([&] { return step.add(next, kind, x); });
    const frontends::Network& grown = next.builder.network();
    if (!result || std::ssize(grown.layers) > most_layers ||
        is_vetoed(veto, grown, m.builder.network().layers.size())) {
      continue;
    }
    m = std::move(next);
    ends.push_back(*result);
    taken.insert(x);
  }
  if (m.builder.network().layers.empty()) m.add_with(m.like(ends.front()), LayerKind::kRelu, {ends.front()});
  // A step may read its own result, as a ring buffer does. That is an output all the same if no later step takes it.
  for (const TensorId id : std::span(ends).subspan(1)) {
    if (!taken.contains(id)) m.builder.output(id);
  }
  if (ends.size() > 2 && choices.percent(15)) m.builder.output(choices.one_of(ends));

  std::vector<size_t> layers(m.builder.network().layers.size());
  std::iota(layers.begin(), layers.end(), 0);
  auto [network, origins] = part_of(m.builder.network(), layers);
  std::ranges::stable_partition(network.layers,
                                [](const frontends::Layer& layer) { return layer.kind == LayerKind::kCallOnce; });
  GeneratedNetwork made{std::move(network)};
  for (const TensorId id : made.network.inputs) made.inputs.push_back(m.values[origins[id]]);
  const auto keeps_state = [&](const frontends::Layer& layer) { return has_state(made.network, layer); };
  if (may_invoke_again && std::ranges::any_of(made.network.layers, keeps_state)) add_invocations(m, made);
  return made;
}

std::vector<std::string> layer_features(const frontends::Network& network) {
  std::vector<std::string> features;
  const std::string type = name_of(network.tensors[network.inputs.front()].type);
  for (const frontends::Layer& layer : network.layers) {
    features.push_back(fmt::format("{} {}", name_of(layer), type));
    for (const frontends::Layer& earlier : network.layers) {
      if (std::ranges::find_first_of(layer.inputs, earlier.outputs) == layer.inputs.end()) continue;
      if (is_of_pattern(earlier.kind) || is_of_pattern(layer.kind)) continue;
      features.push_back(fmt::format("{} > {}", name_of(earlier), name_of(layer)));
    }
  }
  return features;
}

std::vector<std::string> possible_layer_features() {
  std::set<LayerKind> kinds;
  for (const LayerStep& step : layer_steps()) {
    kinds.insert(step.kinds.begin(), step.kinds.end());
    kinds.insert(step.inner_kinds.begin(), step.inner_kinds.end());
  }
  std::vector<std::string> features;
  for (const LayerKind kind : kinds) {
    for (const formats::NumberType type : {frontends::kInt8, frontends::kUint8, frontends::kInt16}) {
      if (is_generated(kind, type)) features.push_back(fmt::format("{} {}", kind_name(kind), name_of(type)));
    }
    // No layer reads the indices that ARG_MAX gives.
    if (kind == LayerKind::kArgMax || is_of_pattern(kind)) continue;
    for (const LayerKind next : kinds) {
      // RSQRT gets its operand from ABS, so that none is negative.
      if (is_of_pattern(next) || (next == LayerKind::kRsqrt && kind != LayerKind::kAbs)) continue;
      features.push_back(fmt::format("{} > {}", kind_name(kind), kind_name(next)));
    }
  }
  return features;
}

}  // namespace tosafuzz::generators
