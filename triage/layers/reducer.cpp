#include "triage/layers/reducer.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

#include "frontends/tflite.h"
#include "generators/data.h"
#include "generators/layers/evaluation.h"
#include "triage/invocations.h"

namespace tosafuzz::triage {
namespace {

using frontends::Network;
using frontends::Options;
using frontends::TensorId;
using frontends::TensorInfo;

bool has_dynamic_weights(const Network& network, const frontends::Layer& layer) {
  return has_weights(layer) && !network.tensors[layer.inputs[1]].data;
}

bool is_grouped(const Network& network, const frontends::Layer& layer) {
  const auto depth_of = [&](size_t k) { return network.tensors[layer.inputs[k]].shape | std::views::drop(3); };
  return layer.kind == frontends::LayerKind::kConv && !std::ranges::equal(depth_of(0), depth_of(1));
}

/// Findings store these names, so a property may be added but not renamed or taken away.
constexpr auto kLayerProperties = std::to_array<LayerProperty>({
    {"int8", frontends::kInt8},
    {"uint8", frontends::kUint8},
    {"int16", frontends::kInt16},
    {"int32", frontends::kInt32},
    {"float32", frontends::kFloat32},
    {"activation", {}, [](Options& o) { o.activation = frontends::Activation::kNone; }},
    {"dilated", {}, [](Options& o) { o.dilation_y = o.dilation_x = 1; }},
    {"strided", {}, [](Options& o) { o.stride_y = o.stride_x = 1; }},
    {"padded", {}, [](Options& o) { o.padding = frontends::Padding::kValid; }},
    {"align-corners", {}, [](Options& o) { o.aligns_corners = false; }},
    {"half-pixel", {}, [](Options& o) { o.has_half_pixel_centres = false; }},
    {"keep-dims", {}, [](Options& o) { o.keeps_dimensions = false; }},
    {"cell-clip", {}, [](Options& o) { o.cell_clip = 0; }},
    {"symmetric", {}, [](Options& o) { o.repeats_edge = false; }},
    {"approximate", {}, [](Options& o) { o.is_approximate = false; }},
    {.name = "dynamic-weights", .has_form = has_dynamic_weights},
    {.name = "grouped", .has_form = is_grouped},
});

/// Keeps the first `kept` positions along one axis.
tosa::Tensor cropped(const tosa::Tensor& value, size_t axis, int64_t kept) {
  Shape shape = value.shape();
  const int64_t inner = strides_of(shape)[axis];
  const int64_t size = std::exchange(shape[axis], kept);
  tosa::TensorBuffer result({value.dtype(), shape});
  for (int64_t i = 0; i < result.size(); ++i) {
    result.set(i, value[i / (kept * inner) * size * inner + i % (kept * inner)]);
  }
  return std::move(result).finish();
}

/// Returns random values in the range of `value`. Lists of sizes and axes, which have no quantisation, stay unchanged.
tosa::Tensor replacement(const TensorInfo& tensor, const tosa::Tensor& value, uint64_t seed) {
  if (tensor.type.kind != 'f' && tensor.type.size >= 4 && tensor.quantization.scales.empty()) return value;
  tosa::ValueRange range = generators::value_range(value);
  // Widen the range of a tiny or constant tensor, since the range would reveal its values.
  if (value.size() < 8 || range.min == range.max) {
    const int64_t most = 2 * generators::amplitude(range);
    range = generators::within({-most, most}, generators::full_range(value.dtype()));
  }
  return generators::uniform_tensor(seed, value.type(), range);
}

/// Replaces each of a layer's subgraphs with a changed copy.
void edit_subgraphs(Network& network, const std::function<void(Network&)>& change) {
  for (frontends::Layer& layer : network.layers) {
    for (std::shared_ptr<const Network>& inner : layer.subgraphs) {
      Network copy = *inner;
      change(copy);
      inner = std::make_shared<Network>(std::move(copy));
    }
  }
}

void replace_constants(Network& network, uint64_t seed) {
  for (TensorId id = 0; id < std::ssize(network.tensors); ++id) {
    TensorInfo& tensor = network.tensors[id];
    if (!tensor.data) continue;
    // Biases of int64 need not fit the 32 bits that from_bytes() gives.
    const tosa::Tensor value = tensor.type == frontends::kInt64
                                   ? tosa::Tensor::of({tosa::DType::kInt48, tensor.shape}, tensor.values())
                                   : from_bytes(tensor, *tensor.data);
    tensor.data = std::make_shared<Bytes>(
        frontends::to_bytes(tensor.type, replacement(tensor, value, formats::derive_seed(seed, id))));
  }
  edit_subgraphs(network, [&](Network& inner) {
    replace_constants(inner, seed = formats::derive_seed(seed, network.tensors.size()));
  });
}

/// `variables` has the new name for each old one so far.
void rename_all(Network& network, const std::string& stem, std::map<std::string, std::string>& variables) {
  for (size_t id = 0; id < network.tensors.size(); ++id) {
    TensorInfo& tensor = network.tensors[id];
    tensor.name = fmt::format("{}{}", stem, id);
    if (tensor.variable.empty()) continue;
    tensor.variable = variables.emplace(tensor.variable, fmt::format("v{}", variables.size())).first->second;
  }
  int count = 0;
  edit_subgraphs(network, [&](Network& inner) { rename_all(inner, fmt::format("{}{}_", stem, count++), variables); });
}

class NetworkReducer final : public Reducer {
 public:
  NetworkReducer(ReductionRunner& runner, targets::TargetPtr target, const TestCase& test)
      : Reducer(runner, std::move(target)),
        rounding_(test.source.rounding),
        network_(without_handles(network_in(test))),
        inputs_(test.inputs) {}

