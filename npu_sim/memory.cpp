#include "npu_sim/memory.h"

#include "formats/limits.h"
#include "formats/noise.h"
#include "npu_sim/isa/npu.h"

namespace tosafuzz::npu_sim {

Region Region::of_noise(std::string name, int64_t size, uint64_t seed) {
  if (size > formats::kMaxTensorBytes) {
    fail(formats::kBeyondLimit, "{} is larger than the limit of {} bytes", name, formats::kMaxTensorBytes);
  }
  Bytes bytes(size);
  formats::Noise(seed).fill(bytes);
  return {std::move(name), std::move(bytes)};
}

void Region::refuse_range(const char* access, int64_t offset, int64_t size) const {
  bad_stream("{} {} bytes at {:#x} of {}, which has {:#x} bytes", access, size, offset, name_, bytes_.size());
}

void Region::refuse_write(int64_t offset) const {
  bad_stream("writes at {:#x} of {}, which is constant", offset, name_);
}

std::string region_name(int index) { return fmt::format("region {}", index); }

Memory empty_memory() {
  Memory memory;
  for (int index = 0; index < kRegionCount; ++index) memory[index] = Region(region_name(index), {});
  return memory;
}

}  // namespace tosafuzz::npu_sim
