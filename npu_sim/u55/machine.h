#pragma once

#include <array>
#include <optional>

#include "kernels/path.h"
#include "npu_sim/isa/npu.h"
#include "npu_sim/isa/u55_commands.h"
#include "npu_sim/memory.h"

namespace tosafuzz::npu_sim::u55 {

/// Registers keep their values from one operation to the next. Their reset values are not published, so an operation
/// reads only those that it needs, and reading one that was never set is a fault of the stream.
class Registers {
 public:
  /// `command` must be a known one that sets a register.
  void set(const Command& command) { written_[register_index(static_cast<Code>(command.code))] = command; }

  bool is_set(Code code) const { return written_[register_index(code)].has_value(); }
  uint32_t parameter(Code code) const { return get(code).parameter; }
  uint32_t data(Code code) const { return get(code).data; }
  /// The value of an _M1 register.
  int64_t size(Code code) const { return parameter(code) + 1; }
  /// A zero point, a scalar or a bound: 16 bits, sign-extended only for a signed feature map.
  int32_t value(Code code, bool is_signed) const {
    return static_cast<int32_t>(is_signed ? sign_extend(parameter(code), 16) : parameter(code));
  }

 private:
  const Command& get(Code code) const {
    const std::optional<Command>& command = written_[register_index(code)];
    if (!command) bad_stream("uses {}, which was never set", name_of(code));
    return *command;
  }

  std::array<std::optional<Command>, kRegisterIndices> written_;
};

/// Everything that an operation can read or change.
struct Machine {
  const Npu& npu;
  Memory& memory;
  Region shram;  // Every stream seen writes all cores' SHRAM alike, so one copy stands for them.
  kernels::Path path;
  Registers registers;

  /// An offset or a length: 32 bits on the U55, 40 on the U65.
  int64_t address(Code code) const {
    const int64_t high = npu.product == Product::kU65 ? registers.parameter(code) & 0xFF : 0;
    return high << 32 | registers.data(code);
  }

  int region_index(Code code) const { return static_cast<int>(field::kRegionIndex.get(registers.parameter(code))); }
};

}  // namespace tosafuzz::npu_sim::u55