  std::unique_ptr<Reducer> clone() const override { return std::make_unique<NetworkReducer>(*this); }
  TestCase test() const override { return case_of(network_, inputs_, rounding_); }

  void reduce() override {
    for (size_t before = SIZE_MAX; network_.layers.size() < before;) {
      before = network_.layers.size();
      remove_layers();
      offer_fewer_invocations(test(), Outcome(outcome()),
                              [&](const TestCase& shorter) { return adopt([&] { return shorter; }); });
    }
    // Skip the rest for a timeout, since each trial that reproduces it has to wait for it.
    if (outcome().kind == Kind::kTimeout) return;
    for (size_t index = 0; index < network_.layers.size(); ++index) {
      for (const LayerProperty& property : kLayerProperties) {
        if (!can_remove(property, network_, index)) continue;
        Network plainer = network_;
        property.remove(plainer.layers[index].options);
        adopt(plainer, inputs_);
      }
    }
    while (simplify_options()) continue;
  }

  void shrink() override {
    if (std::ranges::any_of(network_.layers, has_fixed_result)) return;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      for (size_t from_last = network_.tensors[network_.inputs[i]].shape.size(); from_last-- > 0;) {
        const auto size = [&] { return inputs_[i].shape().rbegin()[from_last]; };
        for (int64_t step = size() - 1; step > 0; step /= 2) {
          while (step < size() && crop_inputs(from_last, size(), size() - step)) continue;
        }
      }
    }
  }

  bool synthesise() override {
    for (uint64_t round = 0; round < 8; ++round) {
      auto [other, origins] = part_of(network_, indices_from(0, network_.layers.size()));
      std::vector<tosa::Tensor> inputs;
      for (const TensorId id : other.inputs) {
        const size_t input = std::ranges::find(network_.inputs, origins[id]) - network_.inputs.begin();
        inputs.push_back(replacement(other.tensors[id], inputs_[input], formats::derive_seed(round, id)));
      }
      replace_constants(other, round);
      if (adopt(other, inputs, /*keeps_error_size=*/true)) return true;
    }
    return false;
  }

