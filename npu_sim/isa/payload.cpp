#include "npu_sim/isa/payload.h"

#include <utility>

#include "npu_sim/isa/codes.h"
#include "npu_sim/isa/commands.h"

namespace tosafuzz::npu_sim {
namespace {

// The low byte of a COP1 action.
constexpr uint32_t kConfigure = 1;
constexpr uint32_t kCommands = 2;
constexpr uint32_t kPadding = 5;

// As Vela 5.2.0 writes them, for architectures 1.0.6 and 2.0.0.
constexpr uint32_t kConfigureAction = 0x00100000 | kConfigure;
constexpr uint32_t kU55ArchitectureId = 0x10066001;
constexpr uint32_t kU85ArchitectureId = 0x20007000;

// Of the configuration word.
constexpr Field kStreamVersionField{4, 4};
constexpr Field kU85SramPorts{8, 2};
constexpr Field kU85ExternalPorts{10};
// Of the architecture id.
constexpr Field kArchitectureMinor{20, 8};
constexpr Field kArchitectureMajor{28, 4};

constexpr size_t kCommandAlignment = 16;
constexpr size_t kMaxCommandBytes = size_t{1} << 24;

ByteView part(ByteView bytes, size_t offset, size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    fail(ErrorKind::kBadInput, "the driver payload is cut short");
  }
  return bytes.subspan(offset, size);
}

uint32_t word(ByteView bytes, size_t offset) { return load<uint32_t>(part(bytes, offset, 4).data()); }

/// Keeps the first reason.
template <class... Args>
void refuse(Payload& payload, fmt::format_string<const Args&...> format, const Args&... args) {
  if (payload.refusal.empty()) payload.refusal = fmt::vformat(format, fmt::make_format_args(args...));
}

/// Follows ethosu_dev_verify_optimizer_config() of Arm's driver. The bit for a vendor's own DMA depends on the chip,
/// and is not checked.
void configure(Payload& payload, uint32_t configuration, uint32_t architecture) {
  const Npu& npu = npu_of_configuration(configuration);
  if (payload.npu != nullptr && payload.npu != &npu) {
    refuse(payload, "it names both {} and {}", payload.npu->name, npu.name);
  }
  payload.npu = &npu;
  const bool is_u85 = npu.product == Product::kU85;
  const auto differs = [&](Field field) { return field.get(configuration) != field.get(configuration_word(npu)); };
  if (differs(kStreamVersionField)) {
    refuse(payload, "it asks for command stream version {}, but the {} has version {}",
           kStreamVersionField.get(configuration), npu.name, kStreamVersionField.get(configuration_word(npu)));
  }
  if (is_u85 && (differs(kU85SramPorts) || differs(kU85ExternalPorts))) {
    refuse(payload, "its configuration word {:#010x} names other AXI ports than the {} has", configuration, npu.name);
  }
  // The newest architectures that Arm's interface headers describe: 1.1 for the U55, 1.0 for the U65, 2.0 for the U85.
  const uint32_t major = is_u85 ? 2 : 1;
  const uint32_t minor = npu.product == Product::kU55 ? 1 : 0;
  if (kArchitectureMajor.get(architecture) != major || kArchitectureMinor.get(architecture) > minor) {
    refuse(payload, "it asks for architecture {}.{}, but the {} has {}.{}", kArchitectureMajor.get(architecture),
           kArchitectureMinor.get(architecture), npu.name, major, minor);
  }
}

Payload parse_cop1(ByteView bytes) {
  Payload payload;
  if (bytes.size() % 4 != 0) refuse(payload, "it has {} bytes, which is no whole number of words", bytes.size());
  bool has_commands = false;
  for (size_t at = 4; !has_commands || at + 4 <= bytes.size(); at += 4) {
    const uint32_t action = word(bytes, at);
    switch (action & 0xFF) {
      case kPadding: break;
      case kConfigure:
        if (const auto read = attempt([&] { configure(payload, word(bytes, at + 4), word(bytes, at + 8)); }); !read) {
          if (!has_commands) throw Error(read.error());
          refuse(payload, "after the commands, {}", read.error().message());
          return payload;
        }
        at += 8;
        break;
      case kCommands:
        if (std::exchange(has_commands, true)) not_modelled("a driver payload with several command streams");
        payload.commands = part(bytes, at + 4, size_t{4} * (action >> 16 | (action & 0xFF00) << 8));
        at += payload.commands.size();
        break;
      default:
        if (!has_commands) {
          fail(ErrorKind::kBadInput, "the driver payload has the unknown action {} at byte {}", action & 0xFF, at);
        }
        refuse(payload, "it has the unknown action {} at byte {}, after the commands", action & 0xFF, at);
        return payload;
    }
  }
  // Up to release 3.2, Vela marks a build for a U65-256 as one for a U55-256. Only its first command tells them apart.
  if (payload.npu == &npu_named("ethos-u55-256") && payload.commands.size() >= 4 &&
      word(payload.commands, 0) == static_cast<uint32_t>(Code::kParallelMode)) {
    payload.npu = &npu_named("ethos-u65-256");
  }
  return payload;
}

Payload parse_cop2(ByteView bytes) {
  if (word(bytes, 16) != 1) fail(ErrorKind::kBadInput, "the COP2 payload does not begin with commands");
  const ByteView entry = part(bytes, 24, word(bytes, 20));
  const ByteView metadata = part(entry, 4, word(entry, 0));
  const uint32_t features = word(metadata, 20);
  Payload payload{.commands = entry.subspan(4 + metadata.size()), .separate_io_regions = features == 2};
  if (!as_text(metadata).starts_with("VEUM")) refuse(payload, "its metadata does not begin with VEUM");
  for (const uint32_t version : {word(bytes, 4), word(metadata, 4)}) {
    if ((version & 0xFFFF) != 1) refuse(payload, "it has COP2 version {}, where only 1 exists", version & 0xFFFF);
  }
  if (const auto stated = load<uint64_t>(&bytes[8]); stated > bytes.size() - 16 || stated < 8 + entry.size()) {
    refuse(payload, "it states a length of {} bytes, but {} follow its header", stated, bytes.size() - 16);
  }
  if (features != 1 && features != 2) refuse(payload, "its feature word is {}, where only 1 and 2 exist", features);
  configure(payload, word(metadata, 12), word(metadata, 16));
  return payload;
}

}  // namespace

