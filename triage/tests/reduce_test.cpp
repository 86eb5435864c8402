#include <csignal>
#include <map>

#include "targets/invocations.h"
#include "testing/testing.h"
#include "triage/graphs/data.h"
#include "triage/graphs/refit.h"
#include "triage/graphs/replacements.h"
#include "triage/investigation.h"
#include "triage/recognition.h"
#include "triage/tests/faulty.h"

namespace tosafuzz::test {
namespace {

using ::testing::Not;
using tosa::Graph;
using tosa::Node;
using tosa::Op;
using triage::Draft;
using triage::Investigation;
using triage::Kind;

std::vector<Op> operators_of(const Graph& graph) {
  std::vector<Op> ops(graph.nodes.size());
  std::ranges::transform(graph.nodes, ops.begin(), &Node::op);
  return ops;
}

/// Calls `change` on each node that reads the result of a `before`.
void after_each(Graph& graph, Op before, Op op, const std::function<void(Node&)>& change) {
  const std::vector<int> producer = producers(graph);
  for (Node& node : graph.nodes) {
    const int index = producer[node.inputs[0]];
    if (node.op == op && index >= 0 && graph.nodes[index].op == before) change(node);
  }
}

void skip(Node& node) { node = {Op::kIdentity, {node.inputs[0]}, node.outputs}; }

constexpr std::string_view kNetwork = R"(input %image: i8[2,9,9,6] input %other: i32[2,4,4,8]
    const %secret: i8[8,3,3,6] = 77
    %pool: i8[2,9,9,6] = MAX_POOL2D(%image) {kernel=[1,3], stride=[1,1], pad=[0,0,1,1]}
    %conv: i32[2,4,4,8] = CONV2D(%pool, %secret, i32[8]=1234, i8[1]=3, i8[1]=0)
        {pad=[0,0,0,0], stride=[2,2], dilation=[1,1], acc_type=i32}
    %sum: i32[2,4,4,8] = ADD(%conv, %other)
    %scaled: i16[2,4,4,8] = RESCALE(%sum, i32[8]=1500000000, i8[8]=34, i32[1]=0, i16[1]=0)
        {scale32=true, rounding_mode=DOUBLE_ROUND, per_channel=true}
    %flat: i16[32,8] = RESHAPE(%scaled, shape[2]=[32,8])
    %side: i32[2,4,4,8] = ABS(%other)
    output(%side, %flat))";

TEST(Edits, GiveValidCasesAndCanRemoveEveryProperty) {
  std::map<std::string_view, int> removed;
  std::map<Op, int> replaced;
  const generators::Support everything = generators::support_for(tosa::part::kProfiles | tosa::part::kExtensions);
  const auto is_left = [&](const triage::Property& property) { return removed[property.name] == 0; };
  for (uint64_t seed = 0; seed < 450 || (seed < 3000 && std::ranges::any_of(triage::all_properties(), is_left));
       ++seed) {
    generators::SeededChoices choices(seed);
    const generators::GeneratedCase made =
        generate(choices, seed % 3 == 0 ? everything : generators::Support(),
                 {.most_operators = 4, .style = seed % 2 == 0 ? std::nullopt : std::optional(generators::Style())});
    const Draft original = triage::draft_of(made.graph, made.inputs);
    const auto apply = [&](size_t index, const std::function<void(triage::Edit&)>& change) -> std::optional<Graph> {
      Draft draft = original;
      triage::Edit edit{draft, index};
      if (!attempt([&] { change(edit), refit(draft, edit.changed), redraw(draft, seed); })) return std::nullopt;
      const triage::TestCase test = case_of(draft);
      const auto outputs = oracle::run(test.graph, test.inputs, kernels::Path::kPlain);
      EXPECT_TRUE(outputs && *outputs == test.expected) << print_graph(test.graph, 4);
      return draft.graph;
    };
    Draft untouched = original;
    refit(untouched);
    ASSERT_TRUE(same_graph(untouched.graph, original.graph)) << print_graph(original.graph, 4);
    for (size_t i = 0; i < made.graph.nodes.size(); ++i) {
      if (!is_simple(made.graph, made.graph.nodes[i])) continue;
      for (const triage::Property& property : triage::all_properties()) {
        if (!property.holds(made.graph, made.graph.nodes[i])) continue;
        const std::optional<Graph> graph = apply(i, property.remove);
        removed[property.name] += graph && i < graph->nodes.size() && !property.holds(*graph, graph->nodes[i]) ? 1 : 0;
      }
      for (const auto& change : triage::replacements(made.graph.nodes[i])) {
        replaced[made.graph.nodes[i].op] += apply(i, change) ? 1 : 0;
      }
    }
  }
  for (const triage::Property& property : triage::all_properties()) {
    EXPECT_GT(removed[property.name], 0) << property.name;
  }
  for (const auto& [op, count] : replaced) EXPECT_GT(count, 0) << name_of(op);
}

TEST(Reduce, KeepsOnlyWhatTheFaultNeeds) {
  const auto [finding, test, group] = investigated(with_pass<round_only_once>(), case_from(kNetwork));
  EXPECT_EQ(finding.name, "builtin-rescale-double-round");
  EXPECT_THAT(operators_of(test.graph), ElementsAre(Op::kRescale));
  EXPECT_FALSE(test.graph.nodes[0].attributes.per_channel);
  EXPECT_LE(test.expected[0].size(), 64);
  EXPECT_EQ(std::tuple(finding.operators, finding.original_operators, finding.npus.size()), std::tuple(1, 6, 6));
  EXPECT_EQ(finding.outcome.location.step, "pass injected");
  EXPECT_EQ(value_or_throw(oracle::run(test.graph, test.inputs)), test.expected);
}

/// The rare fault skips an ABS after a SUB, and the common one skips every CLZ.
void rare_and_common(Graph& graph) {
  after_each(graph, Op::kSub, Op::kAbs, skip);
  for (Node& node : graph.nodes) {
    if (node.op == Op::kClz) skip(node);
  }
}

TEST(Reduce, DoesNotSlideIntoAFaultThatWasMasked) {
  for (const std::string_view order : {"%lead, %zero", "%zero, %lead"}) {
    const auto [finding, test, group] = investigated(with_pass<rare_and_common>(), case_from(fmt::format(R"(
        input %x: i32[8] input %y: i32[8]
        %lead: i32[8] = CLZ(%x) %zero: i32[8] = SUB(%x, %x) %masked: i32[8] = MUL({}, i8[1]=0)
        %d: i32[8] = SUB(%y, %masked) %a: i32[8] = ABS(%d)
        %lead2: i32[8] = CLZ(%y) %masked2: i32[8] = MUL(%lead2, %zero, i8[1]=0) %z: i32[8] = ADD(%a, %masked2)
        output(%z))",
                                                                                                         order)));
    EXPECT_THAT(operators_of(test.graph), ElementsAre(Op::kSub, Op::kAbs));
  }
}

