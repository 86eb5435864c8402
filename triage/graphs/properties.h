#pragma once

#include <span>
#include <string_view>

#include "triage/dialect.h"
#include "triage/graphs/draft.h"

namespace tosafuzz::triage {

/// An edit to one node of a draft. The reducer then calls refit() and recomputes the values.
struct Edit {
  Draft& draft;
  size_t index;                        // The index of the node to edit.
  std::vector<tosa::ValueId> changed;  // The values whose type or shape changed, for refit().
  int64_t channel = 0;                 // The channel of the first wrong element, whose scale is kept.

  tosa::Node& node() const { return draft.graph.nodes[index]; }
  tosa::Tensor operand(size_t k) const { return draft.values[node().inputs[k]]; }
  /// Replaces the node's operand k with a new constant.
  void set_operand(size_t k, tosa::Tensor value) const;
  /// Changes a value's element type, and the types of earlier values as far as necessary.
  void retype(tosa::ValueId id, tosa::DType dtype);
  /// Applies `change` to a value's shape, and to the shapes of earlier values as far as necessary.
  void reshape(tosa::ValueId id, Shape (*change)(Shape));
};

/// A way in which an operator differs from its plainest form. Those that a fault needs go into its name and trigger.
struct Property {
  std::string_view name;
  bool (*holds)(const tosa::Graph& graph, const tosa::Node& node);
  void (*remove)(Edit& edit);
  /// Another property that this one implies, and that a finding's name then leaves out.
  std::string_view implies;
};

/// All properties, in the order in which the reducer tries to remove them and a name lists them.
std::span<const Property> all_properties();

/// Whether the property with this index is an integer or bool type.
bool is_about_types(size_t property);

/// The operand whose type and shape stand for those of a simple node.
inline tosa::ValueId main_operand(const tosa::Node& node) { return node.inputs[node.op == tosa::Op::kSelect ? 1 : 0]; }

/// Removes a simple node by giving its readers its operand k.
void bypass(Edit& edit, size_t k);

/// Gives a node's main operand another type. Throws Error if the node cannot have it.
void change_type(Edit& edit, tosa::DType dtype);

/// The properties that a node has: none unless it is_simple().
Properties properties_of(const tosa::Graph& graph, const tosa::Node& node);
/// Whether `other` also reads operand k of `node`, or an equal constant, since compilers merge those. Constant shapes
/// do not count, nor do single-element constants below rank 4, which cannot be weights.
bool shares(const tosa::Graph& graph, const tosa::Node& node, size_t k, const tosa::Node& other);

}  // namespace tosafuzz::triage
