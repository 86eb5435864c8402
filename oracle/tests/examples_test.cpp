// The examples that Arm published with each release of the file format, and TensorFlow's results for them.

#include <cmath>

#include "oracle/oracle.h"
#include "testing/testing.h"
#include "tosa/case.h"
#include "tosa/floats.h"
#include "tosa/tensor_file.h"
#include "tosa/verifier.h"

namespace tosafuzz::test {
namespace {

using Examples = WithData;

TEST_F(Examples, EveryFileOpensButTheOneOfNoSchema) {
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(data_folder() / "tosa")) {
    const std::filesystem::path& path = entry.path();
    if (path.filename() == "test_variable_add.tosa") {
      EXPECT_FAILS(kBadInput, "matches no published schema", tosa::load_graph(path));
    } else if (path.extension() == ".tosa") {
      EXPECT_TRUE(verify(tosa::load_case(path).graph)) << path;
      ++count;
    }
  }
  EXPECT_GE(count, 53);
}

double largest_difference(const tosa::Tensor& a, const tosa::Tensor& b) {
  double largest = 0;
  for (int64_t i = 0; i < a.size(); ++i) {
    const double difference = std::fabs(to_number(a.dtype(), a[i]) - to_number(b.dtype(), b[i]));
    largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
  }
  return largest;
}

TEST_F(Examples, GiveThePublishedResultsAlsoOnceConverted) {
  int count = 0;
  for (const std::filesystem::path& folder : tosa::find_cases(data_folder() / "tosa")) {
    const std::string name = folder.filename();
    if (!name.starts_with("flatbuffer-")) continue;
    const tosa::Case example = tosa::load_case(folder);
    std::vector<tosa::Tensor> inputs(example.inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = example.inputs[i].value_or(tosa::Tensor());
    for (const tosa::Graph& graph : {example.graph, tosa::deserialize(serialize_as(example.graph, "1.0"))}) {
      const tosa::Tensor ours = value_or_throw(oracle::run(graph, inputs)).at(0);
      const auto file = folder.parent_path() / (name.substr(name.find('-') + 1) + "_result.npy");
      EXPECT_LE(largest_difference(ours, tosa::read_tensor(file, ours.type())), 1e-4) << folder;
    }
    ++count;
  }
  EXPECT_GE(count, 49);
}

}  // namespace
}  // namespace tosafuzz::test
