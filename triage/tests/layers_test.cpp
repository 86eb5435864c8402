// Builds that vendors have published, against the models that they were made from.

#include "frontends/sources/source.h"
#include "generators/data.h"
#include "oracle/oracle.h"
#include "targets/runtime/simulated.h"
#include "testing/testing.h"
#include "triage/layers/comparison.h"

namespace tosafuzz::test {
namespace {

using Pairs = WithData;

triage::TestCase original_of(const std::string& pair) {
  const char* name = pair.contains("kws")      ? "zoo_kws_micronet_m"
                     : pair.contains("person") ? "tflm_person_detect"
                     : pair.contains("yolo")   ? "yolo_fastest_face"
                                               : "zoo_rnnoise";
  frontends::Model model = frontends::load_model(data_folder() / "tflite" / name / "model.tflite");
  const std::vector<tosa::Tensor> inputs = generators::complete_inputs(model, 0);
  return {{model.graph, inputs, value_or_throw(oracle::run(model.graph, inputs))}, std::move(model.source)};
}

TEST_F(Pairs, EachBuildAgreesWithItsOriginal) {
  int count = 0;
  for (const std::filesystem::path& folder : folders_in(data_folder() / "ethosu")) {
    if (!folder.filename().string().starts_with("pair_")) continue;
    const triage::Outcome outcome = judge(*targets::make_precompiled(folder / "model_vela.tflite"),
                                          original_of(folder.filename()), kernels::Path::kVector);
    EXPECT_EQ(outcome.kind, triage::Kind::kAgreed) << folder << outcome.detail;
    ++count;
  }
  EXPECT_EQ(count, 12);
}

/// Adds to the first bias of a layer. A U55's record for a channel begins with 40 bits of it.
Bytes with_other_bias(Bytes compiled, int64_t bias, int64_t change) {
  Bytes record;
  append_le(record, bias, 5);
  const auto found = std::ranges::search(compiled, record);
  if (found.empty()) fail(ErrorKind::kInternal, "the build does not hold the bias {}", bias);
  store(found.data(), static_cast<int32_t>(bias + change));
  return compiled;
}

TEST_F(Pairs, AChangedBiasIsTracedToItsLayer) {
  const triage::TestCase test = original_of("kws");
  const formats::tflite::Subgraph model = formats::tflite::parse(test.source.file).subgraphs.front();
  const Bytes compiled = formats::read_file(data_folder() / "ethosu/pair_kws_micronet_m_u55_128/model_vela.tflite");
  EXPECT_FALSE(compare_layers(test, compiled).first);
  for (const size_t index : {0, 3, 6, 10}) {
    const formats::tflite::Operator& layer = model.operators[index];
    const auto bias = load<int32_t>(model.tensors[layer.inputs[2]].data.data());
    const triage::LayerComparison comparison = compare_layers(test, with_other_bias(compiled, bias, 30000));
    EXPECT_EQ(comparison.location.tensor, model.tensors[layer.outputs[0]].name) << index;
    EXPECT_FALSE(comparison.is_rounding_step()) << index;
  }
}

}  // namespace
}  // namespace tosafuzz::test
