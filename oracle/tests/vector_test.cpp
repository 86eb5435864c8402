// The vector path against the plain one, on each instruction set, at the sizes and values where its loops change.

#include <fmt/ranges.h>
#include <hwy/targets.h>

#include <thread>

#include "formats/limits.h"
#include "formats/noise.h"
#include "oracle/prepared.h"
#include "oracle/tests/expression.h"
#include "oracle/vector/layers.h"

namespace tosafuzz::test {
namespace {

class VectorPath : public ::testing::Test {
 protected:
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  int64_t between(int64_t min, int64_t max) { return min + static_cast<int64_t>(noise_.below(max - min + 1)); }
  int64_t one_of(const Ints& values) { return values[noise_.below(values.size())]; }

  /// A constant in the text form. A third of its values lie at the ends of the range.
  std::string constant(std::string_view dtype, const Shape& shape, int64_t min, int64_t max) {
    Ints values(element_count(shape));
    for (int64_t& value : values) {
      value = one_of({min, max, between(min, max), between(min, max), between(min, max), between(min, max)});
    }
    return fmt::format("{}[{}]=[{}]", dtype, fmt::join(shape, ","), fmt::join(values, ","));
  }

  /// Returns whether the graph is valid.
  static bool expect_same_verdict(const std::string& text) {
    const tosa::Graph graph = graph_of(text);
    const auto plain = oracle::run(graph, {}, oracle::Path::kPlain);
    EXPECT_TRUE(plain || plain.error().kind() == ErrorKind::kUnpredictable) << plain.error().message();
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      const auto vector = oracle::run(graph, {});
      const bool same =
          plain ? vector && *plain == *vector : !vector && plain.error().message() == vector.error().message();
      EXPECT_TRUE(same) << hwy::TargetName(target) << ": " << text;
      hwy::SetSupportedTargetsForTest(0);
    }
    return plain.has_value();
  }

  /// Ends with the sums in %sums, of `shape`.
  std::string convolution(Shape& shape, int64_t most_bias) {
    const bool depthwise = between(0, 1) == 1;
    const int64_t depth = one_of({1, 2, 3, 4, 8, 17, 24}), multiplier = one_of({1, 1, 2});
    const int64_t kernel = between(1, 3), stride = one_of({1, 1, 2}), dilation = one_of({1, 1, 2}), pad = between(0, 1);
    const int64_t channels = depthwise ? depth * multiplier : one_of({1, 4, 9, 16, 24, 33});
    shape = {between(1, 2), between(1, 3), one_of({1, 4, 7, 16}), channels};
    const auto input = [&](int64_t outputs) { return (outputs - 1) * stride + (kernel - 1) * dilation + 1; };
    const int64_t left = input(shape[2]) > 1 ? pad : 0, bottom = input(shape[1]) > 1 ? pad : 0;
    const Shape weights = depthwise ? Shape{kernel, kernel, depth, multiplier} : Shape{channels, kernel, kernel, depth};
    std::string text = fmt::format("%w: i8[{}] = RESHAPE({}, shape[4]=[{}])\n", fmt::join(weights, ","),
                                   constant("i8", {element_count(weights)}, -128, 127), fmt::join(weights, ","));
    const std::string image =
        constant("i8", {shape[0], input(shape[1]) - bottom, input(shape[2]) - left, depth}, -128, 127);
    const std::string bias = constant("i32", {channels}, -most_bias, most_bias);
    const Ints zero_points{one_of({-128, 127, 0, 5}), one_of({0, 0, 0, -128, 127})};
    return text + fmt::format(
                      "%sums: i32[{}] = {}({}, %w, {}, i8[1]={}, i8[1]={}) {{pad=[0,{},{},0], stride=[{},{}], "
                      "dilation=[{},{}], acc_type=i32}}\n",
                      fmt::join(shape, ","), depthwise ? "DEPTHWISE_CONV2D" : "CONV2D", image, bias, zero_points[0],
                      zero_points[1], bottom, left, stride, stride, dilation, dilation);
  }

