#include <algorithm>
#include <utility>

#include "compiler/ethosu/blocks.h"
#include "compiler/ethosu/program.h"
#include "npu_sim/isa/compiled_model.h"
#include "npu_sim/isa/weight_codec.h"

namespace tosafuzz::compiler {
namespace {

namespace field = npu_sim::field;
using npu_sim::Code;

/// Writes commands, leaving out a register write that changes nothing.
class StreamWriter {
 public:
  void operation(Code code, uint32_t parameter = 0) {
    append_command(stream_, npu_sim::Command{static_cast<uint16_t>(code), static_cast<uint16_t>(parameter)});
  }

  /// Sets the data word of a register that has one, and otherwise the parameter.
  void set(Code code, int64_t value) {
    const bool has_data = (static_cast<uint16_t>(code) & npu_sim::kHasData) != 0;
    set(code, has_data ? 0 : value, has_data ? value : 0);
  }

  void set(Code code, int64_t parameter, int64_t data) {
    const npu_sim::Command command{static_cast<uint16_t>(code), static_cast<uint16_t>(parameter),
                                   static_cast<uint32_t>(data)};
    const uint64_t contents = uint64_t{command.parameter} << 32 | command.data;
    if (std::exchange(registers_[npu_sim::register_index(code)], contents) != contents) {
      append_command(stream_, command);
    }
  }

  Bytes finish() && { return std::move(stream_); }

 private:
  Bytes stream_;
  std::array<std::optional<uint64_t>, npu_sim::kRegisterIndices> registers_;
};

/// Where one core's weight or scale stream lies in the constant region.
struct Span {
  int64_t address = 0;
  int64_t length = 0;
};

struct EncodedParameters {
  std::array<Span, 2> weights;
  std::array<Span, 2> scales;
};

class Emitter {
 public:
  Emitter(Program& program, const npu_sim::Npu& npu)
      : program_(program), npu_(npu), encoded_(program.parameters.size()) {}

  Bytes emit() && {
    if (npu_.product == npu_sim::Product::kU65) out_.set(Code::kParallelMode, npu_.cores - 1);
    for (const Step& step : program_.steps) emit_step(step);
    out_.operation(Code::kStop, 0xFFFF);
    return std::move(out_).finish();
  }

 private:
  /// An operation without a table may use the table's memory, so only the previous operation's table is trusted.
  void load_table(std::optional<BufferId> table) {
    if (std::exchange(loaded_table_, table) == table || !table) return;
    const Buffer& buffer = program_.buffers[*table];
    out_.set(Code::kDma0SrcRegion, npu_sim::kConstantRegion);
    out_.set(Code::kDma0Src, buffer.address);
    out_.set(Code::kDma0DstRegion, field::kDmaInternal.put(1) | field::kRegionIndex.put(3));
    out_.set(Code::kDma0Dst, npu_.table_address());
    out_.set(Code::kDma0Len, buffer.size);
    // Earlier operations may still be using that memory, and the next one must not start without the table.
    if (any_kernel_started_) out_.operation(Code::kKernelWait, 0);
    out_.operation(Code::kDmaStart);
    out_.operation(Code::kDmaWait, 0);
  }

  void set_map(const npu_sim::MapRegisters& names, const Map& map, uint32_t more_precision_bits) {
    const Buffer& buffer = program_.buffers[map.buffer];
    out_.set(names.region, buffer.is_constant ? npu_sim::kConstantRegion : npu_sim::kScratchRegion);
    // One tile covers the map.
    for (int tile = 0; tile < 4; ++tile) out_.set(names.base0 + tile, tile == 0 ? buffer.address + map.offset : 0);
    out_.set(names.height0_m1, map.extent.height - 1);
    out_.set(names.height1_m1, map.extent.height - 1);
    out_.set(names.width0_m1, map.extent.width - 1);
    out_.set(names.stride_y, map.stride_y);
    out_.set(names.stride_x, map.stride_x);
    out_.set(names.stride_c, map.element.bytes);
    out_.set(names.zero_point, map.element.zero_point);
    out_.set(names.precision, field::kSigned.put(map.element.is_signed) | names.size_field.put(map.element.bytes / 2) |
                                  more_precision_bits);
  }

