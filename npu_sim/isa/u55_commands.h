#pragma once

#include <cstdint>

#include "npu_sim/isa/codes.h"

// The modes and fields that only the Ethos-U55 and U65 have.
namespace tosafuzz::npu_sim {

namespace u55 {

enum class PoolMode : uint8_t { kMax, kAverage, kReduceSum };
enum class ElementwiseMode : uint8_t { kMul, kAdd, kSub, kMin, kMax, kLeakyRelu, kAbs, kClz, kShr, kShl };
enum class Rounding : uint8_t { kDouble, kTruncate, kNatural };
enum class Accumulator : uint8_t { kInt32, kInt40, kFloat16 };
/// Which operand of ADD or SUB gets OPA_SCALE's 32-bit scale; with kBoth16 each has a 16-bit one.
enum class OperandScaling : uint8_t { kBoth16, kFirst32, kSecond32 };
enum class Function : uint8_t { kNone = 0, kTanh = 3, kSigmoid = 4, kTable0 = 16, kTable7 = 23 };
enum class Clip : uint8_t { kOfmType = 0, kUint8 = 2, kInt8 = 3, kInt16 = 5 };

}  // namespace u55

namespace field {

// The PRECISION registers.
inline constexpr Field kOperandScaling{8, 2};  // IFM only.
inline constexpr Field kRounding{14, 2};

// IFM2_BROADCAST.
inline constexpr Field kSwapOperands{6};
inline constexpr Field kUseScalar{7};

// ACTIVATION.
inline constexpr Field kClip{12, 3};

}  // namespace field

}  // namespace tosafuzz::npu_sim
