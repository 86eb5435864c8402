#pragma once

#include "frontends/lowering.h"
#include "npu_sim/simulator.h"
#include "targets/target.h"
#include "tosa/tensor_file.h"

namespace tosafuzz::targets {

/// A compiled model, which may keep operators on the CPU. Those run on the oracle, and the NPU's on the
/// simulator, all in one arena.
class Program {
 public:
  /// Takes either container. `rounding` is for the CPU's operators. Throws kBadInput.
  explicit Program(ByteView file, frontends::Rounding rounding = frontends::Rounding::kTflm);

  /// Throws kBeyondLimit if a run would take too much memory. It is worth knowing before the inputs are made.
  void check_size() const;

  struct Run : npu_sim::Run {
    std::map<std::string, Crossing> crossings;
  };
  Run run(std::span<const ByteView> given, const npu_sim::Options& options, const npu_sim::Npu* npu = nullptr) const;

  /// The bytes of an input, from a file as read_tensor() takes it or from an array. Both throw kBadInput.
  Bytes read_input(size_t index, const std::filesystem::path& file) const;
  Bytes take_input(size_t index, formats::Array array) const;
  /// The bytes that `run` draws from this seed for that input of the model's source.
  Bytes draw_input(size_t index, uint64_t seed) const;

  /// In their order. It is empty only if every operator is on the CPU.
  const std::vector<npu_sim::CompiledModel>& npu_parts() const { return parts_; }
  std::vector<std::string> cpu_operators() const;

  std::vector<npu_sim::ArenaTensor> inputs;
  std::vector<npu_sim::ArenaTensor> outputs;

 private:
  tosa::Sign sign_of_input(size_t index) const;
  void run_mixed(std::span<const ByteView> given, const npu_sim::Options& options, const npu_sim::Npu* npu,
                 Run& run) const;

  std::vector<npu_sim::CompiledModel> parts_;
  /// Without layers, unless it is mixed. An NPU operator's inputs are only its real ones.
  frontends::Network network_;
  /// For each of its tensors, the bytes of the arena that hold it; none if the runtime would choose a place.
  std::vector<npu_sim::ByteRange> places_;
  frontends::Rounding rounding_;
  /// A model that was compiled from TOSA, whose integers have no sign, has none that is quantised.
  bool has_quantised_input_ = false;
};

}  // namespace tosafuzz::targets
