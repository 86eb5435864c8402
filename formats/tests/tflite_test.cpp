#include "formats/tflite.h"

#include "formats/file.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

namespace tflite = formats::tflite;
using TfliteData = WithData;

TEST_F(TfliteData, ReadsAPublishedModel) {
  const Bytes file = formats::read_file(data_folder() / "ethosu/arm_cnn_small_u55_32/model_vela.tflite");
  const tflite::Subgraph model = tflite::parse(file).subgraphs.front();
  // As Vela's own bindings read it.
  ASSERT_EQ(model.operators.size(), 1);
  EXPECT_EQ(model.operators[0].custom_name, "ethos-u");
  EXPECT_THAT(model.operators[0].inputs, ElementsAre(2, 3, 4, 5, 1));
  EXPECT_EQ(model.tensors[1].name, "input");
  EXPECT_THAT(model.tensors[1].shape, ElementsAre(1, 490));
  EXPECT_THAT(model.tensors[1].quantization.zero_points, ElementsAre(102));
  EXPECT_EQ(model.tensors[3].data.size(), 71904);
}

TEST(Tflite, RefusesAnIndexThatLeadsNowhere) {
  const tflite::Model model{{{.tensors = {{"x", {'i', 1}, {1}}}, .inputs = {1}}}};
  EXPECT_FAILS(kBadInput, "lacks tensor 1", tflite::parse(tflite::write(model)));
}

TEST(Tflite, AlignsConstantsForTheDriver) {
  const Bytes data{1, 2, 3};
  const Bytes file =
      tflite::write({.subgraphs = {{.tensors = {{"a", {'u', 1}, {3}, data}, {"b", {'u', 1}, {3}, data}}}}});
  const tflite::Subgraph model = tflite::parse(file).subgraphs.front();
  ASSERT_EQ(model.tensors.size(), 2);
  for (const tflite::Tensor& tensor : model.tensors) EXPECT_EQ((tensor.data.data() - file.data()) % 16, 0);
}

}  // namespace
}  // namespace tosafuzz::test
