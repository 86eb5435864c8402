// What a case costs in a campaign, with seed 0 and the default mix.

#include "bench/comparisons/comparisons.h"
#include "bench/models.h"
#include "bench/peers/messages.h"
#include "bench/peers/server.h"
#include "bench/peers/vela.h"
#include "formats/file.h"
#include "fuzz/campaign_state.h"
#include "tosa/serializer/serializer.h"

namespace tosafuzz::bench {
namespace {

struct CampaignCost {
  double cpu = 0;  // Of the campaign's process and its workers.
  double wall = 0;
  std::string digest;
};

fuzz::Campaign builtin_campaign(int64_t cases, int jobs, const std::filesystem::path& out) {
  return {.targets = {targets::make_target("builtin")}, .cases = cases, .jobs = jobs, .out = out};
}

CampaignCost run_builtin(int64_t cases, int jobs) {
  const formats::TemporaryFolder out;
  const fuzz::Campaign campaign = builtin_campaign(cases, jobs, out.path());
  const CampaignCost start{own_cpu_seconds() + children_cpu_seconds(), wall_seconds()};
  const results::Summary summary = run_campaign(campaign);
  if (summary.compared != cases || summary.failures() != 0) {
    fail(kWrongResult, "of {} cases, {} were compared and {} failed", cases, summary.compared, summary.failures());
  }
  return {own_cpu_seconds() + children_cpu_seconds() - start.cpu, wall_seconds() - start.wall, summary.digest()};
}

/// Goes through the campaign in this process, since each graph depends on the coverage of earlier ones. Gives fields:
/// each graph that Arm's model runs rightly, with its inputs; then the number of those, and the campaign's digest.
Bytes record_builtin(int64_t cases, Server& arm) {
  const formats::TemporaryFolder out;
  const fuzz::Campaign campaign = builtin_campaign(cases, 1, out.path());
  fuzz::CampaignState state(campaign, {}, {});
  const auto feedback_for = [&](uint64_t position) -> const fuzz::Feedback& { return state.feedback_for(position); };
  fuzz::CaseRunner runner(campaign, {}, feedback_for, [] { return false; });
  Bytes recorded;
  int64_t graphs = 0;
  for (int64_t number = 0; number < cases; ++number) {
    const triage::TestCase test =
        make_case(*campaign.targets[0], campaign.generator, number, feedback_for(number)).test;
    state.add(runner.record_of(number, {.text = runner.run(number)}), 0);
    const Bytes file = tosa::serialize(test.graph);
    std::vector<ByteView> fields = bytes_of(test.inputs);
    fields.insert(fields.begin(), file);
    // Its C++ interface takes no int4 input, for one.
    const Result<void> ran = attempt([&] { expect_outputs("Arm's model", arm.prepare("run", fields), test.expected); });
    if (!ran && ran.error().label() == kMissing.label) throw Error(ran.error());
    if (!ran) continue;
    for (const ByteView field : fields) append_field(recorded, field);
    ++graphs;
  }
  if (10 * graphs < 9 * cases) fail(kWrongResult, "Arm's model ran only {} of {} graphs rightly", graphs, cases);
  append_field(recorded, as_bytes(std::to_string(graphs)));
  append_field(recorded, as_bytes(state.summary(/*interrupted=*/false).digest()));
  return recorded;
}

void builtin_beside_arm(Round& round, const std::string& name) {
  const int64_t cases = round.plan.quick ? 300 : 2000;
  Server arm = Server::arm(round);
  const Bytes recorded = round.kept("campaign", [&] { return record_builtin(cases, arm); });
  std::vector<ByteView> fields = fields_of(recorded);
  const std::string_view digest = as_text(fields.back());
  const double graphs = std::stod(std::string(as_text(fields[fields.size() - 2])));
  fields.resize(fields.size() - 2);
  arm.prepare("run", fields);

  const Contender ours = [&](int64_t repeats) {
    double cpu = 0;
    for (int64_t i = 0; i < repeats; ++i) {
      const CampaignCost cost = run_builtin(cases, 1);
      if (cost.digest != digest) fail(kWrongResult, "the campaign had other cases than Arm's model");
      cpu += cost.cpu;
    }
    return cpu;
  };
  const std::vector<double> seconds = take_turns({ours, arm.contender()}, round.plan.quick);
  round.add_timing(name, {static_cast<double>(cases), "case"}, seconds[0]);
  round.add_timing(name + "/arm", {graphs, "case"}, seconds[1], /*is_peer=*/true);
  round.add_comparison(name, (seconds[0] / static_cast<double>(cases)) / (seconds[1] / graphs),
                       "times what Arm's reference model needs to run a case's graph", {.at_most = 1});
}

void two_jobs(Round& round, const std::string& name) {
  if (targets::available_processors() < 2) {
    round.results.skipped[name] = "there is only one processor";
    return;
  }
  const int64_t cases = round.plan.quick ? 300 : 8000;
  const CampaignCost one = run_builtin(cases, 1);
  const CampaignCost two = run_builtin(cases, 2);
  if (one.digest != two.digest) fail(kWrongResult, "two jobs had other results than one");
  round.add_comparison(name, one.wall / two.wall, "times the cases a second of one job, by the wall clock",
                       {.at_least = 1.8});
}

/// In a checkout, or where it is installed.
std::filesystem::path find_corpus() {
  for (const char* place : {"../../corpora/vela", "../share/tosafuzz/corpora/vela"}) {
    if (formats::is_folder(own_folder() / place)) return (own_folder() / place).lexically_normal();
  }
  fail(kMissing, "the corpus of Vela's faults is missing");
}

/// The campaign keeps these accounts itself, and leaves out what follows a failure.
void share_of_vela(Round& round, const std::string& name) {
  const formats::TemporaryFolder out;
  const targets::TargetPtr target = targets::make_target("vela:path=" + find_vela(round.plan.velas.front()).string());
  round.results.versions["vela"] = target->version();
  fuzz::Campaign campaign{.targets = {target}, .cases = round.plan.quick ? 20 : 20000, .jobs = 2, .out = out.path()};
  // Trying the known faults again is most of a short campaign.
  if (!round.plan.quick) campaign.known = {find_corpus()};
  const results::Summary summary = fuzz::run_campaign(campaign);
  if (const int64_t agreed = summary.compared - summary.failures(); 2 * agreed < summary.cases) {
    fail(kWrongResult, "Vela agreed on only {} of {} cases", agreed, summary.cases);
  }
  const results::Timing& cpu = summary.timing;
  round.add_comparison(name, 100 * cpu.tool_cpu / (cpu.tool_cpu + cpu.worker_cpu + cpu.campaign_cpu),
                       "percent of the CPU time is spent inside Vela, with the corpus known and reduction aside",
                       {.at_least = 80});
}

}  // namespace

void compare_campaigns(Round& round) {
  round.measure("campaign/builtin", [&] { builtin_beside_arm(round, "campaign/builtin"); });
  round.measure("campaign/two_jobs", [&] { two_jobs(round, "campaign/two_jobs"); });
  // Its reductions take long.
  if (round.plan.round == 0) round.measure("campaign/vela", [&] { share_of_vela(round, "campaign/vela"); });
}

}  // namespace tosafuzz::bench
