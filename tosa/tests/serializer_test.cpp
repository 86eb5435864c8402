#include "tosa/serializer/serializer.h"

#include <flatbuffers/idl.h>

#include "formats/file.h"
#include "testing/testing.h"
#include "tosa/text.h"

namespace tosafuzz::test {
namespace {

using tosa::deserialize;
using tosa::Graph;

/// Our schema in FlatBuffers' own parser, which turns files to JSON and back without our reader or writer. Its opaque
/// attribute table gets the fields of CLAMP, or others.
class Serializer : public ::testing::Test {
 protected:
  static void load_schema(flatbuffers::Parser& parser, std::string_view fields) {
    std::string schema = read_text(source_folder() / "tosa/serializer/tosa.fbs");
    constexpr std::string_view kOpaque = "table Slots {";
    schema.insert(schema.find(kOpaque) + kOpaque.size(), fields);
    ASSERT_TRUE(parser.Parse(schema.c_str())) << parser.error_;
    parser.opts.indent_step = -1;
  }

  static std::string to_json(const Bytes& file) {
    flatbuffers::Parser parser;
    load_schema(parser, "min_val: [uint8]; max_val: [uint8]; nan_mode: uint32;");
    std::string json;
    EXPECT_TRUE(GenerateText(parser, file.data(), &json));
    std::erase(json, ' ');
    return json;
  }

