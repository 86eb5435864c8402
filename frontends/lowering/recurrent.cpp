// Layers that keep tensors of state: UNIDIRECTIONAL_SEQUENCE_LSTM and SVDF.

#include <cmath>

#include "frontends/lowering/site.h"

namespace tosafuzz::frontends {
namespace {

const TensorInfo& state_in(const Site& s, size_t operand, int64_t elements) {
  const TensorInfo& state = s.in(operand);
  if (state.variable.empty() || element_count(state.shape) != elements) {
    fail(ErrorKind::kBadInput, "operand {} must be a variable tensor of {} elements", operand, elements);
  }
  return state;
}

void keep_state(const Site& s, size_t operand, ValueId value) {
  write_variable(s.e, s.variables, variable_name(s.in(operand)), s.in(operand), value);
}

/// Operand `weights`, a matrix, times each of the rows of `x`, which has the zero point of `like`. Gives
/// [1, rows, 1, units], since TOSA cannot reshape int48.
ValueId dense_sums(const Site& s, ValueId x, const TensorInfo& like, size_t weights, std::optional<size_t> bias = {}) {
  Emitter& e = s.e;
  const Shape kernel = e.shape(s.x(weights));
  if (s.in(weights).type != (s.is_float() ? kFloat32 : kInt8)) {
    s.refuse(fmt::format("on {} with {} weights", name_of(s.out().type), name_of(s.in(weights).type)));
  }
  if (kernel.size() != 2 || kernel[1] != e.shape(x).back()) {
    fail(ErrorKind::kBadInput, "operand {} is no matrix of {} columns", weights, e.shape(x).back());
  }
  const DType sum = s.is_float() ? DType::kFp32 : like.type == kInt16 ? DType::kInt48 : DType::kInt32;
  ValueId offsets = e.graph.add_constant(Tensor::filled({sum, {kernel[0]}}, 0));
  if (bias) {
    if (s.in(*bias).type != (s.is_float() ? kFloat32 : like.type == kInt16 ? kInt64 : kInt32)) {
      s.refuse(fmt::format("on {} with {} biases", name_of(s.out().type), name_of(s.in(*bias).type)));
    }
    if (element_count(s.in(*bias).shape) != kernel[0]) {
      fail(ErrorKind::kBadInput, "operand {} must have {} biases", *bias, kernel[0]);
    }
    offsets = sum == DType::kInt48 ? e.list(sum, s.wide_biases(*bias)) : e.reshape(s.x(*bias), {kernel[0]});
  }
  if (like.type == kInt16 && like.zero_point() != 0) s.refuse("on int16 with a zero point");
  const int64_t rows = e.size(x) / kernel[1];
  return e.add(Op::kConv2d,
               {e.reshape(x, {1, rows, 1, kernel[1]}), e.reshape(s.x(weights), {kernel[0], 1, 1, kernel[1]}), offsets,
                e.list(e.dtype(x), {s.is_float() ? 0 : like.zero_point()}), e.list(e.dtype(s.x(weights)), {0})},
               sum, {.stride = {1, 1}, .dilation = {1, 1}, .pad = {0, 0, 0, 0}, .acc_type = sum});
}

ValueId saturated_to_16_bits(Emitter& e, ValueId x) { return e.clamp(x, INT16_MIN, INT16_MAX); }

/// A quantised LSTM holds its gates and its cells in int32 tensors of 16-bit values. A gate has 12 fraction bits before
/// its activation, and 15 after it.
class Lstm {
 public:
  explicit Lstm(const Site& site)
      : s_(site), e_(site.e), is_fixed_point_(site.rules.has_fixed_point_gates && site.out().type == kInt8) {}

