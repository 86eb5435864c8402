#pragma once

#include <array>

#include "bench/round.h"

// The figures that the project aims at, each with its goal. Every result is checked before it is timed.
namespace tosafuzz::bench {

/// The NPUs that real networks are compiled for.
inline constexpr std::array<std::string_view, 2> kBenchNpus{"ethos-u55-128", "ethos-u85-256"};

void compare_oracles(Round& round);
void compare_simulator(Round& round);
void compare_data_sets(Round& round);
void compare_campaigns(Round& round);
void compare_serializers(Round& round);
void compare_vela_releases(Round& round);
void measure_yardsticks(Round& round);

// scaling.cpp
void measure_scaling(Round& round);
void measure_memory(Round& round);

// operations.cpp
void measure_operations(Round& round);
void measure_memory_of_operations(Round& round);

}  // namespace tosafuzz::bench
