#include "compiler/optimiser/optimiser.h"

#include "testing/testing.h"
#include "tosa/text.h"
#include "tosa/verifier.h"

namespace tosafuzz::test {
namespace {

using PassFunction = void (*)(tosa::Graph&);

void expect_rewrite(PassFunction pass, const std::string& before, const std::string& after) {
  const tosa::Graph graph = tosa::parse_graph(before);
  value_or_throw(verify(graph));
  EXPECT_EQ(print_graph(value_or_throw(compiler::optimise(graph, std::array{compiler::Pass{"test", pass}}))),
            print_graph(tosa::parse_graph(after)));
}

void expect_unchanged(PassFunction pass, const std::string& text) { expect_rewrite(pass, text, text); }

TEST(FoldConstants, FoldsChainsAndStopsAtAnInput) {
  expect_rewrite(compiler::fold_constants,
                 "input %x: i32[2] %a: i32[2] = ADD(i32[2]=[1,-22], i32[1]=10) %b: i32[2] = ABS(%a) %y: i32[2] = "
                 "SUB(%x, %b) output(%y, %a)",
                 "input %x: i32[2] const %b: i32[2] = [11,12] const %a: i32[2] = [11,-12] %y: i32[2] = SUB(%x, %b) "
                 "output(%y, %a)");
}

TEST(FoldConstants, LeavesWhatIsUnpredictableOrWouldGrowTooMuch) {
  expect_unchanged(compiler::fold_constants, "%y: i32[] = INTDIV(i32[]=1, i32[]=0) output(%y)");
  expect_unchanged(compiler::fold_constants, "%y: i8[100000] = TILE(i8[1]=1, shape[1]=100000) output(%y)");
}

TEST(RemoveDead, KeepsInputsAndWhatLeadsToAnOutput) {
  expect_rewrite(
      compiler::remove_dead,
      "input %x: i32[] input %z: i32[] %a: i32[] = ABS(%z) %b: i32[] = ABS(%a) %y: i32[] = CLZ(%x) output(%y)",
      "input %x: i32[] input %z: i32[] %y: i32[] = CLZ(%x) output(%y)");
}

std::string between(std::string_view node) {
  return fmt::format("input %x: i8[1,2,2] %a: i8[1,2,2] = {} %y: i8[1,2,2] = BITWISE_NOT(%a) output(%y)", node);
}

TEST(RemoveIdentities, RemovesOperatorsThatDoNothing) {
  for (const char* node :
       {"IDENTITY(%x)", "RESHAPE(%x, shape[3]=[1,2,2])", "SLICE(%x, shape[3]=0, shape[3]=[1,2,2])",
        "PAD(%x, shape[6]=0, i8[1]=3)", "TILE(%x, shape[3]=1)", "CONCAT(%x) {axis=1}", "REDUCE_MAX(%x) {axis=0}",
        "REVERSE(%x) {axis=0}", "TRANSPOSE(%x) {perms=[0,1,2]}", "CLAMP(%x) {min_val=-128, max_val=127}",
        "RESCALE(%x, i16[1]=8, i8[1]=3, i8[1]=5, i8[1]=5) {rounding_mode=SINGLE_ROUND}"}) {
    expect_rewrite(compiler::remove_identities, between(node),
                   "input %x: i8[1,2,2] %y: i8[1,2,2] = BITWISE_NOT(%x) output(%y)");
  }
}

TEST(RemoveIdentities, KeepsOperatorsThatOnlyKeepTheType) {
  for (const char* node :
       {"REVERSE(%x) {axis=1}", "TRANSPOSE(%x) {perms=[0,2,1]}", "CLAMP(%x) {min_val=-127, max_val=127}",
        "RESCALE(%x, i16[1]=8, i8[1]=3, i8[1]=5, i8[1]=6) {rounding_mode=SINGLE_ROUND}",
        "RESCALE(%x, i16[2]=[8,9], i8[2]=3, i8[1]=0, i8[1]=0) {rounding_mode=SINGLE_ROUND, per_channel=true}",
        "RESCALE(%x, i16[1]=8, i8[1]=3, i8[1]=0, i8[1]=0) {rounding_mode=SINGLE_ROUND, input_unsigned=true}"}) {
    expect_unchanged(compiler::remove_identities, between(node));
  }
}

TEST(RemoveIdentities, OutputsKeepTheirNamesAndStayDistinct) {
  expect_rewrite(compiler::remove_identities,
                 "input %x: i32[] %a: i32[] = ABS(%x) %y: i32[] = IDENTITY(%a) %z: i32[] = IDENTITY(%a) output(%y, %z)",
                 "input %x: i32[] %y: i32[] = ABS(%x) %z: i32[] = IDENTITY(%y) output(%y, %z)");
  expect_unchanged(compiler::remove_identities, "input %x: i32[] %y: i32[] = IDENTITY(%x) output(%y)");
}

/// A PAD of a 2x2 image, and a convolution with zero point 3 and one row of padding of its own.
std::string padded(std::string_view padding, int value, std::string_view shape, std::string_view input = "%p",
                   std::string_view pad = "[1,0,0,0]") {
  return fmt::format(
      "input %x: i8[1,2,2,1] %p: i8[{0}] = PAD(%x, shape[8]={1}, i8[1]={2}) "
      "%y: i32[{5},{6},{7},{8}] = DEPTHWISE_CONV2D({3}, i8[1,1,{8},1]=1, i32[1]=0, i8[1]=3, i8[1]=0) "
      "{{pad={4}, stride=[1,1], dilation=[1,1], acc_type=i32}} output(%y)",
      shape, padding, value, input, pad, shape[0], shape[2] - '0' + 1, shape[4], shape[6]);
}

TEST(FoldPad, AddsSpatialPaddingOfTheZeroPoint) {
  expect_rewrite(compiler::fold_pad, padded("[0,0,1,2,3,4,0,0]", 3, "1,5,9,1"),
                 padded("[0,0,1,2,3,4,0,0]", 3, "1,5,9,1", "%x", "[2,2,3,4]"));
}

TEST(FoldPad, LeavesWhatWouldNotBeExact) {
  expect_unchanged(compiler::fold_pad, padded("[0,0,1,1,0,0,0,0]", 0, "1,4,2,1"));
  expect_unchanged(compiler::fold_pad, padded("[0,1,1,1,0,0,0,0]", 3, "2,4,2,1"));
  expect_unchanged(compiler::fold_pad, padded("[0,0,1,1,0,0,1,0]", 3, "1,4,2,2"));
  expect_unchanged(compiler::fold_pad,
                   R"(input %x: i8[1,1,1,1] %p: i8[1,2,1,1] = PAD(%x, shape[8]=[0,0,1,0,0,0,0,0], i8[1]=0)
      %y: i8[1,1,1,1] = AVG_POOL2D(%p, i8[1]=0, i8[1]=0) {kernel=[2,1], stride=[1,1], pad=[0,0,0,0], acc_type=i32} output(%y))");
}

std::string layer(std::string_view rescale, std::string_view clamp, std::string_view outputs) {
  return fmt::format(R"(input %x: i8[1,1,1,1]
      %c: i32[1,1,1,1] = CONV2D(%x, %x, i32[1]=0, i8[1]=0, i8[1]=0) {{pad=[0,0,0,0], stride=[1,1], dilation=[1,1], acc_type=i32}}
      %r: i8[1,1,1,1] = {} RESCALE(%c, i16[1]=1, i8[1]=7, i32[1]=0, i8[1]=0) {{rounding_mode=SINGLE_ROUND}}
      %y: i8[1,1,1,1] = {} CLAMP(%r) {{min_val=0, max_val=9}} output({}))",
                     rescale, clamp, outputs);
}

TEST(Fuse, StopsAtAResultThatIsNeededElsewhere) {
  expect_rewrite(compiler::fuse, layer("", "", "%y"), layer("fused", "fused", "%y"));
  expect_rewrite(compiler::fuse, layer("", "", "%y, %r"), layer("fused", "", "%y, %r"));
  expect_unchanged(compiler::fuse, layer("", "", "%y, %c"));
}

TEST(Optimiser, NamesThePassThatBrokeTheGraph) {
  const std::array passes{
      compiler::Pass{"harmless", compiler::fuse},
      compiler::Pass{"careless", [](tosa::Graph& graph) { graph.nodes.erase(graph.nodes.begin()); }}};
  EXPECT_FAILS(kInternal, "pass careless broke the graph: %c is used before",
               value_or_throw(compiler::optimise(tosa::parse_graph(layer("", "", "%y")), passes)));
}

}  // namespace
}  // namespace tosafuzz::test
