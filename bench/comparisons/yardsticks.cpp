// Work that has none of tosafuzz's code, so that the gate can tell a slower machine from a slower build. A change here
// needs a new name for the timing.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstring>

#include "bench/comparisons/comparisons.h"

namespace tosafuzz::bench {

void measure_yardsticks(Round& round) {
  const Bytes source(size_t{1} << 18, 1);
  Bytes room(source.size());
  const auto copy = [&] { benchmark::DoNotOptimize(std::memcpy(room.data(), source.data(), room.size())); };
  const auto search = [&] { benchmark::DoNotOptimize(std::memchr(source.data(), 0, source.size())); };
  const auto print = [&] {
    std::array<char, 40> text{};
    for (int i = 0; i < 100; ++i) {
      benchmark::DoNotOptimize(std::snprintf(text.data(), text.size(), "%d %g", i, 0.1 * i));
    }
  };
  const std::vector<double> seconds =
      take_turns({in_this_process(copy), in_this_process(search), in_this_process(print)}, round.plan.quick);
  const Amount bytes{static_cast<double>(source.size()), "byte"};
  round.add_timing("yardstick/memcpy", bytes, seconds[0], /*is_peer=*/true);
  round.add_timing("yardstick/memchr", bytes, seconds[1], /*is_peer=*/true);
  round.add_timing("yardstick/snprintf", {100, "call"}, seconds[2], /*is_peer=*/true);
}

}  // namespace tosafuzz::bench
