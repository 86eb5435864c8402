#pragma once

#include <functional>

#include "formats/error.h"
#include "frontends/lowering/emitter.h"
#include "frontends/lowering/fixed_point.h"
#include "frontends/network.h"

// What the lowerings of all layers share. Inside a graph, uint8 values are held as int8, less 128.
namespace tosafuzz::frontends {

/// The arithmetic in which the 8-bit tables of LOGISTIC and TANH are worked out.
enum class SigmoidTables : uint8_t { kDouble, kSingle, kFixedPoint };

/// Where builds of TensorFlow Lite differ. depends_on_rounding() lists the layers that these concern.
struct Rules {
  /// FULLY_CONNECTED rounds once, with its factor in double precision. Otherwise it scales as a convolution does.
  bool rounds_dense_once = false;
  /// The factors of MUL, the rectifiers and the matrix products are worked out in double precision, and not in single.
  bool has_double_factors = false;
  SigmoidTables sigmoid_tables = SigmoidTables::kDouble;
  /// Options::may_add_by_shifts is heeded.
  bool adds_by_shifts = false;
  /// SUM rounds once, with halves going up.
  bool rounds_sum_once = false;
  /// The tables of the int16 SOFTMAX are worked out in single precision, and not in double.
  bool has_single_softmax_tables = false;
  /// RELU6 ignores its result's quantisation, and clamps the stored values by its input's.
  bool relu6_only_clamps = false;
  /// The int16 TRANSPOSE_CONV has no form with int32 biases and sums.
  bool lacks_narrow_transpose_conv = false;
  /// An int8 LSTM works out its gates in 16-bit fixed point and rounds its products once, and uses no table.
  bool has_fixed_point_gates = false;
  /// NEG heeds the quantisation and saturates. Otherwise it negates the stored values.
  bool negates_numbers = false;
  /// Comparisons on int16, other than EQUAL and NOT_EQUAL, take the stored values and ignore their scales.
  bool orders_stored_int16 = false;
  /// The int16 RSQRT is worked out in fixed point as the int8 one is, and uses no table.
  bool has_fixed_point_rsqrt = false;
};

enum class Scaling : uint8_t {
  kTwice,    // To 31 bits, and then to the result.
  kOnce,     // Halves go away from zero.
  kOnceUp,   // Halves go up.
  kReduced,  // Once, with 15 bits of the multiplier; for int48.
};

using Variables = std::vector<tosa::Variable>;

/// Scales int32 or int48 to a type and zero point. Several multipliers go along the last axis.
ValueId rescale(Emitter& e, ValueId value, const std::vector<Multiplier>& multipliers, Scaling scaling, DType result,
                int64_t zero_point = 0);

// These declare the variable, if it is new, with the type and the initial value of `like`.
ValueId read_variable(Emitter& e, Variables& variables, const std::string& name, const TensorInfo& like);
void write_variable(Emitter& e, Variables& variables, const std::string& name, const TensorInfo& like, ValueId value);

/// A layer while it is being lowered.
struct Site {
  Emitter& e;
  const Network& network;
  const Layer& layer;
  const Rules& rules;
  Variables& variables;
  std::function<ValueId(TensorId)> value_of;
  /// Lowers one of the layer's subgraphs for these operands.
  std::function<tosa::Subgraph(size_t, const std::vector<TensorId>&)> subgraph;
  const Options& o = layer.options;

  bool has(size_t operand) const { return operand < layer.inputs.size() && layer.inputs[operand] != kAbsent; }
  /// Throws kBadInput if it is absent.
  const TensorInfo& in(size_t operand) const;
  const TensorInfo& out() const { return network.tensors[layer.outputs.front()]; }
  bool is_float() const { return out().type == kFloat32; }
  ValueId x(size_t operand) const;
  /// The values of an operand that must be a constant, and of so many if that is not -1.
  Shape list(size_t operand, int64_t count = -1) const;
  /// The values of an operand that holds the biases of an int16 layer.
  Shape wide_biases(size_t operand) const;
  /// Counted from the end if it is negative.
  static int axis(int64_t given, int64_t rank);
  /// Throws kUnsupported unless the operand has the result's type.
  void expect_like_result(size_t operand) const;
  [[noreturn]] void refuse(std::string_view what) const;

  /// An operand as NHWC, and a result back.
  ValueId image(size_t operand) const;
  ValueId from_image(ValueId result) const;

