#include "npu_sim/timing/system.h"

#include "npu_sim/timing/constants.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

namespace timing = npu_sim::timing;
using npu_sim::npu_named;

timing::System parsed(std::string_view text) {
  return timing::parse_system(text, timing::default_system(npu_named("ethos-u55-128")));
}

TEST(System, AFileChangesOnlyWhatItNames) {
  const timing::System usual = parsed("{}");
  const timing::System own =
      parsed("\xEF\xBB\xBF// MRAM\r\n{\"clock_mhz\": 400.0,\r\n\"external\": {\"read_latency\": 20}}\r\n");
  timing::MemoryTiming external = usual.external;
  external.read_latency = 20;
  EXPECT_EQ(own.clock_mhz, 400);
  EXPECT_EQ(own.external, external);
  EXPECT_EQ(own.sram, usual.sram);
}

TEST(System, AMistakeIsNamed) {
  EXPECT_FAILS(kBadInput, "JSON object", parsed("[]"));
  EXPECT_FAILS(kBadInput, "unknown key \"flash\"", parsed(R"({"flash": {}})"));
  EXPECT_FAILS(kBadInput, "sram: unknown key \"latency\"", parsed(R"({"sram": {"latency": 1}})"));
  EXPECT_FAILS(kBadInput, "from 1 to", parsed(R"({"clock_mhz": 0})"));
  for (const char* value : {"-1", "0.5", "1e30", "18446744073709551615", "\"3\"", "null"}) {
    EXPECT_FAILS(kBadInput, "\"max_reads\" must be", parsed(fmt::format(R"({{"sram": {{"max_reads": {}}}}})", value)));
  }
  EXPECT_FAILS(kBadInput, "pulse_on", parsed(R"({"external": {"pulse_on": 0}})"));
}

TEST(System, EachNpuHasItsOwnCorstone) {
  EXPECT_EQ(timing::system_for(npu_named("ethos-u65-256"), "").name, "corstone-300");
  EXPECT_EQ(timing::system_for(npu_named("ethos-u85-256"), "").name, "corstone-320");
  EXPECT_EQ(timing::system_for(npu_named("ethos-u55-32"), "corstone-310").external, timing::MemoryTiming());
  EXPECT_FAILS(kBadInput, "whose system is corstone-320",
               timing::system_for(npu_named("ethos-u85-256"), "corstone-300"));
  EXPECT_FAILS(kBadInput, "neither a file", timing::system_for(npu_named("ethos-u85-256"), "corstone300"));
}

TEST(Constants, EachHasARowInTheTable) {
  const timing::Constants u55(npu_named("ethos-u55-32"));
  const timing::Constants u85(npu_named("ethos-u85-2048"));
  for (size_t i = 0; i < timing::Constants::kCount; ++i) {
    EXPECT_GT(u55[static_cast<timing::Constant>(i)] + u85[static_cast<timing::Constant>(i)], 0) << i;
  }
}

}  // namespace
}  // namespace tosafuzz::test
