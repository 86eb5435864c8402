#pragma once

#include "generators/choices.h"
#include "tosa/case.h"

// Drawing shapes and values, and judging whether values are worth comparing.
namespace tosafuzz::generators {

using tosa::DType;
using tosa::Tensor;
using tosa::TensorType;
using tosa::ValueRange;

ValueRange full_range(DType dtype);
/// The greatest magnitude in the range, and at least 1.
int64_t amplitude(ValueRange range);
/// How many bits a positive number has.
int bits_in(int64_t value);

/// The whole range of a narrow type. For a wide one, mostly some of its bits, which leaves room for arithmetic.
ValueRange draw_range(Choices& choices, DType dtype);

/// Values that are uniform over `range`.
Tensor uniform_tensor(uint64_t seed, TensorType type, ValueRange range);
/// The same, but sometimes with the ends of the range and zeros strewn in.
Tensor draw_tensor(Choices& choices, TensorType type, ValueRange range);

/// The stored inputs of a case, with values from `seed` for those that it lacks. Wide types get only 16 bits, so that
/// arithmetic on them is likely to stay predictable.
std::vector<Tensor> complete_inputs(const tosa::Case& stored, uint64_t seed);

/// Rank 4 is mostly a single image. The sizes are small, and favour those around the NPU's 8 and 16 channels.
Shape draw_shape(Choices& choices, int rank);
/// A shape of the given rank with exactly `size` elements. Rank 0 needs a size of 1.
Shape draw_factors(Choices& choices, int64_t size, int rank);

/// 0 for every type but int8.
int64_t draw_zero_point(Choices& choices, DType dtype);

/// Whether a tensor could hide faults before it, because it is constant, or nearly so, or mostly saturated.
bool is_dull(const Tensor& tensor, ValueRange range);

}  // namespace tosafuzz::generators
