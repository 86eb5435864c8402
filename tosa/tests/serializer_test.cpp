#include "tosa/serializer/serializer.h"

#include <flatbuffers/idl.h>

#include "formats/file.h"
#include "testing/testing.h"
#include "tosa/text.h"
#include "tosa/verifier.h"

namespace tosafuzz::test {
namespace {

using tosa::deserialize;
using tosa::Graph;

/// Our schema in FlatBuffers' own parser, which turns files to JSON and back without our reader or writer.
class Serializer : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(schema_.Parse(read_text(source_folder() / "tosa/serializer/tosa.fbs").c_str())) << schema_.error_;
    schema_.opts.indent_step = -1;
  }

  std::string to_json(const Bytes& file) {
    std::string json;
    EXPECT_TRUE(GenerateText(schema_, file.data(), &json));
    std::erase(json, ' ');
    return json;
  }

  Graph read_block(std::string_view block, std::string_view version = "major_number: 1, minor_number: 0") {
    const std::string json = fmt::format("{{version: {{{}}}, regions: [{{blocks: [{{{}}}]}}]}}", version, block);
    EXPECT_TRUE(schema_.Parse(json.c_str())) << schema_.error_;
    const uint8_t* start = schema_.builder_.GetBufferPointer();
    return deserialize({start, start + schema_.builder_.GetSize()});
  }

  flatbuffers::Parser schema_;
};

TEST_F(Serializer, TheSchemaAndTheOperatorTableAgree) {
  const auto& members = schema_.enums_.Lookup("tosafuzz.tosa.wire.Attribute")->Vals();
  ASSERT_EQ(members.size(), 1 + tosa::all_operators().size());
  for (size_t number = 1; number < members.size(); ++number) {
    const tosa::OpInfo& op = tosa::all_operators()[number - 1];
    EXPECT_EQ(static_cast<size_t>(op.op), number);
    EXPECT_EQ(members[number]->name, op.name);
    std::vector<std::string_view> in_schema;
    for (const flatbuffers::FieldDef* field : members[number]->union_type.struct_def->fields.vec) {
      if (!field->name.starts_with("draft_")) in_schema.emplace_back(field->name);
    }
    EXPECT_TRUE(std::ranges::equal(in_schema, op.attributes, {}, {}, &tosa::AttributeField::name)) << op.name;
  }
}

TEST_F(Serializer, WritesWhatEveryReaderAccepts) {
  const std::string json =
      to_json(serialize(tosa::parse_graph("input %x: i16[1] %const0: i16[1] = CLAMP(%x) {min_val=-2, max_val=258} %y: "
                                          "i16[1] = RESHAPE(%const0, shape[1]=1) output(%y)")));
  EXPECT_THAT(json, HasSubstr("version:{major_number:1,minor_number:0,patch_number:0,is_draft:false}"));
  EXPECT_THAT(json, HasSubstr(R"(regions:[{name:"main",blocks:[{name:"main")"));
  EXPECT_THAT(json, HasSubstr("min_val:[254,255,0,0,0,0,0,0],max_val:[2,1,0,0,0,0,0,0],nan_mode:1"));
  EXPECT_THAT(json,
              HasSubstr(R"({op:75,attribute_type:"CONST_SHAPE",attribute:{},inputs:[],outputs:["const1"]},{op:57)"));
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
  EXPECT_FAILS(kUnsupported, "WHILE_LOOP", read_block("operators: [{op: 71}]"));
  EXPECT_FAILS(kUnsupported, "unsigned CAST",
               read_block("operators: [{op: 65, attribute_type: CAST, attribute: {draft_input_unsigned: true}}]"));
  EXPECT_FAILS(kUnsupported, "version 0.80", read_block("", "major_number: 0, minor_number: 80"));
  EXPECT_FAILS(kUnsupported, "version 1.2", read_block("", "major_number: 1, minor_number: 2"));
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

TEST_F(SerializerData, AnOldLayoutIsNeverTakenForAValidOrAnInvalidGraph) {
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(data_folder() / "tosa")) {
    const std::string path = entry.path();
    if (!path.ends_with(".tosa") || path.contains("_9131f8a") || path.contains("_f5cd8b3") || path.contains("spirv")) {
      continue;
    }
    const Result<void> verdict = attempt([&] { value_or_throw(verify(deserialize(formats::read_file(path)))); });
    ASSERT_FALSE(verdict) << path;
    EXPECT_THAT(verdict.error().kind(), ::testing::AnyOf(ErrorKind::kUnsupported, ErrorKind::kBadInput)) << path;
    ++count;
  }
  EXPECT_GE(count, 40);
}

}  // namespace
}  // namespace tosafuzz::test
