#include "generators/generator.h"

#include <hwy/targets.h>

#include <set>

#include "generators/data.h"
#include "generators/draws.h"
#include "oracle/oracle.h"
#include "testing/testing.h"
#include "tosa/verifier.h"

namespace tosafuzz::test {
namespace {

using generators::GeneratedCase;
using generators::Support;
using tosa::DType;
using tosa::Graph;
using tosa::Op;
using tosa::ValueId;

/// Case `number` of `gen --seed 1`. The first 5,000 are the ones that Arm's reference model is tested on.
GeneratedCase make(uint64_t number, const Support& support = {}) {
  generators::SeededChoices choices(formats::derive_seed(1, number));
  return generate(choices, support);
}

/// Whether some operator has two different operands that stem from one result.
bool has_diamond(const Graph& graph) {
  std::vector<uint64_t> ancestors(graph.values.size());
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    uint64_t seen = 0;
    for (const ValueId id : std::set(graph.nodes[index].inputs.begin(), graph.nodes[index].inputs.end())) {
      if ((seen & ancestors[id]) != 0) return true;
      seen |= ancestors[id];
    }
    ancestors[graph.nodes[index].output()] = seen | uint64_t{1} << index;
  }
  return false;
}

bool shares_weights(const Graph& graph) {
  std::set<ValueId> weights;
  return std::ranges::any_of(graph.nodes, [&](const tosa::Node& node) {
    return info(node.op).family == tosa::Family::kConvolution && !weights.insert(node.inputs[1]).second;
  });
}

TEST(Data, IsTheSameOnEveryInstructionSet) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const DType dtype : {DType::kBool, DType::kInt8, DType::kInt16, DType::kInt32, DType::kInt48}) {
      // One short of the whole of int32 is the most values that the vector code draws from.
      const tosa::ValueRange range{info(dtype).min, info(dtype).max - (dtype == DType::kInt32 ? 1 : 0)};
      formats::Noise noise(7);
      Ints expected(1001);
      for (int64_t& value : expected) value = range.min + static_cast<int64_t>(noise.below(range.max - range.min + 1));
      const tosa::Tensor tensor = generators::uniform_tensor(7, {dtype, {1001}}, range);
      EXPECT_EQ(tensor.values(), expected) << hwy::TargetName(target);
      const auto [min, max] = std::ranges::minmax(expected);
      EXPECT_EQ(generators::extremes_of(tensor).min, min);
      EXPECT_EQ(generators::extremes_of(tensor).max, max);
      EXPECT_EQ(generators::count_ends(tensor, {min, max}),
                std::pair(std::ranges::count(expected, min), std::ranges::count(expected, max)));
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST(Generator, ReachesEveryOperatorAndTypeRow) {
  std::set<const tosa::TypeRow*> rows;
  std::set<DType> constants;
  std::set<size_t> sizes;
  for (int number = 0; number < 5000; ++number) {
    const Graph graph = make(number).graph;
    sizes.insert(graph.nodes.size());
    for (const tosa::Node& node : graph.nodes) {
      rows.insert(type_row_of(graph, node));
      for (const ValueId id : node.inputs) {
        constants.insert(graph.is_constant(id) ? graph.type(id).dtype : DType::kNone);
      }
    }
  }
  for (const auto& [op, row] : generators::all_forms()) {
    EXPECT_TRUE(rows.contains(row)) << name_of(op) << " " << name_of(row->in) << " to " << name_of(row->out);
  }
  for (const tosa::TypeRow& row : info(Op::kConst).rows) {
    EXPECT_EQ(constants.contains(row.out), tosa::is_within(row.needs, generators::kIntegerScope)) << name_of(row.out);
  }
  EXPECT_EQ(*sizes.begin(), 1);
  EXPECT_EQ(*sizes.rbegin(), 50);
}

TEST(Generator, ReachesEveryRowOfTheFloatProfileAndTheExtensions) {
  const Support support = generators::support_for(generators::kFloatScope | tosa::part::kShape);
  std::set<const tosa::TypeRow*> rows;
  for (int number = 0; number < 2500; ++number) {
    const Graph graph = make(number, support).graph;
    ASSERT_TRUE(tosa::is_within(parts_needed(graph), support.scope)) << number;
    for (const tosa::Node& node : graph.nodes) rows.insert(type_row_of(graph, node));
  }
  for (const auto& [op, row] : support.forms) {
    EXPECT_TRUE(rows.contains(row)) << name_of(op) << " " << name_of(row->in) << " to " << name_of(row->out);
  }
}

TEST(Generator, CasesAreValidLiveAndVaried) {
  int diamonds = 0;
  int shared = 0;
  int several_outputs = 0;
  for (int number = 0; number < 500; ++number) {
    const auto [graph, inputs, expected, broken_rule] = make(number);
    ASSERT_TRUE(value_or_throw(oracle::run(graph, inputs)) == expected) << number;
    const std::vector<bool> live = live_values(graph);
    ASSERT_FALSE(graph.inputs.empty());
    for (const ValueId id : graph.inputs) ASSERT_TRUE(live[id]) << number;
    diamonds += has_diamond(graph) ? 1 : 0;
    shared += shares_weights(graph) ? 1 : 0;
    several_outputs += graph.outputs.size() > 1 ? 1 : 0;
  }
  EXPECT_GT(diamonds, 150);
  EXPECT_GT(shared, 10);
  EXPECT_GT(several_outputs, 150);
}

TEST(Generator, EachOperatorCanBeMadeAlone) {
  for (const tosa::OpInfo& op : tosa::all_operators()) {
    if (op.family == tosa::Family::kDeclaration || op.family == tosa::Family::kCustom) continue;
    const Support support = generators::only_operators(std::array{op.op});
    for (int number = 0; number < 10; ++number) {
      const GeneratedCase made = make(number, support);
      EXPECT_TRUE(value_or_throw(oracle::run(made.graph, made.inputs)) == made.expected) << op.name;
      const auto count = std::ranges::count(made.graph.nodes, op.op, &tosa::Node::op);
      // Variables and assertions need others around them to show in an output.
      const bool needs_others = op.family == tosa::Family::kVariable || op.results == 0;
      EXPECT_GE(count, needs_others ? 1 : std::ssize(made.graph.nodes)) << op.name;
    }
  }
}

TEST(Generator, KeepsSomeGraphsOutsideATargetsSupport) {
  const Support support = generators::only_operators(std::array{Op::kAdd});
  int outside = 0;
  for (int number = 0; number < 200; ++number) {
    generators::SeededChoices choices(number);
    const Graph graph = generate_for_target(choices, support).graph;
    outside += std::ranges::count(graph.nodes, Op::kAdd, &tosa::Node::op) < std::ssize(graph.nodes) ? 1 : 0;
  }
  EXPECT_THAT(outside, ::testing::AllOf(::testing::Gt(20), ::testing::Lt(70)));
}

TEST(Generator, IsAFunctionOfItsChoicesEvenWhenTheyRunOut) {
  EXPECT_TRUE(same_graph(make(7).graph, make(7).graph));
  EXPECT_FALSE(same_graph(make(7).graph, make(8).graph));
  generators::ByteChoices none({});
  EXPECT_FALSE(generate(none, {}).graph.nodes.empty());
}

TEST(Data, DullMeansConstantOrMostlySaturated) {
  const auto dull = [](DType dtype, Ints values) {
    values.resize(20, values.back());
    const tosa::Tensor tensor = tosa::Tensor::of({dtype, {20}}, values);
    return generators::is_dull(tensor, range_of(tensor));
  };
  EXPECT_TRUE(dull(DType::kInt8, {5}));
  EXPECT_TRUE(dull(DType::kInt8, {1, 2, 3, 4, 5, 6, 7, 8, -128, -128, -128, -128, 127}));
  EXPECT_FALSE(dull(DType::kInt16, {1, 2, 3, 4, 5, 6, 7, 8, -128, -128, -128, -128, 127}));
  EXPECT_FALSE(dull(DType::kBool, {1, 1, 1, 1, 0}));
}

}  // namespace
}  // namespace tosafuzz::test
