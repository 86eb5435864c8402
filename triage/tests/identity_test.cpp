// What makes two failures one fault, and the search for the build that brought it.

#include <nlohmann/json.hpp>

#include "testing/testing.h"
#include "triage/bisect.h"
#include "triage/recognition.h"
#include "triage/shapes.h"
#include "triage/tests/faulty.h"

namespace tosafuzz::test {
namespace {

triage::Signature signature_for(triage::Kind kind, const std::string& detail) {
  return triage::signature_of({.kind = kind, .detail = detail});
}

TEST(Signature, KeepsWhatTellsCausesApartAndNothingElse) {
  using enum triage::Kind;
  EXPECT_EQ(signature_for(kInternalError, "no block for 'conv_3' of 17 rows"),
            signature_for(kInternalError, "no block for 'x' of 2 rows"));
  EXPECT_NE(signature_for(kInternalError, "no block for it"), signature_for(kInternalError, "no room for it"));
  EXPECT_EQ(signature_for(kCrash, "died of SIGABRT: a.cpp:12: Assertion 'x' failed"),
            signature_for(kCrash, "died of SIGABRT: a.cpp:19: Assertion 'x' failed"));
  EXPECT_NE(signature_for(kCrash, "died of SIGABRT: Assertion 'x' failed"),
            signature_for(kCrash, "died of SIGABRT: Assertion 'y' failed"));
  EXPECT_EQ(signature_for(kCrash, "died of SIGABRT: free(): invalid pointer"),
            signature_for(kCrash, "died of SIGSEGV"));
  const triage::Signature small{.is_off_by_one = true};
  EXPECT_TRUE(accounts_for({triage::Signature()}, small));
  EXPECT_FALSE(accounts_for({small}, triage::Signature()));
}

TEST(Signature, HasTheFunctionsThatAreNoHelpers) {
  const auto crash_in = [](const targets::Frames& frames) {
    return triage::signature_of({.kind = triage::Kind::kCrash, .code = {.frames = frames, .has_crashed = true}});
  };
  const triage::Signature first = crash_in(
      {{"at", "shape.hpp"}, {"last", "shape.hpp"}, {"split", "a.cpp", 1}, {"run", "a.cpp"}, {"main", "b.cpp"}});
  EXPECT_THAT(first.frames, ElementsAre("shape.hpp:at", "a.cpp:split", "a.cpp:run"));
  EXPECT_TRUE(is_same_crash(
      {first},
      crash_in({{"at", "shape.hpp"}, {"operator()", "a.cpp"}, {"passes::split", "a.cpp", 2}, {"run", "a.cpp"}})));
  EXPECT_THAT(crash_in({{"Shift::operator()", "a.cpp"}, {"fold", "a.cpp"}}).frames, ElementsAre("a.cpp:fold"));
  const triage::Signature other = crash_in({{"at", "shape.hpp"}, {"join", "a.cpp"}, {"run", "a.cpp"}});
  const triage::Signature ordinary = crash_in({});
  EXPECT_TRUE(contradicts({first, ordinary}, other));
  EXPECT_TRUE(accounts_for({ordinary}, other) && accounts_for({other}, ordinary));
  EXPECT_FALSE(is_same_crash({ordinary}, ordinary));
}

TEST(LikelyFunctions, JoinFaultsOnlyIfAllAgreeAndPartThemOnlyIfNoneDo) {
  const auto finding = [](tosa::Op op, std::string_view functions) {
    triage::Finding made{
        .target = "vela", .triggers = {{{{static_cast<triage::OperatorCode>(op)}}}}, .signatures = {{}}};
    for (const char letter : functions) made.diagnosis.functions.push_back({std::string(1, letter), "a.cpp", 1});
    return made;
  };
  const triage::Finding group = finding(tosa::Op::kAdd, "abcdefghij");
  EXPECT_TRUE(belongs_to(finding(tosa::Op::kSub, "acbdefghiz"), group, false));
  EXPECT_FALSE(belongs_to(finding(tosa::Op::kSub, "abcdefghij"), group, true));
  EXPECT_FALSE(belongs_to(finding(tosa::Op::kSub, "abcdzfghij"), group, false));
  EXPECT_TRUE(belongs_to(finding(tosa::Op::kAdd, "klmnopqrsa"), group, true));
  EXPECT_TRUE(belongs_to(finding(tosa::Op::kAdd, ""), group, true));
  EXPECT_FALSE(belongs_to(finding(tosa::Op::kAdd, "klmnopqrst"), group, true));
}

TEST(Identity, AShapeRuleOutranksAStackAndAStackOutranksATrigger) {
  const triage::Finding crash{.target = "vela",
                              .triggers = {{{{static_cast<triage::OperatorCode>(tosa::Op::kAdd)}}}},
                              .signatures = {{.kind = triage::Kind::kCrash, .frames = {"a.cpp:split"}}}};
  std::vector groups(3, crash);
  groups[0].signatures.front().frames.clear();
  groups[2].signatures = {{}};
  groups[2].shapes = {"offsets"};
  triage::Finding ruled = crash;
  ruled.shapes = groups[2].shapes;
  EXPECT_EQ(group_of(ruled, groups, 0), 2);
  EXPECT_EQ(group_of(crash, groups, 0), 1);
  EXPECT_EQ(group_of(ruled, std::span(groups).first(1), 0), 0);
}

/// Drops the lower bound of each CLAMP of one of these types.
template <tosa::DType... Types>
void lose_minimum(tosa::Graph& graph) {
  for (tosa::Node& node : graph.nodes) {
    const tosa::DType dtype = graph.type(node.output()).dtype;
    if (node.op == tosa::Op::kClamp && ((dtype == Types) || ...)) node.attributes.min_val = {info(dtype).min};
  }
}

triage::TestCase clamp_of(std::string_view type) {
  return case_from(
      fmt::format("input %x: {0}[2,3,4,5] %y: {0}[2,3,4,5] = CLAMP(%x) {{min_val=-5, max_val=90}} output(%y)", type));
}

TEST(Identity, AFaultOfOneTypeDoesNotAbsorbOneOfAnother) {
  using enum tosa::DType;
  const targets::TargetPtr both = with_pass<lose_minimum<kInt8, kInt16>>();
  for (const auto& [first, known, other] :
       {std::tuple(with_pass<lose_minimum<kInt8>>(), "i8", "i16"), {with_pass<lose_minimum<kInt16>>(), "i16", "i8"}}) {
    const std::vector groups{investigated(first, clamp_of(known)).finding};
    const triage::TriageOptions options{.groups = groups, .known_count = 1};
    EXPECT_EQ(investigated(first, clamp_of(known), options).group, 0) << known;
    EXPECT_THAT(triggers_in(groups, *both, clamp_of(other)), IsEmpty()) << "it would be avoided";
    const triage::Investigation found = investigated(both, clamp_of(other), options);
    EXPECT_EQ(group_of(found.finding, groups, 1), 1) << other;
    EXPECT_EQ(name_of(found.test.inputs.at(0).dtype()), other);
  }
}

TEST(Identity, AFaultOfSeveralTypesIsOne) {
  const targets::TargetPtr both = with_pass<lose_minimum<tosa::DType::kInt8, tosa::DType::kInt16>>();
  const std::vector groups{investigated(both, clamp_of("i8")).finding};
  const triage::TestCase wide = clamp_of("i16");
  EXPECT_EQ(explain(groups, *both, wide, judge(*both, wide, kernels::Path::kVector), {}).finding, 0);
}

TEST(Identity, AnotherKindOfFailureWithTheSameNeedsIsAnotherFault) {
  triage::Finding crash = investigated(with_pass<lose_minimum<tosa::DType::kInt8>>(), clamp_of("i8")).finding;
  const triage::Finding wrong = crash;
  crash.signatures = {{triage::Kind::kCrash}};
  EXPECT_FALSE(belongs_to(wrong, crash, /*is_known=*/true));
  // A shape rule says that one cause shows in both ways. The case is then a new variant.
  triage::Finding ruled = wrong;
  ruled.shapes = crash.shapes = {"clamp"};
  EXPECT_TRUE(belongs_to(ruled, crash, /*is_known=*/true));
  EXPECT_TRUE(is_new_to(crash, ruled));
  ruled.last_good = {"yesterday", triage::Kind::kAgreed};
  EXPECT_FALSE(belongs_to(ruled, crash, /*is_known=*/true)) << "a regression is no variant of an older fault";
}

TEST(ShapeRules, NameTheFirstCauseThatFits) {
  const triage::ShapeRules rules(R"({"tosa": {"classes": {"pool": ["AVG_POOL2D", "MAX_POOL2D"]}, "causes": [
      {"name": "narrow", "on": "u85", "shapes": [{"chain": [["SLICE"], ["pool", "padded"]], "most": 2}]},
      {"name": "wide", "messages": ["no block"], "shapes": [{"chain": [["SLICE"], ["pool"]]}]}]}})");
  const auto name = [&](const char* parts, std::string_view family, const std::string& ending = "",
                        const std::string& message = "") {
    const triage::Trigger trigger = nlohmann::json{{"parts", nlohmann::json::parse(parts)}};
    return name_for(
        rules.key_for(trigger, "vela", family, ending, {{.message = message}}).value_or(triage::Key{"none", {"fits"}}));
  };
  const char* direct = R"([{"operator": "SLICE"}, {"operator": "MAX_POOL2D", "traits": ["padded"], "reads": [0]}])";
  EXPECT_EQ(name(direct, "u85"), "u85-narrow");
  EXPECT_EQ(name(direct, "u55"), "ethos-wide");
  EXPECT_EQ(name(direct, "u85", "", "it has no block"), "ethos-wide");
  EXPECT_EQ(name(direct, "u85", "", "another assertion"), "none-fits");
  EXPECT_EQ(name(direct, "u85", "blockdep"), "none-fits");
  EXPECT_EQ(name(R"([{"operator": "SLICE"}, {"operator": "ABS", "reads": [0]},
                     {"operator": "MAX_POOL2D", "traits": ["padded"], "reads": [1]}])",
                 "u85"),
            "ethos-wide");
  EXPECT_EQ(name(R"([{"operator": "SLICE"}, {"operator": "MAX_POOL2D"}])", "u85"), "none-fits");
}