  void anonymise() override {
    std::map<std::string, std::string> variables;
    rename_all(network_, "t", variables);
  }

  Trigger trigger() const override {
    std::vector<Needs> needed(network_.layers.size());
    for (size_t index = 0; index < needed.size(); ++index) {
      for (size_t i = 0; i < kLayerProperties.size(); ++i) {
        needed[index].properties[i] = kLayerProperties[i].holds(network_, network_.layers[index]);
      }
    }
    return trigger_of(*dataflow_of(network_), needed);
  }

 private:
  /// Keeps a candidate that fails in the same way. With `keeps_error_size`, `is_off_by_one` must not change either,
  /// since the finding's name depends on it.
  bool adopt(const std::function<TestCase()>& make, bool keeps_error_size = false) {
    if (is_spent()) return false;
    const Result<TestCase> candidate = attempt(make);
    const auto accepts = [&](const Outcome& now) {
      return !keeps_error_size || now.is_off_by_one == outcome().is_off_by_one;
    };
    if (!candidate || judge_candidate(*candidate, accepts) != Verdict::kAccepted) return false;
    network_ = without_handles(frontends::read_tflite(candidate->source.file));
    inputs_ = candidate->inputs;
    values_.clear();
    return true;
  }

  bool adopt(const Network& network, const std::vector<tosa::Tensor>& inputs, bool keeps_error_size = false) {
    return adopt([&] { return case_of(network, inputs, rounding_); }, keeps_error_size);
  }

  bool keep_only(const std::vector<size_t>& layers) {
    return !layers.empty() && adopt([&] {
      if (values_.empty()) values_ = generators::evaluate_layers(network_, inputs_, rounding_);
      return case_of_layers(network_, values_, layers, rounding_);
    });
  }

  /// Tries the suspect layer with up to two before it, and then takes out runs of layers that halve in length.
  void remove_layers() {
    const auto gives_it = [&](const frontends::Layer& layer) {
      return std::ranges::any_of(layer.outputs,
                                 [&](TensorId id) { return network_.tensors[id].name == outcome().location.tensor; });
    };
    const size_t suspect = std::ranges::find_if(network_.layers, gives_it) - network_.layers.begin();
    for (size_t before = 0; suspect < network_.layers.size() && before <= std::min<size_t>(suspect, 2); ++before) {
      if (before + 1 == network_.layers.size() || keep_only(indices_from(suspect - before, suspect + 1))) break;
    }
    for (size_t chunk = (network_.layers.size() + 1) / 2; chunk > 0; chunk /= 2) {
      for (size_t end = network_.layers.size(); end > 0;) {
        const size_t first = end - std::min(chunk, end);
        std::vector<size_t> kept = indices_from(0, network_.layers.size());
        kept.erase(kept.begin() + first, kept.begin() + end);
        keep_only(kept);
        end = first;
      }
    }
  }

  /// Tries to crop an axis, counted from the last, from `size` to `kept` in every input that has that size there.
  bool crop_inputs(size_t from_last, int64_t size, int64_t kept) {
    Network smaller = network_;
    std::vector<tosa::Tensor> inputs = inputs_;
    for (size_t i = 0; i < inputs.size(); ++i) {
      Shape& shape = smaller.tensors[smaller.inputs[i]].shape;
      if (from_last >= shape.size() || shape.rbegin()[from_last] != size) continue;
      shape.rbegin()[from_last] = kept;
      inputs[i] = cropped(inputs[i], inputs[i].shape().size() - 1 - from_last, kept);
    }
    // Channels are not cropped if a layer has weights, which would then mean something else.
    return (from_last > 0 || std::ranges::none_of(network_.layers, has_weights)) &&
           adopt(smaller, inputs, /*keeps_error_size=*/true);
  }

  frontends::Rounding rounding_;
  Network network_;
  std::vector<tosa::Tensor> inputs_;
  std::vector<tosa::Tensor> values_;  // The value of each tensor, or none until they are needed.
};

}  // namespace

