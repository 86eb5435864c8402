#include <algorithm>

#include "formats/limits.h"
#include "npu_sim/u55/stages.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

/// The source is read straight through. The destination is `planes` of `rows` of `length` bytes.
struct Transfer {
  int64_t source = 0;
  int64_t destination = 0;
  int64_t length = 0;
  int64_t rows = 1;
  int64_t planes = 1;
  int64_t row_gap = 0;
  int64_t plane_gap = 0;
};

bool is_shram(const Machine& machine, Code code) {
  return field::kDmaShram.get(machine.registers.parameter(code)) != 0;
}

Region& region(Machine& machine, Code code) {
  if (!is_shram(machine, code)) return machine.memory[machine.region_index(code)];
  const int all_cores = (1 << machine.npu.cores) - 1;
  if ((machine.region_index(code) & all_cores) != all_cores) not_modelled("DMA to the SHRAM of only some cores");
  return machine.shram;
}

Transfer decode_transfer(const Machine& machine) {
  const Registers& registers = machine.registers;
  Transfer transfer{machine.address(Code::kDma0Src), machine.address(Code::kDma0Dst), machine.address(Code::kDma0Len)};
  if (field::kDmaExtraAxes.get(registers.parameter(Code::kDma0SrcRegion)) != 0) {
    not_modelled("DMA from a strided source");
  }
  const uint32_t extra_axes = field::kDmaExtraAxes.get(registers.parameter(Code::kDma0DstRegion));
  if (extra_axes == 0) return transfer;
  if (machine.npu.product != Product::kU65) not_modelled("strided DMA on the U55");
  if (extra_axes > 2) bad_stream("DMA0_DST_REGION has a reserved stride mode");
  transfer.rows = registers.parameter(Code::kDma0Size0);
  transfer.row_gap = machine.address(Code::kDma0Skip0);
  if (extra_axes == 2) {
    transfer.planes = registers.parameter(Code::kDma0Size1);
    transfer.plane_gap = machine.address(Code::kDma0Skip1);
  }
  if (transfer.row_gap != 0 && transfer.plane_gap != 0) not_modelled("DMA with both skips");
  return transfer;
}

}  // namespace

void run_dma(Machine& machine) {
  const Transfer t = decode_transfer(machine);
  const auto total =
      static_cast<int64_t>(std::min<Int128>(Int128{t.length} * t.rows * t.planes, formats::kMaxFileBytes + 1));
  if (total == 0) return;
  const ByteView source = region(machine, Code::kDma0SrcRegion).read(t.source, total);
  const Bytes bytes(source.begin(), source.end());  // The two sides may overlap.
  Region& destination = region(machine, Code::kDma0DstRegion);
  int64_t address = t.destination;
  const uint8_t* next = bytes.data();
  for (int64_t plane = 0; plane < t.planes; ++plane, address += t.plane_gap) {
    for (int64_t row = 0; row < t.rows; ++row, address += t.length + t.row_gap, next += t.length) {
      std::copy_n(next, t.length, destination.write(address, t.length).begin());
    }
  }
}

std::string describe_dma(const Machine& machine) {
  const Transfer t = decode_transfer(machine);
  const auto place = [&](Code code) {
    return is_shram(machine, code) ? "SHRAM" : std::to_string(machine.region_index(code));
  };
  const std::string repeats = t.rows * t.planes == 1 ? "" : fmt::format("{} x {} x ", t.planes, t.rows);
  return fmt::format("{}{} bytes from {}:{:#x} to {}:{:#x}", repeats, t.length, place(Code::kDma0SrcRegion), t.source,
                     place(Code::kDma0DstRegion), t.destination);
}

}  // namespace tosafuzz::npu_sim::u55
