#include "npu_sim/isa/rules.h"

#include <algorithm>
#include <array>
#include <string>

namespace tosafuzz::npu_sim {
namespace {

using enum RuleKind;
using enum Basis;

constexpr auto kRules = std::to_array<RuleInfo>({
    {Rule::kFeatureMaps, "feature-maps", kAddressing, kChecked,
     "Feature maps are NHWC or NHCWB16 with free strides, and wrap into a lower tile"},
    {Rule::kDma, "dma", kAddressing, kChecked,
     "A DMA copies bytes between regions or to the tables; unwritten bytes stay unwritten"},
    {Rule::kHighAddresses, "high-addresses", kAddressing, kSource,
     "On the U65 and U85, the low byte of the parameter is bits 32 to 39 of an address or stride"},
    {Rule::kU55RightTiles, "u55-right-tiles", kAddressing, kChecked,
     "Columns from WIDTH0 on lie in the right-hand tiles"},
    {Rule::kU55RareTiles, "u55-rare-tiles", kAddressing, kSource,
     "IFM2 has tiles too, and the right-hand tiles may split at another height"},
    {Rule::kU55Upscale, "u55-upscale", kAddressing, kChecked,
     "Upscaling doubles the IFM by repeating values or by inserting zeros"},
    {Rule::kU55EmptyIfm, "u55-empty-ifm", kAddressing, kSource,
     "An operation whose IFM has no rows or columns sees only padding"},
    {Rule::kU65StridedDma, "u65-strided-dma", kAddressing, kChecked,
     "A DMA can write planes of rows, with SKIP1 bytes between planes"},
    {Rule::kU65DmaRowSkip, "u65-dma-row-skip", kAddressing, kSource,
     "SKIP0 bytes lie between the rows that a DMA writes"},
    {Rule::kU85RightTiles, "u85-right-tiles", kAddressing, kSource,
     "Columns from WIDTH0 on lie in the right-hand tiles"},
    {Rule::kU85Upscale, "u85-upscale", kAddressing, kSource, "Upscaling works as on the U55"},
    {Rule::kU85Placement, "u85-placement", kAddressing, kChecked,
     "The OFM is stored reversed along one axis, or transposed"},
    {Rule::kU85Chaining, "u85-chaining", kAddressing, kChecked,
     "A chained OFM is narrowed to its type and handed to a later ELEMENTWISE"},
    {Rule::kU85IndexedDma, "u85-indexed-dma", kAddressing, kChecked,
     "An indexed DMA steps one side by the index times STRIDE0"},
    {Rule::kU85StridedDma, "u85-strided-dma", kAddressing, kSource,
     "A DMA without indices can have two or three dimensions too"},
    {Rule::kU85Branch, "u85-branch", kAddressing, kChecked,
     "BRANCH jumps always, or if bit 0 of the last result is set"},
    {Rule::kEmptyWindow, "empty-window", kArithmetic, kSource,
     "MAX of a window wholly on padding is below every value, and MIN above; the clamp then decides"},
    {Rule::kU55Weights, "u55-weights", kArithmetic, kChecked,
     "The compressed weight stream and its three orders, on one core or two"},
    {Rule::kU55SmallSubKernels, "u55-small-sub-kernels", kArithmetic, kSource,
     "Bit 5 of KERNEL_STRIDE orders the weights in 4x4 sub-kernels"},
    {Rule::kU55Convolution, "u55-convolution", kArithmetic, kChecked,
     "CONV and DEPTHWISE scale the sum plus the bias with each channel's record"},
    {Rule::kU55MaxPool, "u55-max-pool", kArithmetic, kChecked,
     "MAX skips padding, and ignores an OFM_SCALE of 1 / the kernel's area"},
    {Rule::kU55AveragePool, "u55-average-pool", kArithmetic, kChecked,
     "AVERAGE without padding scales the sum, and does not divide"},
    {Rule::kU55PaddedAverage, "u55-padded-average", kArithmetic, kChecked,
     "AVERAGE with padding divides by the positions inside the image, ties away from zero"},
    {Rule::kU55ReduceSum, "u55-reduce-sum", kArithmetic, kChecked,
     "REDUCE_SUM scales the sum over depth, for 32-bit input too"},
    {Rule::kU55Int32Copy, "u55-32-bit-copy", kArithmetic, kSource,
     "A 1x1 MAX or AVERAGE with scale 1 copies 32-bit data"},
    {Rule::kU55Elementwise, "u55-elementwise", kArithmetic, kChecked,
     "The ten elementwise operations. With 32-bit inputs only the shift of OFM_SCALE applies"},
    {Rule::kU55NarrowFactor, "u55-narrow-factor", kArithmetic, kSource,
     "MUL reads a narrower IFM2 in that operand's own type, as Vela 3.2's MEAN expects"},
    {Rule::kU55OperandScales, "u55-operand-scales", kArithmetic, kChecked,
     "ADD and SUB scale both operands by one 16-bit number, or one operand by a 32-bit scale"},
    {Rule::kU55UnequalOperandScales, "u55-unequal-operand-scales", kArithmetic, kSource,
     "The two 16-bit operand scales of ADD and SUB may differ"},
    {Rule::kU55OperandDoubleRounding, "u55-operand-double-rounding", kArithmetic, kSource,
     "The 32-bit operand scale rounds twice once its shift exceeds 11 (16 for 16-bit data)"},
    {Rule::kU55Output, "u55-output", kArithmetic, kChecked,
     "Zero point, then clamp. A 32-bit result gets neither, unless it indexes a table; that of MUL saturates"},
    {Rule::kU55ClipTypes, "u55-clip-types", kArithmetic, kSource,
     "ACTIVATION can clamp to uint8 or int16 whatever the OFM's type"},
    {Rule::kU55Tables, "u55-tables", kArithmetic, kChecked,
     "Tables take 8 bits to 8 or 32, or 16 bits to 16 with interpolation"},
    {Rule::kU55TanhSigmoid, "u55-tanh-sigmoid", kArithmetic, kChecked,
     "The built-in int16 TANH and SIGMOID are TensorFlow Lite's"},
    {Rule::kU85Weights, "u85-weights", kArithmetic, kChecked,
     "The compressed weight stream and its three orders, dense or sparse, on up to four cores"},
    {Rule::kU85FastWeights, "u85-fast-weights", kArithmetic, kChecked,
     "The fast weight format: raw bytes or a palette, with the cores interleaved"},
    {Rule::kU85FastSparseWeights, "u85-fast-sparse-weights", kArithmetic, kSource,
     "On four cores too, the fast format can hold sparse weights"},
    {Rule::kU85WeightsFromIfm2, "u85-weights-from-ifm2", kArithmetic, kChecked,
     "CONV can take its weights from IFM2, one output channel for each column"},
    {Rule::kU85Convolution, "u85-convolution", kArithmetic, kChecked,
     "CONV and DEPTHWISE sum the products over the window"},
    {Rule::kU85Pool, "u85-pool", kArithmetic, kChecked,
     "SUM, AVERAGE (ties away from zero, and no OFM_SCALE), MAX, MIN, REDUCE_SUM, NONE and ARGMAX_X"},
    {Rule::kU85ArgmaxY, "u85-argmax-y", kArithmetic, kSource, "ARGMAX_Y is ARGMAX_X along the height"},
    {Rule::kU85ArgmaxLowBits, "u85-argmax-low-bits", kArithmetic, kSource,
     "Below the position, the low 16 bits of an ARGMAX result hold the maximum"},
    {Rule::kU85Accumulators, "u85-accumulators", kArithmetic, kChecked,
     "Accumulators start at zero, as the last operation left them, or from IFM2"},
    {Rule::kU85Elementwise, "u85-elementwise", kArithmetic, kChecked,
     "The 21 elementwise operations, on scaled operands. MUL of 32-bit inputs ignores the multiplier"},
    {Rule::kU85Resize, "u85-resize", kArithmetic, kChecked, "Bilinear and nearest RESIZE, shifted left by 16"},
    {Rule::kU85Output, "u85-output", kArithmetic, kChecked,
     "Scale, zero point, optional clamp, table; then the low bits are stored"},
    {Rule::kU85RareRounding, "u85-rare-rounding", kArithmetic, kSource,
     "DOUBLE_ASYMMETRIC and TRUNCATE_TO_ZERO rounding"},
    {Rule::kU85WideProduct, "u85-wide-product", kArithmetic, kSource,
     "A value times its multiplier is exact beyond 64 bits"},
    {Rule::kU85WideZeroPoint, "u85-wide-zero-point", kArithmetic, kSource,
     "A result of 32 or 64 bits gets the zero point too, unlike on the U55"},
    {Rule::kU85WideShift, "u85-wide-shift", kArithmetic, kSource,
     "SHL and LSR do not wrap their result to the input's width if the OFM is wider"},
    {Rule::kU85Tables, "u85-tables", kArithmetic, kChecked,
     "Tables take 8 bits to 8 or 32, or 16 bits to 16 or 32 with interpolation; TANH and SIGMOID"},
    {Rule::kU85Table8To16, "u85-table-8-to-16", kArithmetic, kSource, "A table can take 8 bits to 16"},
    {Rule::kUnwrittenRead, "unwritten-read", kHazard, kChecked, "No operation reads bytes that nothing has written"},
    {Rule::kUnwrittenOutput, "unwritten-output", kHazard, kChecked, "Every byte of every output is written"},
    {Rule::kSubgraphMemory, "subgraph-memory", kHazard, kChecked,
     "No subgraph changes a tensor that its caller still needs"},
    {Rule::kDmaWait, "dma-wait", kHazard, kSource,
     "No command touches what an unfinished DMA writes, or writes what it reads"},
    {Rule::kKernelWait, "kernel-wait", kHazard, kSource,
     "No DMA touches what an unfinished operation writes, or writes what it reads"},
    {Rule::kBlockdep, "blockdep", kHazard, kSource,
     "Job i reads nothing of the previous operation's j-th last block if i + j < BLOCKDEP"},
    {Rule::kInPlace, "in-place", kHazard, kSource, "No block writes bytes that a later block of its operation reads"},
    {Rule::kU55TableBanks, "u55-table-banks", kHazard, kSource,
     "With 16 banks of SHRAM, an operation without a table overwrites the tables"},
    {Rule::kDriver, "driver", kLegality, kChecked,
     "Arm's driver takes the payload, and TensorFlow Lite Micro takes the operator and its memory plan"},
    {Rule::kEncoding, "encoding", kLegality, kChecked,
     "Commands, modes and weight streams are well formed, and the stream ends with STOP"},
    {Rule::kUnsetRegister, "unset-register", kLegality, kChecked, "No operation uses a register that was never set"},
    {Rule::kOutsideRegion, "outside-region", kLegality, kChecked,
     "Every access lies inside its region, and none writes to the constants"},
    {Rule::kAlignment, "alignment", kLegality, kSource,
     "Bricks, weight streams and some DMAs are aligned to 16 bytes, and elements to their size"},
    {Rule::kWindow, "window", kLegality, kSource,
     "Strides are 1 to 3 where the window steps, and padding is at most 127 before the image and 255 after it"},
    {Rule::kU55Block, "u55-block", kLegality, kSource,
     "The OFM block is at most 32x64x128, in whole micro-blocks, and 16-deep unless it covers the depth"},
    {Rule::kU55ShramLayout, "u55-shram-layout", kLegality, kSource,
     "The IFM buffers and the accumulators have room in SHRAM, and do not meet"},
    {Rule::kU55OperandTypes, "u55-operand-types", kLegality, kSource, "An IFM2 of the IFM's width has its sign"},
    {Rule::kU85DmaIndex, "u85-dma-index", kLegality, kChecked, "No index is negative or above IDX_MAX"},
    {Rule::kU85Indexed1dSize, "u85-indexed-1d-size", kLegality, kSource, "An indexed 1-D DMA needs SIZE0 to be 1"},
    {Rule::kU85Keep, "u85-keep", kLegality, kSource,
     "Kept accumulators have the shape of the OFM, which is a single block"},
    {Rule::kU85BranchFlag, "u85-branch-flag", kLegality, kSource,
     "A conditional branch follows a result of one element"},
    {Rule::kU85Block, "u85-block", kLegality, kSource,
     "The OFM block is within its limits, also after a transpose or a reverse"},
    {Rule::kU85BlockMemory, "u85-block-memory", kLegality, kSource,
     "A block fits the accumulator memory and the IFM memory"},
    {Rule::kU85Microblock, "u85-microblock", kLegality, kSource,
     "The microblock is one that this size of NPU has for the operation"},
    {Rule::kU85PoolLimits, "u85-pool-limits", kLegality, kSource,
     "AVERAGE is at most 8x8, ARGMAX covers at most 32768 positions, and REDUCE_SUM has 32-bit accumulators"},
    {Rule::kU85InputTypes, "u85-input-types", kLegality, kSource,
     "Only ELEMENTWISE, REDUCE_SUM, MIN and MAX take 32 bits. Only 8-bit inputs, and uint16 with 32768, have a zero "
     "point"},
    {Rule::kU85PlacementLimits, "u85-placement-limits", kLegality, kSource,
     "Reverse, transpose and chaining exclude each other. ELEMENTWISE cannot reverse, and transposes only to HCW or "
     "CHW"},
    {Rule::kU85ChainLimits, "u85-chain-limits", kLegality, kSource,
     "A chain has at most 4 members and 3 inputs from memory; RESIZE and POOL NONE cannot start one"},
    {Rule::kU85ElementwiseLimits, "u85-elementwise-limits", kLegality, kSource,
     "Inputs have one width, and at most one is a scalar. MUL, DIV and wide inputs take no input scale; DIV and shifts "
     "no output scale"},
    {Rule::kU85ResizeLimits, "u85-resize-limits", kLegality, kSource,
     "RESIZE has n up to 2048, an offset within n, blocks of 1 row and 16 channels, matching steps, and only a shift"},
    {Rule::kU85WeightLimits, "u85-weight-limits", kLegality, kSource,
     "Weights from IFM2 are 1x1 and dense; DEPTHWISE has plain weights; sparse ones have two zeros in four"},
});

static_assert(kRules.size() == static_cast<size_t>(Rule::kCount));
static_assert(std::ranges::adjacent_find(kRules, std::greater_equal(), &RuleInfo::rule) == kRules.end());

}  // namespace

std::span<const RuleInfo> all_rules() { return kRules; }

std::optional<Rule> rule_named(std::string_view name) {
  const auto* found = std::ranges::find(kRules, name, &RuleInfo::name);
  return found != kRules.end() ? std::optional(found->rule) : std::nullopt;
}

std::vector<Rule> RuleSet::list() const {
  std::vector<Rule> rules;
  for (const RuleInfo& each : kRules) {
    if (has(each.rule)) rules.push_back(each.rule);
  }
  return rules;
}

void not_modelled(std::string_view mode) {
  const std::string text = fmt::format("not modelled: {}", mode);
  throw Error({ErrorKind::kUnsupported, text}, text);
}

}  // namespace tosafuzz::npu_sim
