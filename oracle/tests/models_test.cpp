#include <hwy/targets.h>

#include "oracle/oracle.h"
#include "oracle/prepared.h"
#include "testing/testing.h"
#include "tosa/case.h"
#include "tosa/tensor_file.h"

namespace tosafuzz::test {
namespace {

using Models = WithData;

std::vector<tosa::Tensor> run_stored(const tosa::Case& stored, oracle::Path path) {
  std::vector<tosa::Tensor> inputs;
  inputs.reserve(stored.inputs.size());
  for (const auto& input : stored.inputs) inputs.push_back(input.value_or(tosa::Tensor()));
  return value_or_throw(oracle::run(stored.graph, inputs, path));
}

/// Returns how many cases were compared.
int expect_arms_outputs(std::string_view set, oracle::Path path) {
  int count = 0;
  for (const auto& folder : folders_in(data_folder() / set)) {
    if (folder.filename().string().contains("float")) continue;
    const tosa::Case stored = tosa::load_case(folder);
    EXPECT_TRUE(std::ranges::equal(run_stored(stored, path), stored.expected, std::equal_to())) << folder;
    ++count;
  }
  return count;
}

TEST_F(Models, RealNetworksOnTheVectorPath) { EXPECT_EQ(expect_arms_outputs("models", oracle::Path::kVector), 8); }
TEST_F(Models, RealNetworksOnThePlainPath) { EXPECT_EQ(expect_arms_outputs("models", oracle::Path::kPlain), 8); }

TEST_F(Models, PreparedOnEachInstructionSetAndOnThreads) {
  for (const auto& folder : folders_in(data_folder() / "models")) {
    const tosa::Case stored = tosa::load_case(folder);
    const std::array inputs{stored.inputs.at(0).value_or(tosa::Tensor())};
    int threads = 4;
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      const oracle::Prepared prepared = value_or_throw(oracle::Prepared::make(stored.graph));
      EXPECT_TRUE(std::ranges::equal(value_or_throw(prepared.run(inputs, threads--)), stored.expected, std::equal_to()))
          << folder << " on " << hwy::TargetName(target);
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST_F(Models, CasesFromBugReports) {
  for (const oracle::Path path : {oracle::Path::kVector, oracle::Path::kPlain}) {
    EXPECT_GE(expect_arms_outputs("reported", path), 14);
    EXPECT_GE(expect_arms_outputs("vela-faults", path), 16);
  }
}

TEST_F(Models, DraftsOf11GiveTensorFlowLitesResult) {
  for (const char* version : {"refmodel_f5cd8b3", "refmodel_9131f8a"}) {
    const auto folder = data_folder() / "tosa" / version / "test_conv2d_1x1_1x32x32x8_qi8_st11_padSAME_dilat11";
    const tosa::Tensor output = run_stored(tosa::load_case(folder / "flatbuffer-tflite"), oracle::Path::kVector).at(0);
    EXPECT_TRUE(output == read_tensor(folder / "tflite_result.npy", output.type())) << version;
  }
}

}  // namespace
}  // namespace tosafuzz::test
