#pragma once

#include "triage/test_case.h"

// A compiled model's command stream as a list of operations, for people to read.
namespace tosafuzz::triage {

struct Operation {
  uint32_t offset = 0;
  std::string name;  // Such as "POOL MAX".
  /// The offset, the name and, if the simulator got that far, the operands.
  std::string text;
  /// The disassembled value of each register that has been written so far, by name.
  std::map<std::string, std::string> registers;
};

/// Lists the operations of the model that `test` was compiled to. There are none unless it has one stream that decodes.
std::vector<Operation> operations_of(ByteView compiled, const TestCase& test);

/// Pairs the operations, and lists those that differ with the registers in which they do. Addresses are left out.
std::string difference_between(std::span<const Operation> failing, std::span<const Operation> passing);

}  // namespace tosafuzz::triage
