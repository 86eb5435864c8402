#include <algorithm>

#include "npu_sim/u55/scaling.h"
#include "npu_sim/u55/stages.h"
#include "npu_sim/variation.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

using Apply = std::function<std::vector<int64_t>(const Image&)>;

Compute band_by_band(Machine& machine, ImageSource source, Apply apply) {
  return [&machine, source = std::move(source), apply = std::move(apply)](const Box& band) {
    return apply(image_for(machine, source, band));
  };
}

Rounder rounder_of(Machine& machine, const Operation& op, std::span<const ScaleRecord> records) {
  return rounder_for(machine, op.rounding, std::ranges::max(records, {}, &ScaleRecord::shift).shift);
}

/// One record for all channels, or none if it would change nothing.
std::vector<ScaleRecord> global_record(const Operation& op) {
  const Scale scale = op.required_global_scale();
  if (scale == Scale{}) return {};
  return {{0, scale.scale, scale.shift}};
}

Apply scaled(Machine& machine, const Operation& op, std::vector<ScaleRecord> records, Apply sums_of) {
  return [&, records = std::move(records), sums_of = std::move(sums_of)](const Image& image) {
    std::vector<int64_t> sums = sums_of(image);
    check_accumulators(sums, accumulator_bits(machine.registers));
    if (machine.lists_conditions() && !all_fit(sums, 32)) machine.meet("overflow", "sum beyond 32 bits");
    if (records.empty()) return sums;
    scale_all(sums, records, rounder_of(machine, op, records), machine.options.path);
    return sums;
  };
}

Apply max_pool(Machine& machine, const Operation& op) {
  machine.rely_on(Rule::kU55MaxPool);
  // With the global scale off nothing is scaled either: MAX never reads scale records.
  // Vela 5.0.0 gives it the scale of an average, which can have no effect if its builds are right.
  if (const Scale scale = op.global_scale.value_or(Scale{});
      scale != Scale{} && !is_one_over_area(scale.scale, scale.shift, op.window)) {
    not_modelled("a scale on MAX pooling");
  }
  return [&](const Image& image) {
    std::vector<int64_t> maxima = window_maxima(image);
    settle_empty_windows(machine, maxima, have_one_narrow_type(op.ifm, op.ofm));
    return maxima;
  };
}

/// The hardware divides only when there is padding. Otherwise the compiler puts the divisor into the scale.
Apply average_pool(Machine& machine, const Operation& op) {
  if (op.window.is_padded()) {
    machine.rely_on(Rule::kU55PaddedAverage);
    if (op.global_scale.value_or(Scale{}) != Scale{}) not_modelled("a scale on padded AVERAGE pooling");
    if (std::max(op.window.rows.kernel, op.window.columns.kernel) > kSubKernel) {
      not_modelled("padded AVERAGE pooling beyond 8x8");
    }
    return [&](const Image& image) { return window_averages(machine, image); };
  }
  machine.rely_on(Rule::kU55AveragePool);
  return scaled(machine, op, op.global_scale ? global_record(op) : load_scale_records(machine, op), window_sums);
}

Apply reduce_sum(Machine& machine, const Operation& op) {
  machine.rely_on(Rule::kU55ReduceSum);
  return scaled(machine, op, global_record(op),
                [&](const Image& image) { return depth_sums(image, op.ofm.extent.depth); });
}

}  // namespace

Compute convolution(Machine& machine, const Operation& op, const Bands& bands) {
  machine.rely_on(Rule::kU55Convolution);
  if (op.global_scale) not_modelled("the global scale on a convolution");
  if (op.ifm.bytes == 4) not_modelled("a convolution of 32-bit data");
  const bool dense = op.code == Code::kConv;
  ImageSource source = open_image(machine, op.ifm, op.window, bands, dense ? op.ofm.extent.depth : 1);
  WeightsPtr weights = load_weights(machine, op);
  std::vector<ScaleRecord> records = load_scale_records(machine, op);
  if (may_filter_bytes(machine, source, *weights, op.ofm)) {
    accumulator_bits(machine.registers);  // Any width will do, but the format must be a modelled one.
    const Rounder rounder = rounder_of(machine, op, records);
    if (std::optional<ByteOutput> output = clamping_stage(machine, op)) {
      output->factors = factors_of(records, rounder);
      if (filter_bytes(source, *weights, !dense, std::move(*output), bands, machine.region(op.ofm.region), op.ofm)) {
        return nullptr;
      }
    }
  }
  auto products = [dense, weights = std::move(weights), path = machine.options.path](const Image& image) {
    return (dense ? dense_products : depthwise_products)(image, *weights, path);
  };
  return band_by_band(machine, std::move(source), scaled(machine, op, std::move(records), std::move(products)));
}

Compute pool(Machine& machine, const Operation& op, const Bands& bands) {
  if (op.ifm.bytes == 4 && op.pool != PoolMode::kReduceSum) {
    // Vela 5.2.0 copies 32-bit data with a 1x1 pool where a REVERSE has nothing to do.
    if (op.window.taps() > 1 || op.global_scale != Scale{}) not_modelled("MAX or AVERAGE pooling of 32-bit data");
    machine.rely_on(Rule::kU55Int32Copy);
  }
  const auto mode = op.pool == PoolMode::kMax ? max_pool : op.pool == PoolMode::kAverage ? average_pool : reduce_sum;
  ImageSource source = open_image(machine, op.ifm, op.window, bands);
  return band_by_band(machine, std::move(source), mode(machine, op));
}

}  // namespace tosafuzz::npu_sim::u55