  /// The operand less its zero point, times 2^shift, as int32.
  ValueId centred(size_t operand, int shift = 0) const;
  /// The operand as the float32 numbers that it stands for.
  ValueId dequantised(size_t operand) const;
  /// a * b over the result's scale, in the precision of the rules.
  Multiplier factor(float a, float b) const;
  /// From int32 to int32.
  ValueId scaled(ValueId value, Multiplier multiplier) const;
  /// From int32 or int48 to the result's type and zero point. Several multipliers go along the last axis.
  ValueId stored(ValueId value, const std::vector<Multiplier>& multipliers = {Multiplier()},
                 Scaling scaling = Scaling::kTwice) const;
  /// The bounds are real numbers, and not stored values.
  ValueId clamped(ValueId result, float low, float high) const;
  ValueId activated(ValueId result, Activation activation) const;
  ValueId activated(ValueId result) const { return activated(result, o.activation); }
  /// Applies a function of 8-bit or 16-bit values, which it sees and gives as the network has them.
  ValueId mapped(size_t operand, const std::function<int64_t(int64_t)>& function) const;
};

/// As the graph holds it.
inline int64_t held_zero_point(const TensorInfo& tensor) {
  return tensor.zero_point() - (tensor.type == kUint8 ? 128 : 0);
}

using Results = std::vector<ValueId>;

// windows.cpp
Results lower_convolution(const Site& s);
Results lower_transpose_conv(const Site& s);
Results lower_fully_connected(const Site& s);
Results lower_batch_matmul(const Site& s);
Results lower_pool(const Site& s);

// elementwise.cpp
Results lower_addition(const Site& s);
Results lower_mul(const Site& s);
Results lower_squared_difference(const Site& s);
Results lower_extreme(const Site& s);
Results lower_torch_quantize(const Site& s);
Results lower_quantize(const Site& s);
Results lower_dequantize(const Site& s);
Results lower_reduction(const Site& s);
Results lower_arg_max(const Site& s);

// activations.cpp
Results lower_relu(const Site& s);
Results lower_leaky_relu(const Site& s);
Results lower_prelu(const Site& s);
Results lower_sigmoid(const Site& s);
Results lower_hard_swish(const Site& s);

// functions.cpp
Results lower_abs(const Site& s);
Results lower_neg(const Site& s);
Results lower_function(const Site& s);
Results lower_rsqrt(const Site& s);

// division.cpp
Results lower_div(const Site& s);
Results lower_floor_div(const Site& s);

// logic.cpp
Results lower_comparison(const Site& s);
Results lower_logic(const Site& s);
Results lower_select(const Site& s);
Results lower_cast(const Site& s);

// indexing.cpp
Results lower_gather(const Site& s);
Results lower_gather_nd(const Site& s);
Results lower_scatter_nd(const Site& s);

// recurrent.cpp
Results lower_lstm(const Site& s);
Results lower_svdf(const Site& s);

// control.cpp
Results lower_var_handle(const Site& s);
Results lower_read_variable(const Site& s);
Results lower_assign_variable(const Site& s);
Results lower_call_once(const Site& s);
Results lower_if(const Site& s);
Results lower_while(const Site& s);

// detection.cpp
Results lower_detection(const Site& s);

// hybrid.cpp
/// The input of a float layer with int8 weights, after the kernel has quantised each of its `rows` to 8 bits.
ValueId dynamically_quantised(Emitter& e, ValueId x, int64_t rows, bool is_asymmetric);
/// Operand 1 as floats.
ValueId dequantised_weights(const Site& s);

// softmax.cpp
Results lower_softmax(const Site& s);

// resize.cpp
Results lower_resize_nearest(const Site& s);
Results lower_resize_bilinear(const Site& s);

// movement.cpp
Results lower_reshape(const Site& s);
Results lower_squeeze(const Site& s);
Results lower_expand_dims(const Site& s);
Results lower_shape(const Site& s);
Results lower_transpose(const Site& s);
Results lower_pad(const Site& s);
Results lower_concatenation(const Site& s);
Results lower_pack(const Site& s);
Results lower_unpack(const Site& s);
Results lower_split(const Site& s);
Results lower_slice(const Site& s);
Results lower_strided_slice(const Site& s);
Results lower_tile(const Site& s);
Results lower_reverse(const Site& s);
Results lower_mirror_pad(const Site& s);
Results lower_space_to_batch(const Site& s);
Results lower_batch_to_space(const Site& s);

}  // namespace tosafuzz::frontends
