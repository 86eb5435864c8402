#pragma once

#include <array>
#include <vector>

#include "npu_sim/u85/operation.h"

namespace tosafuzz::npu_sim::u85 {

/// Operations that hand their results on through buffers in the NPU, up to one that writes to memory. The hardware
/// passes them block by block; a whole array for each buffer gives the same values.
class Chain {
 public:
  explicit Chain(Machine& machine) : machine_(machine) {}

  /// Takes every kernel operation, chained or not, before it runs.
  void admit(const Operation& op);

  /// The elements of a chained input, less its zero point.
  std::vector<int64_t> read(const Operand& input, const Extent& extent) const;
  void write(const Operand& output, std::vector<int64_t> values);

 private:
  struct Buffer {
    Operand map;
    std::vector<int64_t> values;
  };

  Machine& machine_;
  std::array<Buffer, 3> buffers_;
  bool is_open_ = false;
  int members_ = 0;
  int inputs_from_memory_ = 0;
};

}  // namespace tosafuzz::npu_sim::u85
