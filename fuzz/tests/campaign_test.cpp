#include "fuzz/campaign.h"

#include <csignal>
#include <nlohmann/json.hpp>

#include "fuzz/replay.h"
#include "generators/layers/generator.h"
#include "oracle/oracle.h"
#include "targets/builtin.h"
#include "testing/testing.h"
#include "tosa/case.h"
#include "tosa/text.h"
#include "triage/tests/faulty.h"

namespace tosafuzz::test {
namespace {

using tosa::Op;
using triage::Kind;

/// Folds a PAD into a convolution whatever its value, by first making that value the zero point.
void fold_any_pad(tosa::Graph& graph) {
  const std::vector<int> producer = producers(graph);
  for (const tosa::Node& node : graph.nodes) {
    if (node.op != Op::kConv2d || producer[node.inputs[0]] < 0) continue;
    if (tosa::Node& before = graph.nodes[producer[node.inputs[0]]]; before.op == Op::kPad) {
      before.inputs[2] = node.inputs[3];
    }
  }
  compiler::fold_pad(graph);
}

void crash_on_tile(tosa::Graph& graph) {
  if (std::ranges::count(graph.nodes, Op::kTile, &tosa::Node::op) > 0) static_cast<void>(raise(SIGKILL));
}

void drop_the_first_operator(tosa::Graph& graph) { graph.nodes.erase(graph.nodes.begin()); }

class Campaign : public ::testing::Test {
 protected:
  results::Summary run(const targets::TargetPtr& target, int64_t cases, int jobs = 2) const {
    return fuzz::run_campaign(
        {.targets = {target}, .generator = {.seed = 11}, .cases = cases, .jobs = jobs, .out = folder_.path()});
  }

  nlohmann::json stored_summary() const { return nlohmann::json::parse(read_text(folder_ / "summary.json")); }

  Kind replay(const triage::Finding& finding, const targets::Target& target) const {
    return value_or_throw(fuzz::replay(folder_ / "findings" / finding.name, target)).kind;
  }

