#include "npu_sim/isa/commands.h"

#include <array>

#include "npu_sim/isa/npu.h"

namespace tosafuzz::npu_sim {

std::vector<Command> decode_commands(ByteView stream) {
  std::vector<Command> commands;
  commands.reserve(stream.size() / 4);
  for (size_t at = 0; at < stream.size(); at += commands.back().has_data() ? 8 : 4) {
    const auto word = [&](size_t offset) {
      if (offset + 4 > stream.size()) bad_stream("the command at {:#06x} is cut short", at);
      return load<uint32_t>(&stream[offset]);
    };
    Command command{.code = static_cast<uint16_t>(word(at)),
                    .parameter = static_cast<uint16_t>(word(at) >> 16),
                    .offset = static_cast<uint32_t>(at)};
    if (command.has_data()) command.data = word(at + 4);
    commands.push_back(command);
  }
  return commands;
}

void append_command(Bytes& stream, const Command& command) {
  std::array<uint8_t, 8> words{};
  store(words.data(), command.code | uint64_t{command.parameter} << 16 | uint64_t{command.data} << 32);
  stream.insert(stream.end(), words.begin(), words.begin() + (command.has_data() ? 8 : 4));
}

}  // namespace tosafuzz::npu_sim
