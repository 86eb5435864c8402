#pragma once

#include <deque>
#include <vector>

#include "npu_sim/timing/constants.h"
#include "npu_sim/timing/system.h"

// Transfers between the NPU and its memories.
namespace tosafuzz::npu_sim::timing {

/// A cycle since the start of the run.
using Time = double;

/// The counts are averages over the alignments that a transfer's rows have, so they need not be whole.
struct Traffic {
  double beats = 0;
  double bursts = 0;
};

/// An amount that may be used up in each period. Requests need not come in the order of their times, and an earlier
/// request has precedence.
class Allowance {
 public:
  /// There is no limit if `amount` is 0.
  Allowance(double period, double amount) : period_(period), periods_in_cycle_(1 / period), amount_(amount) {}

  /// Returns the time, from `time` on, at which the last of `wanted` is granted.
  Time take(Time time, double wanted);

 private:
  /// Only this many periods are remembered. An older one counts as unused.
  static constexpr int64_t kPeriods = 1 << 16;
  struct Use {
    int64_t period = 0;
    double amount = 0;
  };

  double period_;
  double periods_in_cycle_;
  double amount_;
  std::vector<Use> uses_;
};

/// All ports to one memory.
class Bus {
 public:
  Bus(const MemoryTiming& memory, const Constants& constants, bool is_sram);

  /// The traffic of `rows` runs of `bytes`, whose addresses are multiples of the lowest set bit of `alignment`.
  Traffic traffic_of(double rows, int64_t bytes, int64_t alignment) const;
  /// The traffic of a part of one long run.
  Traffic traffic_of_stream(double bytes) const;
  int64_t word_bytes() const { return word_bytes_; }

  struct Transfer {
    Time accepted;  // When the memory took the last burst.
    Time done;
  };
  Transfer read(Time time, Traffic traffic) { return transfer(reads_, time, traffic); }
  Transfer write(Time time, Traffic traffic) { return transfer(writes_, time, traffic); }

  double beats_read() const { return reads_.beats; }
  double beats_written() const { return writes_.beats; }

 private:
  struct Direction {
    double latency;
    Allowance unanswered;
    Allowance words;
    double beats = 0;
  };
  Direction direction(int64_t latency, int64_t most_bursts, double own_most_bursts) const;
  Transfer transfer(Direction& direction, Time time, Traffic traffic);

  int64_t word_bytes_;
  int64_t burst_bytes_;
  double ports_;
  double own_latency_;
  double pulse_on_;
  double pulse_;
  Allowance cap_;
  Direction reads_;
  Direction writes_;
};

/// A buffer between a bus and the unit that reads or writes through it. Its size limits how far a transfer can run
/// ahead of the unit, and so how much latency it hides.
class Channel {
 public:
  explicit Channel(double bytes) : size_(bytes) {}

  /// Reads for a unit that is ready at `ready`, and takes `duration` cycles to use the data. No request is made before
  /// `known`. Returns when the unit has finished.
  Time read(Bus& bus, Traffic traffic, Time known, Time ready, double duration);

  struct Written {
    Time produced;
    Time done;
  };
  /// Writes what a unit makes in `duration` cycles from `ready`.
  Written write(Bus& bus, Traffic traffic, Time ready, double duration);

  /// Reads from one bus and writes to another, or to the NPU's own memory if that is null. Returns when that is done.
  Time copy(Bus& from, Traffic read, Bus* to, Traffic written, Time start);

 private:
  /// A transfer goes through the buffer in this many pieces for each filling.
  static constexpr double kPieces = 4;
  struct Piece {
    double bytes;
    Time leaves;
  };
  struct Split {
    int64_t count;
    double share;
    double bytes;
    Traffic traffic;
  };
  Split split(const Bus& bus, Traffic traffic) const;
  /// Returns when the buffer has room for so many bytes.
  Time room_for(double bytes);
  void hold(double bytes, Time until);

  double size_;
  double held_ = 0;
  std::deque<Piece> pieces_;
  Time last_request_ = 0;
  Time last_write_ = 0;
};

}  // namespace tosafuzz::npu_sim::timing
