#include "testing/testing.h"
#include "tosafuzz/tosafuzz.h"

namespace tosafuzz::test {
namespace {

constexpr std::string_view kSum = "input %a: i32[2] input %b: i32[2] %y: i32[2] = ADD(%a, %b) output(%y)";

Array int32s(const std::vector<int32_t>& values) {
  Array array{{'i', 4}, {std::ssize(values)}};
  for (const int32_t value : values) append_le(array.data, static_cast<uint32_t>(value), 4);
  return array;
}

TEST(Library, RunsTheOracleAndTheSimulator) {
  const Case sum = Case::from_text(kSum).with_inputs({int32s({1, -5}), int32s({10, 2})});
  EXPECT_EQ(sum.run().at(0).data, int32s({11, -3}).data);
  EXPECT_THAT(sum.operators(), ElementsAre("ADD"));
  const Simulation simulation = simulate(sum.compile("ethos-u65-256"), sum.inputs());
  EXPECT_EQ(simulation.outputs.at(0).data, int32s({11, -3}).data);
  EXPECT_THAT(simulation.hazards, IsEmpty());
}

TEST(Library, NamesWhatIsWrong) {
  const Case sum = Case::from_text(kSum);
  EXPECT_FAILS(kUnpredictable, "does not fit", sum.with_inputs({int32s({INT32_MAX, 0}), int32s({1, 0})}).run());
  EXPECT_FAILS(kBadInput, "has 2 inputs, but 1", sum.with_inputs({int32s({1, 2})}));
  EXPECT_FAILS(kBadInput, "input 1: ", sum.with_inputs({int32s({1, 2}), int32s({1, 2, 3})}));
  EXPECT_FAILS(kBadInput, "has 3 bytes", sum.with_inputs({int32s({1, 2}), {{'i', 4}, {2}, {1, 2, 3}}}));
  EXPECT_FAILS(kBadInput, "has 2 inputs, but 0", simulate(sum.compile(), {}));
  EXPECT_FAILS(kBadInput, "no compiled", simulate(sum.tosa(), {}));
  EXPECT_FAILS(kInvalid, "ABS", Case::from_text("input %x: i32[3] %y: i32[2] = ABS(%x) output(%y)").run());
  EXPECT_FAILS(kBadInput, "1 to 8 bytes", constant_of({'i', 16}, {1}, Shape{1}));
  EXPECT_FAILS(kBadInput, "cannot have 3 values", constant_of(kInt8, {2}, Shape{1, 2, 3}));
  EXPECT_FAILS(kBadInput, "max_operators", Case::generate({.max_operators = 0}));
}

TEST(Library, AStoredCaseKeepsItsExpectedOutputsOnlyForItsOwnInputs) {
  const TempFolder folder;
  Case::from_text(kSum).with_inputs({int32s({1, 2}), int32s({3, 4})}).save(folder / "a");
  Case::from_text(kSum).with_inputs({int32s({0, 0}), int32s({9, 9})}).save(folder / "b");
  std::filesystem::rename(folder / "b/expected_0.npy", folder / "a/expected_0.npy");
  const Case stored = Case::load(folder / "a");
  EXPECT_EQ(stored.expected().at(0).data, int32s({9, 9}).data);
  EXPECT_EQ(stored.run().at(0).data, int32s({4, 6}).data);
  EXPECT_EQ(stored.with_inputs({int32s({1, 1}), int32s({1, 1})}).expected().at(0).data, int32s({2, 2}).data);
}

TEST(Library, AStoredCaseKeepsItsComplianceDataOnlyForItsOwnInputs) {
  const TempFolder folder;
  Case::from_text(kSum).save(folder / "a");
  const std::string description = read_text(folder / "a/desc.json");
  folder.write("a/desc.json",
               R"({"meta": {"compliance": {"tensors": {"y": {"mode": "EXACT"}}}},)" + description.substr(1));
  Case::load(folder / "a").save(folder / "b");
  Case::load(folder / "a").with_inputs({int32s({1, 1}), int32s({1, 1})}).save(folder / "c");
  EXPECT_THAT(read_text(folder / "b/desc.json"), HasSubstr("EXACT"));
  EXPECT_EQ(read_text(folder / "c/desc.json"), description);
}

TEST(Library, MapsLayersToTosa) {
  LayerBuilder builder;
  const TensorId x = builder.input({"x", kUint8, {1, 1, 2, 1}, {{0.5F}, {128}}});
  builder.output(builder.max_pool(x, {.kernel_x = 2}));
  const Array output =
      Case::from_layers(builder.network()).with_inputs({{{'u', 1}, {1, 1, 2, 1}, {200, 100}}}).run().at(0);
  EXPECT_EQ(output.type, kUint8);
  EXPECT_THAT(output.data, ElementsAre(200));
}

}  // namespace
}  // namespace tosafuzz::test
