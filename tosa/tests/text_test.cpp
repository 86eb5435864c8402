#include "tosa/text.h"

#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

using tosa::parse_graph;

constexpr std::string_view kText = R"(tosa-text 1
input %"a b\x22\x0a": i8[1,2,2,1]
const %w: i8[1,1,2,1] = [-3,4]
%c: i32[1,2,2,1] = CONV2D(%"a b\x22\x0a", %w, i32[1]=5, i8[1]=-1, i8[1]=0) {pad=[0,0,0,1], stride=[1,1], dilation=[1,1], acc_type=i32}
%r: i8[1,2,2,1] = fused RESCALE(%c, i32[1]=7, i8[1]=9, i32[1]=0, i8[1]=2) {scale32=true, rounding_mode=DOUBLE_ROUND}
%y: i8[1,2,2,1] = CLAMP(%r) {min_val=-5, max_val=6, nan_mode=IGNORE}
%s: i8[] = RESHAPE(i8[1]=3, shape[0]=[])
const %half: fp16[2] = [1,-inf]
output(%y, %half, %s)
)";

TEST(Text, PrintsWhatItParsed) { EXPECT_EQ(print_graph(parse_graph(kText)), kText); }

TEST(Text, ParsesIntoTheRightFields) {
  const tosa::Graph graph = parse_graph(kText);
  ASSERT_EQ(graph.nodes.size(), 4);
  EXPECT_EQ(graph.values[graph.inputs[0]].name, "a b\"\n");
  EXPECT_THAT(graph.constant(graph.nodes[0].inputs[1]).values(), ElementsAre(-3, 4));
  EXPECT_THAT(graph.nodes[0].attributes.pad, ElementsAre(0, 0, 0, 1));
  EXPECT_TRUE(graph.nodes[1].fused);
  EXPECT_EQ(graph.nodes[1].attributes.rounding_mode, tosa::Rounding::kDouble);
  EXPECT_EQ(graph.nodes[2].attributes.min_val.value, -5);
}

TEST(Text, ReadsFilesAsEditorsSaveThem) {
  const tosa::Graph clean = parse_graph("input %x: i32[2] %y: i32[2] = ADD(%x, i32[2]=[1,2]) output(%y)");
  EXPECT_TRUE(same_graph(clean, parse_graph("\xEF\xBB\xBF# é\r\n\r\ninput\t%x : i32[ 2 ] # note\r%y: i32[2] =\r\n"
                                            "  ADD( %x, i32[2] = [1, 2,] )  \r\noutput( %y )")));
}

TEST(Text, FloatsAreDecimalsOrBits) {
  const auto bits = [](const std::string& constant) {
    const tosa::Graph graph = parse_graph("output(" + constant + ")");
    EXPECT_TRUE(same_graph(graph, parse_graph(print_graph(graph)))) << constant;
    return graph.constant(graph.outputs[0]).values();
  };
  EXPECT_THAT(bits("fp16[4]=[1.5, 65504, 6e-8, 0x7e01]"), ElementsAre(0x3e00, 0x7bff, 1, 0x7e01));
  EXPECT_THAT(bits("bf16[2]=[1, -0]"), ElementsAre(0x3f80, INT16_MIN));
  EXPECT_THAT(bits("fp32[]=0.1"), ElementsAre(0x3dcccccd));
  EXPECT_THAT(bits("fp8e4m3[]=448"), ElementsAre(0x7e));
  EXPECT_THAT(bits("fp8e5m2[]=inf"), ElementsAre(0x7c));
  EXPECT_FAILS(kBadInput, "70000 does not fit fp16", bits("fp16[]=70000"));
  EXPECT_FAILS(kBadInput, "inf does not fit fp8e4m3", bits("fp8e4m3[]=inf"));
}

TEST(Text, BriefPrintingCutsConstants) {
  EXPECT_THAT(print_graph(parse_graph("output(i8[3]=[1,2,3])"), 2), HasSubstr("i8[3]=[1,2,...]"));
}

TEST(Text, ErrorsNameTheLineAndBothSides) {
  EXPECT_FAILS(kBadInput, "line 2: expected an operator, but found 'ADDD'", parse_graph("\n%y: i8[] = ADDD()"));
  EXPECT_FAILS(kBadInput, "%z is not defined above", parse_graph("output(%z)"));
  EXPECT_FAILS(kBadInput, "%x is defined twice", parse_graph("input %x: i8[] input %x: i8[]"));
  EXPECT_FAILS(kBadInput, "128 is outside [-128, 127]", parse_graph("output(i8[]=128)"));
  EXPECT_FAILS(kBadInput, "expected an integer, but found '1.5'", parse_graph("output(i8[]=1.5)"));
  EXPECT_FAILS(kBadInput, "i8[3] has 3 elements, but 2 are given", parse_graph("output(i8[3]=[1,2])"));
  EXPECT_FAILS(kBadInput, "an attribute of ABS", parse_graph("%y: i8[] = ABS() {axis=0}"));
  EXPECT_FAILS(kBadInput, "up to version 1", parse_graph("tosa-text 2"));
  EXPECT_FAILS(kUnsupported, "larger than the limit", parse_graph("output(i8[99999,99999,99999,99999,99999]=0)"));
}

TEST(Text, RefusesEveryTruncation) {
  for (size_t size = 0; size + 1 < kText.size(); ++size) {
    EXPECT_FAILS(kBadInput, "line", parse_graph(kText.substr(0, size)));
  }
}

}  // namespace
}  // namespace tosafuzz::test