std::vector<size_t> indices_from(size_t first, size_t end) {
  std::vector<size_t> list(end - first);
  std::iota(list.begin(), list.end(), first);
  return list;
}

bool LayerProperty::holds(const Network& network, const frontends::Layer& layer) const {
  if (has_form != nullptr) return has_form(network, layer);
  if (remove == nullptr) {
    return std::ranges::any_of(layer.inputs, [&](TensorId id) {
      return id != frontends::kAbsent && is_flowing(network.tensors[id]) && network.tensors[id].type == type;
    });
  }
  // The integer kernels of SVDF apply no activation, but LiteRT's runs only if the layer names a RELU.
  if (layer.kind == frontends::LayerKind::kSvdf && network.tensors[layer.inputs[0]].type == frontends::kInt8) {
    return false;
  }
  Options plain = layer.options;
  remove(plain);
  return plain != layer.options;
}

bool can_remove(const LayerProperty& property, const Network& network, size_t index) {
  const frontends::Layer& layer = network.layers[index];
  return property.remove != nullptr && property.holds(network, layer) &&
         (!has_fixed_result(layer) || property.name == "activation");
}

std::span<const LayerProperty> layer_properties() { return kLayerProperties; }

Network network_in(const TestCase& test) {
  return lower_known_part(frontends::read_tflite(test.source.file), test.source.rounding).network;
}

Network without_handles(Network network) {
  std::erase_if(network.layers,
                [](const frontends::Layer& layer) { return layer.kind == frontends::LayerKind::kVarHandle; });
  return network;
}

TestCase case_of_layers(const Network& network, std::span<const tosa::Tensor> values, std::span<const size_t> layers,
                        frontends::Rounding rounding) {
  std::set<size_t> kept(layers.begin(), layers.end());
  const auto is_variable = [&](TensorId id) { return id != frontends::kAbsent && is_handle(network.tensors[id]); };
  const bool uses_variable = std::ranges::any_of(layers, [&](size_t index) {
    const frontends::Layer& layer = network.layers[index];
    return std::ranges::any_of(layer.inputs, is_variable) || (!layer.subgraphs.empty() && has_state(network, layer));
  });
  for (size_t index = 0; uses_variable && index < network.layers.size(); ++index) {
    if (network.layers[index].kind == frontends::LayerKind::kCallOnce) kept.insert(index);
  }
  const auto [part, origins] = part_of(network, std::vector(kept.begin(), kept.end()));
  if (part.inputs.empty() || part.outputs.empty()) unsupported("a network without an input or an output");
  std::vector<tosa::Tensor> inputs;
  inputs.reserve(part.inputs.size());
  for (const TensorId id : part.inputs) inputs.push_back(values[origins[id]]);
  return case_of(part, std::move(inputs), rounding);
}

std::optional<TestCase> stripped_network(const TestCase& test, const Trigger& trigger) {
  std::optional<TestCase> plainest;
  Network network = without_handles(network_in(test));
  for (size_t index = 0; index < network.layers.size(); ++index) {
    for (size_t i = 0; i < kLayerProperties.size(); ++i) {
      if (trigger.needs()[i] || !can_remove(kLayerProperties[i], network, index)) continue;
      Network plainer = network;
      kLayerProperties[i].remove(plainer.layers[index].options);
      Result<TestCase> made = attempt([&] { return case_of(plainer, test.inputs, test.source.rounding); });
      if (!made) continue;
      network = without_handles(frontends::read_tflite(made->source.file));
      plainest = std::move(*made);
    }
  }
  return plainest;
}

std::unique_ptr<Reducer> make_network_reducer(ReductionRunner& runner, targets::TargetPtr target,
                                              const TestCase& test) {
  return std::make_unique<NetworkReducer>(runner, std::move(target), test);
}

}  // namespace tosafuzz::triage
