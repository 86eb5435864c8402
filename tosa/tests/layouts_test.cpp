// The layouts before 1.0. Each file is made by FlatBuffers' own parser, from a schema that spells out the numbers and
// slots of its time and shares nothing with the reader's tables.

#include <flatbuffers/idl.h>

#include "formats/npy.h"
#include "testing/testing.h"
#include "tosa/serializer/serializer.h"
#include "tosa/text.h"
#include "tosa/verifier.h"

namespace tosafuzz::test {
namespace {

struct Era {
  std::string_view stamp;
  bool has_regions = true;
  bool has_identifier = true;
};

constexpr Era kUnmarked{"", false, false};
constexpr Era kBlocks{"", false};
constexpr Era kRegions{""};
constexpr Era k080{"major: 0, minor: 80"};
constexpr Era k090{"major: 0, minor: 90"};
constexpr Era k0100{"major: 0, minor: 100"};
constexpr Era kDraft{"major: 1, minor: 1"};

/// A block whose input is x and whose output is y. Its operators' attribute table has these fields.
Bytes old_file(const Era& era, std::string_view fields, std::string_view tensors, std::string_view operators,
               std::string_view other_blocks = "") {
  const std::string schema =
      fmt::format(R"(
    enum Type: uint32 {{ bool_ = 1, u8, i4, i8, i16, i32, i48, f32, u16, f16, bf16, shape }}
    table Attribute {{ {} }}
    table ZeroPoints {{ first: int; second: int; }}
    table Operator {{ op: uint; tag: ubyte; a: Attribute; i: [string]; o: [string]; zp_tag: ubyte; zp: ZeroPoints; }}
    table Tensor {{ n: string; s: [int]; t: Type = i4; d: [ubyte]; }}
    table Block {{ name: string; operators: [Operator]; tensors: [Tensor]; i: [string]; o: [string]; }}
    table Region {{ name: string; blocks: [Block]; }}
    table Version {{ major: int = -1; minor: int = -1; }}
    table File {{ version: Version; parts: [{}]; }}
    root_type File; {})",
                  fields, era.has_regions ? "Region" : "Block", era.has_identifier ? R"(file_identifier "TOSA";)" : "");
  std::string parts = fmt::format(R"({{name: "main", tensors: [{}], operators: [{}], i: ["x"], o: ["y"]}}, {})",
                                  tensors, operators, other_blocks);
  if (era.has_regions) parts = fmt::format(R"({{name: "main", blocks: [{}]}})", parts);
  flatbuffers::Parser parser;
  const std::string json = fmt::format("{{version: {{{}}}, parts: [{}]}}", era.stamp, parts);
  EXPECT_TRUE(parser.Parse(schema.c_str()) && parser.Parse(json.c_str())) << parser.error_;
  const uint8_t* start = parser.builder_.GetBufferPointer();
  return {start, start + parser.builder_.GetSize()};
}

std::string upgraded(Bytes file, const tosa::ReadOptions& options = {}) {
  const tosa::Graph graph = tosa::read_tosa(std::move(file), options).graph;
  value_or_throw(verify(graph));
  return print_graph(graph);
}

std::string ends(std::string_view in_type, std::string_view in, std::string_view out_type, std::string_view out) {
  return fmt::format(R"({{n: "x", t: {}, s: [{}]}}, {{n: "y", t: {}, s: [{}]}},)", in_type, in, out_type, out);
}

/// From x, and any further inputs, to y.
std::string one(int number, int tag, std::string_view attributes, std::string_view inputs = "",
                std::string_view rest = "") {
  const std::string table = tag == 0 ? "" : fmt::format("tag: {}, a: {{{}}},", tag, attributes);
  return fmt::format(R"({{op: {}, {} i: ["x", {}], o: ["y"], {}}},)", number, table, inputs, rest);
}

std::string constant(std::string_view name, int number = 64) {
  return fmt::format(R"({{op: {}, o: ["{}"]}},)", number, name);
}

constexpr std::string_view kWeights =
    R"({n: "w", t: i8, s: [1,1,1,1], d: [7]}, {n: "b", t: i32, s: [1], d: [9,0,0,0]},)";
constexpr std::string_view kOldZeroPoints = "zp_tag: 2, zp: {first: 3, second: -2}";

TEST(Layouts, ConvolutionsWithAndWithoutAnAccumulatorType) {
  const auto read = [](const Era& era, const std::string& fields, const std::string& values,
                       std::string_view rest = "") {
    return upgraded(
        old_file(era, "pad: [int]; stride: [int]; dilation: [int];" + fields,
                 ends("i8", "1,2,3,1", "i32", "1,2,4,1") + std::string(kWeights),
                 constant("w") + constant("b") +
                     one(3, 2, "pad: [1,0,0,1], stride: [2,1], dilation: [1,2]," + values, R"("w", "b")", rest)));
  };
  const auto right =
      HasSubstr("CONV2D(%x, %w, %b, i8[1]=3, i8[1]=-2) {pad=[1,0,0,1], stride=[2,1], dilation=[1,2], acc_type=i32}");
  const std::string zps = "zp: int; weight_zp: int;";
  EXPECT_THAT(read(kUnmarked, "", "", kOldZeroPoints), right);
  EXPECT_THAT(read(kBlocks, "", "", kOldZeroPoints), right);
  EXPECT_THAT(read(kBlocks, zps, "zp: 3, weight_zp: -2"), right);
  EXPECT_THAT(read(kBlocks, zps + "acc: uint;", "zp: 3, weight_zp: -2, acc: 6"), right);
  EXPECT_THAT(read(kRegions, zps + "acc: uint;", "zp: 3, weight_zp: -2, acc: 6"), right);
  EXPECT_THAT(read(k080, zps, "zp: 3, weight_zp: -2"), right);
  EXPECT_THAT(read(k080, zps + "local: bool;", "zp: 3, weight_zp: -2, local: true"), HasSubstr("local_bound=true"));
  EXPECT_THAT(read(k0100, zps + "local: bool; acc: uint;", "zp: 3, weight_zp: -2, acc: 6"), right);
  EXPECT_THAT(read(kDraft, zps + "local: bool; acc: uint;", "zp: 3, weight_zp: -2, acc: 6"), right);
}

TEST(Layouts, AnOldWindowNeedNotReachTheEdge) {
  EXPECT_THAT(
      upgraded(old_file(kUnmarked, "pad: [int]; kernel: [int]; stride: [int];", ends("i8", "1,5,4,1", "i8", "1,2,2,1"),
                        one(8, 1, "pad: [0,0,0,1], kernel: [2,2], stride: [2,2]"))),
      ::testing::AllOf(HasSubstr("SLICE(%x, shape[4]=0, shape[4]=[1,4,4,1])"), HasSubstr("pad=[0,0,0,0]")));
}

TEST(Layouts, BothFormsOfResize) {
  constexpr std::string_view kOld =
      "size: [int]; stride: [int]; offset: [int]; shift: int; stride_fp: [float]; offset_fp: [float]; mode: uint;";
  constexpr std::string_view kNew = "scale: [short]; offset: [short]; border: [short]; mode: uint;";
  const std::string tensors = ends("i8", "1,3,3,1", "i32", "1,6,9,1");
  const auto right = HasSubstr("RESIZE(%x, shape[4]=[4,2,4,1], shape[2]=[-1,0], shape[2]=[1,0]) {mode=BILINEAR}");
  for (const Era& era : {kUnmarked, kBlocks}) {
    EXPECT_THAT(upgraded(old_file(era, kOld, tensors,
                                  one(61, 9, "size: [6,9], stride: [2,1], offset: [-1,0], shift: 2, mode: 2"))),
                right);
    EXPECT_THAT(upgraded(old_file(era, kOld, ends("f32", "1,3,3,1", "f32", "1,6,9,1"),
                                  one(61, 9, "size: [6,9], stride_fp: [0.5,0.25], offset_fp: [-0.25,0], mode: 2"))),
                right);
  }
  constexpr std::string_view kValues = "scale: [4,2,4,1], offset: [-1,0], border: [1,0], mode: 2";
  for (const Era& era : {kBlocks, kRegions, k080, k0100}) {
    EXPECT_THAT(upgraded(old_file(era, kNew, tensors, one(61, 9, kValues))), right);
  }
  EXPECT_THAT(upgraded(old_file(kDraft, kNew, tensors, one(61, 6, kValues))), right);
}

TEST(Layouts, RescaleWithListsOrInputsAndUnsignedTypes) {
  const std::string listed = upgraded(old_file(
      kBlocks, "zp: int; out_zp: int; multiplier: [int]; shift: [int]; scale32: bool; twice: bool;",
      ends("u8", "2", "i8", "2"), one(63, 11, "zp: 200, multiplier: [99], shift: [9], scale32: true, twice: true")));
  EXPECT_THAT(listed, HasSubstr("RESCALE(%x, i32[1]=99, i8[1]=9, i8[1]=-56, i8[1]=0) {scale32=true, "
                                "rounding_mode=DOUBLE_ROUND, input_unsigned=true}"));
  EXPECT_THAT(upgraded(old_file(k0100, "zp: int; out_zp: int; scale32: bool;",
                                ends("i8", "2", "i8", "2") +
                                    R"({n: "m", t: i32, s: [1], d: [99,0,0,0]}, {n: "s", t: i8, s: [1], d: [9]})",
                                constant("m") + constant("s") + one(63, 8, "out_zp: 4, scale32: true", R"("m", "s")"))),
              HasSubstr("RESCALE(%x, %m, %s, i8[1]=0, i8[1]=4) {scale32=true, rounding_mode=SINGLE_ROUND}"));
}

TEST(Layouts, TheBoundsOfClampInEachForm) {
  const std::string tensors = ends("f32", "2", "f32", "2");
  const auto right = HasSubstr("{min_val=-2, max_val=0.5}");
  constexpr std::string_view kBytes = "min: [0,0,0,192], max: [0,0,0,63]";
  EXPECT_THAT(
      upgraded(old_file(kBlocks, "a: int; b: int; min: float; max: float;", tensors, one(10, 10, "min: -2, max: 0.5"))),
      right);
  EXPECT_THAT(upgraded(old_file(k080, "a: int; b: int; min: [ubyte]; max: [ubyte];", tensors, one(10, 10, kBytes))),
              right);
  EXPECT_THAT(upgraded(old_file(k0100, "min: [ubyte]; max: [ubyte];", tensors, one(10, 7, kBytes))), right);
  EXPECT_THAT(upgraded(old_file(kUnmarked, "max: int;", ends("i8", "2", "i8", "2"), one(11, 4, "max: 6"))),
              HasSubstr("CLAMP(%x) {min_val=0, max_val=6"));
}

TEST(Layouts, PadInEachForm) {
  const std::string tensors = ends("i8", "2", "i8", "5");
  EXPECT_THAT(upgraded(old_file(kUnmarked, "", tensors + R"({n: "p", t: i32, s: [1,2], d: [1,0,0,0, 2,0,0,0]})",
                                constant("p") + one(53, 0, "", R"("p")", "zp_tag: 4, zp: {first: 7}"))),
              HasSubstr("PAD(%x, shape[2]=[1,2], i8[1]=7)"));
  EXPECT_THAT(upgraded(old_file(k080, "padding: [int]; value: int;", tensors, one(53, 4, "padding: [1,2], value: 7"))),
              HasSubstr("PAD(%x, shape[2]=[1,2], i8[1]=7)"));
  EXPECT_THAT(upgraded(old_file(k0100, "value: [ubyte];",
                                tensors + R"({n: "p", t: shape, s: [2], d: [1,0,0,0,0,0,0,0, 2,0,0,0,0,0,0,0]})",
                                constant("p", 73) + one(53, 4, "value: [7]", R"("p")"))),
              HasSubstr("PAD(%x, %p, i8[1]=7)"));
}

TEST(Layouts, ATableOfInt32IsNotTakenForOneOfInt16) {
  std::string values;
  for (int i = 0; i < 256; ++i) values += fmt::format("{},", 127 - i);
  for (const Era& era : {kUnmarked, kBlocks}) {
    for (const std::string_view fields : {"table: [int];", "table: [short];"}) {
      EXPECT_THAT(upgraded(old_file(era, fields, ends("i8", "2", "i8", "2"), one(30, 17, "table: [" + values + "]"))),
                  HasSubstr("[127,126,125,"));
    }
  }
}

TEST(Layouts, FullyConnectedBecomesAConvolution) {
  EXPECT_THAT(upgraded(old_file(k080, "zp: int; weight_zp: int;",
                                ends("i8", "3,2", "i32", "3,1") +
                                    R"({n: "w", t: i8, s: [1,2], d: [7,8]}, {n: "b", t: i32, s: [1], d: [9,0,0,0]})",
                                constant("w") + constant("b") + one(6, 19, "zp: 3, weight_zp: -2", R"("w", "b")"))),
              HasSubstr("i32[3,1,1,1] = CONV2D(%y.1, i8[1,1,1,2]=[7,8], %b, i8[1]=3, i8[1]=-2)"));
}

TEST(Layouts, RenumberedOperators) {
  const std::string bools = ends("bool_", "2", "bool_", "1");
  EXPECT_THAT(upgraded(old_file(k080, "axis: int;", bools, one(46, 5, ""))), HasSubstr("REDUCE_ANY"));
  const std::string ints = ends("i32", "2", "i32", "2");
  for (const Era& era : {kUnmarked, kBlocks}) {
    EXPECT_THAT(upgraded(old_file(era, "", ints, one(29, 0, "", R"("x")"))), HasSubstr("SUB(%x, %x)"));
    // With a PLACEHOLDER, the same operator is one lower.
    EXPECT_THAT(upgraded(old_file(era, "", ints, constant("x") + one(28, 0, "", R"("x")"))), HasSubstr("SUB(%x, %x)"));
  }
}

TEST(Layouts, TheOldestConstantsAreFilesInTheGraphsFolder) {
  const TempFolder folder;
  formats::write_file(folder / "c.npy", formats::write_npy({'i', 4}, {1}, Bytes{5, 0, 0, 0}));
  const auto named = [&](const Era& era, std::string_view bytes) {
    return upgraded(old_file(era, "",
                             ends("i32", "1", "i32", "1") +
                                 fmt::format(R"({{n: "c", t: i32, s: [1], d: [{}46,110,112,121]}})", bytes),
                             constant("c") + one(14, 0, "", R"("c")")),
                    {.folder = folder.path()});
  };
  EXPECT_THAT(named(kUnmarked, "99,"), HasSubstr("const %c: i32[1] = 5"));
  EXPECT_THAT(named(kBlocks, "99,"), HasSubstr("const %c: i32[1] = 5"));
  EXPECT_FAILS(kBadInput, "outside the graph's folder", named(kUnmarked, "46,46,47,99,"));
}

TEST(Layouts, TheOverrideSettlesWhatTheBytesDoNot) {
  const Bytes floats =
      old_file(kBlocks, "", ends("f32", "1", "f32", "1") + R"({n: "c", t: f32, s: [1], d: [63,192,0,0]})",
               constant("c") + one(14, 0, "", R"("c")"));
  EXPECT_THAT(upgraded(floats), HasSubstr("const %c: fp32[1] = 1.5"));
  EXPECT_THAT(upgraded(floats, {"0.30-le"}), HasSubstr("e-41"));

  const Bytes cast = old_file(kDraft, "", ends("i8", "1", "i16", "1"), one(65, 65, ""));
  EXPECT_EQ(tosa::read_tosa(cast).rival, "1.1-early");
  EXPECT_THAT(upgraded(cast, {"1.1-early"}), HasSubstr("i16[1] = CAST"));
  EXPECT_THAT(upgraded(cast, {"1.1"}), HasSubstr("i32[1] = CAST"));
}

TEST(Layouts, TheShapeOperatorsOf090) {
  const std::string text = upgraded(old_file(
      k090, "axis: int;",
      ends("i8", "2,6", "i8", "4,3") +
          R"({n: "two", t: shape, s: [1], d: [2,0,0,0,0,0,0,0]}, {n: "d", t: shape, s: [1]},
      {n: "q", t: shape, s: [1]}, {n: "p", t: shape, s: [1]}, {n: "s", t: shape, s: [2]})",
      constant("two", 73) + R"({op: 72, tag: 5, a: {axis: 1}, i: ["x"], o: ["d"]}, {op: 78, i: ["d", "two"], o: ["q"]},
      {op: 77, i: ["two", "two"], o: ["p"]}, {op: 74, i: ["p", "q"], o: ["s"]},)" +
          one(54, 0, "", R"("s")")));
  EXPECT_THAT(text, HasSubstr("DIV_SHAPE(%d, %two)"));
  EXPECT_THAT(print_graph(tosa::deserialize(serialize_as(tosa::parse_graph(text), "1.0"))),
              HasSubstr("shape[2] = [4,3]"));
}

TEST(Layouts, WhatALoopReadsFromOutsideIsPassedIn) {
  const std::string text = upgraded(old_file(
      k080, "condition: string; body: string;", ends("i32", "", "i32", ""), one(68, 15, R"(condition: "c", body: "b")"),
      R"({name: "c", tensors: [{n: "u", t: i32}, {n: "go", t: bool_}], operators: [{op: 44, i: ["x", "u"], o: ["go"]}], i: ["u"], o: ["go"]},
         {name: "b", tensors: [{n: "v", t: i32}, {n: "w", t: i32}], operators: [{op: 14, i: ["v", "x"], o: ["w"]}], i: ["v"], o: ["w"]})"));
  EXPECT_THAT(text, HasSubstr("WHILE_LOOP(%x, %x)"));
}

}  // namespace
}  // namespace tosafuzz::test
