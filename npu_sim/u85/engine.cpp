#include "npu_sim/u85/engine.h"

#include "npu_sim/u85/chain.h"
#include "npu_sim/u85/stages.h"
#include "npu_sim/watcher.h"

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

Bands bands_of(const Machine& machine, const Operation& op) {
  if (op.accumulates() && is_one_block(op)) return Bands(op.extent);
  const int64_t depth = op.ifm ? op.ifm->extent.depth : 1;
  const int64_t inputs = op.code == Code::kResize ? op.ifm->extent.size() / (op.extent.height * op.extent.width)
                                                  : op.window.inputs_per_pixel(depth);
  return {machine, op.extent, inputs, op.ofm && op.ofm->in_memory() ? &*op.ofm : nullptr};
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
    run(op);
    if (machine_.is_repeat) return {};
    if (op.ofm && op.ofm->in_memory()) machine_.accesses.writes.add(bytes_of(*op.ofm));
    if (work != nullptr) describe_work(machine_.registers, op, *work);
    return blocks_of(machine_, op);
  }

  void run_dma() override { run_transfer(machine_); }

  bool branch_condition() override {
    if (!flag_) bad_stream(Rule::kU85BranchFlag, "the last operation's result was not a single element");
    return *flag_;
  }

 private:
  /// Where an operation's results go.
  struct Destination {
    OutputStage stage;
    Region* region = nullptr;  // Null if they are not stored.
    FeatureMap map;
  };

  void run(const Operation& op) {
    const Bands bands = bands_of(machine_, op);
    const bool is_chained = op.ofm && op.ofm->is_chained();
    Region buffer(0, Bytes(is_chained ? op.extent.size() * op.ofm->bytes : 0));
    Destination to{{machine_, op}};
    if (op.ofm && op.ofm->storage != Storage::kNone) {
      to.region = is_chained ? &buffer : &machine_.region(op.ofm->region);
      to.map = is_chained ? made_dense(*op.ofm) : static_cast<const FeatureMap&>(*op.ofm);
    }
    flag_.reset();
    if (op.accumulates()) {
      run_accumulation(op, bands, to);
    } else {
      const Compute compute = op.code == Code::kResize ? resize(machine_, op, bands) : open_elementwise(op, bands);
      bands.for_each([&](const Box& band) { store(op, band, compute(band), to); });
    }
    if (is_chained) chain_.hand_on(*op.ofm, std::move(buffer));
  }

  void run_accumulation(const Operation& op, const Bands& bands, Destination& to) {
    const Accumulation operands = open_accumulation(machine_, op, bands);
    Accumulators left{machine_.command, op.extent, op.block, op.accumulator_bits, {}};
    std::optional<ByteOutput> output;
    if (operands.weights && to.region != nullptr && op.start == AccumulatorStart::kReset && !is_one_block(op) &&
        op.placement == Placement{} && may_filter_bytes(machine_, *operands.source, *operands.weights, to.map)) {
      output = to.stage.on_bytes();
    }
    if (!output || !filter_bytes(*operands.source, *operands.weights, op.code == Code::kDepthwise, std::move(*output),
                                 bands, *to.region, to.map)) {
      bands.for_each([&](const Box& band) {
        std::vector<int64_t> values = accumulate(machine_, op, operands, band, accumulators_);
        if (is_one_block(op)) left.values = values;
        if (op.ofm) store(op, band, std::move(values), to);
      });
    }
    accumulators_ = std::move(left);
  }

  Compute open_elementwise(const Operation& op, const Bands& bands) {
    Compute first = open(op.ifm, op.extent, bands);
    return [this, &op, first = std::move(first), second = open(op.ifm2, op.extent, bands)](const Box& band) {
      return elementwise(machine_, op, first(band), second(band));
    };
  }

  Compute open(const std::optional<Operand>& input, const Extent& extent, const Bands& bands) {
    if (!input) return [](const Box&) { return std::vector<int64_t>(); };
    if (input->bytes == 8) not_modelled("an elementwise operation on 64-bit data");
    if (input->storage == Storage::kNone) {
      return [scalar = input->scalar](const Box& band) { return std::vector<int64_t>(extent_of(band).size(), scalar); };
    }
    return [map = input->in_memory() ? Input(machine_, *input, bands) : chain_.open(*input, extent)](const Box& band) {
      return map.broadcast<int64_t>(band);
    };
  }

  void store(const Operation& op, const Box& band, std::vector<int64_t> values, Destination& to) {
    to.stage.apply(values);
    machine_.spoil(values);
    if (op.extent.size() == 1) flag_ = (values.front() & 1) != 0;
    if (op.placement != Placement{}) machine_.rely_on(Rule::kU85Placement);
    if (to.region == nullptr) return;
    values = op.placement.apply(std::move(values), extent_of(band));
    write_box(*to.region, to.map, op.placement.apply(band, op.extent), values.data());
    if (machine_.options.watcher != nullptr) machine_.options.watcher->note_result(machine_.command, *op.ofm, values);
  }

  Machine& machine_;
  Chain chain_;
  std::optional<Accumulators> accumulators_;
  std::optional<bool> flag_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(Machine& machine) { return std::make_unique<U85Engine>(machine); }

}  // namespace tosafuzz::npu_sim::u85
