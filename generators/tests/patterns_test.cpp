// Styles, patterns, aimed data and feedback: each must make the kind of graph that it is for.

#include "generators/patterns.h"

#include <set>

#include "generators/emitters.h"
#include "generators/steps.h"
#include "oracle/oracle.h"
#include "testing/testing.h"
#include "tosa/text.h"
#include "tosa/verifier.h"

namespace tosafuzz::test {
namespace {

using generators::Builder;
using generators::Feature;
using generators::GeneratedCase;
using generators::Sizes;
using generators::Style;
using generators::Values;
using tosa::DType;
using tosa::Graph;
using tosa::Op;

const generators::Support kEverything;

GeneratedCase make_guided(uint64_t seed, const generators::Guidance& guidance) {
  generators::SeededChoices choices(seed);
  return generate(choices, kEverything, guidance);
}

/// Of 200 graphs.
int count_graphs(const generators::Guidance& guidance, const std::function<bool(const Graph&)>& test) {
  int count = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) count += test(make_guided(seed, guidance).graph) ? 1 : 0;
  return count;
}

std::set<std::string> features_made_by(const generators::Pattern& pattern) {
  std::set<std::string> names;
  int made = 0;
  for (uint64_t seed = 0; seed < 500; ++seed) {
    generators::SeededChoices choices(seed);
    Builder b(choices, kEverything);
    const DType type = choices.one_of({DType::kInt8, DType::kInt8, DType::kInt16, DType::kInt32, DType::kBool});
    b.try_to(50, [&] { pattern.emit(b, new_input(b, type, choices.one_of({4, 4, 4, 3, 2, 1, 0, 5}))); });
    if (b.operator_count() == 0) continue;
    ++made;
    const auto [graph, inputs, expected, broken_rule] = std::move(b).finish();
    EXPECT_TRUE(value_or_throw(oracle::run(graph, inputs, kernels::Path::kPlain)) == expected) << print_graph(graph, 8);
    for (const Feature& feature : generators::features_of(graph)) names.insert(name_of(feature));
  }
  EXPECT_GE(made, 100) << pattern.name;
  return names;
}

TEST(Patterns, EachIsValidOnAnyOperandAndMakesItsKindOfGraph) {
  const std::map<std::string_view, std::string> typical{{"decomposition", "CONV3D > RESCALE"},
                                                        {"rounding", "AVG_POOL2D > RESCALE"},
                                                        {"fusing", "RESCALE > CONV2D > RESCALE"},
                                                        {"scaled-operands", "RESCALE > SUB > RESCALE"},
                                                        {"activations", "CAST > CLAMP > TABLE"},
                                                        {"read-offset", "SLICE > CONV2D"},
                                                        {"write-offset", "RESCALE > CONCAT"},
                                                        {"reshaped-edge", "RESCALE > RESHAPE > RESCALE"},
                                                        {"unsigned-ends", "RESCALE > RESCALE"},
                                                        {"conversions", "CAST i32 bool"},
                                                        {"transposes", "TRANSPOSE > RESHAPE > MATMUL"},
                                                        {"diamond", "REVERSE > CONCAT"},
                                                        {"cascade", "MAX_POOL2D > AVG_POOL2D"},
                                                        {"block-order", "REVERSE > TABLE"},
                                                        {"many-ends", "RESCALE i32 i8"},
                                                        {"tables", "TABLE > TABLE > TABLE"},
                                                        {"shared-weights", "DEPTHWISE_CONV2D > RESCALE"},
                                                        {"folding", "RESCALE > ADD"},
                                                        {"identities", "RESIZE i8 i8"},
                                                        {"quantised-add", "RESCALE > ADD > RESCALE"},
                                                        {"residual", "CLAMP > CONV2D > RESCALE"},
                                                        {"inverted-bottleneck", "CLAMP > DEPTHWISE_CONV2D > RESCALE"},
                                                        {"squeeze-and-excite", "AVG_POOL2D > CONV2D"},
                                                        {"classifier", "CONV2D > RESCALE"},
                                                        {"softmax", "REDUCE_SUM > CLZ > SUB"},
                                                        {"attention", "RESCALE > TRANSPOSE > MATMUL"}};
  for (const auto list : {generators::stress_patterns(), generators::network_blocks()}) {
    for (const generators::Pattern& pattern : list) {
      EXPECT_TRUE(features_made_by(pattern).contains(typical.at(pattern.name))) << pattern.name;
    }
  }
}

TEST(Styles, ReachEveryRankAndTheSizesNextToPowersOfTwo) {
  std::set<int> ranks;
  std::set<int64_t> sizes;
  for (const Sizes regime : {Sizes::kRound, Sizes::kLowRank, Sizes::kHighRank, Sizes::kDeep, Sizes::kLong}) {
    for (uint64_t seed = 0; seed < 200; ++seed) {
      const Graph graph = make_guided(seed, {.most_operators = 1, .style = Style{.sizes = regime}}).graph;
      ASSERT_TRUE(tosa::verify(graph)) << print_graph(graph, 8);
      ranks.insert(graph.type(graph.inputs[0]).rank());
      for (const int64_t size : graph.type(graph.inputs[0]).shape) sizes.insert(size);
    }
  }
  EXPECT_THAT(ranks, ElementsAre(0, 1, 2, 3, 4, 5, 6));
  EXPECT_THAT(sizes, ::testing::IsSupersetOf({1, 15, 16, 17, 255, 256, 257, 65535, 65536, 65537}));
}

TEST(Styles, DecideTheOperatorsAndWhatFollowsThem) {
  const auto has_table = [](const Graph& graph) {
    return std::ranges::count(graph.nodes, Op::kTable, &tosa::Node::op) > 0;
  };
  EXPECT_EQ(count_graphs({.style = Style{.absent = {Op::kTable}}}, has_table), 0);
  EXPECT_GT(count_graphs({.style = Style{.favoured = {Op::kTable}}}, has_table),
            2 * count_graphs({.style = Style{}}, has_table));

  const auto undoes_pad = [](const Graph& graph) {
    return std::ranges::binary_search(generators::features_of(graph), Feature::of(Op::kPad, Op::kSlice));
  };
  EXPECT_GT(count_graphs({.style = Style{.kin = 50}}, undoes_pad), 3 * count_graphs({.style = Style{}}, undoes_pad));
}

TEST(AimedData, EachKindIsWithinItsRangeAndIsWhatItSays) {
  const auto draw = [](Values values) {
    Ints list = generators::aimed_tensor(3, {DType::kInt16, {50, 8}}, {-1000, 3000}, values).values();
    EXPECT_THAT(list, ::testing::Each(::testing::AllOf(::testing::Ge(-1000), ::testing::Le(3000))));
    return list;
  };
  EXPECT_THAT(draw(Values::kEnds), ::testing::IsSupersetOf({-1000, -999, -1, 0, 2999, 3000}));
  EXPECT_THAT(draw(Values::kSmall), ::testing::Each(::testing::AllOf(::testing::Ge(-8), ::testing::Le(8))));
  const auto [least, most] = std::ranges::minmax(draw(Values::kSameSign));
  EXPECT_TRUE(least >= 2500 || most <= -500);
  const Ints sparse = draw(Values::kSparse);
  for (auto four = sparse.begin(); four != sparse.end(); four += 4) EXPECT_GE(std::count(four, four + 4, 0), 2);
}

TEST(AimedData, ScalesPutValuesOnTiesAndNextToThem) {
  const auto ties = [](int aimed) {
    std::pair count{0, 0};
    for (uint64_t seed = 0; seed < 100; ++seed) {
      generators::SeededChoices choices(seed);
      Builder b(choices, kEverything, {.aimed = aimed});
      const tosa::ValueId x = b.input(generators::uniform_tensor(seed, {DType::kInt16, {256}}, {0, 30000}));
      b.try_to(1, [&] {
        const tosa::Node node = *b.producer(rescale_with(b, x, DType::kInt8, {.scale32 = true}));
        const int64_t half = int64_t{1} << (b.tensor(node.inputs[2])[0] - 1);
        const auto distance = [&](int64_t value) { return half - value * b.tensor(node.inputs[1])[0] % (2 * half); };
        count.first += std::ranges::count(b.tensor(x).values(), 0, distance) > 0 ? 1 : 0;
        count.second += distance(b.range(x).max) != 0 && std::abs(distance(b.range(x).max)) <= 30000 ? 1 : 0;
      });
    }
    return count;
  };
  EXPECT_GT(ties(100).first, 2 * ties(0).first);
  EXPECT_GT(ties(100).second, 10 + ties(0).second);
}

TEST(AimedData, OtherInputsAreValidOrRefused) {
  int made = 0;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const GeneratedCase first = make_guided(seed, {});
    const auto other = other_inputs(first, value_or_throw(oracle::Prepared::make(first.graph)), Values::kEnds, seed);
    if (!other) continue;
    made += other->inputs != first.inputs ? 1 : 0;
    EXPECT_TRUE(value_or_throw(oracle::run(first.graph, other->inputs, kernels::Path::kPlain)) == other->expected);
  }
  EXPECT_GT(made, 60);
}

