#pragma once

#include <memory>

#include "oracle/vector/team.h"
#include "tosa/graph.h"

namespace tosafuzz::oracle::vector {

/// Several nodes that run as one step and store nothing in between. It is proved that none of them can fail. A layer is
/// one of these, with the RESCALE, CLAMPs and RESHAPEs that alone use its result:
///
/// - an int8 convolution with constant parameters;
/// - an ADD or SUB of two int8 tensors, with the RESCALEs that bring them to one scale.
class Layer {
 public:
  Layer() = default;
  Layer(const Layer&) = delete;
  Layer& operator=(const Layer&) = delete;
  virtual ~Layer() = default;

  /// A layer with one input has it twice.
  virtual tosa::Tensor run(const tosa::Tensor& first, const tosa::Tensor& second, Team& team) const = 0;
  /// Lays out any weights now. Otherwise each run does so.
  virtual void keep_weights() {}

  std::array<tosa::ValueId, 2> inputs{};
  tosa::ValueId output = 0;
};

/// The layers of a verified graph, which must outlive them. Those of subgraphs are not sought.
class Layers {
 public:
  Layers() = default;
  explicit Layers(const tosa::Graph& graph);

  void keep_weights();

  /// Whether a layer does the node's work.
  bool covers(size_t node) const { return node < roles_.size() && roles_[node] != kAlone; }
  /// The layer of a covered node that is a convolution, an ADD or a SUB; or null.
  const Layer* around(size_t node) const { return roles_[node] == kInside ? nullptr : layers_[roles_[node]].get(); }

 private:
  static constexpr int kAlone = -1, kInside = -2;

  std::vector<int> roles_;  // For each node: one of those, or the number of its layer.
  std::vector<std::unique_ptr<Layer>> layers_;
};

}  // namespace tosafuzz::oracle::vector
