#pragma once

#include <initializer_list>

#include "generators/builder.h"

// The steps that graphs and patterns are made of. Each returns its last result, and throws Rejected if the target's
// support has no operator for it.
namespace tosafuzz::generators {

using OpList = std::initializer_list<Op>;

/// A new graph input of the style's sizes.
ValueId new_input(Builder& b, DType dtype, int rank);

/// Any operator of the style, on a new input.
ValueId begin_branch(Builder& b);

/// This form, on `x` if it takes that and otherwise on a new input.
ValueId add_form(Builder& b, Form form, std::optional<ValueId> x = {});

/// Any operator of the style that takes `x`. It favours the pairs and triples that earlier graphs seldom held.
ValueId any_operator(Builder& b, ValueId x);

/// One of these operators, whatever the style. If none takes the type of `x`, that is converted first.
ValueId apply(Builder& b, OpList ops, ValueId x);
/// The same with one operator, and a result of this type.
ValueId apply(Builder& b, Op op, ValueId x, DType result);

/// `x`, rescaled or cast if it has another type.
ValueId as_type(Builder& b, ValueId x, DType dtype);
/// `x`, reshaped if it has another rank.
ValueId as_rank(Builder& b, ValueId x, int rank);

/// The operator that made `x` once more, or one that undoes it.
ValueId kin_of(Builder& b, ValueId x);

}  // namespace tosafuzz::generators
