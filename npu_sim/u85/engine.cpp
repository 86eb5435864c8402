#include "npu_sim/u85/engine.h"

#include "npu_sim/u85/chain.h"
#include "npu_sim/u85/stages.h"

namespace tosafuzz::npu_sim::u85 {
namespace {

/// RESIZE and weights from IFM2 have no reader: no source says in what order they are read.
Blocks blocks_of(const Machine& machine, const Operation& op) {
  Blocks blocks{.ofm = op.extent,
                .block = op.block,
                .blockdep = machine.registers.parameter(Code::kBlockdep) & 7,
                .placement = op.placement,
                .chained = op.ofm && op.ofm->is_chained()};
  if (op.ofm && op.ofm->in_memory()) blocks.output = *op.ofm;
  const auto add_elementwise = [&](const std::optional<Operand>& input) {
    if (input && input->in_memory()) blocks.readers.push_back({*input, elementwise_window(input->extent, op.extent)});
  };
  if (op.code == Code::kElementwise) add_elementwise(op.ifm);
  if (op.accumulates() && op.ifm) {
    blocks.readers.push_back({*op.ifm, op.window, op.sums_depth() ? ifm_group_depth(weight_layout(machine, op)) : 0});
  }
  if (!op.weights_from_ifm2) add_elementwise(op.ifm2);
  return blocks;
}

void describe_work(const Registers& registers, const Operation& op, Work& work) {
  if (op.code == Code::kResize) work.other_input = *op.ifm;
  if (op.weights_from_ifm2) work.other_input = *op.ifm2;
  work.micro_block = op.micro_block;
  work.is_part_kernel_first = op.code == Code::kConv && registers.flag(Code::kKernelStride, field::kPartKernelFirst);
  work.has_fast_weights = op.has_weight_stream() && registers.flag(Code::kWeightFormat, field::kFastWeights);
  work.has_sparse_weights = op.has_weight_stream() && registers.flag(Code::kWeightFormat, field::kSparseWeights);
  work.input_bytes = op.ifm ? op.ifm->bytes : 1;
  work.output_bytes = op.ofm ? op.ofm->bytes : 0;
  work.is_binary = op.code == Code::kElementwise && op.ifm2;
  work.has_wide_accumulators = op.accumulator_bits > 32;
}

class U85Engine final : public Engine {
 public:
  explicit U85Engine(Machine& machine) : machine_(machine), chain_(machine) {}

  Blocks run_kernel(Work* work) override {
    Operation op = decode_operation(machine_);
    machine_.trace([&] { return describe(machine_.registers, op); });
    check_restrictions(machine_, op);
    chain_.admit(op);
    vary_operation(machine_, op);
    std::vector<int64_t> values = compute(op);
    flag_.reset();
    if (op.ofm) {
      apply_output_stage(machine_, op, values);
      machine_.spoil(values);
      if (values.size() == 1) flag_ = (values.front() & 1) != 0;
      store(op, std::move(values));
    }
    if (work != nullptr) describe_work(machine_.registers, op, *work);
    return blocks_of(machine_, op);
  }

  void run_dma() override { run_transfer(machine_); }

  bool branch_condition() override {
    if (!flag_) bad_stream(Rule::kU85BranchFlag, "the last operation's result was not a single element");
    return *flag_;
  }

 private:
  std::vector<int64_t> compute(const Operation& op) {
    if (op.accumulates()) return accumulate(machine_, op, accumulators_);
    if (op.code == Code::kResize) return resize(machine_, op);
    std::vector<int64_t> first = read(op.ifm, op.extent);
    return elementwise(machine_, op, std::move(first), read(op.ifm2, op.extent));
  }

  std::vector<int64_t> read(const std::optional<Operand>& input, const Extent& extent) {
    if (!input) return {};
    if (input->bytes == 8) not_modelled("an elementwise operation on 64-bit data");
    if (input->in_memory()) return read_broadcast<int64_t>(machine_, *input, extent);
    return input->is_chained() ? chain_.read(*input, extent) : std::vector<int64_t>(extent.size(), input->scalar);
  }

  void store(const Operation& op, std::vector<int64_t> values) {
    if (op.placement != Placement{}) machine_.rely_on(Rule::kU85Placement);
    values = op.placement.apply(std::move(values), op.extent);
    if (op.ofm->in_memory()) write_map(machine_, *op.ofm, values);
    if (op.ofm->is_chained()) chain_.write(*op.ofm, std::move(values));
  }

  Machine& machine_;
  Chain chain_;
  std::optional<Accumulators> accumulators_;
  std::optional<bool> flag_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(Machine& machine) { return std::make_unique<U85Engine>(machine); }

}  // namespace tosafuzz::npu_sim::u85