/// Of whatever makes its operand.
void skip_clamp_after_work(Graph& graph) {
  const std::vector<int> producer = producers(graph);
  for (Node& node : graph.nodes) {
    if (node.op == Op::kClamp && producer[node.inputs[0]] >= 0) skip(node);
  }
}

TEST(Reduce, OneCauseGetsOneNameWhicheverOperatorsShowedIt) {
  for (const std::string_view first : {"i8[1,4,4,3] = MAX_POOL2D(%x) {kernel=[1,1], stride=[1,1], pad=[0,0,0,0]}",
                                       "i16[1,4,4,3] = CAST(%x)", "i8[1,4,4,3] = REVERSE(%x) {axis=1}"}) {
    const std::string text =
        fmt::format("input %x: i8[1,4,4,3] %a: {} %b: {} = CLAMP(%a) {{min_val=-5, max_val=9}} output(%b)", first,
                    first.substr(0, first.find(' ')));
    EXPECT_EQ(investigated(with_pass<skip_clamp_after_work>(), case_from(text)).finding.name, "builtin-negate-clamp");
  }
}

void crash_on_strides(Graph& graph) {
  for (const Node& node : graph.nodes) {
    if (node.op == Op::kConv2d && node.attributes.stride[1] > 1) static_cast<void>(raise(SIGKILL));
  }
}

TEST(Reduce, ATargetThatKillsItsProcessIsReducedToo) {
  const auto [finding, test, group] = investigated(with_pass<crash_on_strides>(), case_from(kNetwork));
  EXPECT_EQ(finding.name, "builtin-conv2d-strided-crash");
  EXPECT_EQ(finding.variant, "conv2d-strided-crash");
  EXPECT_THAT(operators_of(test.graph), ElementsAre(Op::kConv2d));
}

void drop_biases(Graph& graph) {
  for (Node& node : graph.nodes) {
    if (node.op == Op::kConv2d) {
      node.inputs[2] = graph.add_constant(tosa::Tensor::filled(graph.type(node.inputs[2]), 0));
    }
  }
}

void crash_on_the_secret(Graph& graph) {
  for (const Node& node : graph.nodes) {
    if (node.op == Op::kConv2d && graph.is_constant(node.inputs[1]) && graph.constant(node.inputs[1])[0] == 77 &&
        graph.constant(node.inputs[2])[0] == 1234) {
      fail(ErrorKind::kInternal, "found it");
    }
  }
}

TEST(Reduce, SyntheticCasesHoldNothingOfTheOriginal) {
  const auto [finding, test, group] = investigated(with_pass<drop_biases>(), case_from(kNetwork), {.synthetic = true});
  ASSERT_THAT(operators_of(test.graph), ElementsAre(Op::kConv2d));
  const Node& conv = test.graph.nodes[0];
  // What is left of them once the numbers are made simple.
  EXPECT_THAT(test.graph.constant(conv.inputs[1]).values(), Not(::testing::Each(::testing::AnyOf(77, 7))));
  EXPECT_THAT(test.graph.constant(conv.inputs[2]).values(), Not(::testing::Each(::testing::AnyOf(1234, 234, 4))));
  const std::string told = print_graph(test.graph) + finding.outcome.detail + describe(finding.outcome.location, "");
  for (const char* name : {"secret", "pool", "conv"}) EXPECT_THAT(told, Not(HasSubstr(name)));

  EXPECT_FAILS(kUnsupported, "does not survive synthetic data",
               investigated(with_pass<crash_on_the_secret>(), case_from(kNetwork), {.synthetic = true}));
}