  formats::Noise noise_{7};
};

TEST_F(VectorPath, RescaleAtEveryShiftUpToTheEndsOfItsRange) {
  int unpredictable = 0;
  for (int64_t shift = 2; shift <= 62; ++shift) {
    for (const char* mode : {"SINGLE_ROUND", "DOUBLE_ROUND"}) {
      const int64_t legal = int64_t{1} << std::min<int64_t>(shift - 1, 31);
      for (const auto [min, max] : {std::array{-legal, legal - 1},
                                    {-legal / 2, legal / 2 - 1},
                                    {-legal, std::min<int64_t>(legal, INT32_MAX)}}) {
        const int64_t channels = one_of({1, 3, 19, 67});
        const std::string values = constant("i32", {3, channels}, min, max);
        const std::string multipliers = constant("i32", {channels}, 0, INT32_MAX);
        const std::string shifts = constant("i8", {channels}, shift, std::min<int64_t>(shift + 2, 62));
        unpredictable += !expect_same_verdict(fmt::format(
            "i32[3,{}] = RESCALE({}, {}, {}, i32[1]=0, i32[1]=0) {{scale32=true, per_channel=true, rounding_mode={}}}",
            channels, values, multipliers, shifts, mode));
      }
    }
  }
  EXPECT_GT(unpredictable, 20);
  EXPECT_LE(unpredictable, 2 * 30);
}

TEST_F(VectorPath, RescaleBreaksTiesAsThePlainPathDoes) {
  Ints values;
  for (int64_t value = -70; value < 70; ++value) values.push_back(value);
  for (int shift = 30; shift < 37; ++shift) {
    for (const char* mode : {"SINGLE_ROUND", "DOUBLE_ROUND"}) {
      EXPECT_TRUE(
          expect_same_verdict(fmt::format("i8[140] = RESCALE(i8[140]=[{}], i32[1]={}, i8[1]={}, i8[1]=3, i8[1]=-4) "
                                          "{{scale32=true, rounding_mode={}}}",
                                          fmt::join(values, ","), 1 << 30, shift, mode)));
    }
  }
}

TEST_F(VectorPath, LayersWhetherOrNotTheyCanBeFused) {
  int fused = 0, unpredictable = 0;
  for (int round = 0; round < 200; ++round) {
    Shape shape;
    std::string text = convolution(shape, one_of({100, 100, 100, 1 << 30, INT32_MAX}));
    const int64_t least_shift = one_of({18, 30, 38, 38}), channels = one_of({1, shape[3]});
    const std::string multipliers = constant("i32", {channels}, 1 << 30, INT32_MAX);
    const std::string shifts = constant("i8", {channels}, least_shift, 42);
    const char* mode = between(0, 1) == 1 ? "SINGLE_ROUND" : "DOUBLE_ROUND";
    const char* outputs = between(0, 7) == 0 ? "%y, %scaled" : "%y";
    text += fmt::format(
        "%scaled: i8[{0}] = RESCALE(%sums, {1}, {2}, i32[1]=0, i8[1]=-9) {{scale32=true, per_channel={3}, "
        "rounding_mode={4}}}\n"
        "%flat: i8[{5}] = RESHAPE(%scaled, shape[1]={5})\n"
        "%y: i8[{5}] = CLAMP(%flat) {{min_val=-100, max_val=90}} output({6})",
        fmt::join(shape, ","), multipliers, shifts, channels > 1, mode, element_count(shape), outputs);
    unpredictable += !expect_same_verdict(text);
    const tosa::Graph graph = graph_of(text);
    fused += oracle::vector::Layers(graph).covers(graph.nodes.size() - 1);
  }
  EXPECT_GT(fused, 60);
  EXPECT_LT(fused, 150);
  EXPECT_GT(unpredictable, 10);
}

TEST_F(VectorPath, SumsOfTwoInt8TensorsWhetherOrNotTheyCanBeFused) {
  int fused = 0, unpredictable = 0;
  for (int round = 0; round < 60; ++round) {
    const auto rescale = [&](std::string_view to, std::string_view from, const Ints& shifts,
                             std::string_view zero_points) {
      const int64_t multiplier = between(1 << 30, INT32_MAX), shift = one_of(shifts);
      return fmt::format("{}[3,347] = RESCALE({}, i32[1]={}, i8[1]={}, {}) {{scale32=true, rounding_mode={}}}\n", to,
                         from, multiplier, shift, zero_points, one_of({0, 1}) == 0 ? "SINGLE_ROUND" : "DOUBLE_ROUND");
    };
    // The lowest shifts make a REQUIRE fail for some values, which the second tensor may not hold.
    std::string text = rescale("%a: i32", constant("i8", {3, 347}, -128, 127), {11, 11, 12, 9}, "i8[1]=-128, i32[1]=0");
    const int64_t reach = one_of({20, 127});
    text += rescale("%wide: i32", constant("i8", {3, 347}, -reach, reach), {11, 11, 11, 7}, "i8[1]=3, i32[1]=0");
    text += rescale("%b: i32", "%wide", {32, 33}, "i32[1]=0, i32[1]=0");
    text += fmt::format("%sum: i32[3,347] = {}(%a, %b)\n", round % 2 == 0 ? "ADD" : "SUB");
    text += rescale("%scaled: i8", "%sum", {51, 52, 52, 28}, "i32[1]=0, i8[1]=-20");
    text += fmt::format("%y: i8[3,347] = CLAMP(%scaled) {{min_val={}, max_val=120}} output(%y{})", one_of({-20, -128}),
                        round % 10 == 0 ? ", %b" : "");
    unpredictable += !expect_same_verdict(text);
    const tosa::Graph graph = graph_of(text);
    fused += oracle::vector::Layers(graph).covers(graph.nodes.size() - 1);
  }
  EXPECT_GT(fused, 15);
  EXPECT_GT(unpredictable, 10);
}

TEST_F(VectorPath, ClampsOfALayerApplyInTheirOrder) {
  const std::string text = R"(
      %sums: i32[1,1,3,1] = CONV2D(i8[1,1,3,1]=[-100,0,100], i8[1,1,1,1]=1, i32[1]=0, i8[1]=0, i8[1]=0)
          {pad=[0,0,0,0], stride=[1,1], dilation=[1,1], acc_type=i32}
      %a: i8[1,1,3,1] = RESCALE(%sums, i32[1]=1073741824, i8[1]=30, i32[1]=0, i8[1]=0) {scale32=true, rounding_mode=SINGLE_ROUND}
      %b: i8[1,1,3,1] = CLAMP(%a) {min_val=50, max_val=60}
      %c: i8[1,1,3,1] = CLAMP(%b) {min_val=-20, max_val=-10}
      output(%c))";
  EXPECT_THAT(value_or_throw(evaluate(text, oracle::Path::kVector)), ElementsAre(-10, -10, -10));
}

