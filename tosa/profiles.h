#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// The parts that the specification is divided into, and its levels.
namespace tosafuzz::tosa {

/// A set of profiles and extensions.
using Parts = uint32_t;

namespace part {
inline constexpr Parts kInteger = 1 << 0;
inline constexpr Parts kFloat = 1 << 1;
inline constexpr Parts kProfiles = kInteger | kFloat;

inline constexpr Parts kInt16 = 1 << 2;
inline constexpr Parts kInt4 = 1 << 3;
inline constexpr Parts kDoubleRound = 1 << 4;
inline constexpr Parts kInexactRound = 1 << 5;
inline constexpr Parts kBf16 = 1 << 6;
inline constexpr Parts kFp8E4M3 = 1 << 7;
inline constexpr Parts kFp8E5M2 = 1 << 8;
inline constexpr Parts kFft = 1 << 9;
inline constexpr Parts kControlFlow = 1 << 10;
inline constexpr Parts kVariable = 1 << 11;
inline constexpr Parts kDynamic = 1 << 12;
// The rest are of the 1.1 draft.
inline constexpr Parts kShape = 1 << 13;
inline constexpr Parts kInt64 = 1 << 14;
inline constexpr Parts kBlockScaled = 1 << 15;
/// Stands for what the draft adds to the profiles themselves and to the older extensions.
inline constexpr Parts kDraft = 1 << 16;
inline constexpr Parts kExtensions = (1 << 17) - 1 - kProfiles;
/// All that the draft adds for tensors. The shape operators only compute constants.
inline constexpr Parts kDraftTensors = kInt64 | kBlockScaled | kDraft;

/// Marks a type row that 1.0.2 lacks but Arm's tools use. It is evaluated, and never generated.
inline constexpr Parts kUnlisted = 1 << 17;
}  // namespace part

/// Whether something that `needs` one of its profiles and all of its extensions lies within `scope`.
constexpr bool is_within(Parts needs, Parts scope) {
  return (needs & scope & part::kProfiles) != 0 && (needs & ~scope & ~part::kProfiles) == 0;
}

struct PartName {
  Parts part;
  std::string_view name;  // Arm's tools put "tosa-pro-" or "tosa-ext-" before it.
};

std::span<const PartName> part_names();

struct Level {
  int max_rank;
  int64_t max_kernel;
  int64_t max_stride;
  int64_t max_scale;
  int max_log2_size;
  int max_nesting;
  size_t max_list;
  int64_t max_shape_length;
};

inline constexpr Level kLevel8K{6, 8192, 8192, 256, 31, 6, 64, 16};
inline constexpr Level kNoLevel{32, INT32_MAX, INT32_MAX, 2048, 63, 256, 256, 64};

}  // namespace tosafuzz::tosa
