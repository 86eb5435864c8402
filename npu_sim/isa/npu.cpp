#include "npu_sim/isa/npu.h"

#include <array>
#include <bit>
#include <string>

namespace tosafuzz::npu_sim {
namespace {

constexpr std::array<Npu, 11> kNpus{{
    {"ethos-u55-32", Product::kU55, 32, 1, 16, {1, 1, 4}, 2, 4, 4},
    {"ethos-u55-64", Product::kU55, 64, 1, 16, {1, 1, 8}, 2, 4, 8},
    {"ethos-u55-128", Product::kU55, 128, 1, 24, {1, 2, 8}, 4, 8, 12},
    {"ethos-u55-256", Product::kU55, 256, 1, 48, {2, 2, 8}, 8, 16, 20},
    {"ethos-u65-256", Product::kU65, 256, 1, 48, {2, 2, 8}, 8, 16, 20},
    {"ethos-u65-512", Product::kU65, 512, 2, 48, {2, 2, 8}, 8, 16, 20},
    {"ethos-u85-128", Product::kU85, 128},
    {"ethos-u85-256", Product::kU85, 256},
    {"ethos-u85-512", Product::kU85, 512, 2},
    {"ethos-u85-1024", Product::kU85, 1024, 4},
    {"ethos-u85-2048", Product::kU85, 2048, 4},
}};

}  // namespace

std::span<const Npu> all_npus() { return kNpus; }

const Npu& npu_named(std::string_view name) {
  for (const Npu& npu : kNpus) {
    if (npu.name == name) return npu;
  }
  std::string names;
  for (const Npu& npu : kNpus) names += fmt::format("{}{}", names.empty() ? "" : ", ", npu.name);
  fail(ErrorKind::kBadInput, "unknown NPU '{}'; the names are {}", name, names);
}

uint32_t configuration_word(const Npu& npu) {
  const auto log2 = [](int count) { return static_cast<uint32_t>(std::countr_zero(static_cast<uint32_t>(count))); };
  const uint32_t common = log2(npu.macs) | static_cast<uint32_t>(npu.product) << 28;
  if (npu.product != Product::kU85) return common | (npu.cores * npu.shram_banks) << 8;
  const int sram_ports = npu.macs == 2048 ? 4 : 2;
  const int external_ports = npu.macs >= 1024 ? 2 : 1;
  constexpr uint32_t kStreamVersion = 1;
  return common | kStreamVersion << 4 | log2(sram_ports) << 8 | log2(external_ports) << 10 | log2(npu.cores) << 12;
}

const Npu& npu_of_configuration(uint32_t word) {
  constexpr uint32_t kProductAndMacs = 0xF000000F;
  // Vela wrote no product up to release 3.2, but only a U65 of that time has 512 MACs.
  constexpr uint32_t kEarlyU65 = 0x00006009;
  if (word == kEarlyU65) return npu_named("ethos-u65-512");
  for (const Npu& npu : kNpus) {
    if (((configuration_word(npu) ^ word) & kProductAndMacs) == 0) return npu;
  }
  fail(ErrorKind::kBadInput, "the configuration word {:#010x} names no known NPU", word);
}

}  // namespace tosafuzz::npu_sim