  void set_output(const Step& step) {
    const bool global = step.parameters < 0;
    set_map(npu_sim::kOfm, step.ofm, field::kGlobalScale.put(global) | field::kRounding.put(step.rounding));
    out_.set(Code::kOfmHeightM1, step.ofm.extent.height - 1);
    out_.set(Code::kOfmWidthM1, step.ofm.extent.width - 1);
    out_.set(Code::kOfmDepthM1, step.ofm.extent.depth - 1);
    if (global) out_.set(Code::kOfmScale, step.shift, step.scale);

    // The bounds have 16 bits, and a 32-bit OFM ignores them.
    const int64_t count = int64_t{1} << std::min(8 * step.ofm.element.bytes, 16);
    const int64_t least = step.ofm.element.is_signed ? -count / 2 : 0;
    out_.set(Code::kActivation, field::kFunction.put(step.table ? u55::Function::kTable0 : u55::Function::kNone));
    out_.set(Code::kActivationMin, std::max(step.clamp.min, least));
    out_.set(Code::kActivationMax, std::min(step.clamp.max, least + count - 1));
  }

  void set_window(const Step& step, npu_sim::Traversal traversal) {
    const auto& [rows, columns] = step.window;
    out_.set(Code::kIfmPadTop, rows.pad_before);
    out_.set(Code::kIfmPadBottom, rows.pad_after);
    out_.set(Code::kIfmPadLeft, columns.pad_before);
    out_.set(Code::kIfmPadRight, columns.pad_after);
    out_.set(Code::kKernelHeightM1, rows.extent() - 1);
    out_.set(Code::kKernelWidthM1, columns.extent() - 1);
    out_.set(Code::kKernelStride,
             field::kStrideYLow.put(rows.stride - 1) | field::kStrideYHigh.put((rows.stride - 1) / 2) |
                 field::kStrideXLow.put(columns.stride - 1) | field::kStrideXHigh.put((columns.stride - 1) / 2) |
                 field::kDilateY.put(rows.dilation - 1) | field::kDilateX.put(columns.dilation - 1) |
                 field::kPartKernelFirst.put(traversal == npu_sim::Traversal::kPartKernelFirst));
  }

  void set_second_input(const Step& step, const Map& ifm2, const Blocking& blocking) {
    const auto broadcast = [&](int64_t Extent::* axis) { return ifm2.extent.*axis != step.ofm.extent.*axis; };
    set_map(npu_sim::kIfm2, ifm2, 0);
    out_.set(Code::kIfm2Broadcast, field::kBroadcastHeight.put(broadcast(&Extent::height)) |
                                       field::kBroadcastWidth.put(broadcast(&Extent::width)) |
                                       field::kBroadcastDepth.put(broadcast(&Extent::depth)) |
                                       field::kSwapOperands.put(step.swap_operands));
    out_.set(Code::kIfm2IbStart, blocking.ifm2_start);
    out_.set(Code::kOpaScale, 1);
    out_.set(Code::kOpbScale, 1);
  }

  Span add_stream(ByteView bytes) {
    return {program_.add_constant_bytes(bytes), round_up(std::ssize(bytes), kAlignment)};
  }

  Bytes weight_stream(const Step& step, const Blocking& blocking, int core) const {
    const auto& [rows, columns] = step.window;
    const u55::WeightLayout layout{
        .traversal = blocking.traversal,
        .ofm_depth = step.ofm.extent.depth,
        .kernel = {rows.kernel, columns.kernel, step.code == Code::kConv ? step.ifm.extent.depth : 1},
        .sub_kernel_height = 8 / rows.dilation,
        .sub_kernel_width = 8 / columns.dilation,
        .ifm_bits = 8 * step.ifm.element.bytes,
        .block_depth = blocking.block.depth,
        .micro_block_depth = npu_.micro_block.depth,
        .cores = npu_.cores};
    const std::vector<int16_t>& weights = program_.parameters[step.parameters].weights;
    return npu_sim::encode_weights(order_weights(weight_slots(layout, core), weights));
  }

