// The vector path for floats against the plain one: values and error bounds must have the same bits.

#include <hwy/targets.h>

#include "formats/noise.h"
#include "oracle/interpreter.h"
#include "testing/testing.h"
#include "tosa/floats.h"
#include "tosa/text.h"
#include "tosa/verifier.h"

namespace tosafuzz::test {
namespace {

class FloatVectorPath : public ::testing::Test {
 protected:
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  int64_t below(int64_t count) { return static_cast<int64_t>(noise_.below(count)); }

  /// `rarity` says how seldom an element is 0, near an end of the format, or no number. With 0, none is.
  tosa::Tensor drawn(const tosa::TensorType& type, int64_t rarity) {
    const tosa::FloatFormat& format = format_of(type.dtype);
    const std::array<double, 9> special{
        0, 0, 1, 0.5, format.normal_min, format.normal_min / 4, format.normal_max, INFINITY, NAN};
    const int64_t kinds = std::array{4, 5, 6, 7, 9}[below(5)];
    const double scale =
        std::array{1.0, 1.0, 1.0, 8 * format.normal_min, format.normal_max / 64}[rarity == 0 ? 0 : below(5)];
    std::vector<double> numbers(type.size());
    for (double& x : numbers) {
      x = rarity > 0 && below(rarity) == 0 ? special[below(kinds)]
                                           : scale * static_cast<double>(below(1 << 24)) * 0x1p-23;
      x = below(2) == 0 ? x : -x;
    }
    return tensor_of_numbers(type, numbers);
  }

  /// Every value of the graph is an output. Inputs named %w... are the weights, which are mostly ordinary.
  void expect_same_bits(const std::string& text) {
    tosa::Graph graph = tosa::parse_graph(text);
    for (const tosa::Node& node : graph.nodes) graph.outputs.push_back(node.output());
    value_or_throw(verify(graph));
    for (int round = 0; round < 12; ++round) {
      std::vector<tosa::Tensor> inputs;
      for (const tosa::ValueId id : graph.inputs) {
        const bool is_ordinary = round == 0 || (graph.values[id].name[0] == 'w' && round % 4 != 0);
        inputs.push_back(drawn(graph.type(id), is_ordinary ? 0 : 2 << below(8)));
      }
      const auto run = [&](oracle::Path path) {
        return oracle::Interpreter({}, {.path = path, .bounds = true}).run(graph, inputs);
      };
      const std::vector<oracle::Bounded> plain = run(oracle::Path::kPlain);
      for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        const std::vector<oracle::Bounded> vector = run(oracle::Path::kVector);
        hwy::SetSupportedTargetsForTest(0);
        for (size_t k = 0; k < plain.size(); ++k) {
          SCOPED_TRACE(
              fmt::format("{}, round {}, %{}", hwy::TargetName(target), round, graph.values[graph.outputs[k]].name));
          ASSERT_TRUE(plain[k].value == vector[k].value);
          ASSERT_EQ(bits_of(plain[k].bounds), bits_of(vector[k].bounds));
        }
      }
    }
  }

 private:
  static Ints bits_of(const oracle::BoundsPtr& bounds) {
    Ints bits;
    for (const oracle::Span& span : bounds ? bounds->spans : oracle::Spans()) {
      bits.insert(bits.end(), {std::bit_cast<int64_t>(span.low), std::bit_cast<int64_t>(span.high), span.nan ? 1 : 0});
    }
    return bits;
  }

  formats::Noise noise_{5};
};

TEST_F(FloatVectorPath, ABlockOfMobileNet) {
  for (const char* type : {"fp32", "fp16", "bf16"}) {
    for (const bool is_local : {false, true}) {
      expect_same_bits(fmt::format(R"(
          input %x: {0}[2,4,5,3] input %w1: {0}[9,2,3,3] input %w2: {0}[3,3,9,2] input %w3: {0}[3,1,1,18]
          input %w4: {0}[9] input %w5: {0}[1] const %zero: {0}[1] = 0
          %a: {0}[2,4,5,9] = CONV2D(%x, %w1, %w4, %zero, %zero) {{pad=[1,0,2,2], stride=[1,1], dilation=[1,2], {1}}}
          %b: {0}[2,4,5,9] = CLAMP(%a) {{min_val=0, max_val=6, nan_mode={2}}}
          %c: {0}[2,4,5,18] = DEPTHWISE_CONV2D(%b, %w2, %w5, %zero, %zero) {{pad=[1,1,1,1], stride=[1,1], dilation=[1,1], {1}}}
          %d: {0}[2,4,5,3] = CONV2D(%c, %w3, %w5, %zero, %zero) {{pad=[0,0,0,0], stride=[1,1], dilation=[1,1], {1}}}
          %e: {0}[2,4,5,3] = ADD(%d, %x)
          %f: {0}[2,4,5,3] = SUB(%x, %e)
          output(%x))",
                                   type, fmt::format("acc_type=fp32, local_bound={}", is_local),
                                   is_local ? "IGNORE" : "PROPAGATE"));
    }
  }
}

TEST_F(FloatVectorPath, ElementwiseOperatorsOnExactOperands) {
  for (const char* ends : {"min_val=-0.0, max_val=0.0", "min_val=-1, max_val=-0.0", "min_val=-inf, max_val=1e-40",
                           "min_val=0.5, max_val=inf"}) {
    for (const char* mode : {"IGNORE", "PROPAGATE"}) {
      expect_same_bits(fmt::format(R"(input %x: fp32[131] input %y: fp32[131]
          %a: fp32[131] = ADD(%x, %y) %b: fp32[131] = SUB(%x, %y) %c: fp32[131] = MUL(%x, %y, i8[1]=0)
          %d: fp32[131] = CLAMP(%x) {{{0}, nan_mode={1}}} %e: fp32[131] = CLAMP(%b) {{{0}, nan_mode={1}}}
          %f: fp32[131] = SUB(%e, %d) output(%x))",
                                   ends, mode));
    }
  }
}

TEST_F(FloatVectorPath, TheOtherProducts) {
  expect_same_bits(R"(
      input %x: fp32[1,3,4,5] input %w1: fp32[6,3,2,5] input %w2: fp32[1] input %w3: fp32[2,2,2,1,6] input %y: fp32[2,2,37]
      const %zero: fp32[1] = 0
      %a: fp32[1,7,12,6] = TRANSPOSE_CONV2D(%x, %w1, %w2, %zero, %zero) {out_pad=[1,-1,0,1], stride=[2,3], acc_type=fp32}
      %b: fp32[1,7,3,4,6] = RESHAPE(%a, shape[5]=[1,7,3,4,6])
      %c: fp32[1,7,2,4,2] = CONV3D(%b, %w3, %w2, %zero, %zero) {pad=[1,0,0,0,0,0], stride=[1,1,1], dilation=[1,1,1], acc_type=fp32}
      %d: fp32[2,28,2] = RESHAPE(%c, shape[3]=[2,28,2])
      %e: fp32[2,28,37] = MATMUL(%d, %y, %zero, %zero)
      output(%x))");
}

}  // namespace
}  // namespace tosafuzz::test
