// MLIR's text as people write it and as its tools print it.

#include "testing/testing.h"
#include "tosa/mlir/text.h"
#include "tosa/text.h"

namespace tosafuzz::test {
namespace {

/// Whether the two differ only in their names.
::testing::AssertionResult reads_as(const std::string& mlir, std::string_view text) {
  const std::string found = print_mlir(tosa::parse_mlir(mlir));
  if (found == print_mlir(tosa::parse_graph(text))) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << found;
}

std::string function_of_constant(std::string_view values, std::string_view type) {
  return fmt::format(R"(func.func @main() -> {1} {{
    %0 = "tosa.const"() <{{values = {0} : {1}}}> : () -> {1}
    return %0 : {1}
  }})",
                     values, type);
}

Ints elements_of(std::string_view values, std::string_view type, std::string_view end = "") {
  const tosa::Graph graph = tosa::parse_mlir(function_of_constant(values, type).append(end));
  return graph.constant(graph.outputs.at(0)).values();
}

TEST(Mlir, ReadsABugReportWithItsCommentsAliasesAndLocations) {
  EXPECT_TRUE(reads_as(R"(// RUN: mlir-opt %s --canonicalize | FileCheck %s
    !row = tensor<3xi32>
    #here = loc("model.py":3:1)
    module attributes {tf.versions = {producer = 1 : i32}} {
      func.func private @helper(tensor<i1>)
      // CHECK-LABEL: @test_argmax
      func.func @test_argmax(%arg0: tensor<3x2xf32> {ml.name = "x}"} loc(unknown)) -> (!row {ml.name = "y"}) {
        %0 = tosa.argmax %arg0 {axis = 1 : i32, nan_mode = IGNORE} : (tensor<3x2xf32>) -> tensor<?xi32> loc(#here)
        %twice = tosa.add %0, %0 : (tensor<?xi32>, tensor<?xi32>) -> !row
        return %twice : !row
      }
    })",
                       "input %x: fp32[3,2] %a: i32[3] = ARGMAX(%x) {axis=1, nan_mode=IGNORE} "
                       "%b: i32[3] = ADD(%a, %a) output(%b)"));
}

TEST(Mlir, ReadsEachWayOfWritingAConstant) {
  EXPECT_THAT(elements_of("dense<-3>", "tensor<2xi8>"), ElementsAre(-3, -3));
  EXPECT_THAT(elements_of("dense<[[1], [255]]>", "tensor<2x1xi8>"), ElementsAre(1, -1));
  EXPECT_THAT(elements_of("dense<[true, false]>", "tensor<2xi1>"), ElementsAre(1, 0));
  EXPECT_THAT(elements_of(R"(dense<"0x0100FEFF">)", "tensor<2xi16>"), ElementsAre(1, -2));
  EXPECT_THAT(elements_of("dense<[1.5e+00, 0x7C00]>", "tensor<2xf16>"), ElementsAre(0x3E00, 0x7C00));
  // The first four bytes of a resource are its alignment.
  EXPECT_THAT(elements_of("dense_resource<w>", "tensor<2xi16>",
                          R"({-# dialect_resources: { builtin: { w: "0x020000000700F9FF" } } #-})"),
              ElementsAre(7, -7));
}

TEST(Mlir, BranchesMayUseValuesFromOutside) {
  EXPECT_TRUE(reads_as(R"(func.func @main(%c: tensor<i1>, %x: tensor<2xi32>) -> tensor<2xi32> {
      %0 = "tosa.cond_if"(%c) ({
        %1 = tosa.abs %x : (tensor<2xi32>) -> tensor<2xi32>
        tosa.yield %1 : tensor<2xi32>
      }, {
        %1 = tosa.clz %x : (tensor<2xi32>) -> tensor<2xi32>
        tosa.yield %1 : tensor<2xi32>
      }) : (tensor<i1>) -> tensor<2xi32>
      return %0 : tensor<2xi32>
    })",
                       "input %c: bool[] input %x: i32[2] %y: i32[2] = COND_IF(%c, %x) {"
                       "then_graph={input %x: i32[2] %y: i32[2] = ABS(%x) output(%y)}, "
                       "else_graph={input %x: i32[2] %y: i32[2] = CLZ(%x) output(%y)}} output(%y)"));
}

TEST(Mlir, NamesWhatItCannotRead) {
  const auto with = [](std::string_view operation) {
    return tosa::parse_mlir(fmt::format(
        "func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {{\n%y = {} : (tensor<2xi32>) -> tensor<2xi32>\n"
        "return %y : tensor<2xi32> }}",
        operation));
  };
  EXPECT_FAILS(kUnsupported, "the operation math.absi", with(R"("math.absi"(%x))"));
  EXPECT_FAILS(kUnsupported, "before LLVM 21", with("tosa.reshape %x {new_shape = array<i64: 2>}"));
  EXPECT_FAILS(kInvalid, "line 2", with("tosa.abs %z"));
  EXPECT_FAILS(kBadInput, "no function", tosa::parse_mlir("module {}"));
  EXPECT_FAILS(kBadInput, "name one of them @main",
               tosa::parse_mlir("func.func @a() { return }\nfunc.func @b() { return }"));
  EXPECT_FAILS(kBadInput, "", elements_of("dense<[1, 2, 3]>", "tensor<2xi8>"));
  EXPECT_FAILS(kBadInput, "", elements_of("dense<300>", "tensor<2xi8>"));
}

TEST(Mlir, IsToldFromTheTextForm) {
  EXPECT_TRUE(tosa::is_mlir("\xEF\xBB\xBF// A report.\r\n#map = affine_map<() -> ()>\r\nmodule {}"));
  EXPECT_FALSE(tosa::is_mlir("# module\ninput %x: i8[] output(%x)"));
}

}  // namespace
}  // namespace tosafuzz::test
