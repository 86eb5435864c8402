#pragma once

#include <array>

#include "npu_sim/bands.h"
#include "npu_sim/u85/operation.h"

namespace tosafuzz::npu_sim::u85 {

/// Operations that hand their results on through buffers in the NPU, up to one that writes to memory. The hardware
/// passes them block by block; a whole array for each buffer gives the same values.
class Chain {
 public:
  explicit Chain(Machine& machine) : machine_(machine) {}

  /// Takes every kernel operation, chained or not, before it runs.
  void admit(const Operation& op);

  /// A chained input of an operation of this extent. It lasts until the next call of hand_on().
  Input open(const Operand& input, const Extent& extent) const;
  /// Takes a result that has been stored as made_dense() lays it out.
  void hand_on(const Operand& output, Region values);

 private:
  struct Buffer {
    Operand map;
    Region values;
  };

  Machine& machine_;
  std::array<Buffer, 3> buffers_;
  bool is_open_ = false;
  int members_ = 0;
  int inputs_from_memory_ = 0;
};

}  // namespace tosafuzz::npu_sim::u85
