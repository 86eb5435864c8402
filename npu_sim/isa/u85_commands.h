#pragma once

#include <cstdint>
#include <string_view>

#include "npu_sim/isa/codes.h"

// The modes and fields that only the Ethos-U85 has.
namespace tosafuzz::npu_sim {

namespace u85 {

enum class PoolMode : uint8_t { kMax, kAverage, kReduceSum, kSum, kNone, kMin, kArgmaxX, kArgmaxY };
enum class ResizeMode : uint8_t { kBilinear, kReplicate, kNearest };
enum class ElementwiseMode : uint8_t {
  kMul,
  kAdd,
  kSub,
  kMin,
  kMax,
  kLeakyRelu,
  kAbs,
  kClz,
  kShr,
  kShl,
  kLsr,
  kDiv,
  kEqual = 16,
  kNotEqual,
  kGreaterEqual,
  kGreater,
  kAnd = 33,
  kOr,
  kXor,
  kNot,
  kAndNot = 42,
};
enum class Rounding : uint8_t { kDoubleSymmetric, kNatural, kDoubleAsymmetric, kSymmetric, kToZero, kToLower };
enum class Storage : uint8_t { kMemory, kTiles3x1, kChained, kNone };
enum class AccumulatorStart : uint8_t { kReset, kKeep, kIfm2 };
/// Named after the axes of the result that become the stored map's height, width and depth.
enum class Transpose : uint8_t { kHwc, kWhc, kHcw, kWch, kChw = 6, kCwh };
enum class Function : uint8_t {
  kNone = 0,
  kU8ToU8 = 1,
  kS8ToS8 = 4,
  kS8ToS16 = 5,
  kS8ToS32 = 7,
  kS16ToS16 = 8,
  kS16ToS32 = 9,
  kTanh = 10,
  kSigmoid = 11,
};

/// The name of a kernel operation's mode, or nothing for a reserved one.
std::string_view mode_name(Code code, uint32_t parameter);

inline constexpr int64_t kTableMemoryBytes = 2048;

}  // namespace u85

namespace field {

inline constexpr Field kWeightsFromIfm2{0};  // CONV.
inline constexpr Field kConditional{0};      // BRANCH.
inline constexpr Field kScalar{3};           // The BROADCAST registers.
inline constexpr Field kDmaIndexed{11};      // DMA0_SRC_REGION and DMA0_DST_REGION.

// The PRECISION registers.
inline constexpr Field kReverse{9, 2};     // OFM only. 1 is the height, 2 the width, 3 the depth.
inline constexpr Field kTranspose{11, 3};  // OFM only.
inline constexpr Field kStorage{14, 2};

// ACC_FORMAT.
inline constexpr Field kAccumulatorWidth{0, 2};  // 0 is 32 bits, 1 is 48.
inline constexpr Field kAccumulatorStart{4, 2};
inline constexpr Field kSuppressOutput{6};
inline constexpr Field kMicroBlock{8, 3};

// ACTIVATION.
inline constexpr Field kTableNumber{5, 3};
inline constexpr Field kNoClamp{12};

// WEIGHT_FORMAT.
inline constexpr Field kFastWeights{0};
inline constexpr Field kSparseWeights{4};

// The scale registers. The multiplier is in the data word.
inline constexpr Field kMultiplier{0, 31};
inline constexpr Field kDoubleRoundShift{6, 5};
inline constexpr Field kInputRounding{13};
inline constexpr Field kOutputRounding{13, 3};

// The RESIZE_STEP registers: quotients in the parameter, remainders in the data word.
inline constexpr Field kStepQuotient{0, 4};
inline constexpr Field kBlockStepQuotient{4, 11};
inline constexpr Field kStepRemainder{0, 11};
inline constexpr Field kBlockStepRemainder{16, 11};

}  // namespace field

}  // namespace tosafuzz::npu_sim
