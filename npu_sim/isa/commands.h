#pragma once

#include <cstdint>
#include <vector>

#include "formats/bytes.h"

// The encoding of commands, which all Ethos-U families share.
namespace tosafuzz::npu_sim {

/// Set in the code of a command that is followed by a data word.
inline constexpr uint16_t kHasData = 0x4000;

/// A command addresses memory by an offset in one of so many regions.
inline constexpr int kRegionCount = 8;

struct Command {
  uint16_t code = 0;
  uint16_t parameter = 0;
  uint32_t data = 0;
  uint32_t offset = 0;  // In bytes from the start of the stream. Encoding ignores it.

  bool has_data() const { return (code & kHasData) != 0; }
  /// Operations have the codes below 0x100, and the U85's BRANCH; every other command sets a register.
  bool is_operation() const { return code < 0x100 || code == (kHasData | 0x100); }
};

/// Throws kBadStream if the last command is cut short.
std::vector<Command> decode_commands(ByteView stream);
void append_command(Bytes& stream, const Command& command);

/// Some bits of a parameter.
struct Field {
  int position;
  int width = 1;

  constexpr uint32_t get(uint32_t word) const { return word >> position & ((1U << width) - 1); }
  template <class T>
  constexpr uint32_t put(T value) const {
    return (static_cast<uint32_t>(value) & ((1U << width) - 1)) << position;
  }
};

}  // namespace tosafuzz::npu_sim
