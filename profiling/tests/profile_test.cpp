#include "profiling/profile.h"

#include "generators/data.h"
#include "oracle/oracle.h"
#include "profiling/views.h"
#include "testing/testing.h"
#include "tosa/text.h"

namespace tosafuzz::test {
namespace {

using Json = nlohmann::json;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Json profile_of_pools(const std::string& target, const std::string& system = {}) {
  triage::TestCase test{{tosa::parse_graph(R"(
    input %x: i8[1,32,32,16]
    %first: i8[1,30,30,16] = MAX_POOL2D(%x) {kernel=[3,3], stride=[1,1], pad=[0,0,0,0]}
    %second: i8[1,15,15,16] = MAX_POOL2D(%first) {kernel=[2,2], stride=[2,2], pad=[0,0,0,0]}
    output(%second))")}};
  test.inputs = {generators::uniform_tensor(1, test.graph.type(test.graph.inputs.front()), {-128, 127})};
  test.expected = value_or_throw(oracle::run(test.graph, test.inputs));
  Json profile = profiling::profile_model(*targets::make_target(target), test, {system});
  profile["name"] = "pools";
  return profile;
}

TEST(Profile, NamesTheLayersAndCountsWhatTheyWrite) {
  const Json profile = profile_of_pools("builtin");
  std::vector<std::string> layers;
  for (const Json& layer : profile["layers"]) {
    layers.push_back(Json({layer["operation"], layer["tensor"], layer["elements"]}).dump());
  }
  EXPECT_THAT(layers, ElementsAre(R"(["POOL MAX 3x3","first",14400])", R"(["POOL MAX 2x2 stride 2x2","second",3600])"));
  EXPECT_EQ(profile["npu"], "ethos-u55-128");
  EXPECT_EQ(profile["sram_write_beats"], (14400 + 3600) / 8);
  EXPECT_EQ(profile["ext_write_beats"], 0);
  EXPECT_DOUBLE_EQ(profile["seconds"].get<double>(), profile["cycles"].get<double>() / 500e6);
  EXPECT_LT(profile_of_pools("builtin", "corstone-310")["cycles"], profile["cycles"]);
  EXPECT_GT(profile_of_pools("builtin:npu=ethos-u55-32")["cycles"], profile["cycles"]);
  EXPECT_FAILS(kUnsupported, "no build for an Ethos-U", profile_of_pools("oracle"));
}

TEST(Profile, EveryViewSaysThatItIsAnEstimate) {
  const Json builds = Json::array({profile_of_pools("builtin"), {{"name", "other"}, {"error", "it refuses"}}});
  for (const std::string& view :
       {profiling::to_text(builds), profiling::to_page(builds), profiling::to_trace(builds)}) {
    EXPECT_THAT(view, HasSubstr("The cycles are an estimate"));
  }
  EXPECT_THAT(profiling::to_text(builds), HasSubstr("build 2: other\n  it refuses"));
}

}  // namespace
}  // namespace tosafuzz::test
