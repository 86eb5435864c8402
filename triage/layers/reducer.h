#pragma once

#include "triage/reducer.h"

namespace tosafuzz::triage {

/// A property of a layer: the element type of its data, an option that the reducer can take away, or a form of its
/// operands.
struct LayerProperty {
  std::string_view name;
  formats::NumberType type{};
  void (*remove)(frontends::Options&) = nullptr;
  bool (*has_form)(const frontends::Network&, const frontends::Layer&) = nullptr;

  bool holds(const frontends::Network& network, const frontends::Layer& layer) const;
};
std::span<const LayerProperty> layer_properties();

/// A transposed convolution states its result's shape, so its options and input size cannot be changed freely.
inline bool has_fixed_result(const frontends::Layer& layer) {
  return layer.kind == frontends::LayerKind::kTransposeConv;
}
inline bool has_weights(const frontends::Layer& layer) {
  using enum frontends::LayerKind;
  return layer.kind == kConv || layer.kind == kDepthwiseConv || layer.kind == kFullyConnected;
}
/// Whether layer `index` has the property, and is still valid without it.
bool can_remove(const LayerProperty& property, const frontends::Network& network, size_t index);

/// The network of a case whose source is a TFLite model, with the shapes that follow from its inputs.
frontends::Network network_in(const TestCase& test);
/// Leaves out the VAR_HANDLE layers, which say nothing of a fault. A file that is written gets them back.
frontends::Network without_handles(frontends::Network network);

std::vector<size_t> indices_from(size_t first, size_t end);

/// Builds a case of `layers`, in rising order, from all tensors' `values`. Throws if it is invalid or has no input.
/// A variable that is used keeps its CALL_ONCE, as LiteRT refuses to read one that was never set.
TestCase case_of_layers(const frontends::Network& network, std::span<const tosa::Tensor> values,
                        std::span<const size_t> layers, frontends::Rounding rounding);

/// Dialect::stripped() for networks.
std::optional<TestCase> stripped_network(const TestCase& test, const Trigger& trigger);

std::unique_ptr<Reducer> make_network_reducer(ReductionRunner& runner, targets::TargetPtr target, const TestCase& test);

}  // namespace tosafuzz::triage
