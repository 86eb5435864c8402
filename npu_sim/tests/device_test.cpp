// What Arm's driver and TensorFlow Lite Micro do with a compiled model before its commands run.

#include "npu_sim/isa/payload.h"
#include "npu_sim/tests/stream_test.h"

namespace tosafuzz::test {
namespace {

using npu_sim::npu_named;

Bytes payload_of_stop(std::string_view npu) { return write_payload(npu_named(npu), Bytes{0, 0, 0xFF, 0xFF}); }

TEST(Driver, TakesABuildForItsOwnNpuAlone) {
  for (const npu_sim::Npu& build : npu_sim::all_npus()) {
    const Bytes payload = payload_of_stop(build.name);
    for (const npu_sim::Npu& device : npu_sim::all_npus()) {
      EXPECT_EQ(attempt([&] { return load_payload(payload, &device); }).has_value(), &device == &build);
    }
  }
}

TEST(Driver, RefusesAHeaderThatDoesNotFitTheNpu) {
  const auto load_with = [](std::string_view npu, size_t byte, uint8_t bits) {
    Bytes payload = payload_of_stop(npu);
    payload[byte] ^= bits;
    npu_sim::load_payload(payload, nullptr);
  };
  EXPECT_FAILS(kBadStream, "command stream version 1", load_with("ethos-u55-64", 8, 0x10));
  EXPECT_FAILS(kBadStream, "AXI ports", load_with("ethos-u85-256", 9, 0x04));
  EXPECT_FAILS(kBadStream, "architecture 1.1", load_with("ethos-u65-256", 14, 0x10));
  EXPECT_NO_THROW(load_with("ethos-u55-64", 14, 0x10));
  Bytes longer = payload_of_stop("ethos-u55-64");
  longer.push_back(5);
  EXPECT_FAILS(kBadStream, "no whole number of words", npu_sim::load_payload(longer, nullptr));
}

TEST(Driver, AnEarlyBuildForAU65IsToldByItsFirstCommand) {
  const Bytes parallel_mode_and_stop{0x23, 0x01, 0, 0, 0, 0, 0xFF, 0xFF};
  EXPECT_EQ(npu_sim::parse_payload(write_payload(npu_named("ethos-u55-256"), parallel_mode_and_stop)).npu->name,
            "ethos-u65-256");
  EXPECT_EQ(npu_sim::parse_payload(write_payload(npu_named("ethos-u55-128"), parallel_mode_and_stop)).npu->name,
            "ethos-u55-128");
}

TEST(Arena, OnlyAnInt8VariableStartsAtItsZeroPoint) {
  const auto start_of = [](formats::NumberType type) {
    const npu_sim::ArenaTensor variable{"v", type, {1}, 0, 7};
    return npu_sim::run_model({.outputs = {variable}, .variables = {variable}}, {}).outputs.at(0);
  };
  EXPECT_THAT(start_of({'i', 1}), ElementsAre(7));
  EXPECT_THAT(start_of({'u', 1}), ElementsAre(0));
  EXPECT_THAT(start_of({'i', 2}), ElementsAre(0, 0));
}

TEST(Commands, EachProductHasThoseOfItsOwnHeader) {
  using enum npu_sim::Product;
  for (const Code code : {Code::kParallelMode, Code::kWeight1Base, Code::kScale1Base, Code::kDma0Skip0}) {
    EXPECT_EQ(name_of(code, kU55), "");
    EXPECT_NE(name_of(code, kU65), "");
  }
  EXPECT_EQ(name_of(Code::kUserDefined0, kU55), "USER_DEFINED0");
  EXPECT_EQ(name_of(Code::kUserDefined0, kU65), "");
}

}  // namespace
}  // namespace tosafuzz::test
