#include "npu_sim/engine.h"
#include "npu_sim/u85/stages.h"

namespace tosafuzz::npu_sim::u85 {
namespace {

struct Side {
  int region = 0;
  bool indexed = false;
  int64_t base = 0;
  int64_t row_stride = 0;
  int64_t plane_stride = 0;
};

/// `planes` of `rows` of `length` bytes. On an indexed side, each row's number comes from a list in memory.
struct Transfer {
  int64_t length = 0;
  int64_t rows = 1;
  int64_t planes = 1;
  Side source;
  Side destination;

  bool is_indexed() const { return source.indexed || destination.indexed; }
};

/// The register of the planes' stride follows that of the rows'.
Side decode_side(Machine& machine, const Transfer& t, Code region, Code base, Code row_stride) {
  const Registers& registers = machine.registers;
  const Address start = registers.flag(region, field::kDmaInternal) ? Address{kInternalRegion} : machine.base(region);
  Side side{start.region, registers.flag(region, field::kDmaIndexed), start.offset + machine.address(base)};
  if (side.indexed || t.rows > 1) side.row_stride = machine.stride(row_stride);
  if (t.planes > 1) side.plane_stride = machine.stride(row_stride + 1);
  return side;
}

Transfer decode_transfer(Machine& machine) {
  const Registers& registers = machine.registers;
  const uint32_t extra_axes = field::kDmaExtraAxes.get(registers.parameter(Code::kDma0SrcRegion));
  if (extra_axes > 2) bad_stream("DMA0_SRC_REGION has a reserved stride mode");
  Transfer t{.length = machine.address(Code::kDma0Len)};
  if (extra_axes > 0) t.rows = registers.parameter(Code::kDma0Size0);
  if (extra_axes > 1) t.planes = registers.parameter(Code::kDma0Size1);
  if (t.rows == 0 || t.planes == 0) not_modelled("a DMA of no rows");
  t.source = decode_side(machine, t, Code::kDma0SrcRegion, Code::kDma0Src, Code::kDma0SrcStride0);
  t.destination = decode_side(machine, t, Code::kDma0DstRegion, Code::kDma0Dst, Code::kDma0DstStride0);
  if (extra_axes > 0 && !t.is_indexed()) machine.rely_on(Rule::kU85StridedDma);
  if (t.source.indexed && t.destination.indexed) not_modelled("a DMA that is indexed on both sides");
  if (extra_axes == 0 && t.is_indexed() &&
      (!registers.is_set(Code::kDma0Size0) || registers.parameter(Code::kDma0Size0) != 1)) {
    bad_stream(Rule::kU85Indexed1dSize, "an indexed 1-D copy needs DMA0_SIZE0 1, but it {}",
               registers.is_set(Code::kDma0Size0) ? fmt::format("is {}", registers.parameter(Code::kDma0Size0))
                                                  : "was never set");
  }
  return t;
}

/// The indices of one plane.
std::vector<int64_t> load_indices(Machine& machine, const Transfer& t, int64_t plane) {
  machine.rely_on(Rule::kU85IndexedDma);
  const Registers& registers = machine.registers;
  const int64_t skip = plane > 0 ? machine.address(Code::kDma0IdxSkip1) : 0;
  const auto [region, start] = machine.base(Code::kDma0IdxRegion);
  const int64_t address = start + machine.address(Code::kDma0Idx) + plane * (4 * t.rows + skip);
  const ByteView bytes = machine.read(region, address, 4 * t.rows, "indices");
  const int64_t most = registers.data(Code::kDma0IdxMax) & INT32_MAX;
  std::vector<int64_t> indices(t.rows);
  for (int64_t row = 0; row < t.rows; ++row) {
    indices[row] = load<int32_t>(&bytes[4 * row]);
    if (indices[row] < 0 || indices[row] > most) {
      bad_stream(Rule::kU85DmaIndex, "the index at {:#x} is {}, outside 0 to {}", address + 4 * row, indices[row],
                 most);
    }
  }
  return indices;
}

std::string describe(const Side& side) {
  return fmt::format("{}:{:#x}{}{}", side.region == kInternalRegion ? "tables" : std::to_string(side.region), side.base,
                     side.row_stride != 0 ? fmt::format(" strides [{},{}]", side.plane_stride, side.row_stride) : "",
                     side.indexed ? " indexed" : "");
}

}  // namespace

void run_transfer(Machine& machine) {
  const Transfer t = decode_transfer(machine);
  machine.trace([&] {
    const std::string repeats = t.rows * t.planes == 1 ? "" : fmt::format("{} x {} x ", t.planes, t.rows);
    return fmt::format("{}{} bytes from {} to {}", repeats, t.length, describe(t.source), describe(t.destination));
  });
  check_dma_size(t.planes * t.rows, t.length);
  for (int64_t plane = 0; plane < t.planes; ++plane) {
    const std::vector<int64_t> indices = t.is_indexed() ? load_indices(machine, t, plane) : std::vector<int64_t>();
    for (int64_t row = 0; row < t.rows; ++row) {
      const auto address = [&](const Side& side) {
        return side.base + (side.indexed ? indices[row] : row) * side.row_stride + plane * side.plane_stride;
      };
      copy_bytes(machine, {t.source.region, address(t.source), address(t.source) + t.length}, t.destination.region,
                 address(t.destination));
    }
  }
}

}  // namespace tosafuzz::npu_sim::u85
