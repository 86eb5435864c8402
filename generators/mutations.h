#pragma once

#include "generators/builder.h"
#include "tosa/rules.h"

namespace tosafuzz::generators {

/// The last node of a valid case, while it is being broken.
struct MutationSite {
  GeneratedCase& made;
  Choices& choices;
  tosa::Node& node = made.graph.nodes.back();
  Attributes& a = node.attributes;

  /// These throw Rejected if there is no such operand or result.
  TensorType type(size_t operand) const;
  TensorType& result(size_t index = 0) const;
  /// The values of a constant operand.
  Shape list(size_t operand) const;

  /// A constant, if the old one was; otherwise a new input.
  void set(size_t operand, Tensor value) const;
  void set_list(size_t operand, const Shape& values) const;
  /// With harmless values.
  void set_type(size_t operand, const TensorType& wanted) const;
  void set_shape(size_t operand, const Shape& shape) const { set_type(operand, {type(operand).dtype, shape}); }

  size_t any_of(size_t count) const;
};

/// One way to meet an ERROR_IF. What it does to the result's shape is put right afterwards.
struct InvalidMutation {
  tosa::Rule rule;
  std::string_view name;
  bool (*applies)(const tosa::OpInfo& op);
  void (*commit)(const MutationSite& v);
};

std::span<const InvalidMutation> invalid_mutations();

}  // namespace tosafuzz::generators
