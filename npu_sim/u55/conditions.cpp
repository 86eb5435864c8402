// The conditions of the U55 and U65 that need no look at the data. npu_sim/conditions.h says what a condition is.

#include <array>

#include "npu_sim/u55/stages.h"
#include "npu_sim/variation.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

std::string_view operation_name(const Operation& op) {
  constexpr std::array kElementwise{"MUL", "ADD", "SUB", "MIN", "MAX", "LRELU", "ABS", "CLZ", "SHR", "SHL"};
  if (op.code == Code::kElementwise) return kElementwise.at(static_cast<size_t>(op.elementwise));
  if (op.code != Code::kPool) return op.code == Code::kConv ? "CONV" : "DEPTHWISE";
  if (op.pool == PoolMode::kAverage) return op.window.is_padded() ? "POOL AVERAGE padded" : "POOL AVERAGE";
  return op.pool == PoolMode::kMax ? "POOL MAX" : "POOL REDUCE_SUM";
}

bool ignores_global_scale(const Operation& op) {
  using enum ElementwiseMode;
  if (op.code == Code::kElementwise) return op.elementwise == kMin || op.elementwise == kMax || op.elementwise >= kClz;
  return op.code == Code::kPool &&
         (op.pool == PoolMode::kMax || (op.pool == PoolMode::kAverage && op.window.is_padded()));
}

}  // namespace

void vary_operation(Machine& machine, Operation& op) {
  if (!machine.lists_conditions()) return;
  begin_conditions(machine, operation_name(op), &op.ifm, &op.ofm, op.window);
  vary_zero_point(machine, op.ifm, "input");
  if (op.ifm2) vary_zero_point(machine, *op.ifm2, "second input");
  if (op.ifm2 && op.ifm2->extent != op.ofm.extent) machine.meet("operands", "broadcast");
  if (op.scalar) machine.meet("operands", "scalar");
  if (op.swap_operands) machine.meet("operands", "swapped");
  if (op.table) machine.meet("activation", "table");

  const Scale stated = op.global_scale.value_or(Scale{});
  if (stated == Scale{} || !machine.varies("scale", class_of_scale(stated.scale, stated.shift, op.window))) return;
  op.global_scale = Scale{};
  if (ignores_global_scale(op)) op.unexpected_scale = stated;
}

Rounder rounder_for(Machine& machine, Rounding mode, int shift, std::string_view field) {
  if (mode == Rounding::kTruncate) not_modelled("TRUNCATE rounding");
  if (mode > Rounding::kNatural) bad_stream("the rounding mode is a reserved one");
  const bool is_double = mode == Rounding::kDouble;
  Rounder rounder = is_double ? Rounder::kDouble : Rounder::kNatural;
  if (shift == 0 || !machine.lists_conditions()) return rounder;
  const auto varies = [&](std::string_view part) {
    return machine.varies(field, fmt::format("{}{}", is_double ? "DBL" : "NATURAL", part));
  };
  if (shift > 31 && varies(" above 31 bits")) rounder = is_double ? Rounder::kNatural : Rounder::kDouble;
  if ((shift <= 31 || !is_double) && varies(" ties")) rounder = Rounder::kHalfAway;
  return varies("") ? Rounder::kDown : rounder;
}

}  // namespace tosafuzz::npu_sim::u55
