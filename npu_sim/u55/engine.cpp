#include "npu_sim/u55/engine.h"

#include <algorithm>

#include "npu_sim/isa/u55_shram.h"
#include "npu_sim/u55/stages.h"
#include "npu_sim/watcher.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

Blocks blocks_of(const Registers& registers, const Operation& op) {
  Blocks blocks{.ofm = op.ofm.extent,
                .block = op.block,
                .blockdep = registers.parameter(Code::kBlockdep) & 3,
                .output = op.ofm,
                .sub_kernel_jobs = true};
  blocks.readers.reserve(op.ifm2 ? 2 : 1);
  blocks.readers.push_back({op.ifm, op.window, op.group_depth});
  if (op.ifm2) blocks.readers.push_back({*op.ifm2, elementwise_window(op.ifm2->extent, op.ofm.extent)});
  return blocks;
}

void describe_work(const Machine& machine, const Operation& op, Work& work) {
  const Registers& registers = machine.registers;
  work.micro_block = machine.npu.micro_block;
  work.is_part_kernel_first = op.code == Code::kConv && registers.flag(Code::kKernelStride, field::kPartKernelFirst);
  work.input_bytes = op.ifm.bytes;
  work.output_bytes = op.ofm.bytes;
  work.is_binary = op.ifm2 || op.scalar;
  work.has_wide_accumulators = op.code != Code::kElementwise && registers.is_set(Code::kAccFormat) &&
                               Accumulator(registers.parameter(Code::kAccFormat) & 3) == Accumulator::kInt40;
  work.has_table = registers.flag(Code::kActivation, field::kFunction);
  work.has_wide_operand_scale = registers.flag(Code::kIfmPrecision, field::kOperandScaling);
}

class U55Engine final : public Engine {
 public:
  explicit U55Engine(Machine& machine) : machine_(machine) {}

  Blocks run_kernel(Work* work) override {
    Operation op = decode_operation(machine_);
    machine_.trace([&] { return describe(op); });
    if (!machine_.is_repeat) check_layout(machine_, op);
    vary_operation(machine_, op);
    const Bands bands(machine_, op.ofm.extent, op.window.inputs_per_pixel(op.ifm.extent.depth), &op.ofm);
    const auto open = op.code == Code::kElementwise ? elementwise : op.code == Code::kPool ? pool : convolution;
    if (const Compute compute = open(machine_, op, bands)) {
      bands.for_each([&](const Box& band) { store(op, band, compute(band)); });
    }
    if (machine_.is_repeat) return {};
    machine_.accesses.writes.add(bytes_of(op.ofm));
    if (lends_table_banks(machine_.npu)) track_table_banks(op);
    if (work != nullptr) describe_work(machine_, op, *work);
    return blocks_of(machine_.registers, op);
  }

  void run_dma() override {
    run_transfer(machine_);
    if (machine_.is_repeat) return;
    for (const ByteRange& range : machine_.accesses.writes.ranges()) {
      if (range.region == kInternalRegion) loaded_.add(range);
    }
  }

 private:
  void store(const Operation& op, const Box& band, std::vector<int64_t> values) {
    if (const std::optional<Scale>& scale = op.unexpected_scale) {
      for (int64_t& value : values) value = scaled(value, scale->scale, scale->shift, Rounder::kNatural);
    }
    apply_output_stage(machine_, op, values);
    machine_.spoil(values);
    write_box(machine_.region(op.ofm.region), op.ofm, band, values.data());
    if (machine_.options.watcher != nullptr) machine_.options.watcher->note_result(machine_.command, op.ofm, values);
  }

  /// The tables keep their values, since what an operation leaves in their place is not known.
  void track_table_banks(const Operation& op) {
    const Npu& npu = machine_.npu;
    if (!op.table) {
      machine_.accesses.writes.add({kInternalRegion, npu.table_address(), npu.shram_banks * kShramBankBytes});
      borrower_ = machine_.command;
      loaded_ = {};
      return;
    }
    ByteSet table;
    machine_.accesses.reads.for_each_part([&](int region, const ByteRuns& runs) {
      if (region == kInternalRegion) table.add(region, runs);
    });
    if (borrower_ && !std::ranges::equal(intersection(table, loaded_).ranges(), table.ranges())) {
      machine_.report(Rule::kU55TableBanks,
                      fmt::format("reads {} as its table, but {} has overwritten them", describe(table),
                                  machine_.place_of(*borrower_)),
                      &*borrower_);
    }
  }

  Machine& machine_;
  std::optional<Command> borrower_;  // The last operation that used the tables' banks for itself.
  ByteSet loaded_;                   // What DMAs have put in SHRAM since then.
};

}  // namespace

std::unique_ptr<Engine> make_engine(Machine& machine) { return std::make_unique<U55Engine>(machine); }

}  // namespace tosafuzz::npu_sim::u55
