#include "frontends/tflite.h"

#include <cmath>

#include "frontends/lowering.h"
#include "frontends/sources/source.h"
#include "oracle/oracle.h"
#include "testing/testing.h"
#include "tosa/floats.h"
#include "tosa/tensor_file.h"

namespace tosafuzz::test {
namespace {

namespace fs = std::filesystem;
using frontends::LayerKind;
using Import = WithData;

std::vector<tosa::Tensor> outputs_of(const fs::path& file, const std::vector<std::string>& files) {
  const frontends::Model model = frontends::load_model(file, {.inputs = files});
  std::vector<tosa::Tensor> inputs(model.inputs.size());
  std::ranges::transform(model.inputs, inputs.begin(),
                         [](const auto& input) { return input.value_or(tosa::Tensor()); });
  return value_or_throw(oracle::run(model.graph, inputs));
}

std::vector<std::string> numbered(const fs::path& folder, std::string_view stem, std::string_view ending) {
  std::vector<std::string> files;
  while (fs::exists(folder / fmt::format("{}{}{}", stem, files.size(), ending))) {
    files.push_back(folder / fmt::format("{}{}{}", stem, files.size(), ending));
  }
  return files;
}

TEST_F(Import, GivesEveryPublishedOutput) {
  int count = 0;
  for (const fs::path& folder : folders_in(data_folder() / "tflite")) {
    const std::vector<std::string> expected = numbered(folder, "expected", ".bin");
    if (expected.empty()) continue;
    const std::vector<tosa::Tensor> outputs = outputs_of(folder / "model.tflite", numbered(folder, "input", ".bin"));
    ASSERT_EQ(outputs.size(), expected.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      EXPECT_TRUE(outputs[i] == tosa::read_tensor(expected[i], outputs[i].type())) << folder;
    }
    ++count;
  }
  EXPECT_EQ(count, 74);
}

TEST_F(Import, FloatModelsGiveTheirPublishedResults) {
  for (const char* name : {"test_add_1x4x4x4_f32", "test_conv2d_1x1_1x32x32x8_f32_st11_padSAME_dilat11"}) {
    const fs::path folder = data_folder() / "tosa/refmodel_v0.80.0" / name;
    const tosa::Tensor ours = outputs_of(folder / "model.tflite", numbered(folder, "placeholder_", ".npy")).at(0);
    const tosa::Tensor theirs = tosa::read_tensor(folder / "tflite_result.npy", ours.type());
    EXPECT_THAT(numbers_of(ours), ::testing::Pointwise(::testing::DoubleNear(1e-4), numbers_of(theirs)));
  }
}

TEST_F(Import, WritingAModelAgainKeepsItsMeaning) {
  for (const char* name : {"tflm_person_detect", "zoo_rnnoise", "seanet_transpose_conv0", "seanet_strided_slice0",
                           "coral_mobilenet_v1_025"}) {
    const frontends::Lowered first =
        lower(frontends::read_tflite(formats::read_file(data_folder() / "tflite" / name / "model.tflite")));
    EXPECT_TRUE(same_graph(first.graph, lower(frontends::read_tflite(write_tflite(first.network))).graph)) << name;
  }
}

TEST_F(Import, AnOpenBatchSizeComesFromTheInput) {
  const TempFolder folder;
  const fs::path model = data_folder() / "tflite/tflm_hello_world/model.tflite";
  const Ints both = outputs_of(model, {folder.write("both.bin", "\x10\x70")}).at(0).values();
  EXPECT_THAT(both, ElementsAre(outputs_of(model, {folder.write("a.bin", "\x10")}).at(0)[0],
                                outputs_of(model, {folder.write("b.bin", "\x70")}).at(0)[0]));
}

TEST_F(Import, AShapeThatIsAnInputMustBeTheStatedOne) {
  const TempFolder folder;
  const fs::path model = data_folder() / "tflite/seanet_transpose_conv0/model.tflite";
  EXPECT_TRUE(frontends::load_model(model).inputs[0].has_value());
  EXPECT_FAILS(kUnsupported, "but only the file's own",
               outputs_of(model, {folder.write("shape.bin", std::string(16, '\0'))}));
}

TEST(Lowering, ListsAllThatItCannotTakeInOneMessage) {
  frontends::Network network{.inputs = {0}, .outputs = {4}};
  network.tensors.resize(5, {"t", frontends::kInt32, {2}});
  network.layers = {{LayerKind{52}, {0}, {1}},
                    {LayerKind::kTanh, {1}, {2}},
                    {LayerKind{52}, {2}, {3}},
                    {LayerKind::kCustom, {3}, {4}, {}, "mine"}};
  EXPECT_FAILS(kUnsupported, "BIDIRECTIONAL_SEQUENCE_LSTM (2 times); CUSTOM 'mine'; TANH on int32", lower(network));
}

Ints lone_layer(LayerKind kind, const std::vector<frontends::TensorInfo>& operands, const frontends::TensorInfo& result,
                frontends::Rounding rounding = frontends::Rounding::kVela, const frontends::Options& options = {}) {
  frontends::LayerBuilder builder;
  std::vector<frontends::TensorId> ids(operands.size());
  std::ranges::transform(operands, ids.begin(), [&](const auto& operand) { return builder.constant(operand); });
  builder.output(builder.add(kind, ids, options, {result}).front());
  return value_or_throw(oracle::run(lower(builder.network(), rounding).graph, {})).front().values();
}

TEST(Lowering, TheTwoTablesRoundADenseLayerDifferently) {
  // 5/4 is 2.5 after the first of two roundings, and so 3 and then 2. -6/4 is a tie.
  const std::vector operands{frontends::constant_of(frontends::kInt8, {2, 1}, Ints{5, -6}, {{1}, {0}}),
                             frontends::constant_of(frontends::kInt8, {1, 1}, Ints{1}, {{1}, {0}})};
  const frontends::TensorInfo result{"y", frontends::kInt8, {}, {{4}, {0}}};
  EXPECT_THAT(lone_layer(LayerKind::kFullyConnected, operands, result), ElementsAre(2, -2));
  EXPECT_THAT(lone_layer(LayerKind::kFullyConnected, operands, result, frontends::Rounding::kLitert),
              ElementsAre(1, -2));
}

TEST(Lowering, TheTwoTablesRoundASumDifferently) {
  // Vela's reader gives SUM the rounding of a pool: once, and halves go up.
  const std::vector operands{frontends::constant_of(frontends::kInt8, {2, 2}, Ints{2, 3, -2, -4}, {{1}, {0}}),
                             frontends::constant_of(frontends::kInt32, {1}, Ints{1})};
  const frontends::TensorInfo result{"y", frontends::kInt8, {}, {{4}, {0}}};
  EXPECT_THAT(lone_layer(LayerKind::kSum, operands, result), ElementsAre(1, -1));
  EXPECT_THAT(lone_layer(LayerKind::kSum, operands, result, frontends::Rounding::kLitert), ElementsAre(2, -2));
}

TEST(Lowering, EachChannelNeedsItsBias) {
  const std::vector operands{frontends::constant_of(frontends::kInt8, {1, 1}, Ints{5}, {{1}, {0}}),
                             frontends::constant_of(frontends::kInt8, {2, 1}, Ints{1, 2}, {{1}, {0}}),
                             frontends::constant_of(frontends::kInt32, {1}, Ints{3})};
  EXPECT_FAILS(kBadInput, "1 biases for 2 channels",
               lone_layer(LayerKind::kFullyConnected, operands, {"y", frontends::kInt8, {}, {{1}, {0}}}));
}

TEST(Lowering, PlainIntegersArePaddedWithZero) {
  const std::vector operands{frontends::constant_of(frontends::kInt8, {1}, Ints{5}),
                             frontends::constant_of(frontends::kInt32, {1, 2}, Ints{1, 0})};
  EXPECT_THAT(lone_layer(LayerKind::kPad, operands, {"y", frontends::kInt8, {}, {{1}, {9}}}), ElementsAre(0, 5));
}

TEST(Reading, ZeroPointsGoWithScales) {
  const auto read = [](const Quantization& quantization) {
    return frontends::network_of({.subgraphs = {{.tensors = {{"x", frontends::kInt8, {2}, {}, quantization}}}}})
        .tensors.at(0);
  };
  EXPECT_EQ(read({{1}, {7}}).zero_point(), 7);
  EXPECT_EQ(read({{}, {7}}).zero_point(), 0);
  EXPECT_FAILS(kBadInput, "'x' has 1 scales, but 0 zero points", read({{1}, {}}));
}

TEST(Lowering, PackTakesOnlyEqualShapes) {
  const std::vector operands{frontends::constant_of(frontends::kInt32, {2, 1}, Ints{1, 2}),
                             frontends::constant_of(frontends::kInt32, {1, 2}, Ints{1, 2})};
  EXPECT_FAILS(kBadInput, "operand 1 is [1,2]", lone_layer(LayerKind::kPack, operands, {"y", frontends::kInt32}));
}

TEST(Lowering, QuantizingFloatsDividesAndRoundsAwayFromZero) {
  constexpr float kScale = 0.0123F;
  std::vector<float> numbers{-INFINITY, INFINITY};
  Ints right{-128, 127};
  for (int step = -140; step < 140; ++step) {
    const float tie = (static_cast<float>(step) + 0.5F) * kScale;
    for (const float x : {std::nextafter(tie, -9.F), tie, std::nextafter(tie, 9.F)}) {
      numbers.push_back(x);
      right.push_back(std::clamp(std::lround(x / kScale) + 3, -128L, 127L));
    }
  }
  EXPECT_EQ(lone_layer(LayerKind::kQuantize, {frontends::constant_of({std::ssize(numbers)}, numbers)},
                       {"y", frontends::kInt8, {}, {{kScale}, {3}}}),
            right);
}

TEST(Lowering, StridedSliceIndexesAsNumPyDoes) {
  const auto list = [](const Ints& values) {
    return frontends::constant_of(frontends::kInt32, {std::ssize(values)}, values);
  };
  const frontends::TensorInfo x = frontends::constant_of(frontends::kInt32, {2, 3}, Ints{0, 1, 2, 3, 4, 5});
  const auto sliced = [&](const Ints& begin, const Ints& end, const Ints& step, const frontends::Options& masks) {
    return lone_layer(LayerKind::kStridedSlice, {x, list(begin), list(end), list(step)}, {"y", frontends::kInt32},
                      frontends::Rounding::kVela, masks);
  };
  // x[-1, ::-2] and x[None, ..., 1:99]
  EXPECT_THAT(sliced({-1, 0}, {0, 0}, {1, -2}, {.begin_mask = 2, .end_mask = 2, .shrink_mask = 1}), ElementsAre(5, 3));
  EXPECT_THAT(sliced({0, 0, 1}, {0, 0, 99}, {1, 1, 1}, {.ellipsis_mask = 2, .new_axis_mask = 1}),
              ElementsAre(1, 2, 4, 5));
}

}  // namespace
}  // namespace tosafuzz::test
