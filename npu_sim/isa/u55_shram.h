#pragma once

#include <cstdint>

#include "npu_sim/isa/npu.h"

// How much SHRAM an operation of the U55 or U65 needs, in banks. The output buffer comes first, then the IFM's buffers;
// the accumulators end at the top.
namespace tosafuzz::npu_sim::u55 {

inline constexpr int64_t kOutputBanks = 2;
inline constexpr Extent kMaxBlock{32, 64, 128};

/// The 16-bank parts lend the tables' banks to any operation that uses no table.
inline bool lends_table_banks(const Npu& npu) { return npu.shram_banks == 16; }

/// The first bank that an operation may not use.
int64_t shram_top(const Npu& npu, bool uses_table);

/// For the part of the IFM that one OFM block needs, with at most one sub-kernel and one group of input channels.
int64_t ifm_banks(const Npu& npu, const Extent& ifm_block, int element_bytes);

int64_t accumulator_banks(const Npu& npu, const Extent& ofm_block, bool forty_bits);

}  // namespace tosafuzz::npu_sim::u55
