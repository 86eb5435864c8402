#include "npu_sim/isa/weight_codec.h"
#include "npu_sim/streams.h"
#include "npu_sim/u55/stages.h"
#include "npu_sim/variation.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

int active_cores(const Machine& machine) {
  const Registers& registers = machine.registers;
  if (machine.npu.cores == 1 && !registers.is_set(Code::kParallelMode)) return 1;
  const int64_t cores = registers.size(Code::kParallelMode);
  if (cores > machine.npu.cores) bad_stream("PARALLEL_MODE asks for {} cores of {}", cores, machine.npu.name);
  return static_cast<int>(cores);
}

WeightLayout weight_layout(Machine& machine, const Operation& op) {
  const bool small = machine.registers.flag(Code::kKernelStride, field::kSmallSubKernels);
  if (small) machine.rely_on(Rule::kU55SmallSubKernels);
  const int64_t sub_kernel = small ? kSubKernel / 2 : kSubKernel;
  const Window& window = op.window;
  return {.traversal = decode_traversal(machine),
          .ofm_depth = op.ofm.extent.depth,
          .kernel = {window.rows.kernel, window.columns.kernel, op.code == Code::kDepthwise ? 1 : op.ifm.extent.depth},
          .sub_kernel_height = sub_kernel / window.rows.dilation,
          .sub_kernel_width = sub_kernel / window.columns.dilation,
          .ifm_bits = op.ifm.bits(),
          .block_depth = op.block.depth,
          .micro_block_depth = machine.npu.micro_block.depth,
          .cores = active_cores(machine)};
}

}  // namespace

WeightsPtr load_weights(Machine& machine, const Operation& op) {
  machine.rely_on(Rule::kU55Weights);
  const WeightLayout layout = weight_layout(machine, op);
  check_weight_count(Int128{layout.ofm_depth} * layout.kernel.size());
  const auto cores = static_cast<int>(std::min<int64_t>(layout.cores, layout.ofm_depth));
  return decoded_weights(machine, cores, layout.ofm_depth * layout.kernel.size(), {layout},
                         [&](int core, ByteView encoded, std::span<int16_t> weights) {
                           const WeightSlots slots = weight_slots(layout, core);
                           deal_weights(slots, decode_weights(encoded, slots.size()), weights);
                         });
}

std::vector<ScaleRecord> load_scale_records(Machine& machine, const Operation& op) {
  const int cores = active_cores(machine);
  std::vector<ScaleRecord> records(op.ofm.extent.depth);
  for (int core = 0; core < std::min<int64_t>(cores, std::ssize(records)); ++core) {
    const int64_t count = channels_of_core(std::ssize(records), cores, core);
    const ByteView bytes = scale_stream(machine, core == 0 ? Code::kScaleBase : Code::kScale1Base, count);
    for (int64_t i = 0; i < count; ++i) records[i * cores + core] = read_scale_record(&bytes[i * kScaleRecordBytes]);
  }
  vary_records(machine, records);
  return records;
}

}  // namespace tosafuzz::npu_sim::u55
