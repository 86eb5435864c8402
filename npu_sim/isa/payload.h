#pragma once

#include <string>

#include "formats/bytes.h"
#include "npu_sim/isa/npu.h"

// What the driver is handed: a header, then the command stream.
namespace tosafuzz::npu_sim {

struct Payload {
  const Npu* npu = nullptr;  // Null if the header does not say.
  ByteView commands;
  bool separate_io_regions = false;
  /// Why Arm's driver would refuse the payload on the NPU that it names. Empty if the driver would take it.
  std::string refusal;
};

bool is_payload(ByteView bytes);

/// Reads COP1 or COP2. Throws kBadInput if the commands cannot be found.
Payload parse_payload(ByteView bytes);

/// Reads a payload as the driver of `device` does. Without a device, it is the driver of the NPU that the payload
/// names. Throws kBadStream if that driver would refuse the payload.
Payload load_payload(ByteView bytes, const Npu* device);

/// Writes COP1.
Bytes write_payload(const Npu& npu, ByteView commands);

/// The payload's own NPU or `chosen`, which may be null. Throws kBadInput if there is none, or two that differ.
const Npu& npu_of(const Payload& payload, const Npu* chosen);

}  // namespace tosafuzz::npu_sim