  ValueId run() {
    check_form();
    const ValueId input = s_.o.is_time_major ? s_.x(0) : e_.transpose(s_.x(0), {1, 0, 2});
    const int64_t steps = e_.shape(input)[0];
    const Shape shape{e_.shape(input)[1], e_.shape(s_.x(kInputWeights)).front()};
    state_in(s_, kHidden, element_count(shape));
    state_in(s_, kCell, element_count(shape));
    if (!s_.is_float()) make_tables();

    std::array<ValueId, 4> from_input{};
    for (size_t gate = 0; gate < from_input.size(); ++gate) {
      from_input.at(gate) = weighted(input, 0, kInputWeights + gate, kBiases + gate);
      if (!s_.is_float()) from_input.at(gate) = saturated_to_16_bits(e_, from_input.at(gate));
    }
    ValueId hidden = e_.reshape(s_.x(kHidden), shape);
    ValueId cell = e_.reshape(s_.is_float() ? s_.x(kCell) : e_.cast(s_.x(kCell), DType::kInt32), shape);
    std::vector<ValueId> results;
    for (int64_t step = 0; step < steps; ++step) {
      std::array<ValueId, 4> gates{};
      for (size_t gate = 0; gate < gates.size(); ++gate) {
        const ValueId own = e_.slice_axis(from_input.at(gate), 0, step * shape[0], shape[0]);
        gates.at(gate) = gate_of(own, weighted(hidden, kHidden, kRecurrentWeights + gate), gate == kCellGate);
        if (e_.shape(gates.at(gate)) != shape) fail(ErrorKind::kBadInput, "its gates differ in size");
      }
      cell = next_cell(cell, gates);
      hidden = hidden_of(cell, gates[kOutputGate]);
      results.push_back(e_.reshape(hidden, {1, shape[0], shape[1]}));
    }
    keep_state(s_, kHidden, hidden);
    keep_state(s_, kCell, s_.is_float() ? cell : e_.cast(cell, DType::kInt16));
    const ValueId result = e_.concat(results, 0);
    return s_.o.is_time_major ? result : e_.transpose(result, {1, 0, 2});
  }

 private:
  // The operands. The weights and the biases come in fours, one for each gate.
  static constexpr size_t kInputWeights = 1;
  static constexpr size_t kRecurrentWeights = 5;
  static constexpr size_t kBiases = 12;
  static constexpr size_t kHidden = 18;
  static constexpr size_t kCell = 19;
  enum Gate : uint8_t { kInputGate, kForgetGate, kCellGate, kOutputGate };

  /// TensorFlow Lite Micro and Vela take only this form.
  void check_form() const {
    if (!s_.has(kInputWeights)) s_.refuse("without an input gate");
    if (s_.has(9) || s_.has(10) || s_.has(11)) s_.refuse("with peepholes");
    if (s_.has(16) || s_.has(17)) s_.refuse("with a projection");
    if (s_.has(20) || s_.has(21) || s_.has(22) || s_.has(23)) s_.refuse("with layer normalisation");
    if (s_.o.activation != Activation::kNone) s_.refuse("with another activation than TANH");
    if (e_.rank(s_.x(0)) != 3 || e_.rank(s_.x(kInputWeights)) != 2) {
      fail(ErrorKind::kBadInput, "its input needs rank 3, and its weights rank 2");
    }
    s_.expect_like_result(kHidden);
    if (s_.in(kCell).type != (s_.is_float() ? kFloat32 : kInt16)) {
      s_.refuse("with cells of " + name_of(s_.in(kCell).type));
    }
  }

  void make_tables() {
    const int power = static_cast<int>(std::lround(std::log2(s_.in(kCell).scale())));
    if (power < -15 || power > -9) s_.refuse("with a cell scale outside 2^-15 to 2^-9");
    const auto table = [&](int fraction_bits, bool is_tanh) {
      tosa::TensorBuffer entries({DType::kInt16, {1, 1 << 16, 1}});
      for (int64_t x = INT16_MIN; x <= INT16_MAX; ++x) {
        const int64_t units =
            fraction_bits > 12 ? high_product(x, 3, fraction_bits - 12) : x * (3 << (12 - fraction_bits));
        entries.set(x - INT16_MIN, !is_fixed_point_ ? sigmoid_by_table(units, is_tanh)
                                   : is_tanh        ? fixed_point_tanh(x, fraction_bits, 15)
                                                    : fixed_point_logistic(x, fraction_bits, 15));
      }
      return e_.graph.add_constant(std::move(entries).finish());
    };
    logistic_ = table(12, false);
    tanh_ = table(12, true);
    cell_tanh_ = power == -12 ? tanh_ : table(-power, true);
    cell_scale_ = is_fixed_point_ ? std::ldexp(1.0, power) : s_.in(kCell).scale();
  }

