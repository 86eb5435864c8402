#pragma once

#include "frontends/lowering.h"

namespace tosafuzz::frontends {

/// Puts a network together, layer by layer. Each call checks its layer and works out its shapes. If that throws, as
/// lower() does, no layer is added.
///
/// `result` gives a result's name and quantisation. Its type is the input's, and so is its quantisation if it has none.
/// A name that is missing or taken is replaced with a new one.
class LayerBuilder {
 public:
  struct Naming {
    std::string name;
    Quantization quantization;
  };

  TensorId input(TensorInfo tensor);
  /// See constant_of().
  TensorId constant(TensorInfo tensor);
  void output(TensorId id);

  TensorId addition(TensorId a, TensorId b, const Options& options = {}, Naming result = {});
  /// Without a bias, that is kAbsent, each channel's is 0.
  TensorId conv2d(TensorId image, TensorId weights, TensorId bias, const Options& options = {}, Naming result = {});
  TensorId transpose_conv2d(TensorId image, TensorId weights, TensorId bias, const Options& options = {},
                            Naming result = {});
  TensorId max_pool(TensorId image, const Options& options, std::string name = {});
  TensorId average_pool(TensorId image, const Options& options, std::string name = {});
  /// One size may be -1.
  TensorId reshape(TensorId x, const Shape& shape, std::string name = {});
  TensorId slice(TensorId x, const Shape& start, const Shape& size, std::string name = {});

  /// Any layer, with TensorFlow Lite's operands. Of each result, all but the shape is given.
  std::vector<TensorId> add(LayerKind kind, std::vector<TensorId> operands, const Options& options,
                            std::vector<TensorInfo> results);
  /// An int32 constant of rank 1, for such a layer.
  TensorId list(const Shape& values);

  const TensorInfo& tensor(TensorId id) const;
  const Network& network() const { return network_; }
  tosa::Graph to_tosa(Rounding rounding = Rounding::kVela) const { return lower(network_, rounding).graph; }

 private:
  TensorId declare(TensorInfo tensor);
  TensorId add_like(TensorId source, LayerKind kind, std::vector<TensorId> operands, const Options& options,
                    Naming result);

  Network network_;
};

}  // namespace tosafuzz::frontends
