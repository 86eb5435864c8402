#pragma once

#include "npu_sim/containers/container.h"
#include "npu_sim/timing/timer.h"

namespace tosafuzz::targets {

/// Guesses the memory mode that a model was compiled for, which no container states.
npu_sim::timing::MemoryMode memory_mode_of(const npu_sim::Executable& executable, const npu_sim::Npu& npu);

/// Times the streams of a run, which say only then which NPU they are for. Only the NPU's time counts.
class Estimator {
 public:
  struct Settings {
    /// As npu_sim::timing::system_for() takes it.
    std::string system;
    /// If this is not set, it is guessed from the executable.
    std::optional<npu_sim::timing::MemoryMode> memory;
    bool keeps_spans = false;
  };

  /// `executable` must outlive this.
  Estimator(const npu_sim::Executable& executable, Settings settings)
      : executable_(executable), settings_(std::move(settings)) {}
  Estimator(const Estimator&) = delete;
  Estimator& operator=(const Estimator&) = delete;
  ~Estimator() = default;

  /// For npu_sim::Options::on_work. It throws kBadInput if the system does not suit the NPU.
  std::function<void(const npu_sim::Work&)> listener();

  struct Estimate {
    const npu_sim::Npu* npu = nullptr;  // Null if no stream has run.
    npu_sim::timing::System system;
    npu_sim::timing::MemoryMode memory{};
    int64_t cycles = 0;
    npu_sim::timing::BusBeats beats;
    std::vector<npu_sim::timing::Span> spans;
  };
  Estimate finish() &&;

 private:
  const npu_sim::Executable& executable_;
  Settings settings_;
  std::optional<npu_sim::timing::Timer> timer_;
  Estimate estimate_;
};

}  // namespace tosafuzz::targets
