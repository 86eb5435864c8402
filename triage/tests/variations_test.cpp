// The cases that are made of other cases: neighbours, mutants and splices.

#include "frontends/tflite.h"
#include "generators/layers/generator.h"
#include "testing/testing.h"
#include "tosa/serializer/serializer.h"
#include "tosa/verifier.h"
#include "triage/dialect.h"
#include "triage/tests/faulty.h"

namespace tosafuzz::test {
namespace {

/// Mutates generated cases, each with the one before as its partner. Returns how many mutants have more operators.
int64_t grown_mutants(const std::function<triage::TestCase(generators::Choices&)>& generate) {
  int64_t valid = 0;
  int64_t grown = 0;
  generators::SeededChoices choices(5);
  triage::TestCase partner = generate(choices);
  for (int round = 0; round < 100; ++round) {
    triage::TestCase test = generate(choices);
    for (int edit = 0; edit < 6; ++edit) {
      const auto mutant = attempt([&] { return test.dialect().mutated(test, &partner, choices); });
      if (!mutant) continue;
      // A target gets the file, so that is what must have the expected outputs.
      const tosa::Graph read = mutant->source.is_imported() ? lower(frontends::read_tflite(mutant->source.file)).graph
                                                            : tosa::deserialize(tosa::serialize(mutant->graph));
      EXPECT_TRUE(tosa::verify(read));
      EXPECT_EQ(value_or_throw(oracle::run(read, mutant->inputs, kernels::Path::kPlain)), mutant->expected);
      ++valid;
      grown += mutant->operator_count() > test.operator_count() ? 1 : 0;
    }
    partner = std::move(test);
  }
  EXPECT_GT(valid, 150);
  return grown;
}

TEST(Variations, MutatedGraphsAreValidAndSomeAreSplices) {
  EXPECT_GT(grown_mutants([](generators::Choices& choices) {
              return triage::TestCase{generate(choices, generators::Support(), {6})};
            }),
            10);
}

TEST(Variations, MutatedNetworksAreValidAndSomeAreSplices) {
  const auto generate = [](generators::Choices& choices) {
    generators::GeneratedNetwork made = generate_network(choices, 3);
    return triage::case_of(made.network, std::move(made.inputs));
  };
  EXPECT_GT(grown_mutants(generate), 3);
}

void lose_padding(tosa::Graph& graph) {
  for (tosa::Node& node : graph.nodes) {
    if (node.op == tosa::Op::kMaxPool2d) std::swap(node.attributes.pad[0], node.attributes.pad[1]);
  }
}

TEST(Variations, AWrongResultIsShownBesideTheStreamThatPasses) {
  const triage::Diagnosis diagnosis = investigated(with_pass<lose_padding>(), case_from(R"(input %x: i8[1,6,6,2]
      %y: i8[1,6,6,2] = MAX_POOL2D(%x) {kernel=[2,1], stride=[1,1], pad=[1,0,0,0]} output(%y))"))
                                          .finding.diagnosis;
  EXPECT_THAT(diagnosis.passes, ::testing::Contains("without the property 'padded' of the MAX_POOL2D"));
  EXPECT_THAT(diagnosis.stream_difference, HasSubstr("IFM_PAD_BOTTOM: 1, against 0"));
  EXPECT_THAT(diagnosis.dump, HasSubstr("pad=[0,1,0,0]"));
}

}  // namespace
}  // namespace tosafuzz::test
