#pragma once

#include <cstdint>

#include "formats/error.h"

// What tosafuzz refuses to take on, whatever a format allows. docs/files.md lists these.
namespace tosafuzz::formats {

/// For a verified graph or a well-formed stream that is too large. It is never a target's fault.
inline constexpr Cause kBeyondLimit{ErrorKind::kUnsupported, "beyond a size limit of tosafuzz"};

/// FlatBuffers offsets are 32-bit and signed.
inline constexpr int64_t kMaxFileBytes = (int64_t{1} << 31) - 2;
/// One tensor in memory, or one region of the simulator.
inline constexpr int64_t kMaxTensorBytes = int64_t{1} << 30;
/// The specification's level "none".
inline constexpr int kMaxRank = 32;
inline constexpr int kMaxNesting = 256;
/// Operators that the loops of one graph may run, each counted once more for every 1,024 of its steps.
inline constexpr int64_t kMaxLoopWork = int64_t{1} << 21;
/// Elements of one feature map or one weight set in a simulated operation.
inline constexpr int64_t kMaxNpuElements = int64_t{1} << 26;
/// Multiply-adds, or window positions, in one operator or one simulated operation.
inline constexpr int64_t kMaxSteps = int64_t{1} << 37;
/// Commands that one stream may execute. The largest legal stream without a loop has this many.
inline constexpr int64_t kMaxCommands = int64_t{1} << 22;

}  // namespace tosafuzz::formats
