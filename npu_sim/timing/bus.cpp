#include "npu_sim/timing/bus.h"

#include <algorithm>
#include <bit>

#include "formats/bytes.h"

namespace tosafuzz::npu_sim::timing {
namespace {

/// The cycles over which a bus's words are shared out.
constexpr double kBusPeriod = 64;
/// Sums of averages leave remainders of this order, which must not cost a period.
constexpr double kNegligible = 1e-6;

/// How many aligned units of `unit` bytes a run of `bytes` touches, on average.
double units_touched(int64_t bytes, int64_t alignment, int64_t unit) {
  const int64_t grain = (alignment | unit) & -(alignment | unit);
  return static_cast<double>(((bytes + grain - 1) & -grain) + unit - grain) / static_cast<double>(unit);
}

}  // namespace

Time Allowance::take(Time time, double wanted) {
  if (amount_ == 0) return time;
  for (auto period = static_cast<int64_t>(time * periods_in_cycle_);; ++period) {
    const auto index = static_cast<size_t>(period & (kPeriods - 1));
    if (index >= uses_.size()) uses_.resize(std::bit_ceil(index + 1));
    Use& use = uses_[index];
    if (use.period != period) use = {period};
    const double granted = std::min(wanted, amount_ - use.amount);
    use.amount += granted;
    wanted -= granted;
    if (wanted < kNegligible) return std::max(time, static_cast<double>(period) * period_);
  }
}

Bus::Bus(const MemoryTiming& memory, const Constants& constants, bool is_sram)
    : word_bytes_(constants.whole(Constant::kBusBytes)),
      burst_bytes_(constants.whole(is_sram ? Constant::kSramBurst : Constant::kExternalBurst)),
      ports_(constants[is_sram ? Constant::kSramPorts : Constant::kExternalPorts]),
      own_latency_(constants[Constant::kBusLatency]),
      pulse_on_(static_cast<double>(memory.pulse_on)),
      pulse_(static_cast<double>(memory.pulse_on + memory.pulse_off)),
      // The adapter counts whole bursts, and lets the one through that passes the cap.
      cap_(std::max(pulse_, 1.0),
           ports_ * static_cast<double>(round_up(memory.bandwidth_cap, burst_bytes_ / word_bytes_))),
      reads_(direction(memory.read_latency, memory.max_reads,
                       constants[is_sram ? Constant::kMostSramReads : Constant::kMostExternalReads])),
      writes_(direction(memory.write_latency, memory.max_writes,
                        constants[is_sram ? Constant::kMostSramWrites : Constant::kMostExternalWrites])) {}

Bus::Direction Bus::direction(int64_t latency, int64_t most_bursts, double own_most_bursts) const {
  const double round_trip = static_cast<double>(latency) + own_latency_;
  const double bursts = most_bursts > 0 ? std::min(static_cast<double>(most_bursts), own_most_bursts) : own_most_bursts;
  return {round_trip, {round_trip, ports_ * bursts}, {kBusPeriod, ports_ * kBusPeriod}};
}

Traffic Bus::traffic_of_stream(double bytes) const {
  return {bytes / static_cast<double>(word_bytes_), bytes / static_cast<double>(burst_bytes_)};
}

Traffic Bus::traffic_of(double rows, int64_t bytes, int64_t alignment) const {
  if (bytes == 0) return {};
  return {rows * units_touched(bytes, alignment, word_bytes_), rows * units_touched(bytes, alignment, burst_bytes_)};
}

Bus::Transfer Bus::transfer(Direction& direction, Time time, Traffic traffic) {
  direction.beats += traffic.beats;
  // Each burst of the piece may meet a pause, but only its last one matters.
  const auto resumed = [&](Time at) {
    if (pulse_ == pulse_on_) return at;
    const double begin = static_cast<double>(static_cast<int64_t>(at / pulse_)) * pulse_;
    return at - begin < pulse_on_ ? at : begin + pulse_;
  };
  time = resumed(direction.unanswered.take(cap_.take(resumed(time), traffic.beats), traffic.bursts));
  const Time moved = direction.words.take(time, traffic.beats);
  const double duration = traffic.beats / ports_;
  // The words are granted at the start of the last period that they need.
  return {moved, direction.latency + std::max(time + duration, moved + std::min(duration, kBusPeriod))};
}

Channel::Split Channel::split(const Bus& bus, Traffic traffic) const {
  const double bytes = traffic.beats * static_cast<double>(bus.word_bytes());
  const double piece = size_ / kPieces;
  const auto count = static_cast<int64_t>(bytes / piece + 1 - kNegligible);
  const double share = count > 0 ? 1 / static_cast<double>(count) : 0;
  return {count, share, bytes * share, {traffic.beats * share, traffic.bursts * share}};
}

Time Channel::room_for(double bytes) {
  while (!pieces_.empty() && held_ + bytes > size_ + kNegligible) {
    Piece& oldest = pieces_.front();
    // Only a part of the oldest piece may have to leave.
    const double excess = std::min(held_ + bytes - size_, oldest.bytes);
    held_ -= excess;
    oldest.bytes -= excess;
    last_request_ = std::max(last_request_, oldest.leaves);
    if (oldest.bytes < kNegligible) pieces_.pop_front();
  }
  return last_request_;
}

void Channel::hold(double bytes, Time until) {
  pieces_.push_back({bytes, until});
  held_ += bytes;
}

Time Channel::read(Bus& bus, Traffic traffic, Time known, Time ready, double duration) {
  const Split piece = split(bus, traffic);
  if (piece.count == 0) return ready + duration;
  for (int64_t i = 0; i < piece.count; ++i) {
    const Bus::Transfer transfer = bus.read(std::max(known, room_for(piece.bytes)), piece.traffic);
    last_request_ = transfer.accepted;
    ready = std::max(ready, transfer.done) + duration * piece.share;
    hold(piece.bytes, ready);
  }
  return ready;
}

Channel::Written Channel::write(Bus& bus, Traffic traffic, Time ready, double duration) {
  const Split piece = split(bus, traffic);
  Time done = ready + duration;
  for (int64_t i = 0; i < piece.count; ++i) {
    ready = std::max(ready, room_for(piece.bytes)) + duration * piece.share;
    const Bus::Transfer transfer = bus.write(std::max(ready, last_write_), piece.traffic);
    last_write_ = transfer.accepted;
    done = std::max(done, transfer.done);
    hold(piece.bytes, transfer.accepted);
  }
  return {ready, done};
}

Time Channel::copy(Bus& from, Traffic read, Bus* to, Traffic written, Time start) {
  const Split piece = split(from, read);
  Time done = start;
  for (int64_t i = 0; i < piece.count; ++i) {
    Bus::Transfer transfer = from.read(std::max(start, room_for(piece.bytes)), piece.traffic);
    last_request_ = transfer.accepted;
    transfer.accepted = transfer.done;
    if (to != nullptr) {
      transfer =
          to->write(std::max(transfer.done, last_write_), {written.beats * piece.share, written.bursts * piece.share});
      last_write_ = transfer.accepted;
    }
    done = std::max(done, transfer.done);
    hold(piece.bytes, transfer.accepted);
  }
  return done;
}

}  // namespace tosafuzz::npu_sim::timing
