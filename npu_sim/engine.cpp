#include "npu_sim/engine.h"

#include <algorithm>

#include "formats/limits.h"
#include "npu_sim/isa/u85_commands.h"
#include "npu_sim/pipeline.h"
#include "npu_sim/watcher.h"

namespace tosafuzz::npu_sim {
namespace {

using Position = std::span<const Command>::iterator;

Position branch_target(std::span<const Command> commands, uint32_t offset) {
  const Position target = std::ranges::lower_bound(commands, offset, {}, &Command::offset);
  if (target == commands.end() || target->offset != offset) bad_stream("no command begins at its target");
  return target;
}

/// Holds what a stream does again, after a branch backwards, to the limits on loops.
class LoopMeter {
 public:
  void branch(uint32_t from, uint32_t to) {
    if (to > from) return;
    end_ = std::max(end_, from);
    check_limit(formats::Limit::kLoopTrips, ++trips_, formats::kBeyondLimit, "loops run more");
  }

  /// After an operation. Each byte that it read or wrote is a step.
  void count(const Machine& machine) {
    if (machine.command.offset >= end_) return;
    int64_t steps = 0;
    for (const ByteSet* bytes : {&machine.accesses.reads, &machine.accesses.writes}) {
      for (const ByteRange& range : bytes->ranges()) steps += range.size();
    }
    work_ += 1 + steps / formats::kStepsPerLoopWork;
    check_limit(formats::Limit::kLoopWork, work_, formats::kBeyondLimit, "loops run more");
  }

 private:
  uint32_t end_ = 0;
  int64_t trips_ = 0;
  int64_t work_ = 0;
};

/// After a kernel operation or a DMA. Returns whether the pipeline must check it.
bool note_operation(Machine& machine, LoopMeter& loops) {
  if (machine.is_repeat) {
    machine.accesses = {};
    return false;
  }
  machine.note_modes();
  if (machine.options.watcher != nullptr) machine.options.watcher->note_accesses(machine);
  loops.count(machine);
  return true;
}

/// Returns whether it is a branch that is taken.
bool run_operation(Machine& machine, Engine& engine, Pipeline& pipeline, LoopMeter& loops, Work* work) {
  const Command& command = machine.command;
  const Code code{command.code};
  machine.registers.forget_reads();
  if (is_kernel(code)) {
    Blocks blocks = engine.run_kernel(work);
    if (work != nullptr) work->blocks = blocks;
    if (note_operation(machine, loops)) pipeline.add_kernel(std::move(blocks));
  } else if (code == Code::kDmaStart) {
    machine.rely_on(Rule::kDma);
    engine.run_dma();
    if (note_operation(machine, loops)) pipeline.add_dma();
  } else if (code == Code::kBranch) {
    machine.rely_on(Rule::kU85Branch);
    const bool taken = field::kConditional.get(command.parameter) == 0 || engine.branch_condition();
    machine.trace([&] { return taken ? "taken" : "not taken"; });
    return taken;
  } else {
    if (machine.options.trace) machine.options.trace(machine.place_of(command));
    const Product product = machine.npu.product;
    if (code == Code::kKernelWait) pipeline.wait_for_kernels(field::kernel_wait_count(product).get(command.parameter));
    if (code == Code::kDmaWait) pipeline.wait_for_dmas(field::dma_wait_count(product).get(command.parameter));
  }
  return false;
}

bool run_and_tell(Machine& machine, Engine& engine, Pipeline& pipeline, LoopMeter& loops) {
  if (!machine.options.on_work) return run_operation(machine, engine, pipeline, loops, nullptr);
  machine.transfers = {};
  Work work;
  work.npu = &machine.npu;
  work.command = machine.command;
  work.is_taken = run_operation(machine, engine, pipeline, loops, &work);
  static_cast<Transfers&>(work) = machine.transfers;
  machine.options.on_work(work);
  return work.is_taken;
}

}  // namespace

void run_stream(Machine& machine, Engine& engine, std::span<const Command> commands) {
  Pipeline pipeline(machine);
  LoopMeter loops;
  const int64_t most_commands = limit(formats::Limit::kCommands);
  int64_t executed = 0;
  for (Position next = commands.begin(); next != commands.end();) {
    const Command& command = *next++;
    if (++executed > most_commands) {
      fail_at_limit(formats::Limit::kCommands, formats::kBeyondLimit, "the stream runs more");
    }
    if (!machine.is_repeat && name_of(Code{command.code}, machine.npu.product).empty()) {
      bad_stream("{}: not a command of the {}", machine.fail_at(command), machine.npu.name);
    }
    if (!command.is_operation()) {
      machine.registers.set(command);
      continue;
    }
    machine.command = command;
    with_context([&] { return machine.fail_at(command); },
                 [&] {
                   if (!run_and_tell(machine, engine, pipeline, loops)) return;
                   next = branch_target(commands, command.data);
                   loops.branch(command.offset, command.data);
                 });
    if (Code{command.code} == Code::kStop) return;
  }
  bad_stream("the commands end without a STOP");
}

void copy_bytes(Machine& machine, const ByteRange& source, int to_region, int64_t to) {
  if (source.size() == 0) return;
  const Region& from = machine.region(source.region);
  const ByteView bytes = from.read(source.begin, source.size());
  ByteSet unwritten;
  from.find_unwritten({source.begin, source.size()}, unwritten);

  Region& destination = machine.region(to_region);
  std::memmove(destination.write(to, source.size()).data(), bytes.data(), bytes.size());
  for (const ByteRange& range : unwritten.ranges()) {
    destination.mark_unwritten(to + range.begin - source.begin, range.size());
  }
  machine.accesses.reads.add(source);
  machine.accesses.writes.add({to_region, to, to + source.size()});
  Transfers& moved = machine.transfers;
  moved.dma_source = {source.region, moved.dma_source.bytes + source.size()};
  moved.dma_destination = to_region;
  ++moved.dma_pieces;
}

void check_dma_size(int64_t pieces, int64_t length) {
  check_limit(formats::Limit::kNpuElements, pieces, formats::kBeyondLimit, "the DMA's rows are more");
  if (pieces > 1 && Int128{pieces} * length > limit(formats::Limit::kTensor)) {
    fail_at_limit(formats::Limit::kTensor, formats::kBeyondLimit, "the DMA copies more");
  }
}

}  // namespace tosafuzz::npu_sim
