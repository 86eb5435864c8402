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

/// Runs a model on the bytes of its inputs. `npu` may be null if the model names its own.
Run run_model(const CompiledModel& model, std::span<const ByteView> inputs, const Options& options = {},
              const Npu* npu = nullptr);

}  // namespace tosafuzz::npu_sim