bool is_payload(ByteView bytes) { return as_text(bytes).starts_with("COP1") || as_text(bytes).starts_with("COP2"); }

Payload parse_payload(ByteView bytes) {
  if (!is_payload(bytes)) fail(ErrorKind::kBadInput, "the driver payload does not begin with COP1 or COP2");
  Payload payload = bytes[3] == '1' ? parse_cop1(bytes) : parse_cop2(bytes);
  if (const size_t start = payload.commands.data() - bytes.data(); start % kCommandAlignment != 0) {
    refuse(payload, "its commands start at byte {}, which is no multiple of {}", start, kCommandAlignment);
  }
  return payload;
}

Payload load_payload(ByteView bytes, const Npu* device) {
  Result<Payload> payload = attempt([&] { return parse_payload(bytes); });
  if (!payload && payload.error().kind() == ErrorKind::kBadInput) {
    bad_stream(Rule::kDriver, "{}", payload.error().message());
  }
  if (payload && device != nullptr && payload->npu != nullptr && payload->npu != device) {
    bad_stream(Rule::kDriver, "the driver of an {} refuses this build, which is for an {}", device->name,
               payload->npu->name);
  }
  if (payload && !payload->refusal.empty()) {
    bad_stream(Rule::kDriver, "the driver refuses the payload: {}", payload->refusal);
  }
  return value_or_throw(std::move(payload));
}

Bytes write_payload(const Npu& npu, ByteView commands) {
  if (commands.size() >= kMaxCommandBytes) unsupported("a command stream of 16 MiB or more");
  const auto words = static_cast<uint32_t>(commands.size() / 4);
  Bytes bytes{'C', 'O', 'P', '1'};
  const uint32_t architecture = npu.product == Product::kU85 ? kU85ArchitectureId : kU55ArchitectureId;
  // The padding makes the commands start on a multiple of 16 bytes.
  for (const uint32_t value : {kConfigureAction, configuration_word(npu), architecture, kPadding, kPadding, kPadding,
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
