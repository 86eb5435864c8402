#pragma once

#include "generators/builder.h"

// An emitter adds `form.op` with `x` as its main operand, and perhaps a few operators that usually go with it. `x` has
// the row's input type and a rank that the operator takes. Each returns its last result.
namespace tosafuzz::generators {

using Emitter = ValueId (*)(Builder& b, Form form, ValueId x);

// emit_windows.cpp
ValueId emit_convolution(Builder& b, Form form, ValueId x);
ValueId emit_block_convolution(Builder& b, Form form, ValueId x);
ValueId emit_pool(Builder& b, Form form, ValueId x);
ValueId emit_matmul(Builder& b, Form form, ValueId x);
ValueId emit_resize(Builder& b, Form form, ValueId x);

// emit_elementwise.cpp
ValueId emit_unary(Builder& b, Form form, ValueId x);
ValueId emit_clamp(Builder& b, Form form, ValueId x);
ValueId emit_negate(Builder& b, Form form, ValueId x);
ValueId emit_table(Builder& b, Form form, ValueId x);
ValueId emit_binary(Builder& b, Form form, ValueId x);
ValueId emit_mul(Builder& b, Form form, ValueId x);

// emit_layout.cpp
/// ARGMAX, the reductions and REVERSE.
ValueId emit_along_axis(Builder& b, Form form, ValueId x);
ValueId emit_concat(Builder& b, Form form, ValueId x);
ValueId emit_pad(Builder& b, Form form, ValueId x);
ValueId emit_reshape(Builder& b, Form form, ValueId x);
ValueId emit_slice(Builder& b, Form form, ValueId x);
ValueId emit_tile(Builder& b, Form form, ValueId x);
ValueId emit_transpose(Builder& b, Form form, ValueId x);
ValueId emit_gather(Builder& b, Form form, ValueId x);
ValueId emit_scatter(Builder& b, Form form, ValueId x);
ValueId reshape(Builder& b, ValueId x, const Shape& shape);
ValueId slice(Builder& b, ValueId x, const Shape& start, const Shape& size);

// emit_floats.cpp
ValueId emit_float_clamp(Builder& b, Form form, ValueId x);
ValueId emit_fft(Builder& b, Form form, ValueId x);
/// `x`, or something like it without negative numbers.
ValueId made_positive(Builder& b, ValueId x);
/// A few operators as networks have them, such as a softmax.
ValueId float_pattern(Builder& b, ValueId x);

// emit_blocks.cpp
ValueId emit_block_operator(Builder& b, Form form, ValueId x);
/// `x`, or a new input like it, whose last axis consists of whole blocks.
ValueId in_blocks(Builder& b, ValueId x);
/// A scale for each block of `data`.
ValueId scales_for(Builder& b, ValueId data);

// emit_shapes.cpp, emit_control.cpp. Here `x` has any type, unless the row names one.
ValueId emit_shape_operator(Builder& b, Form form, ValueId x);
ValueId emit_control_flow(Builder& b, Form form, ValueId x);
ValueId emit_variable(Builder& b, Form form, ValueId x);

// emit_rescale.cpp
ValueId emit_rescale(Builder& b, Form form, ValueId x);
/// With these attributes, and scales that fit the values of `x`. An unset rounding mode is SINGLE_ROUND.
ValueId rescale_with(Builder& b, ValueId x, DType out, Attributes a);
/// Mostly follows a wide result with a RESCALE, often to `usual` and then a CLAMP, as a real network does.
ValueId maybe_requantise(Builder& b, ValueId x, DType usual);

}  // namespace tosafuzz::generators
