#pragma once

#include <cstdint>
#include <string_view>

#include "npu_sim/isa/commands.h"
#include "npu_sim/isa/npu.h"

// The codes of all commands, and the fields that mean the same on every family. The U65 has nearly all of the
// U55's commands, and a few more.
namespace tosafuzz::npu_sim {

// X(enumerator, Arm's name, code). A register whose name ends in _M1 holds its value minus one.
#define TOSAFUZZ_COMMON_COMMANDS(X)              \
  X(kStop, "STOP", 0x000)                        \
  X(kIrq, "IRQ", 0x001)                          \
  X(kConv, "CONV", 0x002)                        \
  X(kDepthwise, "DEPTHWISE", 0x003)              \
  X(kPool, "POOL", 0x005)                        \
  X(kElementwise, "ELEMENTWISE", 0x006)          \
  X(kDmaStart, "DMA_START", 0x010)               \
  X(kDmaWait, "DMA_WAIT", 0x011)                 \
  X(kKernelWait, "KERNEL_WAIT", 0x012)           \
  X(kPmuMask, "PMU_MASK", 0x013)                 \
  X(kIfmPadTop, "IFM_PAD_TOP", 0x100)            \
  X(kIfmPadLeft, "IFM_PAD_LEFT", 0x101)          \
  X(kIfmPadRight, "IFM_PAD_RIGHT", 0x102)        \
  X(kIfmPadBottom, "IFM_PAD_BOTTOM", 0x103)      \
  X(kIfmDepthM1, "IFM_DEPTH_M1", 0x104)          \
  X(kIfmPrecision, "IFM_PRECISION", 0x105)       \
  X(kIfmUpscale, "IFM_UPSCALE", 0x107)           \
  X(kIfmZeroPoint, "IFM_ZERO_POINT", 0x109)      \
  X(kIfmWidth0M1, "IFM_WIDTH0_M1", 0x10A)        \
  X(kIfmHeight0M1, "IFM_HEIGHT0_M1", 0x10B)      \
  X(kIfmHeight1M1, "IFM_HEIGHT1_M1", 0x10C)      \
  X(kIfmRegion, "IFM_REGION", 0x10F)             \
  X(kOfmWidthM1, "OFM_WIDTH_M1", 0x111)          \
  X(kOfmHeightM1, "OFM_HEIGHT_M1", 0x112)        \
  X(kOfmDepthM1, "OFM_DEPTH_M1", 0x113)          \
  X(kOfmPrecision, "OFM_PRECISION", 0x114)       \
  X(kOfmBlkWidthM1, "OFM_BLK_WIDTH_M1", 0x115)   \
  X(kOfmBlkHeightM1, "OFM_BLK_HEIGHT_M1", 0x116) \
  X(kOfmBlkDepthM1, "OFM_BLK_DEPTH_M1", 0x117)   \
  X(kOfmZeroPoint, "OFM_ZERO_POINT", 0x118)      \
  X(kOfmWidth0M1, "OFM_WIDTH0_M1", 0x11A)        \
  X(kOfmHeight0M1, "OFM_HEIGHT0_M1", 0x11B)      \
  X(kOfmHeight1M1, "OFM_HEIGHT1_M1", 0x11C)      \
  X(kOfmRegion, "OFM_REGION", 0x11F)             \
  X(kKernelWidthM1, "KERNEL_WIDTH_M1", 0x120)    \
  X(kKernelHeightM1, "KERNEL_HEIGHT_M1", 0x121)  \
  X(kKernelStride, "KERNEL_STRIDE", 0x122)       \
  X(kAccFormat, "ACC_FORMAT", 0x124)             \
  X(kActivation, "ACTIVATION", 0x125)            \
  X(kActivationMin, "ACTIVATION_MIN", 0x126)     \
  X(kActivationMax, "ACTIVATION_MAX", 0x127)     \
  X(kWeightRegion, "WEIGHT_REGION", 0x128)       \
  X(kScaleRegion, "SCALE_REGION", 0x129)         \
  X(kBlockdep, "BLOCKDEP", 0x12F)                \
  X(kDma0SrcRegion, "DMA0_SRC_REGION", 0x130)    \
  X(kDma0DstRegion, "DMA0_DST_REGION", 0x131)    \
  X(kDma0Size0, "DMA0_SIZE0", 0x132)             \
  X(kDma0Size1, "DMA0_SIZE1", 0x133)             \
  X(kIfm2Broadcast, "IFM2_BROADCAST", 0x180)     \
  X(kIfm2Precision, "IFM2_PRECISION", 0x185)     \
  X(kIfm2ZeroPoint, "IFM2_ZERO_POINT", 0x189)    \
  X(kIfm2Width0M1, "IFM2_WIDTH0_M1", 0x18A)      \
  X(kIfm2Height0M1, "IFM2_HEIGHT0_M1", 0x18B)    \
  X(kIfm2Height1M1, "IFM2_HEIGHT1_M1", 0x18C)    \
  X(kIfm2Region, "IFM2_REGION", 0x18F)           \
  X(kIfmBase0, "IFM_BASE0", 0x4000)              \
  X(kIfmBase1, "IFM_BASE1", 0x4001)              \
  X(kIfmBase2, "IFM_BASE2", 0x4002)              \
  X(kIfmBase3, "IFM_BASE3", 0x4003)              \
  X(kIfmStrideX, "IFM_STRIDE_X", 0x4004)         \
  X(kIfmStrideY, "IFM_STRIDE_Y", 0x4005)         \
  X(kIfmStrideC, "IFM_STRIDE_C", 0x4006)         \
  X(kOfmBase0, "OFM_BASE0", 0x4010)              \
  X(kOfmBase1, "OFM_BASE1", 0x4011)              \
  X(kOfmBase2, "OFM_BASE2", 0x4012)              \
  X(kOfmBase3, "OFM_BASE3", 0x4013)              \
  X(kOfmStrideX, "OFM_STRIDE_X", 0x4014)         \
  X(kOfmStrideY, "OFM_STRIDE_Y", 0x4015)         \
  X(kOfmStrideC, "OFM_STRIDE_C", 0x4016)         \
  X(kWeightBase, "WEIGHT_BASE", 0x4020)          \
  X(kWeightLength, "WEIGHT_LENGTH", 0x4021)      \
  X(kScaleBase, "SCALE_BASE", 0x4022)            \
  X(kScaleLength, "SCALE_LENGTH", 0x4023)        \
  X(kOfmScale, "OFM_SCALE", 0x4024)              \
  X(kDma0Src, "DMA0_SRC", 0x4030)                \
  X(kDma0Dst, "DMA0_DST", 0x4031)                \
  X(kDma0Len, "DMA0_LEN", 0x4032)                \
  X(kIfm2Base0, "IFM2_BASE0", 0x4080)            \
  X(kIfm2Base1, "IFM2_BASE1", 0x4081)            \
  X(kIfm2Base2, "IFM2_BASE2", 0x4082)            \
  X(kIfm2Base3, "IFM2_BASE3", 0x4083)            \
  X(kIfm2StrideX, "IFM2_STRIDE_X", 0x4084)       \
  X(kIfm2StrideY, "IFM2_STRIDE_Y", 0x4085)       \
  X(kIfm2StrideC, "IFM2_STRIDE_C", 0x4086)

#define TOSAFUZZ_U55_AND_U65_COMMANDS(X)  \
  X(kIfmIbEnd, "IFM_IB_END", 0x10D)       \
  X(kAbStart, "AB_START", 0x12D)          \
  X(kIfm2Scalar, "IFM2_SCALAR", 0x181)    \
  X(kIfm2IbStart, "IFM2_IB_START", 0x18D) \
  X(kOpaScale, "OPA_SCALE", 0x4025)       \
  X(kOpbScale, "OPB_SCALE", 0x4026)

// These are for a vendor's own DMA, and no operation reads them.
#define TOSAFUZZ_U55_COMMANDS(X)            \
  X(kUserDefined0, "USER_DEFINED0", 0x40A0) \
  X(kUserDefined1, "USER_DEFINED1", 0x40A1) \
  X(kUserDefined2, "USER_DEFINED2", 0x40A2) \
  X(kUserDefined3, "USER_DEFINED3", 0x40A3) \
  X(kUserDefined4, "USER_DEFINED4", 0x40A4) \
  X(kUserDefined5, "USER_DEFINED5", 0x40A5) \
  X(kUserDefined6, "USER_DEFINED6", 0x40A6) \
  X(kUserDefined7, "USER_DEFINED7", 0x40A7)

#define TOSAFUZZ_U65_COMMANDS(X)           \
  X(kParallelMode, "PARALLEL_MODE", 0x123) \
  X(kDma0Skip0, "DMA0_SKIP0", 0x4033)      \
  X(kDma0Skip1, "DMA0_SKIP1", 0x4034)      \
  X(kScale1Base, "SCALE1_BASE", 0x4092)    \
  X(kScale1Length, "SCALE1_LENGTH", 0x4093)

#define TOSAFUZZ_U65_AND_U85_COMMANDS(X)  \
  X(kWeight1Base, "WEIGHT1_BASE", 0x4090) \
  X(kWeight1Length, "WEIGHT1_LENGTH", 0x4091)

#define TOSAFUZZ_U85_COMMANDS(X)                    \
  X(kResize, "RESIZE", 0x007)                       \
  X(kIfmBroadcast, "IFM_BROADCAST", 0x108)          \
  X(kResizeXScaleNM1, "RESIZE_X_SCALE_N_M1", 0x12A) \
  X(kResizeYScaleNM1, "RESIZE_Y_SCALE_N_M1", 0x12B) \
  X(kResizeXOffset, "RESIZE_X_OFFSET", 0x12C)       \
  X(kResizeYOffset, "RESIZE_Y_OFFSET", 0x12D)       \
  X(kWeightFormat, "WEIGHT_FORMAT", 0x12E)          \
  X(kDma0IdxRegion, "DMA0_IDX_REGION", 0x134)       \
  X(kIfmScale, "IFM_SCALE", 0x4025)                 \
  X(kIfm2Scale, "IFM2_SCALE", 0x4026)               \
  X(kOpScalar, "OP_SCALAR", 0x4027)                 \
  X(kDma0SrcStride0, "DMA0_SRC_STRIDE0", 0x4033)    \
  X(kDma0SrcStride1, "DMA0_SRC_STRIDE1", 0x4034)    \
  X(kDma0DstStride0, "DMA0_DST_STRIDE0", 0x4035)    \
  X(kDma0DstStride1, "DMA0_DST_STRIDE1", 0x4036)    \
  X(kDma0Idx, "DMA0_IDX", 0x4037)                   \
  X(kDma0IdxMax, "DMA0_IDX_MAX", 0x4038)            \
  X(kDma0IdxSkip1, "DMA0_IDX_SKIP1", 0x4039)        \
  X(kWeight2Base, "WEIGHT2_BASE", 0x4092)           \
  X(kWeight2Length, "WEIGHT2_LENGTH", 0x4093)       \
  X(kWeight3Base, "WEIGHT3_BASE", 0x4094)           \
  X(kWeight3Length, "WEIGHT3_LENGTH", 0x4095)       \
  X(kResizeXStep, "RESIZE_X_STEP", 0x4096)          \
  X(kResizeYStep, "RESIZE_Y_STEP", 0x4097)          \
  X(kBranch, "BRANCH", 0x4100)

/// Some codes have one name on the U55 and another on the U85.
enum class Code : uint16_t {
#define TOSAFUZZ_ENUMERATOR(enumerator, name, code) enumerator = (code),
  TOSAFUZZ_COMMON_COMMANDS(TOSAFUZZ_ENUMERATOR) TOSAFUZZ_U55_AND_U65_COMMANDS(TOSAFUZZ_ENUMERATOR)
      TOSAFUZZ_U55_COMMANDS(TOSAFUZZ_ENUMERATOR) TOSAFUZZ_U65_COMMANDS(TOSAFUZZ_ENUMERATOR)
          TOSAFUZZ_U65_AND_U85_COMMANDS(TOSAFUZZ_ENUMERATOR) TOSAFUZZ_U85_COMMANDS(TOSAFUZZ_ENUMERATOR)
#undef TOSAFUZZ_ENUMERATOR
};

/// Empty for a code that is not a command of the product.
std::string_view name_of(Code code, Product product);

/// Whether the command starts an operation of the arithmetic units, as opposed to a DMA or a wait.
constexpr bool is_kernel(Code code) { return code >= Code::kConv && code <= Code::kResize; }

constexpr Code operator+(Code code, int offset) { return static_cast<Code>(static_cast<int>(code) + offset); }

/// A small number for each register, below kRegisterIndices.
constexpr size_t register_index(Code code) {
  const auto bits = static_cast<uint16_t>(code);
  return (bits & 0xFF) | ((bits & kHasData) != 0 ? 0x100 : 0);
}
inline constexpr size_t kRegisterIndices = 0x200;

/// The registers that describe one of the three feature maps.
struct MapRegisters {
  std::string_view name;
  Code precision, zero_point, region;
  Code width0_m1, height0_m1, height1_m1;
  Code base0;  // BASE1 to BASE3 follow it.
  Code stride_x, stride_y, stride_c;
  Field size_field;  // Of the precision: log2 of the bytes in an element.
};

inline constexpr MapRegisters kIfm{"IFM",
                                   Code::kIfmPrecision,
                                   Code::kIfmZeroPoint,
                                   Code::kIfmRegion,
                                   Code::kIfmWidth0M1,
                                   Code::kIfmHeight0M1,
                                   Code::kIfmHeight1M1,
                                   Code::kIfmBase0,
                                   Code::kIfmStrideX,
                                   Code::kIfmStrideY,
                                   Code::kIfmStrideC,
                                   {2, 2}};
inline constexpr MapRegisters kIfm2{"IFM2",
                                    Code::kIfm2Precision,
                                    Code::kIfm2ZeroPoint,
                                    Code::kIfm2Region,
                                    Code::kIfm2Width0M1,
                                    Code::kIfm2Height0M1,
                                    Code::kIfm2Height1M1,
                                    Code::kIfm2Base0,
                                    Code::kIfm2StrideX,
                                    Code::kIfm2StrideY,
                                    Code::kIfm2StrideC,
                                    {2, 2}};
inline constexpr MapRegisters kOfm{"OFM",
                                   Code::kOfmPrecision,
                                   Code::kOfmZeroPoint,
                                   Code::kOfmRegion,
                                   Code::kOfmWidth0M1,
                                   Code::kOfmHeight0M1,
                                   Code::kOfmHeight1M1,
                                   Code::kOfmBase0,
                                   Code::kOfmStrideX,
                                   Code::kOfmStrideY,
                                   Code::kOfmStrideC,
                                   {1, 2}};

enum class Upscale : uint8_t { kNone, kNearest, kZeros };

namespace field {

// The three PRECISION registers.
inline constexpr Field kSigned{0};
inline constexpr Field kLayout{6, 2};    // 0 is NHWC, 1 NHCWB16.
inline constexpr Field kGlobalScale{8};  // OFM only.

// KERNEL_STRIDE. A stride is 1 + low + 2 * high.
inline constexpr Field kStrideXLow{0};
inline constexpr Field kStrideYLow{1};
inline constexpr Field kPartKernelFirst{2};
inline constexpr Field kDilateX{3};
inline constexpr Field kDilateY{4};
inline constexpr Field kSmallSubKernels{5};
inline constexpr Field kStrideXHigh{6, 3};
inline constexpr Field kStrideYHigh{9, 3};

// The BROADCAST registers.
inline constexpr Field kBroadcastHeight{0};
inline constexpr Field kBroadcastWidth{1};
inline constexpr Field kBroadcastDepth{2};

// ACTIVATION.
inline constexpr Field kFunction{0, 5};

// The scale registers.
inline constexpr Field kShift{0, 6};

// The REGION registers. For SHRAM, the index is a mask of cores.
inline constexpr Field kRegionIndex{0, 3};
inline constexpr Field kDmaInternal{8};
inline constexpr Field kDmaExtraAxes{9, 2};

/// The bits of a wait's parameter that say how many commands may stay unfinished. The others are reserved.
constexpr Field kernel_wait_count(Product product) { return product == Product::kU85 ? Field{0, 1} : Field{0, 2}; }
constexpr Field dma_wait_count(Product product) { return product == Product::kU85 ? Field{0, 2} : Field{0, 4}; }

}  // namespace field

inline constexpr int kMaxStride = 3;
/// A larger kernel is worked through in parts of at most this height and width, after dilation.
inline constexpr int64_t kSubKernel = 8;
inline constexpr int64_t kBrickDepth = 16;

}  // namespace tosafuzz::npu_sim
