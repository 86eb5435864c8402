#include "triage/layers/reducer.h"

#include <algorithm>
#include <numeric>

#include "frontends/tflite.h"
#include "generators/data.h"
#include "generators/layers/evaluation.h"

namespace tosafuzz::triage {
namespace {

using frontends::Network;
using frontends::Options;
using frontends::TensorId;
using frontends::TensorInfo;

/// Findings hold these names.
struct LayerProperty {
  std::string_view name;
  void (*remove)(Options&);
};

constexpr auto kLayerProperties = std::to_array<LayerProperty>({
    {"activation", [](Options& o) { o.activation = frontends::Activation::kNone; }},
    {"dilated", [](Options& o) { o.dilation_y = o.dilation_x = 1; }},
    {"strided", [](Options& o) { o.stride_y = o.stride_x = 1; }},
    {"padded", [](Options& o) { o.padding = frontends::Padding::kValid; }},
    {"align-corners", [](Options& o) { o.aligns_corners = false; }},
    {"half-pixel", [](Options& o) { o.has_half_pixel_centres = false; }},
    {"keep-dims", [](Options& o) { o.keeps_dimensions = false; }},
});

bool holds(const LayerProperty& property, const frontends::Layer& layer) {
  Options plain = layer.options;
  property.remove(plain);
  return plain != layer.options;
}

/// A transposed convolution states its result's shape, which must go on fitting its options and its input.
bool has_fixed_result(const frontends::Layer& layer) { return layer.kind == frontends::LayerKind::kTransposeConv; }

std::vector<size_t> indices_from(size_t first, size_t end) {
  std::vector<size_t> list(end - first);
  std::iota(list.begin(), list.end(), first);
  return list;
}

/// Keeps the start of one axis.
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

/// Noise over the range that it had. Lists of sizes and axes have no quantisation, and stay.
tosa::Tensor replacement(const TensorInfo& tensor, const tosa::Tensor& value, uint64_t seed) {
  if (tensor.type.kind != 'f' && tensor.type.size >= 4 && tensor.quantization.scales.empty()) return value;
  tosa::ValueRange range = generators::value_range(value);
  // So few values would be given away by their range.
  if (value.size() < 8 || range.min == range.max) {
    const int64_t most = 2 * generators::amplitude(range);
    range = generators::within({-most, most}, generators::full_range(value.dtype()));
  }
  return generators::uniform_tensor(seed, value.type(), range);
}

}  // namespace

bool is_off_by_one(const TestCase& test, const Outcome& outcome) {
  if (outcome.kind != Kind::kWrongResult || outcome.outputs.size() != test.expected.size()) return false;
  for (size_t k = 0; k < test.expected.size(); ++k) {
    const auto numbers = [&](const tosa::Tensor& values) {
      return with_own_sign(test.graph, test.graph.outputs[k], values);
    };
    const tosa::Tensor expected = numbers(test.expected[k]);
    const tosa::Tensor actual = numbers(tosa::Tensor::from_storage(test.expected[k].type(), outcome.outputs[k]));
    for (int64_t i = 0; i < actual.size(); ++i) {
      if (std::abs(actual[i] - expected[i]) > 1) return false;
    }
  }
  return true;
}

NetworkReducer::NetworkReducer(ReductionRunner& runner, targets::TargetPtr target, const TestCase& test,
                               Outcome outcome)
    : runner_(runner),
      target_(std::move(target)),
      rounding_(test.rounding),
      network_(lower(frontends::read_tflite(test.file), rounding_).network),
      inputs_(test.inputs),
      outcome_(std::move(outcome)) {}

bool NetworkReducer::adopt(const Network& network, const std::vector<tosa::Tensor>& inputs,
                           const targets::TargetPtr& target) {
  if (runner_.spent()) return false;
  Result<TestCase> trial = attempt([&] { return case_of(network, inputs, rounding_); });
  if (!trial) return false;
  Outcome outcome = runner_.run(*target, *trial);
  if (!fails_alike(outcome, outcome_)) return false;
  if (must_be_off_by_one_ && *must_be_off_by_one_ != is_off_by_one(*trial, outcome)) return false;
  network_ = frontends::read_tflite(trial->file);
  inputs_ = inputs;
  values_.clear();
  target_ = target;
  outcome_ = std::move(outcome);
  return true;
}

bool NetworkReducer::keep_only(const std::vector<size_t>& layers) {
  if (layers.empty() || runner_.spent()) return false;
  if (values_.empty()) values_ = generators::evaluate_layers(network_, inputs_, rounding_);
  const auto [part, origins] = part_of(network_, layers);
  std::vector<tosa::Tensor> inputs;
  inputs.reserve(part.inputs.size());
  for (const TensorId id : part.inputs) inputs.push_back(values_[origins[id]]);
  return !inputs.empty() && adopt(part, inputs, target_);
}

void NetworkReducer::remove_layers() {
  const auto gives_it = [&](const frontends::Layer& layer) {
    return std::ranges::any_of(layer.outputs,
                               [&](TensorId id) { return network_.tensors[id].name == outcome_.location.tensor; });
  };
  const size_t suspect = std::ranges::find_if(network_.layers, gives_it) - network_.layers.begin();
  for (size_t before = 0; suspect < network_.layers.size() && before <= std::min<size_t>(suspect, 2); ++before) {
    if (keep_only(indices_from(suspect - before, suspect + 1))) break;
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

void NetworkReducer::reduce() {
  for (size_t before = SIZE_MAX; network_.layers.size() < before;) {
    before = network_.layers.size();
    remove_layers();
  }
  // Every step that keeps a time-out has to wait for it.
  if (outcome_.kind == Kind::kTimeout) return;
  for (size_t index = 0; index < network_.layers.size(); ++index) {
    for (const LayerProperty& property : kLayerProperties) {
      const frontends::Layer& layer = network_.layers[index];
      if (!holds(property, layer) || (has_fixed_result(layer) && property.name != "activation")) continue;
      Network plainer = network_;
      property.remove(plainer.layers[index].options);
      adopt(plainer, inputs_, target_);
    }
  }
  for (bool changed = true; changed;) {
    changed = std::ranges::any_of(target_->simpler(),
                                  [&](const targets::TargetPtr& other) { return adopt(network_, inputs_, other); });
  }
}

/// Every input that has this size on this axis.
bool NetworkReducer::crop_inputs(size_t from_last, int64_t size, int64_t kept) {
  Network smaller = network_;
  std::vector<tosa::Tensor> inputs = inputs_;
  for (size_t i = 0; i < inputs.size(); ++i) {
    Shape& shape = smaller.tensors[smaller.inputs[i]].shape;
    if (from_last >= shape.size() || shape.rbegin()[from_last] != size) continue;
    shape.rbegin()[from_last] = kept;
    inputs[i] = cropped(inputs[i], shape.size() - 1 - from_last, kept);
  }
  // With fewer channels, the weights would mean something else.
  const auto has_weights = [](const frontends::Layer& layer) {
    using enum frontends::LayerKind;
    return layer.kind == kConv || layer.kind == kDepthwiseConv || layer.kind == kFullyConnected;
  };
  return (from_last > 0 || std::ranges::none_of(network_.layers, has_weights)) && adopt(smaller, inputs, target_);
}

void NetworkReducer::shrink() {
  if (outcome_.kind == Kind::kTimeout || std::ranges::any_of(network_.layers, has_fixed_result)) return;
  must_be_off_by_one_ = is_off_by_one(test(), outcome_);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    for (size_t from_last = inputs_[i].shape().size(); from_last-- > 0;) {
      const auto size = [&] { return inputs_[i].shape().rbegin()[from_last]; };
      for (int64_t step = size() - 1; step > 0; step /= 2) {
        while (step < size() && crop_inputs(from_last, size(), size() - step)) continue;
      }
    }
  }
}

bool NetworkReducer::synthesise() {
  for (uint64_t round = 0; round < 8; ++round) {
    auto [other, origins] = part_of(network_, indices_from(0, network_.layers.size()));
    std::vector<tosa::Tensor> inputs;
    for (TensorId id = 0; id < std::ssize(other.tensors); ++id) {
      TensorInfo& tensor = other.tensors[id];
      const uint64_t seed = formats::derive_seed(round, id);
      tensor.name = fmt::format("t{}", id);
      const size_t input = std::ranges::find(network_.inputs, origins[id]) - network_.inputs.begin();
      if (input < inputs_.size()) inputs.push_back(replacement(tensor, inputs_[input], seed));
      if (!tensor.data) continue;
      // Biases of int64 need not fit the 32 bits that from_bytes() gives.
      const tosa::Tensor value = tensor.type == frontends::kInt64
                                     ? tosa::Tensor::of({tosa::DType::kInt48, tensor.shape}, tensor.values())
                                     : from_bytes(tensor, *tensor.data);
      tensor.data = std::make_shared<Bytes>(frontends::to_bytes(tensor.type, replacement(tensor, value, seed)));
    }
    if (adopt(other, inputs, target_)) return true;
  }
  return false;
}

std::vector<std::string> NetworkReducer::properties() const {
  std::vector<std::string> names;
  for (const LayerProperty& property : kLayerProperties) {
    if (std::ranges::any_of(network_.layers, [&](const frontends::Layer& layer) { return holds(property, layer); })) {
      names.emplace_back(property.name);
    }
  }
  return names;
}

}  // namespace tosafuzz::triage