  static Graph read_block(std::string_view block, std::string_view version = "minor_number: 0, is_draft: false") {
    flatbuffers::Parser parser;
    load_schema(parser, "flag: bool;");
    const std::string json =
        fmt::format("{{version: {{major_number: 1, {}}}, regions: [{{blocks: [{{{}}}]}}]}}", version, block);
    EXPECT_TRUE(parser.Parse(json.c_str())) << parser.error_;
    const uint8_t* start = parser.builder_.GetBufferPointer();
    return deserialize({start, start + parser.builder_.GetSize()});
  }
};

TEST_F(Serializer, WritesWhatEveryReaderAccepts) {
  const std::string json =
      to_json(serialize(tosa::parse_graph("input %x: i16[1] %const0: i16[1] = CLAMP(%x) {min_val=-2, max_val=258} %y: "
                                          "i16[1] = RESHAPE(%const0, shape[1]=1) output(%y)")));
  EXPECT_THAT(json, HasSubstr("version:{major_number:1,minor_number:0,patch_number:0,is_draft:false}"));
  EXPECT_THAT(json, HasSubstr(R"(regions:[{name:"main",blocks:[{name:"main")"));
  EXPECT_THAT(json, HasSubstr("min_val:[254,255,0,0,0,0,0,0],max_val:[2,1,0,0,0,0,0,0],nan_mode:1"));
  EXPECT_THAT(json, HasSubstr(R"({op:75,attribute_tag:75,attribute:{},inputs:[],outputs:["const1"]},{op:57)"));
  EXPECT_THAT(json, HasSubstr(R"(shapes:[{name:"const1",length:1,data:[1,0,0,0,0,0,0,0]}])"));
}

TEST_F(Serializer, ReadsWhatOtherWritersLeaveOutOrReorder) {
  // Operators in reverse, no empty attribute, no CONST operator, and a shape stored as a tensor.
  const Graph graph = read_block(R"(
    tensors: [{name: "y", type: 5, shape: [1, 1]}, {name: "s", type: 10, shape: [2], data: [1,0,0,0,0,0,0,0, 1,0,0,0,0,0,0,0]},
              {name: "t", type: 5}, {name: "c", type: 5, data: [7, 0, 0, 0]}],
    operators: [{op: 57, inputs: ["t", "s"], outputs: ["y"]}, {op: 32, inputs: ["c"], outputs: ["t"]}], outputs: ["y"])");
  EXPECT_TRUE(same_graph(graph, tosa::parse_graph(R"(
    const %c: i32[] = 7   %t: i32[] = ABS(%c)   const %s: shape[2] = 1   %y: i32[1,1] = RESHAPE(%t, %s)   output(%y))")));
}

TEST_F(Serializer, RefusesByNameWhatAGraphCannotHold) {
  EXPECT_FAILS(kUnsupported, "ARGMIN of the TOSA 1.1 draft", read_block("operators: [{op: 101}]"));
  EXPECT_FAILS(kUnsupported, "MXINT8", read_block(R"(tensors: [{name: "x", type: 18}])"));
  EXPECT_FAILS(kUnsupported, "version 1.2", read_block("", "minor_number: 2"));
}

TEST_F(Serializer, RefusesMalformedGraphs) {
  EXPECT_FAILS(kBadInput, "constant 'c': i32[] takes 4 bytes, but only 3",
               read_block(R"(tensors: [{name: "c", type: 5, data: [1,2,3]}], operators: [{op: 67, outputs: ["c"]}])"));
  EXPECT_FAILS(kBadInput, "two tensors are named 'x'",
               read_block(R"(tensors: [{name: "x", type: 5}, {name: "x", type: 5}])"));
  EXPECT_FAILS(kBadInput, "cut short",
               read_block(R"(tensors: [{name: "x", type: 5, data_offset: 8, data_size: 99999}])"));
  EXPECT_FAILS(kBadInput, "unknown operator number 4000", read_block("operators: [{op: 4000}]"));
  EXPECT_FAILS(kInvalid, "'y' is used but not declared", read_block(R"(outputs: ["y"])"));
  EXPECT_FAILS(kInvalid, "cycle",
               read_block(R"(tensors: [{name: "x", type: 5}], operators: [{op: 32, inputs: ["x"], outputs: ["x"]}])"));
}

TEST_F(Serializer, KeepsCustomOperatorsSubgraphsAndVariables) {
  const Graph graph = tosa::parse_graph(R"(
    variable "state": i8[2] = [1,2]
    input %x: i8[2]
    %a: i8[2], %b: fp32[] = CUSTOM(%x) {operator_name="mine", domain_name="a b", implementation_attrs="\x00\xff"}
    %y: i8[2] = COND_IF(%"a", %a) {
      then_graph={input %p: i8[2] %q: i8[2] = VARIABLE_READ() {name="state"} output(%q)},
      else_graph={input %r: i8[2] VARIABLE_WRITE(%r) {name="state"} %s: i8[2] = BITWISE_NOT(%r) output(%s)}}
    output(%y, %b))");
  EXPECT_EQ(print_graph(deserialize(serialize(graph))), print_graph(graph));
}

TEST_F(Serializer, AnOlderVersionNamesTheOperatorThatItCannotHold) {
  const auto written = [](const std::string& node, std::string_view version) {
    return serialize_as(tosa::parse_graph("input %x: fp16[1] input %s: i8[1] %y: " + node + " output(%y)"), version);
  };
  EXPECT_FAILS(kUnsupported, "SIN %y has no exact form in TOSA 0.90", written("fp16[1] = SIN(%x)", "0.90"));
  EXPECT_FAILS(kUnsupported, "ignoring NaN", written("fp16[1] = MAXIMUM(%x, %x) {nan_mode=IGNORE}", "0.80"));
  EXPECT_FAILS(kUnsupported, "FP8", written("fp8e5m2[1] = CAST(%x)", "0.80"));
  EXPECT_FAILS(kUnsupported, "shift must be a constant", written("fp16[1] = MUL(%x, %x, %s)", "0.80"));
  EXPECT_FAILS(kBadInput, "0.70", written("fp16[1] = ABS(%x)", "0.70"));
}

using SerializerData = WithData;

TEST_F(SerializerData, ArmsFilesSurviveWritingAndText) {
  int count = 0;
  for (const char* set : {"models", "reported"}) {
    for (const auto& folder : folders_in(data_folder() / set)) {
      const Graph graph = deserialize(formats::read_file(folder / "test.tosa"));
      EXPECT_TRUE(same_graph(graph, deserialize(serialize(graph)))) << folder;
      EXPECT_TRUE(same_graph(graph, tosa::parse_graph(print_graph(graph)))) << folder;
      ++count;
    }
  }
  EXPECT_GE(count, 25);
}

}  // namespace
}  // namespace tosafuzz::test