  TempFolder folder_;
};

TEST_F(Campaign, TheBuiltInTargetIsCleanAndMostlySimulated) {
  const results::Summary summary = run(targets::make_target("builtin"), 2000);
  EXPECT_THAT(summary.findings, IsEmpty());
  EXPECT_THAT(summary.skipped, IsEmpty());
  EXPECT_EQ(summary.compared, 2000);
  EXPECT_GT(summary.timing.worker_cpu, 0);
  EXPECT_GT(summary.timing.campaign_cpu, 0);
  EXPECT_EQ(summary.timing.tool_cpu, 0) << "it starts no program";
  EXPECT_GE(summary.stages.at("simulator").cases, 1200);
  EXPECT_GE(summary.stages.at("simulator").median_operators(), 8);
  EXPECT_GE(summary.stages.at("optimiser").cases, 100);
}

TEST_F(Campaign, FindsAWrongRewriteAndSavesCasesThatRepeatIt) {
  for (const targets::TargetPtr& faulty : {with_pass<fold_any_pad>(), with_pass<round_only_once>()}) {
    const results::Summary summary = run(faulty, 1000);
    ASSERT_THAT(summary.findings, ::testing::Not(IsEmpty()));
    const triage::Finding& finding = summary.findings.front();
    EXPECT_EQ(finding.outcome.kind, Kind::kWrongResult);
    EXPECT_EQ(replay(finding, *faulty), Kind::kWrongResult);
    EXPECT_EQ(replay(finding, *targets::make_target(finding.target)), Kind::kAgreed);
    EXPECT_EQ(stored_summary()["findings"][0],
              nlohmann::json::parse(read_text(folder_ / "findings" / finding.name / "finding.json")));
  }
}

TEST_F(Campaign, APassThatBreaksTheGraphIsNamed) {
  const results::Summary summary = run(with_pass<drop_the_first_operator>(), 1);
  ASSERT_EQ(summary.findings.size(), 1);
  EXPECT_EQ(summary.findings[0].outcome.kind, Kind::kInternalError);
  EXPECT_THAT(summary.findings[0].outcome.detail, HasSubstr("pass injected broke the graph"));
}

TEST_F(Campaign, ACrashCostsOnlyItsOwnCase) {
  const targets::TargetPtr target = with_pass<crash_on_tile>();
  // Without feedback, the cases are known beforehand.
  const fuzz::GeneratorOptions generator{.seed = 11, .uniform = true};
  std::vector<uint64_t> with_tile;
  for (uint64_t number = 0; number < 200; ++number) {
    if (print_graph(make_case(*target, generator, number).test.graph, 1).contains("TILE")) with_tile.push_back(number);
  }
  ASSERT_THAT(with_tile, ::testing::Not(IsEmpty()));
  const results::Summary summary =
      fuzz::run_campaign({.targets = {target}, .generator = generator, .cases = 200, .jobs = 2, .out = folder_.path()});
  ASSERT_EQ(summary.findings.size(), 1);
  EXPECT_EQ(summary.findings[0].name, "builtin-tile-crash");
  EXPECT_EQ(summary.findings[0].case_number, with_tile.front());
  EXPECT_EQ(summary.findings[0].count, with_tile.size());
  EXPECT_EQ(summary.compared, 200);
}

void two_faults(tosa::Graph& graph) {
  round_only_once(graph);
  crash_on_tile(graph);
}

TEST_F(Campaign, ManyFailuresBecomeOneFindingForEachCause) {
  const results::Summary summary = fuzz::run_campaign({.targets = {with_pass<two_faults>()},
                                                       .generator = {.uniform = true},
                                                       .cases = 700,
                                                       .jobs = 2,
                                                       .out = folder_.path()});
  ASSERT_EQ(summary.findings.size(), 2) << to_text(summary);
  EXPECT_GT(summary.failures(), 100);
  EXPECT_EQ(summary.findings[0].count + summary.findings[1].count, summary.failures());
  EXPECT_LT(summary.timing.reductions.size(), summary.failures() / 4);
  EXPECT_THAT(folders_in(folder_ / "findings"),
              ElementsAre(folder_ / "findings/builtin-rescale-double-round", folder_ / "findings/builtin-tile-crash"));
}

TEST_F(Campaign, KnownFaultsAreCountedAvoidedAndReportedOnceFixed) {
  const results::Summary first = run(with_pass<round_only_once>(), 300);
  const TempFolder out;
  const auto again = [&](const targets::TargetPtr& target) {
    return fuzz::run_campaign({.targets = {target},
                               .generator = {.seed = 12},
                               .cases = 2400,
                               .jobs = 2,
                               .out = out.path(),
                               .known = {folder_.path()}});
  };
  const results::Summary same = again(with_pass<round_only_once>());
  EXPECT_THAT(same.findings, IsEmpty());
  ASSERT_EQ(same.known.size(), 1);
  EXPECT_EQ(same.known[0].status, results::KnownStatus::kFails);
  EXPECT_EQ(same.known[0].count, same.failures());
  EXPECT_GT(same.failures(), 0);
  EXPECT_LT(same.failures() / 8, first.failures() / 4);

  const results::Summary other = again(with_pass<crash_on_tile>());
  EXPECT_EQ(other.known[0].status, results::KnownStatus::kFixed);
  EXPECT_THAT(to_text(other), HasSubstr("fixed: " + first.findings.at(0).name));
  EXPECT_EQ(other.findings.size(), 1);
  EXPECT_EQ(again(targets::make_target("oracle")).known[0].status, results::KnownStatus::kNotChecked);
}

TEST_F(Campaign, SteersRoundAFaultOnceItIsCommon) {
  const int64_t early = run(with_pass<round_only_once>(), 200).failures();
  EXPECT_LT(run(with_pass<round_only_once>(), 1000).failures(), 2 * early);
}

TEST_F(Campaign, ListsWhatWasNeverReached) {
  const results::Reaches reaches = run(targets::make_target("builtin"), 300).coverage.at("builtin u55");
  // Our compiler has no use for these, and needs those.
  EXPECT_THAT(reaches.at("npu_modes").never,
              ::testing::IsSupersetOf({"ELEMENTWISE CLZ", "OFM_PRECISION NHCWB16", "BLOCKDEP 3"}));
  for (const char* mode :
       {"CONV", "POOL MAX", "ELEMENTWISE SUB", "ACTIVATION table0", "KERNEL_STRIDE y=3", "DMA_START"}) {
    EXPECT_THAT(reaches.at("npu_modes").never, ::testing::Not(::testing::Contains(mode)));
  }
  EXPECT_THAT(reaches.at("type_rows").never, IsEmpty());
  const nlohmann::json triples =
      nlohmann::json::parse(read_text(folder_ / "coverage.json"))["coverage"]["builtin u55"]["triples"];
  EXPECT_GT(triples["reached"], 500);
  EXPECT_EQ(triples["reached"].get<size_t>() + triples["never"].size(), triples["possible"]);
  EXPECT_EQ(stored_summary()["coverage"]["builtin u55"]["triples"]["reached"], triples["reached"]);
}

/// A runtime for TFLite models that gives up on each model with a RELU6 layer.
class WithoutRelu6 final : public targets::Backend {
 public:
  WithoutRelu6() : Backend("runtime") {}
  targets::Info info(const targets::Options& /*options*/) const override { return {.sources = {&frontends::kTflite}}; }
  targets::Execution run(const targets::Job& job) const override {
    if (job.source->format->list(job.source->file).text.contains("= RELU6")) fail(ErrorKind::kCrash, "it died");
    return {value_or_throw(oracle::run(job.graph, job.inputs)), "runtime"};
  }
};

TEST_F(Campaign, NetworksGetTriggersSteeringAndCoverage) {
  const TempFolder second;
  fuzz::Campaign campaign{.targets = {targets::target_of<WithoutRelu6>()},
                          .generator = {.source = &frontends::kTflite},
                          .cases = 400,
                          .jobs = 2,
                          .out = folder_.path()};
  const results::Summary first = fuzz::run_campaign(campaign);
  ASSERT_EQ(first.findings.size(), 1) << to_text(first);
  EXPECT_EQ(first.findings[0].name, "runtime-tflite-relu6-crash");
  EXPECT_EQ(first.findings[0].operators, 1);
  EXPECT_EQ(stored_summary()["findings"][0]["triggers"][0]["source"], "tflite");
  const results::Reach& rows = first.coverage.at("runtime tflite").at("type_rows");
  EXPECT_THAT(rows.all, ::testing::Contains("CONV_2D int8"));
  EXPECT_THAT(rows.never, ::testing::Not(::testing::Contains("CONV_2D int8")));
  EXPECT_GE(first.failures(), 10);

  campaign.out = second.path();
  campaign.known = {folder_.path()};
  campaign.cases = 2400;
  const results::Summary steered = fuzz::run_campaign(campaign);
  EXPECT_THAT(steered.findings, IsEmpty());
  EXPECT_LT(steered.failures() / 6, first.failures() / 3);
}

TEST(Coverage, TheLayerFeaturesThatItCountsAreThoseThatAreGenerated) {
  std::set<std::string> unseen;
  for (const std::string& feature : generators::possible_layer_features()) unseen.insert(feature);
  const std::set<std::string> possible = unseen;
  for (uint64_t seed = 0; seed < 2500; ++seed) {
    generators::SeededChoices choices(seed);
    for (const std::string& feature : generators::layer_features(generate_network(choices, 10).network)) {
      ASSERT_TRUE(possible.contains(feature)) << feature;
      unseen.erase(feature);
    }
  }
  // Some pairs are too rare for so few networks.
  std::erase_if(unseen, [](const std::string& feature) { return feature.contains('>'); });
  EXPECT_THAT(unseen, IsEmpty());
}

TEST(Coverage, MostGeneratedInt8WeightsHaveAScaleForEachChannel) {
  std::map<bool, int> counts;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    generators::SeededChoices choices(seed);
    const frontends::Network network = generate_network(choices, 4).network;
    for (const frontends::Layer& layer : network.layers) {
      if (layer.kind != frontends::LayerKind::kConv || network.tensors[layer.inputs[0]].type != frontends::kInt8) {
        continue;
      }
      ++counts[network.tensors[layer.inputs[1]].quantization.scales.size() > 1];
    }
  }
  EXPECT_GT(counts[true], counts[false]);
  EXPECT_GT(counts[false], 0);
}

TEST(Coverage, RevisitsTheStyleThatReachedARareMode) {
  fuzz::Coverage coverage;
  const auto visit = [&](Op op, size_t mode) {
    coverage.add({{.zero_points = 1}, {{.ops = {op}}}, {{0, npu_sim::ModeSet().set(mode)}}, true});
  };
  for (int i = 0; i < 100; ++i) visit(Op::kAdd, 1);
  visit(Op::kClz, 2);
  std::map<std::vector<Op>, int> revisits;
  generators::SeededChoices choices(0);
  for (int i = 0; i < 1000; ++i) {
    if (const generators::Style style = coverage.draw_style(choices); style.zero_points == 1) {
      ++revisits[style.favoured];
    }
  }
  EXPECT_GT(revisits[{Op::kClz}], 80);
  EXPECT_LT(revisits[{Op::kAdd}], 8);
}

TEST(Modes, EachHasItsOwnNameAndTheyFitTheirSet) {
  for (const npu_sim::Product product : {npu_sim::Product::kU55, npu_sim::Product::kU85}) {
    std::set<std::string> names;
    for (const npu_sim::Mode& mode : npu_sim::modes_of(product)) {
      EXPECT_TRUE(names.insert(mode.name).second) << mode.name;
    }
    EXPECT_LE(names.size(), npu_sim::kMostModes);
  }
}

TEST_F(Campaign, OneJobAndSeveralGiveTheSameResults) {
  const targets::TargetPtr target = with_pass<round_only_once>();
  std::vector<nlohmann::json> summaries;
  for (const int jobs : {1, 2, 5}) {
    run(target, 300, jobs);
    summaries.push_back(stored_summary());
    summaries.back().erase("seconds");
  }
  EXPECT_FALSE(summaries[0]["findings"].empty());
  EXPECT_EQ(summaries[0], summaries[1]);
  EXPECT_EQ(summaries[0], summaries[2]);
  run(targets::make_target("builtin"), 300);
  EXPECT_NE(stored_summary()["digest"], summaries[0]["digest"]);
}

TEST_F(Campaign, AnInterruptKeepsWhatWasDone) {
  int64_t done = 0;
  const results::Summary summary =
      fuzz::run_campaign({.targets = {targets::make_target("oracle")},
                          .cases = 1000000,
                          .out = folder_.path(),
                          .progress = [&](const results::Summary& so_far) { done = so_far.cases; },
                          .interrupted = [&] { return done >= 20; }});
  EXPECT_LT(summary.cases, 100);
  EXPECT_EQ(stored_summary()["compared"], done);
  EXPECT_EQ(stored_summary()["interrupted"], true);
}

TEST_F(Campaign, ReplayHoldsTheOracleToACasesOwnFiles) {
  const auto outcome = [&](int64_t input, int64_t expected) {
    const tosa::TensorType type{tosa::DType::kInt32, {}};
    tosa::save_case(folder_.path(), tosa::parse_graph("input %x: i32[] %y: i32[] = ABS(%x) output(%y)"),
                    {tosa::Tensor::filled(type, input)}, {tosa::Tensor::filled(type, expected)});
    return value_or_throw(fuzz::replay(folder_.path(), *targets::make_target("oracle")));
  };
  EXPECT_EQ(outcome(-4, 4).kind, Kind::kAgreed);
  EXPECT_THAT(outcome(-4, 5).detail, HasSubstr("it is 4, expected 5"));
  EXPECT_EQ(outcome(INT32_MIN, 0).kind, Kind::kWrongResult);
}

}  // namespace
}  // namespace tosafuzz::test