TEST(Finding, AnUntriedVersionIsLikeTheOneBeforeIt) {
  using enum triage::Kind;
  const triage::Finding finding{.version = "5.2.0",
                                .signatures = {{kCrash}},
                                .releases = {{"5.0.0", kHazard}, {"5.1.0", kAgreed}, {"5.2.0", kCrash}}};
  EXPECT_EQ(signatures_on(finding, "5.2.1.dev3+gabc1234").at(0).kind, kCrash);
  EXPECT_THAT(signatures_on(finding, "5.1.1"), IsEmpty());
  EXPECT_EQ(signatures_on(finding, "4.5.0").at(0).kind, kHazard);
}

TEST(Bisect, FindsEachChangeAmong64BuildsInEightRuns) {
  using enum triage::Health;
  for (size_t first = 1; first < 64; ++first) {
    for (const bool breaks : {true, false}) {
      const triage::Bisection found =
          triage::bisect(64, [&](size_t i) { return (i < first) == breaks ? kGood : kBad; });
      EXPECT_EQ(std::pair(found.before, found.after), std::pair(std::optional(first - 1), std::optional(first)));
      EXPECT_LE(found.tested.size(), 8);
    }
  }
}

TEST(Bisect, GoesRoundBuildsThatCannotBeTested) {
  const auto search = [](std::string_view builds) {
    const triage::Bisection found = triage::bisect(builds.size(), [&](size_t i) {
      return builds[i] == 'g'   ? triage::Health::kGood
             : builds[i] == 'b' ? triage::Health::kBad
                                : triage::Health::kUntestable;
    });
    return std::pair(found.before.value_or(99), found.after.value_or(99));
  };
  using Pair = std::pair<size_t, size_t>;
  EXPECT_EQ(search("?gg??bb?"), Pair(2, 5));
  EXPECT_EQ(search("bbb"), Pair(99, 99));
  EXPECT_EQ(search("???"), Pair(99, 99));
}

}  // namespace
}  // namespace tosafuzz::test
