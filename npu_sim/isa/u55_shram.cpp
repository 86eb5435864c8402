#include "npu_sim/isa/u55_shram.h"

#include "formats/bytes.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

/// Each buffer is there twice, so that one can be filled while the other is used.
int64_t banks_for(int64_t bytes, int64_t granule) { return round_up(2 * divide_up(bytes, kShramBankBytes), granule); }

}  // namespace

int64_t shram_top(const Npu& npu, bool uses_table) {
  return npu.shram_banks - (lends_table_banks(npu) && !uses_table ? 0 : kTableBanks);
}

int64_t ifm_banks(const Npu& npu, const Extent& ifm_block, int element_bytes) {
  const int64_t pixels =
      round_up(ifm_block.height, npu.micro_block.height) * round_up(ifm_block.width, npu.micro_block.width);
  return banks_for(pixels * round_up(ifm_block.depth * element_bytes, 8),
                   element_bytes == 4 ? 2 * npu.ifm_granule : npu.ifm_granule);
}

int64_t accumulator_banks(const Npu& npu, const Extent& ofm_block, bool forty_bits) {
  return banks_for(ofm_block.height * ofm_block.width * round_up(ofm_block.depth, 8) * (forty_bits ? 5 : 4),
                   forty_bits ? npu.int40_accumulator_granule : npu.int32_accumulator_granule);
}

}  // namespace tosafuzz::npu_sim::u55