TEST(Features, AreRowsPairsAndTriples) {
  const Graph graph = tosa::parse_graph(R"(input %x: i32[2] %a: i32[2] = ABS(%x) %b: i32[2] = CLZ(%x)
      %c: i32[2] = SUB(%a, %b) %d: i8[2] = CAST(%c) output(%d))");
  std::vector<std::string> names;
  for (const Feature& feature : generators::features_of(graph)) names.push_back(name_of(feature));
  EXPECT_THAT(names,
              ::testing::UnorderedElementsAre("ABS i32 i32", "CLZ i32 i32", "SUB i32 i32", "CAST i32 i8", "ABS > SUB",
                                              "CLZ > SUB", "SUB > CAST", "ABS > SUB > CAST", "CLZ > SUB > CAST"));
  names.clear();
  for (const Feature& feature : possible_features(generators::only_operators(std::array{Op::kAbs, Op::kEqual}))) {
    names.push_back(name_of(feature));
  }
  EXPECT_THAT(names, ::testing::UnorderedElementsAre("ABS i32 i32", "EQUAL i32 bool", "ABS > ABS", "ABS > EQUAL",
                                                     "ABS > ABS > ABS", "ABS > ABS > EQUAL"));
}

TEST(Features, FeedbackReachesMorePairs) {
  const auto pairs_reached = [](bool steered) {
    generators::Tally seen;
    int pairs = 0;
    for (uint64_t seed = 0; seed < 400; ++seed) {
      const Graph graph = make_guided(seed, {.style = Style{}, .seen = steered ? &seen : nullptr}).graph;
      for (const Feature& feature : generators::features_of(graph)) {
        pairs += feature.length == 2 && seen.count(feature) == 0 ? 1 : 0;
        seen.add(feature);
      }
    }
    return pairs;
  };
  EXPECT_GT(pairs_reached(true), pairs_reached(false) * 11 / 10);
}

}  // namespace
}  // namespace tosafuzz::test
