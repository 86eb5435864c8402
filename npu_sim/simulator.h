#pragma once

#include <span>
#include <vector>

#include "npu_sim/isa/compiled_model.h"
#include "npu_sim/isa/npu.h"
#include "npu_sim/memory.h"
#include "npu_sim/options.h"

// A bit-exact functional simulator of Ethos-U command streams. Each command runs to its end before the next begins.
// An error is kBadStream for a stream that no NPU could run, or kUnsupported for a mode that is not modelled.
namespace tosafuzz::npu_sim {

/// Runs commands on `memory`, up to STOP.
Result<void> run_commands(const Npu& npu, ByteView commands, Memory& memory, const Options& options = {});

/// Runs a model on the bytes of its inputs and returns those of its outputs. `npu` may be null if the model names its
/// own.
Result<std::vector<Bytes>> run_model(const CompiledModel& model, std::span<const ByteView> inputs,
                                     const Options& options = {}, const Npu* npu = nullptr);

}  // namespace tosafuzz::npu_sim
