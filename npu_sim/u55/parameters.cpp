#include "formats/limits.h"
#include "npu_sim/isa/weight_codec.h"
#include "npu_sim/u55/stages.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

int active_cores(const Machine& machine) {
  const Registers& registers = machine.registers;
  if (machine.npu.cores == 1 && !registers.is_set(Code::kParallelMode)) return 1;
  const int64_t cores = registers.size(Code::kParallelMode);
  if (cores > machine.npu.cores) bad_stream("PARALLEL_MODE asks for {} cores of {}", cores, machine.npu.name);
  return static_cast<int>(cores);
}

/// The bytes that a pair of BASE and LENGTH registers names.
ByteView stream(const Machine& machine, Code region, Code base) {
  return machine.memory[machine.region_index(region)].read(machine.address(base), machine.registers.data(base + 1));
}

WeightLayout weight_layout(const Machine& machine, const Operation& op) {
  const uint32_t bits = machine.registers.parameter(Code::kKernelStride);
  const int64_t sub_kernel = field::kSmallSubKernels.get(bits) != 0 ? 4 : 8;
  Traversal traversal = field::kPartKernelFirst.get(bits) != 0 ? Traversal::kPartKernelFirst : Traversal::kDepthFirst;
  if (op.code == Code::kDepthwise) traversal = Traversal::kDepthwise;
  return {.traversal = traversal,
          .ofm_depth = op.ofm.extent.depth,
          .kernel = {op.rows.kernel, op.columns.kernel, op.code == Code::kDepthwise ? 1 : op.ifm.extent.depth},
          .sub_kernel_height = sub_kernel / op.rows.dilation,
          .sub_kernel_width = sub_kernel / op.columns.dilation,
          .ifm_bits = op.ifm.bits(),
          .block_depth = machine.registers.size(Code::kOfmBlkDepthM1),
          .micro_block_depth = machine.npu.micro_block.depth,
          .cores = active_cores(machine)};
}

}  // namespace

std::vector<int16_t> load_weights(const Machine& machine, const Operation& op) {
  const WeightLayout layout = weight_layout(machine, op);
  if (Int128{layout.ofm_depth} * layout.kernel.size() > formats::kMaxNpuElements) {
    fail(formats::kBeyondLimit, "an operation has more than the limit of {} weights", formats::kMaxNpuElements);
  }
  std::vector<int16_t> weights(layout.ofm_depth * layout.kernel.size());
  for (int core = 0; core < std::min<int64_t>(layout.cores, layout.ofm_depth); ++core) {
    const ByteView encoded = stream(machine, Code::kWeightRegion, core == 0 ? Code::kWeightBase : Code::kWeight1Base);
    const std::vector<int32_t> slots = weight_slots(layout, core);
    const std::vector<int16_t> values = decode_weights(encoded, slots.size());
    if (values.size() != slots.size()) {
      bad_stream("the weight stream holds {} weights, but {} are needed", values.size(), slots.size());
    }
    for (size_t i = 0; i < slots.size(); ++i) {
      if (slots[i] != kPaddingSlot) {
        weights[slots[i]] = values[i];
      } else if (values[i] != 0) {
        bad_stream("weight {} of the stream is padding, but holds {}", i, values[i]);
      }
    }
  }
  return weights;
}

std::vector<ScaleRecord> load_scale_records(const Machine& machine, const Operation& op) {
  const int cores = active_cores(machine);
  std::vector<ScaleRecord> records(op.ofm.extent.depth);
  for (int core = 0; core < std::min<int64_t>(cores, std::ssize(records)); ++core) {
    const ByteView bytes = stream(machine, Code::kScaleRegion, core == 0 ? Code::kScaleBase : Code::kScale1Base);
    const int64_t count = channels_of_core(std::ssize(records), cores, core);
    if (std::ssize(bytes) < count * kScaleRecordBytes) {
      bad_stream("the scale stream has {} bytes, but {} channels need {}", bytes.size(), count,
                 count * kScaleRecordBytes);
    }
    for (int64_t i = 0; i < count; ++i) records[i * cores + core] = read_scale_record(&bytes[i * kScaleRecordBytes]);
  }
  return records;
}

}  // namespace tosafuzz::npu_sim::u55
