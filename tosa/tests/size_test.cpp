#include "tosa/size.h"

#include <flatbuffers/flatbuffers.h>

#include "formats/limits.h"
#include "testing/testing.h"
#include "tosa/case.h"
#include "tosa/text.h"

namespace tosafuzz::test {
namespace {

constexpr std::string_view kThreeInARow =
    "input %x: i32[100] %a: i32[100] = ABS(%x) %b: i32[100] = ABS(%a) %c: i32[100] = ADD(%b, i32[1]=1) output(%c)";

TEST(Size, MemoryCountsWhatIsNeededAtOneTime) {
  const tosa::Graph graph = tosa::parse_graph(kThreeInARow);
  const formats::ScopedLimits enough("memory=1204,tensor=400");
  check_size(graph);
  formats::set_limits("memory=1203");
  EXPECT_FAILS(kUnsupported, "needs 1204 bytes", check_size(graph));
  formats::set_limits("tensor=399");
  EXPECT_FAILS(kUnsupported, "i32[100] is larger than the limit of 399 bytes", check_size(graph));
}

TEST(Size, OperatorsAreCountedAlikeInEachForm) {
  const Bytes file = serialize(tosa::parse_graph(kThreeInARow));
  const formats::ScopedLimits enough("operators=3");
  EXPECT_EQ(tosa::deserialize(file).nodes.size(), 3);
  EXPECT_EQ(tosa::parse_graph(kThreeInARow).nodes.size(), 3);
  formats::set_limits("operators=2");
  EXPECT_FAILS(kBadInput, "--limit operators=", tosa::deserialize(file));
  EXPECT_FAILS(kBadInput, "--limit operators=", tosa::parse_graph(kThreeInARow));
}

TEST(Size, ALargeFilledConstantIsWholeOnceTheTextIsKnownToFit) {
  const tosa::Graph graph = tosa::parse_graph("output(i8[20000000]=7, i8[2]=-3)");
  EXPECT_EQ(graph.constant(graph.outputs[0])[19999999], 7);
  EXPECT_THAT(graph.constant(graph.outputs[1]).values(), ElementsAre(-3, -3));
}

/// One block lists one operator `count` times, which lists one result `count` times.
Bytes file_of_shared_parts(size_t count, size_t name_length) {
  flatbuffers::FlatBufferBuilder builder;
  using Reference = flatbuffers::Offset<void>;
  const auto list = [&](Reference each, size_t size) { return builder.CreateVector(std::vector(size, each)).Union(); };
  const auto table = [&](int slot, Reference value, Reference first = {}) {
    const auto start = builder.StartTable();
    builder.AddOffset(flatbuffers::FieldIndexToOffset(0), first);
    builder.AddOffset(flatbuffers::FieldIndexToOffset(slot), value);
    return Reference(builder.EndTable(start));
  };
  const Reference op = table(4, list(builder.CreateString(std::string(name_length, 'n')).Union(), count));
  const Reference regions = list(table(1, list(table(1, list(op, count)), 1)), 1);
  const auto start = builder.StartTable();
  builder.AddElement<int32_t>(flatbuffers::FieldIndexToOffset(0), 1, -1);
  builder.AddElement<int32_t>(flatbuffers::FieldIndexToOffset(1), 0, -1);
  const Reference version(builder.EndTable(start));
  builder.Finish(table(1, regions, version), "TOSA");
  return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
}

TEST(Size, SharedListsAndNamesAreRefusedBeforeTheyAreFollowed) {
  EXPECT_FAILS(kBadInput, "--limit unfolding=", tosa::deserialize(file_of_shared_parts(100000, 1)));
  EXPECT_FAILS(kBadInput, "--limit unfolding=", tosa::deserialize(file_of_shared_parts(300, 1000000)));
}

TEST(Size, OnlyTheBracketsOfJsonItselfNest) {
  const formats::ScopedLimits shallow("nesting=2");
  const auto described = [](std::string_view more) {
    return tosa::parse_description(
        fmt::format(R"({{{} "tosa_file": "[[\"[[", "ifm_name": [], "ifm_file": [], "ofm_name": []}})", more));
  };
  EXPECT_EQ(described("/* [[[ */ // [[[\n").tosa_file, "[[\"[[");
  for (const std::string comment : {"", "/* \" */", "// \"\n", "/*/ ]]] */"}) {
    EXPECT_FAILS(kBadInput, "--limit nesting=", described(comment + R"("a": [[]],)"));
  }
}

}  // namespace
}  // namespace tosafuzz::test
