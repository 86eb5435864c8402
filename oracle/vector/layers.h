#pragma once

#include "oracle/vector/convolution.h"

namespace tosafuzz::oracle::vector {

/// An int8 convolution with constant parameters, together with the RESCALE, CLAMPs and RESHAPEs that alone use its
/// result. It is proved that none of them can fail, so they run as one step that stores no sums.
class Layer {
 public:
  tosa::ValueId output() const { return output_; }
  Tensor run(const Tensor& input, Team& team) const;

 private:
  friend class Layers;
  Convolution lay_out() const;
  template <class Use>
  decltype(auto) with_call(const Use& use) const;

  const tosa::Graph* graph_ = nullptr;
  const tosa::Node* convolution_ = nullptr;
  std::array<Tensor, 5> operands_;  // The first has a type alone.
  tosa::ValueId output_ = 0;
  std::optional<Scaler> scaler_;
  std::optional<Convolution> laid_out_;
};

/// The layers of a verified graph, which must outlive them. Those of subgraphs are not sought.
class Layers {
 public:
  Layers() = default;
  explicit Layers(const tosa::Graph& graph);

  /// Lays out all weights now. Otherwise each run does so for one layer at a time.
  void keep_weights();

  /// Whether a layer does the node's work.
  bool covers(size_t node) const { return node < roles_.size() && roles_[node] != kAlone; }
  /// The layer of a covered node that is a convolution, or null.
  const Layer* around(size_t node) const { return roles_[node] == kInside ? nullptr : &layers_[roles_[node]]; }

 private:
  class Finder;
  static constexpr int kAlone = -1, kInside = -2;

  std::vector<int> roles_;  // For each node: one of those, or the number of its layer.
  std::vector<Layer> layers_;
};

}  // namespace tosafuzz::oracle::vector
