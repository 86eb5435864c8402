// The conditions of the U85 that need no look at the data. npu_sim/conditions.h says what a condition is.

#include <array>

#include "npu_sim/u85/stages.h"
#include "npu_sim/variation.h"

namespace tosafuzz::npu_sim::u85 {
namespace {

std::string name_of_operation(const Machine& machine, const Operation& op) {
  if (op.code == Code::kConv) return op.weights_from_ifm2 ? "CONV by IFM2" : "CONV";
  if (op.code == Code::kDepthwise) return "DEPTHWISE";
  const std::string_view mode = mode_name(op.code, machine.command.parameter);
  if (op.code == Code::kElementwise) return std::string(mode);
  return fmt::format("{} {}{}", name_of(op.code, Product::kU85), mode,
                     op.is(PoolMode::kAverage) && op.window.is_padded() ? " padded" : "");
}

}  // namespace

void vary_operation(Machine& machine, Operation& op) {
  if (!machine.lists_conditions()) return;
  const auto pointer = [](const std::optional<Operand>& map) { return map ? &*map : nullptr; };
  begin_conditions(machine, name_of_operation(machine, op), pointer(op.ifm), pointer(op.ofm), op.window);
  if (op.ifm) vary_zero_point(machine, *op.ifm, "input");
  if (op.ifm2) vary_zero_point(machine, *op.ifm2, "second input");
  for (const Operand* input : {pointer(op.ifm), pointer(op.ifm2)}) {
    if (input == nullptr || op.code != Code::kElementwise) continue;
    if (input->in_memory() && input->extent != op.extent) machine.meet("operands", "broadcast");
    if (!input->in_memory() && !input->is_chained()) machine.meet("operands", "scalar");
  }
  if (!op.accumulates()) return;
  if (op.accumulator_bits == 48) machine.meet("accumulators", "48 bits");
  if (op.start != AccumulatorStart::kReset) {
    machine.meet("accumulators", op.start == AccumulatorStart::kKeep ? "kept" : "from IFM2");
  }
}

Scale vary_rounding(Machine& machine, Scale scale, std::string_view field) {
  if (scale.shift == 0 || !machine.lists_conditions()) return scale;
  using enum Rounding;
  constexpr std::array kNames{"DOUBLE_SYMMETRIC", "NATURAL",          "DOUBLE_ASYMMETRIC",
                              "SYMMETRIC",        "TRUNCATE_TO_ZERO", "TRUNCATE_TO_LOWER"};
  const Rounding mode = scale.rounding;
  const auto varies = [&](std::string_view part) {
    return machine.varies(field, fmt::format("{}{}", kNames.at(static_cast<size_t>(mode)), part));
  };
  if (mode == kToZero || mode == kToLower) {
    if (varies("")) scale.rounding = kNatural;
    return scale;
  }
  const bool is_double = mode == kDoubleSymmetric || mode == kDoubleAsymmetric;
  const bool is_long = scale.shift > 31 - scale.double_round_shift;
  if (is_long && varies(" above 31 bits")) scale.rounding = is_double ? kNatural : kDoubleSymmetric;
  if (is_long && scale.double_round_shift != 0 && varies(" with dbl")) scale.double_round_shift = 0;
  if (!(is_long && is_double) && varies(" ties")) scale.rounding = mode == kSymmetric ? kNatural : kSymmetric;
  if (varies("")) scale.rounding = kToLower;
  return scale;
}

}  // namespace tosafuzz::npu_sim::u85
