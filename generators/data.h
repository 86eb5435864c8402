#pragma once

#include "generators/style.h"
#include "tosa/case.h"

// Drawing values, and judging whether they are worth comparing.
namespace tosafuzz::generators {

using tosa::DType;
using tosa::Tensor;
using tosa::TensorType;
using tosa::ValueRange;

// For floats, a ValueRange is of the numbers and not of their bits.

/// For a float, a range in which most operators are lively.
ValueRange full_range(DType dtype);
/// The least range that holds the finite values.
ValueRange value_range(const Tensor& tensor);
Tensor filled_with(TensorType type, int64_t number);
/// The greatest magnitude in the range, and at least 1.
int64_t amplitude(ValueRange range);
/// `range` with each end clamped to `bounds`.
ValueRange within(ValueRange range, ValueRange bounds);
/// How many bits a positive number has.
int bits_in(int64_t value);

/// The whole range of a narrow type. For a wide one, mostly some of its bits, which leaves room for arithmetic.
ValueRange draw_range(Choices& choices, DType dtype);

/// Values that are uniform over `range`.
Tensor uniform_tensor(uint64_t seed, TensorType type, ValueRange range);
/// Values within `range`, of the given kind.
Tensor aimed_tensor(uint64_t seed, TensorType type, ValueRange range, Values values);

/// Values for an input that is not given. Wide types get only 16 bits, so that arithmetic on them is likely to stay
/// predictable.
Tensor drawn_input(const TensorType& type, size_t index, uint64_t seed);
/// Other values for each invocation, of which the first are those of drawn_input().
tosa::Samples drawn_samples(const TensorType& type, size_t index, uint64_t seed);
/// The stored inputs of a case, with drawn ones for those that it lacks.
std::vector<Tensor> complete_inputs(const tosa::Case& stored, uint64_t seed);

/// Whether a tensor could hide faults before it, because it is constant, or nearly so, or mostly saturated or not
/// finite.
bool is_dull(const Tensor& tensor, ValueRange range);

}  // namespace tosafuzz::generators
