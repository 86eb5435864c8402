#include "generators/invalid.h"

#include <set>

#include "generators/mutations.h"
#include "testing/testing.h"
#include "tosa/serializer/serializer.h"
#include "tosa/verifier.h"

namespace tosafuzz::test {
namespace {

generators::GeneratedCase negative(uint64_t number) {
  static const generators::Support support =
      generators::support_for(tosa::part::kProfiles | (tosa::part::kExtensions & ~tosa::part::kDynamic));
  generators::SeededChoices choices(number);
  return generate_invalid(choices, support, number);
}

std::string broken_in(const tosa::Graph& graph) {
  const Result<void> verdict = verify(graph);
  return !verdict && verdict.error().kind() == ErrorKind::kInvalid ? std::string(verdict.error().label()) : "";
}

TEST(Invalid, EachWayBreaksItsRuleInTheFileToo) {
  const std::span<const generators::InvalidMutation> mutations = generators::invalid_mutations();
  for (uint64_t number = 0; number < 8 * mutations.size(); ++number) {
    const generators::InvalidMutation& mutation = mutations[number % mutations.size()];
    const std::string_view label = tosa::all_rules()[static_cast<size_t>(mutation.rule)].label;
    const generators::GeneratedCase made = negative(number);
    // A way may not apply to the operator whose turn it is, but must to its first.
    if (number < mutations.size()) {
      EXPECT_EQ(made.broken_rule, label) << mutation.name;
    }
    EXPECT_EQ(broken_in(tosa::deserialize(serialize(made.graph))), made.broken_rule) << number;
    EXPECT_EQ(broken_in(last_operator_alone(made).graph), made.broken_rule) << number;

    tosa::Graph before = made.graph;
    before.nodes.pop_back();
    before.outputs.clear();
    EXPECT_TRUE(verify(before)) << number;
  }
}

TEST(Invalid, EveryErrorIfHasAWay) {
  // These are about our own graphs and the file's structure, and are no ERROR_IF of an operator.
  std::set<tosa::Rule> covered{tosa::Rule::kDataflow, tosa::Rule::kFusion, tosa::Rule::kAttribute,
                               tosa::Rule::kInt4Range};
  for (const generators::InvalidMutation& mutation : generators::invalid_mutations()) covered.insert(mutation.rule);
  EXPECT_EQ(covered.size(), std::ranges::count(tosa::all_rules(), ErrorKind::kInvalid, &Cause::kind));
}

}  // namespace
}  // namespace tosafuzz::test