TEST_F(VectorPath, MatmulAndPools) {
  for (int round = 0; round < 30; ++round) {
    const int64_t height = between(1, 14), inner = between(1, 21), width = between(1, 40);
    const std::string a = constant("i8", {2, height, inner}, -128, 127),
                      b = constant("i8", {2, inner, width}, -128, 127);
    EXPECT_TRUE(expect_same_verdict(fmt::format("i32[2,{},{}] = MATMUL({}, {}, i8[1]={}, i8[1]={})", height, width, a,
                                                b, round * 8 - 128, round % 3 == 0 ? 127 : 0)));
    const std::string image = constant("i8", {1, 2, height, inner}, -128, 127);
    const char* window = "kernel=[2,3], stride=[1,1], pad=[0,0,1,1]";
    EXPECT_TRUE(
        expect_same_verdict(fmt::format("i8[1,1,{},{}] = MAX_POOL2D({}) {{{}}}", height, inner, image, window)));
    EXPECT_TRUE(expect_same_verdict(fmt::format(
        "i8[1,1,{},{}] = AVG_POOL2D({}, i8[1]=9, i8[1]=-3) {{{}, acc_type=i32}}", height, inner, image, window)));
  }
}

TEST_F(VectorPath, ResizeWithTheLargestWeights) {
  for (const auto& [in, sum, most] : {std::tuple{"i8", "i32", 127}, {"i16", "i48", 32767}}) {
    const std::string image = constant(in, {2, 3, 3, 19}, -most - 1, most);
    for (const auto& [out, mode] : {std::pair{sum, "BILINEAR"}, {in, "NEAREST"}}) {
      EXPECT_TRUE(expect_same_verdict(
          fmt::format("{}[2,13,9,19] = RESIZE({}, shape[4]=[2048,512,2048,768], shape[2]=[-1024,-2048], "
                      "shape[2]=[1024,0]) {{mode={}}}",
                      out, image, mode)));
    }
  }
}

TEST(Prepared, KeepsNothingFromOneRunToTheNextAndServesSeveralThreads) {
  const tosa::Graph graph = tosa::parse_graph(R"(
      input %x: i8[1,40,40,32]
      %y: i32[1,40,40,48] = CONV2D(%x, i8[48,3,3,32]=2, i32[1]=5, i8[1]=0, i8[1]=0)
          {pad=[1,1,1,1], stride=[1,1], dilation=[1,1], acc_type=i32}
      output(%y))");
  const oracle::Prepared prepared = value_or_throw(oracle::Prepared::make(graph));
  std::array<tosa::Tensor, 3> results;
  {
    std::vector<std::jthread> callers;
    callers.reserve(results.size());
    for (int k = 0; k < 3; ++k) {
      callers.emplace_back([&, k] {
        for (const int value : {-1, k + 1}) {
          const std::array inputs{tosa::Tensor::filled(graph.type(graph.inputs[0]), value)};
          results[k] = value_or_throw(prepared.run(inputs, k + 1)).front();
        }
      });
    }
  }
  for (int k = 0; k < 3; ++k) {
    // A corner's window has four positions on the input, and an inner one nine.
    EXPECT_EQ(tosa::range_of(results[k]).min, 5 + 4 * 32 * 2 * (k + 1));
    EXPECT_EQ(tosa::range_of(results[k]).max, 5 + 9 * 32 * 2 * (k + 1));
  }
  EXPECT_FAILS(kBadInput, "has 1 inputs, but 0", value_or_throw(prepared.run({})));
  EXPECT_FAILS(kInvalid, "ABS", value_or_throw(oracle::Prepared::make(graph_of("i32[2] = ABS(i32[3]=0)"))));
}

TEST(Prepared, ItsWorkingSpaceBringsNoGraphPastTheLimitOnTensors) {
  const tosa::Graph graph = tosa::parse_graph(R"(
      %y: i8[1,16,16,64] = MAX_POOL2D(i8[1,32,32,64]=7) {kernel=[2,2], stride=[2,2], pad=[0,0,0,0]} output(%y))");
  const formats::ScopedLimits limits("tensor=64K");
  EXPECT_THAT(value_or_throw(oracle::run(graph, {})).at(0).values(), ::testing::Each(7));
}

}  // namespace
}  // namespace tosafuzz::test
