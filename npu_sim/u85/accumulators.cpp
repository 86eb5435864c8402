#include <algorithm>

#include "npu_sim/image.h"
#include "npu_sim/u85/stages.h"

namespace tosafuzz::npu_sim::u85 {
namespace {

/// The position of the first maximum, above 16 bits that hold the maximum itself.
std::vector<int64_t> argmax(Machine& machine, const Operation& op, const Image& image) {
  if (op.is(PoolMode::kArgmaxY)) machine.rely_on(Rule::kU85ArgmaxY);
  const WindowAxis& along = op.is(PoolMode::kArgmaxY) ? op.window.rows : op.window.columns;
  if (along.kernel != op.window.taps() || op.window.is_padded()) not_modelled("ARGMAX over two axes or with padding");
  const int64_t low_mask = machine.assume(Rule::kU85ArgmaxLowBits) ? 0xFFFF : 0;

  const std::vector<int64_t> maxima = window_maxima(image);
  std::vector<int64_t> results(maxima.size(), -1);
  for (int64_t at = 0; at < image.window.pixels(); ++at) {
    image.for_each_tap(at, [&](const int32_t* pixel, int64_t tap) {
      for (int64_t c = 0, i = at * image.depth; c < image.depth; ++c, ++i) {
        if (results[i] < 0 && pixel[c] == maxima[i]) results[i] = tap << 16 | (maxima[i] & low_mask);
      }
    });
  }
  return results;
}

/// What the operation itself adds to the accumulators.
std::vector<int64_t> contribution(Machine& machine, const Operation& op, const Accumulation& operands,
                                  const Box& band) {
  if (!operands.source) return std::vector<int64_t>(extent_of(band).size());
  const Image image = image_for(machine, *operands.source, band);
  if (op.code == Code::kConv) return dense_products(image, *operands.weights, machine.options.path);
  if (op.code == Code::kDepthwise) return depthwise_products(image, *operands.weights, machine.options.path);
  switch (op.pool) {
    case PoolMode::kMax: return window_maxima(image);
    case PoolMode::kMin: return window_minima(image);
    case PoolMode::kAverage: return window_averages(machine, image);
    case PoolMode::kReduceSum: return depth_sums(image, op.extent.depth);
    case PoolMode::kArgmaxX:
    case PoolMode::kArgmaxY: return argmax(machine, op, image);
    default: return window_sums(image);
  }
}

std::vector<int64_t> kept_values(const Machine& machine, const Operation& op, const std::optional<Accumulators>& kept) {
  if (!kept) bad_stream(Rule::kU85Keep, "keeps the accumulators, but no operation has filled them");
  if (kept->extent != op.extent || kept->bits != op.accumulator_bits || kept->values.empty() || !is_one_block(op)) {
    bad_stream(Rule::kU85Keep,
               "keeps {}-bit accumulators for {} in blocks of {}, but {} left {}-bit ones for {} in blocks of {}",
               op.accumulator_bits, describe(op.extent), describe(op.block), machine.place_of(kept->command),
               kept->bits, describe(kept->extent), describe(kept->block));
  }
  return kept->values;
}

std::vector<int64_t> loaded_values(const Operation& op, const Input& start, const Box& band) {
  std::vector<int64_t> values = start.broadcast<int64_t>(band);
  check_accumulators(values, op.accumulator_bits);
  return values;
}

void join(const Operation& op, std::span<const int64_t> start, std::span<int64_t> values) {
  if (op.is(PoolMode::kMax)) {
    std::ranges::transform(start, values, values.begin(), std::ranges::max);
    return;
  }
  if (op.is(PoolMode::kMin) || op.is(PoolMode::kAverage) || op.is_argmax()) {
    not_modelled("MIN, AVERAGE or ARGMAX on accumulators that were not reset");
  }
  if (std::ranges::any_of(start, [](int64_t value) { return value == kNoMaximum || value == kNoMinimum; })) {
    not_modelled("a sum that starts from an empty pooling window");
  }
  std::ranges::transform(start, values, values.begin(), std::plus());
}

bool is_plain_copy(const Registers& registers, const Operation& op) {
  return have_one_narrow_type(*op.ifm, *op.ofm) && registers.flag(Code::kOfmPrecision, field::kGlobalScale) &&
         decode_scale(registers, Code::kOfmScale).is_unit() && !registers.flag(Code::kActivation, field::kNoClamp);
}

}  // namespace

bool is_one_block(const Operation& op) {
  return op.extent.height <= op.block.height && op.extent.width <= op.block.width && op.extent.depth <= op.block.depth;
}

Accumulation open_accumulation(Machine& machine, const Operation& op, const Bands& bands) {
  machine.rely_on(op.code == Code::kPool ? Rule::kU85Pool : Rule::kU85Convolution);
  Accumulation operands;
  if (op.ifm) {
    if (op.ifm->bytes == 8 || (op.ifm->bytes == 4 && op.code != Code::kPool)) {
      bad_stream(Rule::kU85InputTypes, "this operation cannot take {}-bit input", op.ifm->bits());
    }
    operands.source = open_image(machine, *op.ifm, op.window, bands, op.code == Code::kConv ? op.extent.depth : 1);
    if (op.code != Code::kPool) operands.weights = load_weights(machine, op);
  }
  if (op.start != AccumulatorStart::kReset) machine.rely_on(Rule::kU85Accumulators);
  if (op.start == AccumulatorStart::kIfm2) {
    if (op.ifm2->bytes != (op.accumulator_bits == 32 ? 4 : 8)) {
      not_modelled("accumulators loaded from a map of another width");
    }
    operands.start.emplace(machine, *op.ifm2, bands);
  }
  return operands;
}

std::vector<int64_t> accumulate(Machine& machine, const Operation& op, const Accumulation& operands, const Box& band,
                                const std::optional<Accumulators>& kept) {
  std::vector<int64_t> values = contribution(machine, op, operands, band);
  if (op.start != AccumulatorStart::kReset) {
    join(op, operands.start ? loaded_values(op, *operands.start, band) : kept_values(machine, op, kept), values);
  }
  if (op.is(PoolMode::kMax) || op.is(PoolMode::kMin)) {
    // A later operation may yet bring a value for a window that saw only padding.
    if (op.ofm) settle_empty_windows(machine, values, is_plain_copy(machine.registers, op));
  } else {
    check_accumulators(values, op.accumulator_bits);
  }
  return values;
}

}  // namespace tosafuzz::npu_sim::u85
