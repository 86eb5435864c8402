#include "npu_sim/u85/chain.h"

namespace tosafuzz::npu_sim::u85 {
namespace {

constexpr int kMostMembers = 4;
constexpr int kMostInputsFromMemory = 3;

size_t buffer_index(const Operand& operand) {
  if (operand.region > 2) {
    bad_stream("its {} is in chaining buffer {}, but there are only 3", operand.name, operand.region);
  }
  return operand.region;
}

}  // namespace

void Chain::admit(const Operation& op) {
  const bool hands_on = op.ofm && op.ofm->is_chained();
  if (is_open_) {
    machine_.require(op.code == Code::kElementwise, Rule::kU85ChainLimits, "only ELEMENTWISE can continue a chain");
  } else {
    buffers_ = {};
    members_ = inputs_from_memory_ = 0;
    machine_.require(!hands_on || (op.code != Code::kResize && !op.is(PoolMode::kNone)), Rule::kU85ChainLimits,
                     "this operation cannot start a chain");
  }
  is_open_ = hands_on;
  ++members_;
  // The accumulators are loaded by another way.
  const bool counts_ifm2 = op.ifm2 && op.start != AccumulatorStart::kIfm2;
  inputs_from_memory_ += (op.ifm && op.ifm->in_memory() ? 1 : 0) + (counts_ifm2 && op.ifm2->in_memory() ? 1 : 0);
  machine_.require(members_ <= kMostMembers && inputs_from_memory_ <= kMostInputsFromMemory, Rule::kU85ChainLimits,
                   "the chain has {} members and {} inputs from memory", members_, inputs_from_memory_);
}

Input Chain::open(const Operand& input, const Extent& extent) const {
  const Buffer& buffer = buffers_.at(buffer_index(input));
  if (buffer.values.contents().empty()) {
    bad_stream(Rule::kU85Chaining, "reads chaining buffer {}, which no member of its chain has written", input.region);
  }
  if (input.extent != extent || buffer.map.extent != extent) not_modelled("a chain whose members differ in shape");
  if (buffer.map.bytes != input.bytes) not_modelled("a chained map that is read at another width");
  return {buffer.values, made_dense(input)};
}

void Chain::hand_on(const Operand& output, Region values) {
  machine_.rely_on(Rule::kU85Chaining);
  buffers_.at(buffer_index(output)) = {output, std::move(values)};
}

}  // namespace tosafuzz::npu_sim::u85
