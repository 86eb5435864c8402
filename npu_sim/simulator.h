#pragma once

#include <optional>
#include <span>
#include <vector>

#include "npu_sim/evidence.h"
#include "npu_sim/isa/compiled_model.h"
#include "npu_sim/isa/npu.h"
#include "npu_sim/memory.h"
#include "npu_sim/options.h"

// A bit-exact functional simulator of Ethos-U command streams. Each command runs to its end before the next begins.
namespace tosafuzz::npu_sim {

struct Run {
  /// Why it ended early: kBadStream for a stream that no NPU could run, or kUnsupported for a mode that is not
  /// modelled.
  std::optional<Error> error;
  Evidence evidence;
  /// A model's outputs, if there is no error.
  std::vector<Bytes> outputs;
};

/// Runs commands on `memory`, up to STOP.
Run run_commands(const Npu& npu, ByteView commands, Memory& memory, const Options& options = {});

/// Runs a model on the bytes of its inputs. `npu` is the device, whose driver refuses a build for another. It may be
/// null if the model names its own.
Run run_model(const CompiledModel& model, std::span<const ByteView> inputs, const Options& options = {},
              const Npu* npu = nullptr);

/// The memory of a model, which lasts from one run to the next. All operators share it: Vela leaves values there from
/// one NPU operator to the next without listing them, and lets two of them write parts of one tensor.
class Arena {
 public:
  /// `size` is the least that the scratch region must have. Throws kBeyondLimit.
  Arena(std::span<const CompiledModel> parts, int64_t size, uint64_t noise_seed);
  /// Throws what the constructor would.
  static void check_size(std::span<const CompiledModel> parts, int64_t size);

  /// The scratch region, which also holds the CPU's tensors.
  Region& scratch() { return memory_[kScratchRegion]; }
  /// Runs one NPU operator. If `is_part`, the model has other operators: an input without bytes is then in its place
  /// already, and an output that is only partly written is no hazard.
  Run run(const CompiledModel& part, std::span<const ByteView> inputs, const Options& options, const Npu* npu,
          bool is_part);

 private:
  Memory memory_;
};

}  // namespace tosafuzz::npu_sim
