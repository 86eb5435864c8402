#include <algorithm>

#include "npu_sim/image.h"
#include "npu_sim/u55/scaling.h"
#include "npu_sim/u55/stages.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

void scale_by_records(Machine& machine, const Operation& op, std::vector<int64_t>& sums) {
  const std::vector<ScaleRecord> records = load_scale_records(machine, op);
  scale_all(sums, records, op.checked_rounding(), machine.options.path);
}

void scale_globally(const Machine& machine, const Operation& op, std::vector<int64_t>& sums) {
  const Scale scale = op.required_global_scale();
  if (scale == Scale{}) return;
  const ScaleRecord record{0, scale.scale, scale.shift};
  scale_all(sums, {&record, 1}, op.checked_rounding(), machine.options.path);
}

std::vector<int64_t> max_pool(Machine& machine, const Operation& op, const Image& image) {
  machine.rely_on(Rule::kU55MaxPool);
  // With the global scale off nothing is scaled either: MAX never reads scale records.
  if (op.global_scale.value_or(Scale{}) != Scale{}) not_modelled("a scale on MAX pooling");
  std::vector<int64_t> maxima = window_maxima(image);
  settle_empty_windows(machine, maxima, have_one_narrow_type(op.ifm, op.ofm));
  return maxima;
}

/// The hardware divides only when there is padding. Otherwise the compiler puts the divisor into the scale.
std::vector<int64_t> average_pool(Machine& machine, const Operation& op, const Image& image) {
  if (op.window.is_padded()) {
    machine.rely_on(Rule::kU55PaddedAverage);
    if (op.global_scale.value_or(Scale{}) != Scale{}) not_modelled("a scale on padded AVERAGE pooling");
    if (std::max(op.window.rows.kernel, op.window.columns.kernel) > kSubKernel) {
      not_modelled("padded AVERAGE pooling beyond 8x8");
    }
    return window_averages(image);
  }
  machine.rely_on(Rule::kU55AveragePool);
  std::vector<int64_t> sums = window_sums(image);
  check_accumulators(sums, accumulator_bits(machine.registers));
  if (op.global_scale) {
    scale_globally(machine, op, sums);
  } else {
    scale_by_records(machine, op, sums);
  }
  return sums;
}

std::vector<int64_t> reduce_sum(Machine& machine, const Operation& op, const Image& image) {
  machine.rely_on(Rule::kU55ReduceSum);
  std::vector<int64_t> sums = depth_sums(image, op.ofm.extent.depth);
  check_accumulators(sums, accumulator_bits(machine.registers));
  scale_globally(machine, op, sums);
  return sums;
}

}  // namespace

std::vector<int64_t> convolve(Machine& machine, const Operation& op) {
  machine.rely_on(Rule::kU55Convolution);
  if (op.global_scale) not_modelled("the global scale on a convolution");
  if (op.ifm.bytes == 4) not_modelled("a convolution of 32-bit data");
  const bool dense = op.code == Code::kConv;
  const Image image = load_image(machine, op.ifm, op.window, dense ? op.ofm.extent.depth : 1);
  std::vector<int64_t> sums =
      (dense ? dense_products : depthwise_products)(image, load_weights(machine, op), machine.options.path);
  check_accumulators(sums, accumulator_bits(machine.registers));
  scale_by_records(machine, op, sums);
  return sums;
}

std::vector<int64_t> pool(Machine& machine, const Operation& op) {
  if (op.ifm.bytes == 4 && op.pool != PoolMode::kReduceSum) {
    // Vela 5.2.0 copies 32-bit data with a 1x1 pool where a REVERSE has nothing to do.
    if (op.window.taps() > 1 || op.global_scale != Scale{}) not_modelled("MAX or AVERAGE pooling of 32-bit data");
    machine.rely_on(Rule::kU55Int32Copy);
  }
  const Image image = load_image(machine, op.ifm, op.window);
  if (op.pool == PoolMode::kMax) return max_pool(machine, op, image);
  return op.pool == PoolMode::kAverage ? average_pool(machine, op, image) : reduce_sum(machine, op, image);
}

}  // namespace tosafuzz::npu_sim::u55
