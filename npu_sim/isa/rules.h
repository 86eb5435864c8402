#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "formats/error.h"

// What the simulator holds true of the hardware, rule by rule, and how sure that is. docs/rules.md publishes the table.
namespace tosafuzz::npu_sim {

/// In the order of all_rules().
enum class Rule : uint8_t {
  kFeatureMaps,
  kDma,
  kHighAddresses,
  kU55RightTiles,
  kU55RareTiles,
  kU55Upscale,
  kU55EmptyIfm,
  kU65StridedDma,
  kU65DmaRowSkip,
  kU85RightTiles,
  kU85Upscale,
  kU85Placement,
  kU85Chaining,
  kU85IndexedDma,
  kU85StridedDma,
  kU85Branch,
  kEmptyWindow,
  kU55Weights,
  kU55SmallSubKernels,
  kU55Convolution,
  kU55MaxPool,
  kU55AveragePool,
  kU55PaddedAverage,
  kU55ReduceSum,
  kU55Int32Copy,
  kU55Elementwise,
  kU55NarrowFactor,
  kU55OperandScales,
  kU55UnequalOperandScales,
  kU55OperandDoubleRounding,
  kU55Output,
  kU55ClipTypes,
  kU55Tables,
  kU55TanhSigmoid,
  kU85Weights,
  kU85FastWeights,
  kU85FastSparseWeights,
  kU85WeightsFromIfm2,
  kU85Convolution,
  kU85Pool,
  kU85ArgmaxY,
  kU85ArgmaxLowBits,
  kU85Accumulators,
  kU85Elementwise,
  kU85Resize,
  kU85Output,
  kU85RareRounding,
  kU85WideProduct,
  kU85WideZeroPoint,
  kU85WideShift,
  kU85Tables,
  kU85Table8To16,
  kUnwrittenRead,
  kUnwrittenOutput,
  kSubgraphMemory,
  kDmaWait,
  kKernelWait,
  kBlockdep,
  kInPlace,
  kU55TableBanks,
  kDriver,
  kEncoding,
  kUnsetRegister,
  kOutsideRegion,
  kAlignment,
  kWindow,
  kU55Block,
  kU55ShramLayout,
  kU55OperandTypes,
  kU85DmaIndex,
  kU85Indexed1dSize,
  kU85Keep,
  kU85BranchFlag,
  kU85Block,
  kU85BlockMemory,
  kU85Microblock,
  kU85PoolLimits,
  kU85InputTypes,
  kU85PlacementLimits,
  kU85ChainLimits,
  kU85ElementwiseLimits,
  kU85ResizeLimits,
  kU85WeightLimits,
  kCount,
};

enum class RuleKind : uint8_t {
  kAddressing,  // Which bytes a command touches.
  kArithmetic,  // What it computes.
  kHazard,      // What a stream must not do, though running its commands in order may hide it.
  kLegality,    // What the hardware cannot run.
};

enum class Basis : uint8_t {
  kChecked,  // Bit-exact runs against independent implementations depend on it, or it restates the driver's own code.
  kSource,   // Read in Vela or in Arm's headers, or inferred. No such run would fail without it.
};

struct RuleInfo {
  Rule rule;
  std::string_view name;
  RuleKind kind;
  Basis basis;
  std::string_view text;
};

std::span<const RuleInfo> all_rules();
inline const RuleInfo& info(Rule rule) { return all_rules()[static_cast<size_t>(rule)]; }
std::optional<Rule> rule_named(std::string_view name);

class RuleSet {
 public:
  void add(Rule rule) { bits_.set(static_cast<size_t>(rule)); }
  bool has(Rule rule) const { return bits_.test(static_cast<size_t>(rule)); }
  std::vector<Rule> list() const;

 private:
  std::bitset<static_cast<size_t>(Rule::kCount)> bits_;
};

/// Throws for a stream that cannot be run any further. The error's label is the rule's name.
template <class... Args>
[[noreturn]] void bad_stream(Rule rule, fmt::format_string<const Args&...> format, const Args&... args) {
  throw_formatted({ErrorKind::kBadStream, info(rule).name}, format, fmt::make_format_args(args...));
}

/// The same for one that is not well formed.
template <class... Args>
[[noreturn]] void bad_stream(fmt::format_string<const Args&...> format, const Args&... args) {
  bad_stream(Rule::kEncoding, format, args...);
}

/// Throws kUnsupported for a mode of which no public source says what the hardware does.
[[noreturn]] void not_modelled(std::string_view mode);

}  // namespace tosafuzz::npu_sim
