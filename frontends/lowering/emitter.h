#pragma once

#include <string>
#include <unordered_set>

#include "tosa/graph.h"

namespace tosafuzz::frontends {

using tosa::DType;
using tosa::Op;
using tosa::Tensor;
using tosa::ValueId;

/// Appends checked operators to a graph, and names their results. What would change nothing is left out.
class Emitter {
 public:
  tosa::Graph graph;
  /// New results are named after this.
  std::string stem;

  /// `wanted`, or if that is taken, something like it.
  std::string claim(const std::string& wanted);

  DType dtype(ValueId x) const { return graph.type(x).dtype; }
  Shape shape(ValueId x) const { return graph.type(x).shape; }
  int rank(ValueId x) const { return graph.type(x).rank(); }
  int64_t size(ValueId x) const { return graph.type(x).size(); }

  /// Throws the verifier's verdict.
  ValueId add(Op op, std::vector<ValueId> operands, DType result, tosa::Attributes attributes = {});
  /// For an operator whose results have known types, or that has none.
  std::vector<ValueId> add_typed(Op op, std::vector<ValueId> operands, const std::vector<tosa::TensorType>& results,
                                 tosa::Attributes attributes);
  ValueId unary(Op op, ValueId x, tosa::Attributes attributes = {}) {
    return add(op, {x}, dtype(x), std::move(attributes));
  }
  /// It broadcasts as NumPy does.
  ValueId binary(Op op, ValueId a, ValueId b, tosa::Attributes attributes = {});
  ValueId with_number(Op op, ValueId x, double number) { return binary(op, x, like(x, number)); }
  ValueId select(ValueId condition, ValueId a, ValueId b);
  ValueId is_negative(ValueId x) { return binary(Op::kGreater, like(x, 0), x); }
  /// a / b for floats. TOSA has no such operator, but the oracle's result is rounded to nearest all the same.
  ValueId divide(ValueId a, ValueId b);
  /// a * b / 2^31, rounded.
  ValueId high_product(ValueId a, ValueId b);
  /// Rounds halves up.
  ValueId shift_right(ValueId x, ValueId bits) { return binary(Op::kArithmeticRightShift, x, bits, {.round = true}); }

  ValueId list(DType type, const Shape& values);
  /// A constant of the type and rank of `x`.
  ValueId like(ValueId x, double number);

  ValueId cast(ValueId x, DType type) { return dtype(x) == type ? x : add(Op::kCast, {x}, type); }
  ValueId clamp(ValueId x, double min, double max);
  ValueId reshape(ValueId x, const Shape& to);
  /// With leading axes of size 1.
  ValueId with_rank(ValueId x, int wanted);
  /// Repeats the axes of size 1.
  ValueId broadcast(ValueId x, const Shape& to);
  ValueId transpose(ValueId x, const Shape& permutation);
  ValueId slice(ValueId x, const Shape& start, const Shape& extent);
  ValueId slice_axis(ValueId x, int axis, int64_t start, int64_t extent);
  ValueId concat(const std::vector<ValueId>& parts, int axis);
  /// These positions along one axis.
  ValueId take(ValueId x, int axis, const Shape& positions);
  /// The entries of a flat table at int32 indices.
  ValueId look_up(const Tensor& table, ValueId indices) {
    return look_up(graph.add_constant(table.reshaped({1, table.size(), 1})), indices);
  }
  /// The same for a table of shape [1, N, 1], which several look-ups can share.
  ValueId look_up(ValueId table, ValueId indices);
  /// The int32 numbers from 0, in this shape.
  ValueId count_up(const Shape& shape);

 private:
  void append(tosa::Node node);

  std::unordered_set<std::string> names_;
  int64_t made_ = 0;
};

/// Throws kBeyondLimit unless a list of so many positions is reasonable.
void check_length(int64_t count);

}  // namespace tosafuzz::frontends