  ValueId looked_up(ValueId table, ValueId x) {
    return e_.cast(e_.look_up(table, e_.with_number(Op::kSub, x, INT16_MIN)), DType::kInt32);
  }

  /// A product or a quotient of scales, in the precision in which the implementation works it out.
  double rounded(double factor) const {
    return s_.rules.has_double_factors && !is_fixed_point_ ? factor : static_cast<float>(factor);
  }

  /// `x` is quantised as operand `like` is.
  ValueId weighted(ValueId x, size_t like, size_t weights, std::optional<size_t> bias = {}) {
    const ValueId sums = dense_sums(s_, x, s_.in(like), weights, bias);
    const Shape shape{e_.shape(sums)[1], e_.shape(sums)[3]};
    if (s_.is_float()) return e_.reshape(sums, shape);
    const float own = s_.in(like).scale();
    const double scale = rounded(double{own} * s_.in(weights).scale());
    const Scaling scaling = s_.out().type == kInt16 ? Scaling::kReduced : Scaling::kTwice;
    return e_.reshape(rescale(e_, sums, {multiplier_of(scale * 4096)}, scaling, DType::kInt32), shape);
  }

  ValueId gate_of(ValueId from_input, ValueId from_hidden, bool is_tanh) {
    if (s_.is_float()) {
      return e_.unary(is_tanh ? Op::kTanh : Op::kSigmoid, e_.binary(Op::kAdd, from_input, from_hidden));
    }
    if (!is_fixed_point_) from_hidden = saturated_to_16_bits(e_, from_hidden);
    return looked_up(is_tanh ? tanh_ : logistic_,
                     saturated_to_16_bits(e_, e_.binary(Op::kAdd, from_input, from_hidden)));
  }

  ValueId next_cell(ValueId cell, const std::array<ValueId, 4>& gates) {
    const auto product = [&](ValueId a, ValueId b, double factor) {
      const ValueId whole = e_.binary(Op::kMul, a, b);
      if (s_.is_float()) return whole;
      const Scaling scaling = is_fixed_point_ ? Scaling::kOnce : Scaling::kTwice;
      return e_.cast(rescale(e_, whole, {multiplier_of(rounded(factor))}, scaling, DType::kInt16), DType::kInt32);
    };
    const ValueId kept = product(gates[kForgetGate], cell, 0x1p-15);
    const ValueId sum = e_.binary(Op::kAdd, kept, product(gates[kInputGate], gates[kCellGate], 0x1p-30 / cell_scale_));
    const double clip = s_.o.cell_clip;
    if (s_.is_float()) return clip > 0 ? e_.clamp(sum, -clip, clip) : sum;
    const double most = std::floor(std::min<double>(clip / s_.in(kCell).scale(), INT16_MAX));
    return clip > 0 ? e_.clamp(sum, -most, most) : saturated_to_16_bits(e_, sum);
  }

  ValueId hidden_of(ValueId cell, ValueId output_gate) {
    if (s_.is_float()) return e_.binary(Op::kMul, e_.unary(Op::kTanh, cell), output_gate);
    const TensorInfo& hidden = s_.in(kHidden);
    return rescale(e_, e_.binary(Op::kMul, looked_up(cell_tanh_, cell), output_gate),
                   {multiplier_of(rounded(0x1p-30 / hidden.scale()))}, Scaling::kTwice, tosa_type_of(hidden).dtype,
                   hidden.zero_point());
  }

