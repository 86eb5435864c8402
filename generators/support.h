#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tosa/graph.h"

namespace tosafuzz::generators {

/// An operator with one of its type rows.
struct Form {
  tosa::Op op;
  const tosa::TypeRow* row;
  bool operator==(const Form&) const = default;
};

/// The operand whose type is the row's `in`. SELECT's first is its condition. For an operator with no such operand, one
/// of any rank.
const tosa::OperandInfo& main_operand(tosa::Op op);

/// Whether the form's emitter can start from a tensor of any type.
inline bool takes_any_type(Form form) {
  return form.row->in == tosa::DType::kNone || form.row->in == tosa::DType::kShape;
}

/// What is generated for each profile, unless the user names the extensions.
inline constexpr tosa::Parts kIntegerScope =
    tosa::part::kInteger | tosa::part::kInt16 | tosa::part::kInt4 | tosa::part::kDoubleRound;
inline constexpr tosa::Parts kFloatScope = tosa::part::kFloat | tosa::part::kBf16 | tosa::part::kFp8E4M3 |
                                           tosa::part::kFp8E5M2 | tosa::part::kFft | tosa::part::kControlFlow |
                                           tosa::part::kVariable | tosa::part::kDynamic;

/// Every operator and type row within `scope`, but for declarations and CUSTOM.
std::vector<Form> all_forms(tosa::Parts scope = kIntegerScope);

/// What a target takes. As it stands, that is all of kIntegerScope.
struct Support {
  tosa::Parts scope = kIntegerScope;
  std::vector<Form> forms = all_forms(scope);
  int64_t max_stride = INT32_MAX;
  int64_t max_padded_average_kernel = INT32_MAX;
  /// The convolutions whose weights and biases must be constants.
  std::vector<tosa::Op> constant_weights;
  /// If not, an int48 result goes into one RESCALE and nowhere else.
  bool stored_int48 = true;

  /// For operators that a target takes only in simple shapes. Null allows any. It sees a node that is valid.
  bool (*takes)(const tosa::Graph& graph, const tosa::Node& node) = nullptr;
  /// Likewise, for what would take the target so long that it looks like a hang.
  bool (*can_afford)(const tosa::Graph& graph, const tosa::Node& node) = nullptr;
  /// How many graphs in 100 ignore all but `can_afford`: a target must refuse those in an orderly way, or get them
  /// right.
  int percent_outside = 22;
  /// How many graphs in 100 are made of probes, for a target whose faults lie in many small rewrites.
  int percent_probes = 0;
  /// Profiles and extensions that are never generated for it, whatever the scope.
  tosa::Parts lacks = 0;
  /// Whether the zero points of a convolution, a pool or MATMUL may be dynamic, where that extension is in scope.
  bool dynamic_products = true;

  bool has(tosa::Op op, tosa::DType in) const;
  /// Whether it has the form of a valid node, `takes` it and can afford it.
  bool allows(const tosa::Graph& graph, const tosa::Node& node) const;
  std::optional<Form> find(tosa::Op op, tosa::DType in, tosa::DType out) const;
  bool operator==(const Support&) const = default;
};

inline Support support_for(tosa::Parts scope) { return {scope}; }

/// A target's limits, which are stated for its own scope, in another. What they do not cover is allowed.
Support in_scope(Support support, tosa::Parts scope);

/// Everything that uses only these operators. One that `scope` lacks brings its profile or extension with it. Throws
/// kUnsupported for one that cannot be generated.
Support only_operators(std::span<const tosa::Op> ops, tosa::Parts scope = kIntegerScope);

}  // namespace tosafuzz::generators
