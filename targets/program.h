#pragma once

#include "frontends/lowering.h"
#include "npu_sim/simulator.h"
#include "targets/target.h"

namespace tosafuzz::targets {

/// A compiled model, which may keep operators on the CPU. Those run on the oracle, and the NPU's on the
/// simulator, all in one arena.
class Program {
 public:
  /// Takes either container. Throws kBadInput.
  explicit Program(ByteView file, frontends::Rounding rounding = frontends::Rounding::kVela);

  /// Throws kBeyondLimit if a run would take too much memory. It is worth knowing before the inputs are made.
  void check_size() const;

  struct Run : npu_sim::Run {
    std::map<std::string, Crossing> crossings;
  };
  Run run(std::span<const ByteView> given, const npu_sim::Options& options, const npu_sim::Npu* npu = nullptr) const;

  /// In their order. It is empty only if every operator is on the CPU.
  const std::vector<npu_sim::CompiledModel>& npu_parts() const { return parts_; }
  std::vector<std::string> cpu_operators() const;

  std::vector<npu_sim::ArenaTensor> inputs;
  std::vector<npu_sim::ArenaTensor> outputs;

 private:
  void run_mixed(std::span<const ByteView> given, const npu_sim::Options& options, const npu_sim::Npu* npu,
                 Run& run) const;

  std::vector<npu_sim::CompiledModel> parts_;
  /// Without layers, unless it is mixed. An NPU operator's inputs are only its real ones.
  frontends::Network network_;
  /// For each of its tensors, the bytes of the arena that hold it; none if the runtime would choose a place.
  std::vector<npu_sim::ByteRange> places_;
  frontends::Rounding rounding_;
};

}  // namespace tosafuzz::targets
