#include "npu_sim/u55/engine.h"

#include <algorithm>

#include "npu_sim/isa/u55_shram.h"
#include "npu_sim/u55/stages.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

// A larger OFM is made in bands of rows, whose 64-bit values stay in the cache.
constexpr int64_t kMostElementsAtOnce = 1 << 19;
constexpr int64_t kBandElements = 1 << 17;

Blocks blocks_of(const Registers& registers, const Operation& op) {
  Blocks blocks{.ofm = op.ofm.extent,
                .block = op.block,
                .blockdep = registers.parameter(Code::kBlockdep) & 3,
                .readers = {{op.ifm, op.window, op.group_depth}},
                .output = op.ofm,
                .sub_kernel_jobs = true};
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
    check_layout(machine_, op);
    vary_operation(machine_, op);
    if (op.code == Code::kElementwise) {
      store(op, op.ofm, elementwise(machine_, op));
    } else {
      run_filter(op, (op.code == Code::kPool ? pool : convolution)(machine_, op));
    }
    if (lends_table_banks(machine_.npu)) track_table_banks(op);
    if (work != nullptr) describe_work(machine_, op, *work);
    return blocks_of(machine_.registers, op);
  }

  void run_dma() override {
    run_transfer(machine_);
    for (const ByteRange& range : machine_.accesses.writes.ranges()) {
      if (range.region == kInternalRegion) loaded_.add(range);
    }
  }

 private:
  void store(const Operation& op, const FeatureMap& part, std::vector<int64_t> values) {
    if (const std::optional<Scale>& scale = op.unexpected_scale) {
      for (int64_t& value : values) value = scaled(value, scale->scale, scale->shift, Rounder::kNatural);
    }
    apply_output_stage(machine_, op, values);
    machine_.spoil(values);
    write_map(machine_, part, values);
  }

  void run_filter(const Operation& op, const Filter& filter) {
    const Extent& ofm = op.ofm.extent;
    const Options& options = machine_.options;
    // A watcher looks for whole results, and an alternative changes them.
    if (ofm.size() <= kMostElementsAtOnce || options.watcher != nullptr || options.varied ||
        options.path == kernels::Path::kPlain) {
      return store(op, op.ofm, filter.apply(filter.image));
    }
    const int64_t band = divide_up(kBandElements, ofm.width * ofm.depth);
    for (int64_t y = 0; y < ofm.height; y += band) {
      const Interval rows{y, std::min(y + band, ofm.height)};
      store(op, rows_of(op.ofm, rows), filter.apply(rows_of(filter.image, rows)));
    }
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
    table.add(machine_.accesses.reads.ranges().back());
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
