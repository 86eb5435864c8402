#include "npu_sim/engine.h"
#include "npu_sim/u55/stages.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

/// The source is read straight through. The destination is `planes` of `rows` of `length` bytes.
struct Transfer {
  int source_region = 0;
  int destination_region = 0;
  int64_t source = 0;
  int64_t destination = 0;
  int64_t length = 0;
  int64_t rows = 1;
  int64_t planes = 1;
  int64_t row_gap = 0;
  int64_t plane_gap = 0;
};

Address decode_base(const Machine& machine, Code code) {
  if (!machine.registers.flag(code, field::kDmaInternal)) return machine.base(code);
  const int all_cores = (1 << machine.npu.cores) - 1;
  if ((machine.registers.region(code) & all_cores) != all_cores) not_modelled("DMA to the SHRAM of only some cores");
  return {kInternalRegion};
}

Transfer decode_transfer(Machine& machine) {
  const Registers& registers = machine.registers;
  const Address from = decode_base(machine, Code::kDma0SrcRegion);
  const Address to = decode_base(machine, Code::kDma0DstRegion);
  Transfer transfer{from.region, to.region, from.offset + machine.address(Code::kDma0Src),
                    to.offset + machine.address(Code::kDma0Dst), machine.address(Code::kDma0Len)};
  if (registers.flag(Code::kDma0SrcRegion, field::kDmaExtraAxes)) not_modelled("DMA from a strided source");
  const uint32_t extra_axes = field::kDmaExtraAxes.get(registers.parameter(Code::kDma0DstRegion));
  if (extra_axes == 0) return transfer;
  if (machine.npu.product != Product::kU65) not_modelled("strided DMA on the U55");
  if (extra_axes > 2) bad_stream("DMA0_DST_REGION has a reserved stride mode");
  machine.rely_on(Rule::kU65StridedDma);
  transfer.rows = registers.parameter(Code::kDma0Size0);
  transfer.row_gap = machine.address(Code::kDma0Skip0);
  if (extra_axes == 2) {
    transfer.planes = registers.parameter(Code::kDma0Size1);
    transfer.plane_gap = machine.address(Code::kDma0Skip1);
  }
  if (transfer.row_gap != 0) machine.rely_on(Rule::kU65DmaRowSkip);
  if (transfer.row_gap != 0 && transfer.plane_gap != 0) not_modelled("DMA with both skips");
  return transfer;
}

void check_alignment(Machine& machine, const Transfer& t) {
  const auto needs_it = [&](int region) { return machine.npu.product == Product::kU55 || region == kInternalRegion; };
  if (needs_it(t.source_region)) machine.require_aligned(t.source, 16, "DMA0_SRC");
  if (!needs_it(t.destination_region)) return;
  machine.require_aligned(t.destination, 16, "DMA0_DST");
  machine.require_aligned(t.length, 16, "DMA0_LEN");
}

std::string describe(const Transfer& t) {
  const auto place = [](int region) { return region == kInternalRegion ? "SHRAM" : std::to_string(region); };
  const std::string repeats = t.rows * t.planes == 1 ? "" : fmt::format("{} x {} x ", t.planes, t.rows);
  return fmt::format("{}{} bytes from {}:{:#x} to {}:{:#x}", repeats, t.length, place(t.source_region), t.source,
                     place(t.destination_region), t.destination);
}

}  // namespace

void run_transfer(Machine& machine) {
  const Transfer t = decode_transfer(machine);
  machine.trace([&] { return describe(t); });
  check_alignment(machine, t);
  check_dma_size(t.planes * t.rows, t.length);
  int64_t from = t.source;
  int64_t to = t.destination;
  for (int64_t plane = 0; plane < t.planes; ++plane, to += t.plane_gap) {
    for (int64_t row = 0; row < t.rows; ++row, to += t.length + t.row_gap, from += t.length) {
      copy_bytes(machine, {t.source_region, from, from + t.length}, t.destination_region, to);
    }
  }
}

}  // namespace tosafuzz::npu_sim::u55