  const Site& s_;
  Emitter& e_;
  bool is_fixed_point_;
  ValueId logistic_ = 0;
  ValueId tanh_ = 0;
  ValueId cell_tanh_ = 0;
  double cell_scale_ = 1;
};

/// The sum along the last axis and `offsets`, modulo 2^32 as in the kernels. TOSA does not let a sum overflow.
ValueId wrapping_sum(Emitter& e, ValueId terms, ValueId offsets) {
  const int axis = e.rank(terms) - 1;
  const ValueId all = e.concat({terms, offsets}, axis);
  const auto upper = [&](ValueId x) { return e.with_number(Op::kArithmeticRightShift, x, 16); };
  const auto lower = [&](ValueId x) { return e.with_number(Op::kBitwiseAnd, x, 0xFFFF); };
  const ValueId low = e.unary(Op::kReduceSum, lower(all), {.axis = axis});
  const ValueId high = e.binary(Op::kAdd, e.unary(Op::kReduceSum, upper(all), {.axis = axis}), upper(low));
  const ValueId top = e.with_number(Op::kLogicalLeftShift, high, 16);
  return e.binary(Op::kBitwiseOr, top, lower(low));
}

}  // namespace

Results lower_lstm(const Site& s) { return {Lstm(s).run()}; }

Results lower_svdf(const Site& s) {
  Emitter& e = s.e;
  const Shape time = e.shape(s.x(2));
  if (e.rank(s.x(0)) != 2 || time.size() != 2 || s.o.rank < 1 || time[0] % s.o.rank != 0) {
    fail(ErrorKind::kBadInput, "its input and weights need rank 2, and its filters must be a multiple of its rank");
  }
  const int64_t batches = e.shape(s.x(0))[0];
  const int64_t units = time[0] / s.o.rank;
  const TensorInfo& state = state_in(s, 4, batches * time[0] * time[1]);
  const bool has_usual_state = s.is_float() ? state.type == kFloat32 : state.type == kInt8 || state.type == kInt16;
  if (!has_usual_state || s.in(2).type != state.type ||
      (s.has(3) && s.in(3).type != (s.is_float() ? kFloat32 : kInt32))) {
    s.refuse(fmt::format("on {} with {} state", name_of(s.out().type), name_of(state.type)));
  }
  const DType held_type = tosa_type_of(state).dtype;
  const DType wide = s.is_float() ? DType::kFp32 : DType::kInt32;
  const auto zero_point = static_cast<double>(s.is_float() ? 0 : state.zero_point());

  ValueId newest = dense_sums(s, s.x(0), s.in(0), 1);
  if (!s.is_float()) {
    const float own = s.in(0).scale();
    const double factor = s.rules.has_double_factors ? double{own} * s.in(1).scale() / state.scale()
                                                     : own * s.in(1).scale() / state.scale();
    // The kernel saturates first, so adding the zero point can wrap round.
    newest = e.cast(rescale(e, newest, {multiplier_of(factor)}, Scaling::kTwice, held_type), wide);
    newest = e.cast(e.with_number(Op::kAdd, newest, zero_point), held_type);
  }
  ValueId memory =
      e.concat({e.reshape(s.x(4), {batches, time[0], time[1]}), e.reshape(newest, {batches, time[0], 1})}, 2);
  memory = e.slice_axis(memory, 2, 1, time[1]);
  keep_state(s, 4, memory);

  const ValueId centred = e.with_number(Op::kSub, e.cast(memory, wide), zero_point);
  const ValueId terms =
      e.reshape(e.binary(Op::kMul, centred, e.cast(s.x(2), wide)), {batches, units, s.o.rank * time[1]});
  const ValueId biases = e.broadcast(s.has(3) ? e.reshape(s.x(3), {units, 1}) : e.like(terms, 0), {batches, units, 1});
  if (s.is_float()) {
    const ValueId sums = e.binary(Op::kAdd, e.unary(Op::kReduceSum, terms, {.axis = 2}), biases);
    return {s.activated(e.reshape(sums, {batches, units}))};
  }
  // The integer kernels ignore the activation.
  return {s.stored(e.reshape(wrapping_sum(e, terms, biases), {batches, units}),
                   {s.factor(state.scale(), s.in(2).scale())})};
}

}  // namespace tosafuzz::frontends
