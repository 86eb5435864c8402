#include "bench/power/perturbations.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "npu_sim/isa/payload.h"
#include "npu_sim/isa/u55_commands.h"

namespace tosafuzz::bench {

using npu_sim::Code;
using npu_sim::Command;

/// A stream just before one of its operations.
class Moment {
 public:
  using Registers = std::map<Code, Command>;

  bool is(Code code) const { return Code{operation.code} == code; }
  bool is_kernel() const { return npu_sim::is_kernel(Code{operation.code}); }
  bool is(npu_sim::u55::ElementwiseMode mode) const {
    return is(Code::kElementwise) && operation.parameter == static_cast<uint16_t>(mode);
  }
  /// The data word if the register has one, and otherwise its parameter.
  uint32_t operator[](Code code) const {
    const auto found = registers.find(code);
    return found == registers.end() ? 0 : found->second.has_data() ? found->second.data : found->second.parameter;
  }
  uint32_t get(Code code, npu_sim::Field field) const { return field.get((*this)[code]); }

  /// These hold for this operation alone.
  void set(Code code, uint32_t value) {
    Command& command = changed.emplace(code, registers.at(code)).first->second;
    if (command.has_data()) {
      command.data = value;
    } else {
      command.parameter = static_cast<uint16_t>(value);
    }
  }
  void set(Code code, npu_sim::Field field, uint32_t value) {
    set(code, ((*this)[code] & ~field.put(~0U)) | field.put(value));
  }
  void leave_stale(Code code) {
    if (last_registers.contains(code)) changed[code] = last_registers.at(code);
  }

  Command operation;
  Command last_kernel;
  Registers registers;
  Registers last_registers;  // As the last kernel had them.
  Registers changed;
  bool dropped = false;
};

namespace {

using namespace npu_sim::field;  // NOLINT(google-build-using-namespace)
using enum Code;
using npu_sim::u55::ElementwiseMode;
using If = const Moment&;
using Do = Moment&;

bool is_int16(If m) { return m.get(kIfmPrecision, npu_sim::kIfm.size_field) == 1; }
bool follows(If m, Code code) { return Code{m.last_kernel.code} == code; }

void drop(Do m) { m.dropped = true; }

template <Code Register>
void stale(Do m) {
  m.leave_stale(Register);
}

template <Code Register, uint32_t Value>
void set(Do m) {
  m.set(Register, Value);
}

template <Code Register, uint32_t Mask>
void mask(Do m) {
  m.set(Register, m[Register] & Mask);
}

// clang-format off
constexpr auto kPerturbations = std::to_array<Perturbation>({
    {"no-dma-wait-after-depthwise", [](If m) { return m.is(kDmaWait) && follows(m, kDepthwise); }, drop},
    {"no-kernel-wait-between-two-tables",
     [](If m) { return m.is(kKernelWait) && m.get(kActivation, kFunction) != 0 && follows(m, kPool); }, drop},
    {"blockdep-ignores-kernel-height",
     [](If m) { return m.is(kDepthwise) && m[kKernelHeightM1] > 1 && m[kOfmHeightM1] > 3 * m[kOfmBlkHeightM1] + 2; },
     set<kBlockdep, 3>},
    {"blockdep-ignores-stride",
     [](If m) { return m.is(kPool) && m.get(kKernelStride, kStrideYLow) != 0 && follows(m, kConv); }, set<kBlockdep, 1>},
    {"blockdep-ignores-second-input",
     [](If m) { return m.is(kElementwise) && m.last_registers.contains(kOfmBase0) && m[kIfm2Base0] == m.last_registers.at(kOfmBase0).data; },
     set<kBlockdep, 2>},
    {"16-bit-sums-in-32-bits", [](If m) { return m.is(kConv) && is_int16(m); }, set<kAccFormat, 0>},
    {"stale-zero-point-after-depthwise", [](If m) { return m.is(kPool) && follows(m, kDepthwise); }, stale<kOfmZeroPoint>},
    {"stale-broadcast", [](If m) { return m.is(ElementwiseMode::kMin) && follows(m, kElementwise); }, stale<kIfm2Broadcast>},
    {"stale-clamp-after-table",
     [](If m) { return m.is(kConv) && m.last_registers.contains(kActivation) && m.last_registers.at(kActivation).parameter != 0; },
     stale<kActivationMin>},
    {"multiply-never-rounds-twice", [](If m) { return m.is(ElementwiseMode::kMul); },
     [](Do m) { m.set(kOfmPrecision, kRounding, static_cast<uint32_t>(npu_sim::u55::Rounding::kNatural)); }},
    {"int16-clamp-is-symmetric", [](If m) { return m.is(kDepthwise) && m[kActivationMin] == 0x8000; }, set<kActivationMin, 0x8001>},
    {"height-in-8-bits", [](If m) { return m.is(kPool) && m[kOfmHeightM1] > 255; }, mask<kOfmHeightM1, 0xFF>},
    {"depth-in-12-bits", [](If m) { return m.is(kConv) && m[kIfmDepthM1] > 4095; }, mask<kIfmDepthM1, 0xFFF>},
    {"row-stride-in-16-bits", [](If m) { return m.is_kernel() && m[kIfmStrideY] > 0xFFFF; }, mask<kIfmStrideY, 0xFFFF>},
    {"weight-length-in-16-bits", [](If m) { return m.is(kConv) && m[kWeightLength] > 0xFFFF; }, mask<kWeightLength, 0xFFFF>},
    {"stride-of-3-loses-high-bit", [](If m) { return m.is(kDepthwise) && m.get(kKernelStride, kDilateX) != 0; },
     [](Do m) { m.set(kKernelStride, kStrideXHigh, 0); }},
    {"second-core-gets-first-scales", [](If m) { return m.is(kDepthwise) && m[kScale1Length] > 0 && m[kOfmDepthM1] % 2 == 0; },
     [](Do m) { m.set(kScale1Base, m[kScaleBase]); }},
    {"write-offset-rounded-to-a-brick", [](If m) { return m.is(kPool) && is_int16(m) && m[kOfmBase0] % 16 != 0; },
     mask<kOfmBase0, ~0xFU>},
    {"table-loses-its-last-entries", [](If m) { return m.is(kDmaStart) && follows(m, kConv); }, set<kDma0Len, 240>},
});
// clang-format on

}  // namespace

std::span<const Perturbation> perturbations() { return kPerturbations; }

Bytes perturb(const Perturbation& perturbation, ByteView payload) {
  const npu_sim::Payload parsed = npu_sim::parse_payload(payload);
  const std::vector<Command> commands = npu_sim::decode_commands(parsed.commands);
  Bytes stream;
  Moment moment;
  for (const Command& command : commands) {
    if (!command.is_operation()) {
      moment.registers[Code{command.code}] = command;
      append_command(stream, command);
      continue;
    }
    moment.operation = command;
    if (perturbation.applies(moment)) perturbation.apply(moment);

    for (const auto& [code, wrong] : moment.changed) append_command(stream, wrong);
    if (!std::exchange(moment.dropped, false)) append_command(stream, command);
    for (const auto& [code, wrong] : std::exchange(moment.changed, {})) {
      append_command(stream, moment.registers.at(code));
    }
    if (moment.is_kernel()) std::tie(moment.last_kernel, moment.last_registers) = std::tie(command, moment.registers);
  }
  return write_payload(*parsed.npu, stream);
}

}  // namespace tosafuzz::bench
