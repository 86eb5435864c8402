#pragma once

#include <span>
#include <string_view>

#include "triage/dialect.h"
#include "triage/graphs/draft.h"

namespace tosafuzz::triage {

/// An edit to a draft. refit() and new values follow it.
struct Edit {
  Draft& draft;
  size_t index;                        // Of the node that it is about.
  std::vector<tosa::ValueId> changed;  // For refit().
  int64_t channel = 0;                 // The one that is most worth keeping.

  tosa::Node& node() const { return draft.graph.nodes[index]; }
  tosa::Tensor operand(size_t k) const { return draft.values[node().inputs[k]]; }
  /// Gives the node a constant of its own.
  void set_operand(size_t k, tosa::Tensor value) const;
  /// Changes the type of a value, and of as much before it as that takes.
  void retype(tosa::ValueId id, tosa::DType dtype);
  /// Likewise its shape.
  void reshape(tosa::ValueId id, Shape (*change)(Shape));
};

/// A way in which an operator differs from its plainest form. Those that a fault needs go into its name and trigger.
struct Property {
  std::string_view name;
  bool (*holds)(const tosa::Graph& graph, const tosa::Node& node);
  void (*remove)(Edit& edit);
  /// Another that this one implies, and so makes needless in a name.
  std::string_view implies;
  /// Whether it tells causes apart. Types and sizes seldom do: one fault shows under many of them.
  bool telling = false;
};

/// In the order in which they are tried and named.
std::span<const Property> all_properties();

/// Only a simple node has any.
Properties properties_of(const tosa::Graph& graph, const tosa::Node& node);
/// Whether `other` also reads operand k of `node`, or an equal constant, since compilers merge those. Shapes and single
/// numbers do not count, unless they are weights.
bool shares(const tosa::Graph& graph, const tosa::Node& node, size_t k, const tosa::Node& other);
/// The index of the property with this name in all_properties().
size_t property_named(std::string_view name);

}  // namespace tosafuzz::triage
