#include "tosa/case.h"

#include "testing/testing.h"
#include "tosa/tensor_file.h"
#include "tosa/text.h"

namespace tosafuzz::test {
namespace {

using tosa::DType;
using tosa::load_case;
using tosa::Tensor;

class Case : public ::testing::Test {
 protected:
  void SetUp() override { save_case(folder_.path(), graph_, {a_, b_}, {a_, b_}); }

  void describe(std::string_view lists) const {
    folder_.write("desc.json", fmt::format(R"({{"tosa_file": "test.tosa", {}}})", lists));
  }

  TempFolder folder_;
  tosa::Graph graph_ = tosa::parse_graph(R"(
    input %a: i4[1]   input %b: i48[]   %x: i4[1] = IDENTITY(%a)   %y: i48[] = IDENTITY(%b)   output(%x, %y))");
  Tensor a_ = Tensor::filled({DType::kInt4, {1}}, -7);
  Tensor b_ = Tensor::filled({DType::kInt48, {}}, -(int64_t{1} << 40));
};

TEST_F(Case, IsReadFromItsFolderOrItsDescription) {
  for (const auto& path : {folder_.path(), folder_ / "desc.json"}) {
    const tosa::Case read = load_case(path);
    EXPECT_TRUE(same_graph(read.graph, graph_));
    EXPECT_THAT(read.inputs, ElementsAre(a_, b_));
    EXPECT_THAT(read.expected, ElementsAre(a_, b_));
    EXPECT_TRUE(read.has_all_inputs());
  }
}

TEST_F(Case, InputsGoByNameAndOutputsByTheDescriptionsOrder) {
  describe(R"("ifm_name": ["b", "a"], "ifm_file": ["input_1.npy", "input_0.npy"], "ofm_name": ["y", "x"])");
  write_tensor(folder_ / "expected_0.npy", b_);
  std::filesystem::remove(folder_ / "expected_1.npy");
  const tosa::Case read = load_case(folder_.path());
  EXPECT_THAT(read.inputs, ElementsAre(a_, b_));
  EXPECT_EQ(read.graph.values[read.graph.outputs[0]].name, "y");
  EXPECT_THAT(read.expected, ElementsAre(b_, std::nullopt));
}

TEST_F(Case, AnInputMayBeAbsent) {
  describe(R"("ifm_name": ["a"], "ifm_file": ["input_0.npy"], "ofm_name": ["x", "y"])");
  EXPECT_THAT(load_case(folder_.path()).inputs, ElementsAre(a_, std::nullopt));
}

TEST_F(Case, SavingOverALargerCaseLeavesNoneOfItsOutputs) {
  graph_.outputs.pop_back();
  save_case(folder_.path(), graph_, {a_, b_}, {a_});
  EXPECT_THAT(load_case(folder_.path()).expected, ElementsAre(a_));
}

TEST_F(Case, ADescriptionMayHaveAByteOrderMark) {
  folder_.write("desc.json", "\xEF\xBB\xBF" + read_text(folder_ / "desc.json") + "\r\n");
  EXPECT_THAT(load_case(folder_.path()).inputs, ElementsAre(a_, b_));
}

TEST_F(Case, MistakesAreNamed) {
  describe(R"("ifm_name": ["z"], "ifm_file": ["input_0.npy"], "ofm_name": [])");
  EXPECT_FAILS(kBadInput, "\"ifm_name\" lists 'z'", load_case(folder_.path()));
  describe(R"("ifm_name": ["a"], "ifm_file": [], "ofm_name": [])");
  EXPECT_FAILS(kBadInput, "has 1 entries, but \"ifm_file\" has 0", load_case(folder_.path()));
  describe(R"("ifm_name": [1])");
  EXPECT_FAILS(kBadInput, "must be a list of strings", load_case(folder_.path()));
  describe(",");
  EXPECT_FAILS(kBadInput, "desc.json: not valid JSON", load_case(folder_.path()));
}

TEST_F(Case, AValueMustFitItsTosaType) {
  write_tensor(folder_ / "input_0.npy", Tensor::filled({DType::kInt8, {1}}, 8));
  EXPECT_FAILS(kBadInput, "holds 8, but i4 goes from -7 to 7", load_case(folder_.path()));
}

TEST(TensorFile, NestedListsMustHaveTheTensorsShape) {
  const auto read = [](std::string_view data, const Shape& shape = {2, 3}, std::string_view end = "}") {
    const std::string text = fmt::format(R"({{"type": "int8", "data": {}{})", data, end);
    return tosa::parse_tensor({text.begin(), text.end()}, ".JSON", {DType::kInt8, shape});
  };
  for (const char* data : {"[[1, 2, 3],\r\n[4, 5, 6]]", "[[[1,2,3],[4,5,6]]]", "[1, 2, 3, 4, 5, 6]"}) {
    EXPECT_THAT(read(data).values(), ElementsAre(1, 2, 3, 4, 5, 6));
  }
  EXPECT_THAT(read("7", {}).values(), ElementsAre(7));
  EXPECT_THAT(read("[[1], [2]]", {-1, -1}).shape(), ElementsAre(2, 1));
  EXPECT_FAILS(kBadInput, "[3,2], but int8[2,3] is expected", read("[[1, 2], [3, 4], [5, 6]]"));
  for (const char* data : {"[[1, 2], [3, 4, 5, 6]]", "[[1, 2, 3], 4, 5, 6]", "[1, [2, 3, 4]]"}) {
    EXPECT_FAILS(kBadInput, "differ in length or depth", read(data));
  }
  EXPECT_FAILS(kBadInput, "cut short", read("[1, 2, 3, 4, 5, 6"));
  EXPECT_FAILS(kBadInput, "cut short", read("12", {}, ""));
  EXPECT_FAILS(kBadInput, "element 0 is '\"1\"'", read(R"(["1"])"));
  EXPECT_FAILS(kBadInput, "element 0 is '1e999'", read("1e999", {}));
}

TEST_F(Case, AreFoundAtAnyDepth) {
  save_case(folder_ / "z/deep", graph_, {a_, b_}, {a_, b_});
  EXPECT_THAT(tosa::find_cases(folder_.path()), ElementsAre(folder_.path(), folder_ / "z/deep"));
}

}  // namespace
}  // namespace tosafuzz::test