  EncodedParameters encode(const Step& step, const Blocking& blocking) {
    const std::vector<npu_sim::ScaleRecord>& records = program_.parameters[step.parameters].records;
    EncodedParameters encoded;
    for (int core = 0; core < std::min<int64_t>(npu_.cores, std::ssize(records)); ++core) {
      Bytes scales;
      for (size_t c = core; c < records.size(); c += npu_.cores) u55::append_scale_record(scales, records[c]);
      encoded.scales[core] = add_stream(scales);
      if (step.code != Code::kPool) encoded.weights[core] = add_stream(weight_stream(step, blocking, core));
    }
    return encoded;
  }

  /// Steps that share weights have the same shapes, so the same blocking, and can share the encoding too.
  void set_parameters(const Step& step, const Blocking& blocking) {
    std::optional<EncodedParameters>& encoded = encoded_[step.parameters];
    if (!encoded) encoded = encode(step, blocking);
    const auto set_streams = [&](Code region, std::array<Code, 2> bases, const std::array<Span, 2>& spans) {
      out_.set(region, npu_sim::kConstantRegion);
      for (int core = 0; core < npu_.cores; ++core) {
        out_.set(bases[core], spans[core].address);
        out_.set(bases[core] + 1, spans[core].length);
      }
    };
    set_streams(Code::kScaleRegion, {Code::kScaleBase, Code::kScale1Base}, encoded->scales);
    if (step.code != Code::kPool) {
      set_streams(Code::kWeightRegion, {Code::kWeightBase, Code::kWeight1Base}, encoded->weights);
    }
  }

  void set_blocking(const Blocking& blocking) {
    out_.set(Code::kOfmBlkHeightM1, blocking.block.height - 1);
    out_.set(Code::kOfmBlkWidthM1, blocking.block.width - 1);
    out_.set(Code::kOfmBlkDepthM1, blocking.block.depth - 1);
    out_.set(Code::kIfmIbEnd, blocking.ifm_end);
    out_.set(Code::kAbStart, blocking.accumulator_start);
    out_.set(Code::kAccFormat, static_cast<int64_t>(blocking.accumulator));
    // No block starts until the previous operation has written all of its own, which is always safe.
    out_.set(Code::kBlockdep, 0);
  }

  void emit_step(const Step& step) {
    const Blocking blocking = choose_blocking(step, npu_);
    load_table(step.table);
    set_map(npu_sim::kIfm, step.ifm, 0);
    out_.set(Code::kIfmDepthM1, step.ifm.extent.depth - 1);
    out_.set(Code::kIfmUpscale, static_cast<int64_t>(npu_sim::Upscale::kNone));
    set_output(step);
    if (step.ifm2) {
      set_second_input(step, *step.ifm2, blocking);
    } else {
      set_window(step, blocking.traversal);
    }
    if (step.parameters >= 0) set_parameters(step, blocking);
    set_blocking(blocking);

    uint32_t mode = 0;
    if (step.code == Code::kPool) mode = static_cast<uint32_t>(step.pool);
    if (step.code == Code::kElementwise) mode = static_cast<uint32_t>(step.elementwise);
    out_.operation(step.code, mode);
    any_kernel_started_ = true;
  }

  Program& program_;
  const npu_sim::Npu& npu_;
  StreamWriter out_;
  std::vector<std::optional<EncodedParameters>> encoded_;
  std::optional<BufferId> loaded_table_;
  bool any_kernel_started_ = false;
};

}  // namespace

Bytes emit(Program& program, const npu_sim::Npu& npu) { return Emitter(program, npu).emit(); }

}  // namespace tosafuzz::compiler
