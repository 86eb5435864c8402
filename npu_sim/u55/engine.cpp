#include "npu_sim/u55/engine.h"

#include "formats/noise.h"
#include "npu_sim/isa/u55_disassembler.h"
#include "npu_sim/u55/stages.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

std::string place_of(const Command& command) { return fmt::format("{:#06x} {}", command.offset, disassemble(command)); }

void run_kernel(Machine& machine, const Operation& op) {
  const auto compute = op.code == Code::kElementwise ? elementwise : op.code == Code::kPool ? pool : convolve;
  // Every input is read before anything is written, since an operation may work in place.
  std::vector<int64_t> values = compute(machine, op);
  apply_output_stage(machine, op, values);
  write_map(machine, op.ofm, values);
}

void run_operation(Machine& machine, const Command& command, const Options& options) {
  const auto trace = [&](const auto& details) {
    if (options.trace) options.trace(fmt::format("{}: {}", place_of(command), details()));
  };
  const Code code{command.code};
  if (is_kernel(code)) {
    const Operation op = decode_operation(machine, command);
    trace([&] { return describe(op); });
    run_kernel(machine, op);
  } else if (code == Code::kDmaStart) {
    trace([&] { return describe_dma(machine); });
    run_dma(machine);
  } else if (options.trace) {
    options.trace(place_of(command));  // Waits, interrupts and the counters' mask change no data.
  }
}

}  // namespace

void run(const Npu& npu, std::span<const Command> commands, Memory& memory, const Options& options) {
  const uint64_t seed = formats::derive_seed(options.noise_seed, kRegionCount);
  Machine machine{npu, memory, Region::of_noise("SHRAM", npu.shram_banks * kShramBankBytes, seed), options.path, {}};
  for (const Command& command : commands) {
    const auto code = static_cast<Code>(command.code);
    if (name_of(code).empty()) bad_stream("{}: not a command of the {}", place_of(command), npu.name);
    if (!command.is_operation()) {
      machine.registers.set(command);
      continue;
    }
    with_context([&] { return place_of(command); }, [&] { run_operation(machine, command, options); });
    if (code == Code::kStop) return;
  }
  bad_stream("the commands end without a STOP");
}

}  // namespace tosafuzz::npu_sim::u55
