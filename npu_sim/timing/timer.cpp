#include "npu_sim/timing/timer.h"

#include <algorithm>

#include "npu_sim/isa/compiled_model.h"
#include "npu_sim/pipeline.h"

namespace tosafuzz::npu_sim::timing {

BusBeats Timer::beats() const {
  return {units_.sram.beats_read(), units_.sram.beats_written(), units_.external.beats_read(),
          units_.external.beats_written()};
}

void Timer::fetch_up_to(const Command& command) {
  const uint32_t end = command.offset + (command.has_data() ? 8 : 4);
  const auto bytes = static_cast<double>(end - offset_);
  Bus& bus = units_.bus_of(kConstantRegion);
  now_ = commands_.read(bus, bus.traffic_of_stream(bytes), commands_known_, now_,
                        bytes / 4 * units_.constants[Constant::kCommandCycles]);
  offset_ = end;
}

void Timer::wait_for_kernels(size_t unfinished) {
  for (; kernels_.size() > unfinished; kernels_.pop_front()) now_ = std::max(now_, kernels_.front());
}

Time Timer::run_dma(const Transfers& moved, Time start) {
  if (moved.dma_pieces == 0) return start;
  const int64_t piece = moved.dma_source.bytes / moved.dma_pieces;
  const auto traffic = [&](const Bus& bus) {
    return bus.traffic_of(static_cast<double>(moved.dma_pieces), piece, piece);
  };
  Bus& from = units_.bus_of(moved.dma_source.region);
  Bus* to = moved.dma_destination == kInternalRegion ? nullptr : &units_.bus_of(moved.dma_destination);
  return dma_.copy(from, traffic(from), to, to != nullptr ? traffic(*to) : Traffic{}, start);
}

void Timer::wait_for_dmas(size_t unfinished) {
  for (; dmas_.size() > unfinished; dmas_.pop_front()) {
    Span& span = dmas_.front();
    span.end = std::max(run_dma(span.work, span.begin), dmas_done_);
    span.begin = std::max(span.begin, std::exchange(dmas_done_, span.end));
    dma_stall_ += std::max(span.end - std::max(now_, units_.blocks_written[0]), 0.0);
    now_ = std::max(now_, span.end);
    if (on_span) on_span(std::move(span));
  }
}

void Timer::run_chain() {
  wait_for_kernels(kKernelsInFlight - 1);
  const Time idle_since = units_.blocks_written[0];
  Spending spending = run_operation(units_, chain_, now_);
  spending.add(Bound::kCommands, now_ - idle_since - dma_stall_);
  spending.add(Bound::kDma, std::exchange(dma_stall_, 0));
  kernels_.push_back(units_.blocks_written[0]);
  if (on_span) {
    const Work& last = chain_.back();
    on_span({chain_.front(), last.command, last.blocks.output, streams_,
             std::min(std::max(now_, idle_since), kernels_.back()), kernels_.back(), spending});
  }
  chain_.clear();
}

void Timer::add(const Work& work) {
  const Code code{work.command.code};
  const Product product = units_.npu.product;
  fetch_up_to(work.command);
  if (is_kernel(code)) {
    chain_.push_back(work);
    if (!work.blocks.chained) run_chain();
  } else if (code == Code::kDmaStart) {
    wait_for_dmas(dmas_in_flight(product) - 1);
    dmas_.push_back({.work = work, .last_command = work.command, .stream = streams_, .begin = now_});
  } else if (code == Code::kKernelWait) {
    wait_for_kernels(field::kernel_wait_count(product).get(work.command.parameter));
  } else if (code == Code::kDmaWait) {
    wait_for_dmas(field::dma_wait_count(product).get(work.command.parameter));
  } else if (work.is_taken) {
    offset_ = work.command.data;
    commands_known_ = now_;
  } else if (code == Code::kStop) {
    wait_for_dmas(0);
    wait_for_kernels(0);
    commands_known_ = now_ += units_.constants[Constant::kStartCycles];
    offset_ = 0;
    ++streams_;
  }
}

}  // namespace tosafuzz::npu_sim::timing
