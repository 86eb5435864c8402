#pragma once

#include <cstdint>
#include <span>

#include "formats/noise.h"
#include "tosa/tensor.h"

// Loops over the generator's data, on the widest vectors that the machine has.
namespace tosafuzz::generators {

/// Sets each value to `first` + below(count) of the next draw of a copy of `noise`. A count of 0 gives `first`.
void draw_below(formats::Noise noise, uint64_t count, int64_t first, std::span<int64_t> values);
/// The same for all elements of an integer tensor.
void draw_below(formats::Noise noise, uint64_t count, int64_t first, tosa::DType dtype, tosa::TensorBuffer& buffer);

/// As tosa::range_of().
tosa::ValueRange extremes_of(const tosa::Tensor& tensor);
/// How many elements are the range's least value, and how many its greatest.
std::pair<int64_t, int64_t> count_ends(const tosa::Tensor& tensor, tosa::ValueRange range);

}  // namespace tosafuzz::generators