TEST(Reduce, AnUnfinishedReductionSaysSoAndGivesNoTrigger) {
  int trials = 0;
  const triage::TriageOptions options{.trials = {.out_of_time = [&] { return ++trials > 2; }}};
  const Investigation result = investigated(with_pass<round_only_once>(), case_from(kNetwork), options);
  EXPECT_EQ(result.finding.outcome.kind, Kind::kWrongResult);
  EXPECT_FALSE(result.finding.reduced);
  EXPECT_THAT(result.finding.triggers, IsEmpty());
}

void swap_subtractions(Graph& graph) {
  for (Node& node : graph.nodes) {
    if (node.op == Op::kSub) std::swap(node.inputs[0], node.inputs[1]);
    edit_subgraphs(node, swap_subtractions);
  }
}

void swap_branches(Graph& graph) {
  for (Node& node : graph.nodes) {
    if (node.op == Op::kCondIf) std::swap(node.attributes.first_graph, node.attributes.second_graph);
    edit_subgraphs(node, swap_branches);
  }
}

/// The oracle, on the graph as `fault` changes it. The built-in compiler takes no control flow.
class ChangedOracle final : public targets::Backend {
 public:
  explicit ChangedOracle(void (*fault)(Graph&)) : Backend("changed"), fault_(fault) {}

  targets::Execution run(const targets::Job& job) const override {
    Graph graph = job.graph;
    fault_(graph);
    return run_on_oracle(graph, job, kernels::Path::kPlain, "changed");
  }

 private:
  void (*fault_)(Graph&);
};

constexpr std::string_view kLoop = R"(input %x: i32[9,7] input %y: i32[9,7]
    %n: i32[], %a: i32[9,7], %b: i32[9,7] = WHILE_LOOP(i32[]=0, %x, %y) {cond_graph={
      input %i: i32[] input %p: i32[9,7] input %q: i32[9,7] %more: bool[] = GREATER(i32[]=3, %i) output(%more)
    }, body_graph={
      input %i: i32[] input %p: i32[9,7] input %q: i32[9,7]
      %next: i32[] = ADD(%i, i32[]=1)
      %zeros: i32[9,7] = CLZ(%p)
      %r: i32[9,7] = COND_IF(bool[]=1, %zeros, %q) {then_graph={
        input %u: i32[9,7] input %v: i32[9,7]
        %less: i32[9,7] = SUB(%u, i32[1,1]=5) %w: i32[9,7] = BITWISE_XOR(%less, %v) output(%w)
      }, else_graph={
        input %u: i32[9,7] input %v: i32[9,7] %w: i32[9,7] = BITWISE_OR(%u, %v) output(%w)
      }}
      %s: i32[9,7] = BITWISE_NOT(%q)
      output(%next, %r, %s)
    }}
    output(%a, %b))";

TEST(Reduce, AFaultWithinControlFlowComesOutOfIt) {
  const Investigation result = investigated(targets::target_of<ChangedOracle>(swap_subtractions), case_from(kLoop));
  EXPECT_THAT(operators_of(result.test.graph), ElementsAre(Op::kSub));
}

TEST(Reduce, AFaultOfControlFlowKeepsOnlyWhatTellsItsBranchesApart) {
  const Graph graph = investigated(targets::target_of<ChangedOracle>(swap_branches), case_from(kLoop)).test.graph;
  ASSERT_THAT(operators_of(graph), ElementsAre(Op::kCondIf));
  for (const Graph* each : all_graphs(graph)) EXPECT_EQ(each->nodes.size(), 1) << print_graph(graph, 4);
  EXPECT_EQ(graph.type(graph.outputs.front()).size(), 4);
}

TEST(Explain, AGroupCountsOnlyIfTheCasePassesWithoutItsTrigger) {
  const targets::TargetPtr target = with_pass<rare_and_common>();
  const std::vector groups{investigated(target, case_from("input %x: i32[8] %y: i32[8] = CLZ(%x) output(%y)")).finding};
  const auto explain = [&](std::string_view last) {
    const triage::TestCase test = case_from(fmt::format(
        "input %x: i32[9] input %y: i32[9] %c: i32[9] = CLZ(%x) %d: i32[9] = SUB(%y, %c) %z: i32[9] = {} output(%z)",
        last));
    return triage::explain(groups, *target, test, triage::judge(*target, test, kernels::Path::kVector), {});
  };
  EXPECT_EQ(explain("ADD(%d, %d)").finding, 0);
  const triage::Explanation hidden = explain("ABS(%d)");
  EXPECT_EQ(hidden.finding, std::nullopt);
  EXPECT_THAT(operators_of(hidden.rest.value_or(triage::TestCase()).graph), ElementsAre(Op::kSub, Op::kAbs));
}

}  // namespace
}  // namespace tosafuzz::test
