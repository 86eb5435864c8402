#include "npu_sim/isa/payload.h"

namespace tosafuzz::npu_sim {
namespace {

// The low byte of a COP1 action.
constexpr uint32_t kConfigure = 1;
constexpr uint32_t kCommands = 2;
constexpr uint32_t kPadding = 5;

// As Vela 5.2.0 writes them, for architecture 1.0.6.
constexpr uint32_t kConfigureAction = 0x00100000 | kConfigure;
constexpr uint32_t kArchitectureId = 0x10066001;

constexpr size_t kMaxCommandBytes = size_t{1} << 24;

ByteView part(ByteView bytes, size_t offset, size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    fail(ErrorKind::kBadInput, "the driver payload is cut short");
  }
  return bytes.subspan(offset, size);
}

uint32_t word(ByteView bytes, size_t offset) { return load<uint32_t>(part(bytes, offset, 4).data()); }

Payload parse_cop1(ByteView bytes) {
  Payload payload;
  for (size_t at = 4;; at += 4) {
    const uint32_t action = word(bytes, at);
    switch (action & 0xFF) {
      case kPadding: break;
      case kConfigure:
        payload.npu = &npu_of_configuration(word(bytes, at + 4));
        at += 8;
        break;
      case kCommands:
        payload.commands = part(bytes, at + 4, size_t{4} * (action >> 16 | (action & 0xFF00) << 8));
        return payload;
      default: fail(ErrorKind::kBadInput, "the driver payload has the unknown action {} at byte {}", action & 0xFF, at);
    }
  }
}

Payload parse_cop2(ByteView bytes) {
  if (word(bytes, 16) != 1) fail(ErrorKind::kBadInput, "the COP2 payload does not begin with commands");
  const ByteView entry = part(bytes, 24, word(bytes, 20));
  const ByteView metadata = part(entry, 4, word(entry, 0));
  return {.npu = &npu_of_configuration(word(metadata, 12)),
          .commands = entry.subspan(4 + metadata.size()),
          .separate_io_regions = word(metadata, 20) == 2};
}

}  // namespace

bool is_payload(ByteView bytes) { return as_text(bytes).starts_with("COP1") || as_text(bytes).starts_with("COP2"); }

Payload parse_payload(ByteView bytes) {
  if (!is_payload(bytes)) fail(ErrorKind::kBadInput, "the driver payload does not begin with COP1 or COP2");
  return bytes[3] == '1' ? parse_cop1(bytes) : parse_cop2(bytes);
}

Bytes write_payload(const Npu& npu, ByteView commands) {
  if (commands.size() >= kMaxCommandBytes) unsupported("a command stream of 16 MiB or more");
  const auto words = static_cast<uint32_t>(commands.size() / 4);
  Bytes bytes{'C', 'O', 'P', '1'};
  // The padding makes the commands start on a multiple of 16 bytes.
  for (const uint32_t value : {kConfigureAction, configuration_word(npu), kArchitectureId, kPadding, kPadding, kPadding,
                               kCommands | (words >> 16) << 8 | words << 16}) {
    append_le(bytes, value, 4);
  }
  bytes.insert(bytes.end(), commands.begin(), commands.end());
  return bytes;
}

const Npu& npu_of(const Payload& payload, const Npu* chosen) {
  if (payload.npu == nullptr) {
    if (chosen == nullptr) fail(ErrorKind::kBadInput, "the stream does not name its NPU; give it with --npu");
    return *chosen;
  }
  if (chosen != nullptr && chosen != payload.npu) {
    fail(ErrorKind::kBadInput, "the stream was compiled for {}, not for {}", payload.npu->name, chosen->name);
  }
  return *payload.npu;
}

}  // namespace tosafuzz::npu_sim
