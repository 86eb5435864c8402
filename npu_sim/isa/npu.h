#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "npu_sim/isa/rules.h"

namespace tosafuzz::npu_sim {

/// Numbered as in the driver's configuration word.
enum class Product : uint8_t { kU55, kU65, kU85 };

/// Height, width and depth of a feature map or of a block of one.
struct Extent {
  int64_t height = 1;
  int64_t width = 1;
  int64_t depth = 1;

  int64_t size() const { return height * width * depth; }
  bool operator==(const Extent&) const = default;
};

inline constexpr int64_t kShramBankBytes = 1024;
/// Look-up tables lie in the last two banks.
inline constexpr int kTableBanks = 2;

/// One configuration of an Ethos-U.
struct Npu {
  std::string_view name;
  Product product;
  int macs;       // Of all cores together.
  int cores = 1;  // On the U85, weight decoders.
  // The rest describes the U55 and U65 only.
  int shram_banks = 0;  // Of each core.
  Extent micro_block;
  // SHRAM is shared out in multiples of this many banks.
  int ifm_granule = 0;  // Twice as many for 32-bit data.
  int int32_accumulator_granule = 0;
  int int40_accumulator_granule = 0;

  int64_t table_address() const { return (shram_banks - kTableBanks) * kShramBankBytes; }
};

std::span<const Npu> all_npus();

/// Throws kBadInput, listing the names, for an unknown one.
const Npu& npu_named(std::string_view name);

uint32_t configuration_word(const Npu& npu);
const Npu& npu_of_configuration(uint32_t word);

}  // namespace tosafuzz::npu_sim
