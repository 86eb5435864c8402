#include "targets/runtime/estimator.h"

#include <algorithm>
#include <cmath>

#include "formats/limits.h"

namespace tosafuzz::targets {

using npu_sim::timing::MemoryMode;

/// Only with a dedicated SRAM does Vela give the fast scratch a place of its own, even if it is empty.
MemoryMode memory_mode_of(const npu_sim::Executable& executable, const npu_sim::Npu& npu) {
  const auto has_cache = [](const npu_sim::CompiledModel& model) {
    return model.arena_bases.empty() ? npu_sim::names_region(model.payload, npu_sim::kFastScratchRegion)
                                     : !model.arena_bases.contains(npu_sim::kFastScratchRegion);
  };
  return npu.product != npu_sim::Product::kU55 && std::ranges::any_of(executable.npu_models, has_cache)
             ? MemoryMode::kDedicatedSram
             : MemoryMode::kSharedSram;
}

std::function<void(const npu_sim::Work&)> Estimator::listener() {
  return [this](const npu_sim::Work& work) {
    if (!timer_) {
      const npu_sim::Npu& npu = *work.npu;
      estimate_ = {&npu, npu_sim::timing::system_for(npu, settings_.system),
                   settings_.memory ? *settings_.memory : memory_mode_of(executable_, npu)};
      timer_.emplace(npu, estimate_.system, estimate_.memory, npu_sim::timing::Constants(npu));
      if (settings_.keeps_spans) {
        timer_->on_span = [this](npu_sim::timing::Span span) {
          check_limit(formats::Limit::kMemory, (std::ssize(estimate_.spans) + 1) * 4 * int64_t{sizeof span},
                      formats::kBeyondLimit, "the timeline is larger");
          estimate_.spans.push_back(std::move(span));
        };
      }
    }
    if (work.npu != estimate_.npu) unsupported("timing a model whose streams are for different NPUs");
    timer_->add(work);
  };
}

Estimator::Estimate Estimator::finish() && {
  if (timer_) {
    estimate_.cycles = std::llround(timer_->now());
    estimate_.beats = timer_->beats();
  }
  return std::move(estimate_);
}

}  // namespace tosafuzz::targets
