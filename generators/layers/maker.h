#pragma once

#include "frontends/lowering.h"
#include "generators/choices.h"
#include "oracle/oracle.h"

namespace tosafuzz::generators {

using frontends::LayerKind;
using frontends::TensorId;

/// A quantised network while it is being made, with the value of every tensor. A step that cannot be made throws an
/// Error, and the caller goes back to a copy.
class NetworkMaker {
 public:
  NetworkMaker(Choices& source, formats::NumberType element) : type(element), choices_(&source) {}

  frontends::LayerBuilder builder;
  formats::NumberType type;
  std::vector<tosa::Tensor> values;  // By tensor, but for constants. They are those of the first invocation.
  oracle::State state;
  /// Whether tensors and weights have the sizes of real models, which a small arena cannot hold.
  bool is_large = false;

  Choices& choices() const { return *choices_; }
  Shape shape(TensorId id) const { return builder.tensor(id).shape; }
  int64_t rank(TensorId id) const { return std::ssize(builder.tensor(id).shape); }

  int64_t most_elements() const { return is_large ? 160000 : 12000; }

  /// For numbers of about this size.
  Quantization draw_quantization(float amplitude) const;
  TensorId input(const Shape& shape, Quantization quantization);
  /// An input with the type, quantisation and value of another network's tensor, for a subgraph.
  TensorId input_like(const NetworkMaker& outer, TensorId id);
  TensorId constant(const Shape& shape, Quantization quantization);
  /// Values for a further invocation.
  tosa::Tensor draw_values(const frontends::TensorInfo& tensor) const;
  /// For sums of `length` products each. They may have a scale for each position along `channel_axis`.
  TensorId weights(const Shape& shape, int32_t channel_axis, int64_t length);
  TensorId biases(TensorId x, TensorId weights, int64_t channels);

  std::vector<TensorId> add(LayerKind kind, const std::vector<TensorId>& operands, const frontends::Options& options,
                            std::vector<frontends::TensorInfo> results, std::vector<frontends::Network> subgraphs = {});
  /// These return the last result. Each has the given quantisation, or one that fits its values.
  TensorId add_with(const frontends::TensorInfo& result, LayerKind kind, const std::vector<TensorId>& operands,
                    const frontends::Options& options = {}, size_t results = 1);
  TensorId add_fitted(LayerKind kind, const std::vector<TensorId>& operands, const frontends::Options& options = {});
  /// That of `x`, for add_with().
  frontends::TensorInfo like(TensorId x) const { return {{}, type, {}, builder.tensor(x).quantization}; }

 private:
  Quantization covering(float low, float high) const;

  Choices* choices_;
};

}  // namespace tosafuzz::generators
