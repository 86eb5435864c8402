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

/// The operand whose type is the row's `in`. SELECT's first is its condition.
inline const tosa::OperandInfo& main_operand(tosa::Op op) { return info(op).operands[op == tosa::Op::kSelect ? 1 : 0]; }

/// Every operator and type row of the integer profile and its int16 and int4 extensions, constants aside.
std::vector<Form> all_forms();

/// What a target takes. As it stands, that is everything.
struct Support {
  std::vector<Form> forms = all_forms();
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

  bool has(tosa::Op op, tosa::DType in) const;
  /// Whether it has the form of a valid node, `takes` it and can afford it.
  bool allows(const tosa::Graph& graph, const tosa::Node& node) const;
  std::optional<Form> find(tosa::Op op, tosa::DType in, tosa::DType out) const;
  bool operator==(const Support&) const = default;
};

/// Everything that uses only these operators. Throws kUnsupported for one that cannot be generated.
Support only_operators(std::span<const tosa::Op> ops);

}  // namespace tosafuzz::generators
