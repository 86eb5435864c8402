#pragma once

#include "oracle/bounds/span.h"

namespace tosafuzz::oracle {

/// Whether this is an adaptive pool, a ROW_GATHER or an unsigned CAST, each of which an operator of TOSA 1.0 can do.
bool has_equivalent(const Call& call);

/// The call of an operator of TOSA 1.0 that has the result of a call of one of the 1.1 draft's. For a block-scaled
/// product it has only the shapes, and the values are those of factors().
class Equivalent {
 public:
  explicit Equivalent(const BoundedCall& original);
  Equivalent(const Equivalent&) = delete;
  Equivalent& operator=(const Equivalent&) = delete;
  ~Equivalent() = default;

  BoundedCall call() const;

  /// The data operands of a block-scaled product, with their scales applied. `elements` returns those of one of the
  /// original's operands, and `times` multiplies two.
  template <class Elements, class Times>
  auto factors(const Elements& elements, const Times& times) const {
    std::vector all{scaled(elements(0), elements(1), times), scaled(elements(2), elements(3), times)};
    if (op_ == Op::kConv2d) all.push_back(elements(4));
    if (op_ == Op::kConv2d) return all;
    auto transposed = all[1];
    transposed.resize(made_.size());
    for (int64_t i = 0; i < made_.size(); ++i) transposed[i] = all[1][index_in_second(i)];
    all[1] = std::move(transposed);
    return all;
  }

  template <class List, class Times>
  static List scaled(List data, const List& scales, const Times& times) {
    for (size_t i = 0; i < data.size(); ++i) data[i] = times(data[i], scales[i / tosa::kBlockSize]);
    return data;
  }

 private:
  /// Where MATMUL_T_BLOCK_SCALED has the element that MATMUL has at this index of its second operand.
  int64_t index_in_second(int64_t index) const;

  BoundedCall original_;
  Op op_;
  tosa::Attributes attributes_;
  std::vector<const Tensor*> operands_;
  Tensor made_;  // An operand that the original lacks.
};

}  // namespace tosafuzz::oracle
