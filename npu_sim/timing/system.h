#pragma once

#include <array>
#include <string>

#include "npu_sim/isa/npu.h"

// The memories around an NPU, in the terms of Arm's timing adapter. All times are in the NPU's cycles.
namespace tosafuzz::npu_sim::timing {

/// Each limit holds for each of the memory's ports, and 0 means no limit.
struct MemoryTiming {
  int64_t read_latency = 0;
  int64_t write_latency = 0;
  int64_t max_reads = 0;  // Bursts that may be unanswered.
  int64_t max_writes = 0;
  /// The memory takes new bursts for `pulse_on` cycles, and then none for `pulse_off`.
  int64_t pulse_on = 0;
  int64_t pulse_off = 0;
  int64_t bandwidth_cap = 0;  // Bus words in one pulse, of reads and writes together.

  bool operator==(const MemoryTiming&) const = default;
};

struct System {
  std::string name;
  int64_t clock_mhz = 0;
  MemoryTiming sram;
  MemoryTiming external;  // Flash or DRAM.
};

/// Which memory holds each region, under Vela's names.
enum class MemoryMode : uint8_t { kSramOnly, kSharedSram, kDedicatedSram };
inline constexpr auto kMemoryModeNames =
    std::to_array<std::string_view>({"Sram_Only", "Shared_Sram", "Dedicated_Sram"});

bool is_in_sram(int region, MemoryMode mode);

/// Corstone-300 for a U55 or U65, and Corstone-320 for a U85.
System default_system(const Npu& npu);

/// Reads a user's file. What that leaves out is as in `system`. Throws kBadInput.
System parse_system(std::string_view text, System system);

/// `text` is the name of a built-in system, the path of a file, or empty for the default. Throws kBadInput.
System system_for(const Npu& npu, const std::string& text);
/// Throws kBadInput if `text` names no system for any NPU.
void check_system(const std::string& text);

}  // namespace tosafuzz::npu_sim::timing
