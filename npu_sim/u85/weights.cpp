#include <algorithm>
#include <cstdlib>

#include "npu_sim/isa/weight_codec.h"
#include "npu_sim/streams.h"
#include "npu_sim/u85/stages.h"

namespace tosafuzz::npu_sim::u85 {
namespace {

std::vector<int16_t> weights_from_ifm2(Machine& machine, const Operation& op) {
  machine.rely_on(Rule::kU85WeightsFromIfm2);
  if (op.window.taps() != 1 || op.ifm2->bytes != op.ifm->bytes) {
    bad_stream(Rule::kU85WeightLimits, "weights from IFM2 need a 1x1 kernel and the width of the IFM");
  }
  machine.require(machine.registers.parameter(Code::kWeightFormat) == 0, Rule::kU85WeightLimits,
                  "weights from IFM2 need WEIGHT_FORMAT 0");
  const std::vector<int32_t> values =
      Input(machine, *op.ifm2, Bands(op.extent)).values<int32_t>(box_of(op.ifm2->extent));
  std::vector<int16_t> weights(values.begin(), values.end());
  if (!std::ranges::equal(values, weights)) not_modelled("weights from IFM2 that exceed 16 bits");
  return weights;
}

void check_sparse(Machine& machine, std::span<const int16_t> weights, int64_t depth) {
  for (int64_t at = 0; at < std::ssize(weights);) {
    const auto four = weights.subspan(at, std::min<int64_t>(4, depth - at % depth));
    if (std::ssize(four) - std::ranges::count(four, 0) > 2 ||
        std::ranges::any_of(four, [](int16_t weight) { return std::abs(weight) > 127; })) {
      return machine.report(Rule::kU85WeightLimits,
                            fmt::format("the four weights from number {} on are not sparse", at));
    }
    at += std::ssize(four);
  }
}

}  // namespace

WeightsPtr load_weights(Machine& machine, const Operation& op) {
  if (op.weights_from_ifm2) return std::make_shared<Weights>(weights_from_ifm2(machine, op));
  machine.rely_on(Rule::kU85Weights);
  const WeightLayout layout = weight_layout(machine, op);
  const bool fast = machine.registers.flag(Code::kWeightFormat, field::kFastWeights);
  if (op.code == Code::kDepthwise && (fast || layout.sparse)) {
    bad_stream(Rule::kU85WeightLimits, "DEPTHWISE has no fast or sparse weights");
  }
  check_weight_count(Int128{layout.ofm_depth} * layout.kernel.size());
  const auto deal = [&](int core, ByteView stream, std::span<int16_t> weights) {
    const WeightSlots slots = fast ? fast_weight_slots(layout) : weight_slots(layout, core);
    deal_weights(slots, (fast ? decode_fast_weights : decode_weights)(stream, slots.size()), weights);
  };
  WeightsPtr weights =
      decoded_weights(machine, fast ? 1 : layout.cores, layout.ofm_depth * layout.kernel.size(), {layout, fast}, deal);
  if (fast) machine.rely_on(Rule::kU85FastWeights);
  if (fast && layout.sparse && layout.cores == 4) machine.rely_on(Rule::kU85FastSparseWeights);
  if (layout.sparse) check_sparse(machine, weights->values, layout.kernel.depth);
  return weights;
}

}  // namespace tosafuzz::npu_sim::u85
