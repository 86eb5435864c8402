#include "npu_sim/timing/bus.h"

#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

namespace timing = npu_sim::timing;

/// A U55's bus has words of 8 bytes and bursts of 64.
timing::Bus u55_bus(const timing::MemoryTiming& memory) {
  timing::Constants constants(npu_sim::npu_named("ethos-u55-128"));
  constants[timing::Constant::kBusLatency] = 4;
  return {memory, constants, /*is_sram=*/false};
}

double time_to_read(double bytes, const timing::MemoryTiming& memory, double buffer = 4096) {
  timing::Bus bus = u55_bus(memory);
  return timing::Channel(buffer).read(bus, bus.traffic_of_stream(bytes), 0, 0, 0);
}

TEST(Bus, CountsTheWordsAndBurstsThatARowTouches) {
  const timing::Bus bus = u55_bus({});
  const auto traffic = [&](int64_t bytes, int64_t alignment) {
    const auto [beats, bursts] = bus.traffic_of(1, bytes, alignment);
    return std::pair(beats, bursts);
  };
  EXPECT_EQ(traffic(128, 64), std::pair(16.0, 2.0));
  // Of the four places that 32 bytes can have in a burst at a multiple of 16, one crosses its end.
  EXPECT_EQ(traffic(32, 16), std::pair(4.0, 1.25));
  // Two of the eight places of 3 bytes cross a word's end, and two of 64 cross a burst's.
  EXPECT_EQ(traffic(3, 3), std::pair(1.25, 1 + 2.0 / 64));
  EXPECT_EQ(traffic(0, 1), std::pair(0.0, 0.0));
}

TEST(Bus, EachLimitOfAMemorySetsTheRateOfALongTransfer) {
  constexpr double kWords = 100000;
  const auto cycles_for_word = [&](const timing::MemoryTiming& memory, double buffer = 4096) {
    return time_to_read(8 * kWords, memory, buffer) / kWords;
  };
  EXPECT_NEAR(cycles_for_word({}), 1, 0.01);
  // Two bursts of 8 words in each round trip of 96 + 4 cycles.
  EXPECT_NEAR(cycles_for_word({.read_latency = 96, .max_reads = 2}), 100.0 / 16, 0.1);
  EXPECT_NEAR(cycles_for_word({.pulse_on = 300, .pulse_off = 100, .bandwidth_cap = 40}), 400.0 / 40, 0.1);
  // A buffer of 32 words is filled once in each round trip, and the last 8 words take their cycles too.
  EXPECT_NEAR(cycles_for_word({.read_latency = 996}, 256), 1008.0 / 32, 0.3);
}

TEST(Bus, AUnitThatIsSlowerThanItsMemoryWaitsOnlyForTheFirstPiece) {
  timing::Bus bus = u55_bus({.read_latency = 96});
  EXPECT_NEAR(timing::Channel(4096).read(bus, bus.traffic_of_stream(65536), 0, 0, 100000), 100000 + 100 + 128, 1);
  EXPECT_NEAR(bus.beats_read(), 8192, 0.001);
  EXPECT_EQ(bus.beats_written(), 0);
}

TEST(Bus, AnEarlierRequestGetsWhatALaterOneHasLeft) {
  timing::Allowance allowance(100, 10);
  EXPECT_EQ(allowance.take(250, 25), 400);
  EXPECT_EQ(allowance.take(30, 10), 30);
  EXPECT_EQ(allowance.take(30, 15), 400);
}

}  // namespace
}  // namespace tosafuzz::test
