#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "npu_sim/isa/codes.h"

// The modes of the hardware that a run used, for a fuzzer's coverage.
namespace tosafuzz::npu_sim {

class Registers;

/// One kind of operation, or one value of a register's field.
struct Mode {
  std::string name;  // "POOL MAX", "OFM_PRECISION transpose=WHC"
  Code code{};
  Field field{0};
  uint32_t value = 0;
};

inline constexpr size_t kMostModes = 256;
/// Indices into a product's modes.
using ModeSet = std::bitset<kMostModes>;
/// For each kind of operation that ran, every mode that it ran in, its own included.
using ModeUse = std::map<uint8_t, ModeSet>;

/// Those that the simulator models.
std::span<const Mode> modes_of(Product product);

/// Adds the modes of an operation that has just run, from the registers that it read.
void note_modes(ModeUse& use, Product product, const Command& command, const Registers& registers);

}  // namespace tosafuzz::npu_sim
