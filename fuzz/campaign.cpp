#include "fuzz/campaign.h"

#include <xxhash.h>

#include <nlohmann/json.hpp>

#include "formats/file.h"
#include "fuzz/groups.h"

namespace tosafuzz::fuzz {
namespace {

using Clock = std::chrono::steady_clock;
using targets::Reply;
using triage::Kind;
using triage::Outcome;

uint64_t mix(uint64_t hash, ByteView bytes) { return XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash); }

/// Cases are run in rounds. Within one, every worker knows the same groups, so results do not depend on the number of
/// jobs. Early rounds are short, since that is when most groups are new.
uint64_t round_size(uint64_t first) { return std::clamp<uint64_t>(first / 8, 8, 4096); }

/// So many graphs in 100 ignore the known faults, since a trigger covers more than its fault.
constexpr int kPercentUnsteered = 4;
/// How long reductions may go on past a campaign's time.
constexpr std::chrono::seconds kGrace{10};

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

/// What a worker has to say of a case.
struct Record {
  Outcome outcome;
  int64_t operators = 0;
  uint64_t hash = 0;
  std::string npu;
  std::vector<std::array<size_t, 3>> triggers;  // Of those that the graph holds: the group, the trigger, 1 if guilty.
  int64_t group = -1;
  nlohmann::json investigation;
  double seconds = 0;
  double reduction_seconds = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, outcome, operators, hash, npu, triggers, group, investigation, seconds,
                                   reduction_seconds)

class Runner {
 public:
  Runner(const Campaign& campaign, std::vector<KnownFault> known, Clock::time_point start)
      : campaign_(campaign),
        start_(start),
        groups_(std::move(known), campaign.out / "findings", campaign.program),
        known_(groups_.all()) {
    summary_.seed = campaign.seed;
    for (const targets::TargetPtr& target : campaign.targets) summary_.targets.push_back(target->name());
  }

  Summary run(double checking_seconds) && {
    summary_.timing = {checking_seconds, checking_seconds};
    // Written now as well, so that a folder that cannot be written is found before the night and not after it, and so
    // that a campaign that is killed does not leave an earlier one's summary.
    summary_.interrupted = true;
    write_summary();
    summary_.interrupted = false;
    while (wanted(summary_.cases)) run_round(summary_.cases);
    groups_.finish();
    summary_.findings = groups_.new_findings();
    summary_.known = groups_.known();
    write_summary();
    formats::write_file(campaign_.out / "timing.json", as_bytes(triage::json_text(summary_.timing)));
    return std::move(summary_);
  }

 private:
  std::chrono::duration<double> elapsed() const { return Clock::now() - start_; }

  void write_summary() const {
    formats::write_file(campaign_.out / "summary.json", as_bytes(triage::json_text(summary_)));
  }

  void run_round(uint64_t first) {
    snapshot_ = groups_.all();
    run_in_workers({.wanted = [&](uint64_t i) { return i < round_size(first) && wanted(first + i); },
                    .work = [&](uint64_t i) { return triage::encode(examine(first + i, /*isolated=*/false)); },
                    .done = [&](uint64_t i, const Reply& reply) { settle(first + i, reply); }},
                   campaign_.jobs, campaign_.limits);
    groups_.flush();
  }

  Trial trial(uint64_t number) const {
    return make_trial(*campaign_.targets[number % campaign_.targets.size()], campaign_.seed, number,
                      campaign_.most_operators, known_);
  }

  bool wanted(uint64_t number) {
    if (campaign_.cases ? std::cmp_greater_equal(number, *campaign_.cases) : elapsed() >= campaign_.time) return false;
    summary_.interrupted = campaign_.interrupted();
    return !summary_.interrupted;
  }

  /// Runs in a worker.
  Record examine(uint64_t number, bool isolated) const {
    const Clock::time_point start = Clock::now();
    const Trial t = trial(number);
    if (isolated) targets::allow_more_time(targets::kAnyTime);
    Record record{isolated ? triage::judge_in_worker(*t.target, t.test, kernels::Path::kVector, campaign_.limits)
                           : triage::judge(*t.target, t.test, kernels::Path::kVector),
                  std::ssize(t.test.graph.nodes)};
    if (t.target->npu() != nullptr) record.npu = t.target->npu()->name;
    const std::vector<triage::TriggerIndex> guilty =
        record.outcome.failed() ? find_group(t, isolated, record) : std::vector<triage::TriggerIndex>();
    for (const triage::TriggerIndex at : triggers_in(snapshot_, *t.target, t.test.graph)) {
      record.triggers.push_back({at.finding, at.trigger, static_cast<size_t>(std::ranges::count(guilty, at))});
    }
    record.hash = mix(static_cast<uint64_t>(record.outcome.kind), as_bytes(t.target->name()));
    for (const tosa::Tensor& output : t.test.expected) record.hash = mix(record.hash, output.bytes());
    record.outcome = {record.outcome.kind, record.outcome.stage, record.outcome.reason};
    record.seconds = seconds_since(start);
    return record;
  }

  std::vector<triage::TriggerIndex> find_group(const Trial& t, bool isolated, Record& record) const {
    const triage::Prober::Settings probing{campaign_.limits, isolated,
                                           [this] { return !campaign_.cases && elapsed() > campaign_.time + kGrace; }};
    triage::Explanation explanation = explain(snapshot_, *t.target, t.test, record.outcome, probing);
    if (explanation.finding) {
      record.group = static_cast<int64_t>(*explanation.finding);
      return std::move(explanation.guilty);
    }
    const Clock::time_point start = Clock::now();
    const triage::Investigation investigation =
        investigate(t.target, explanation.rest, {probing, campaign_.targets, [this](const triage::Finding& finding) {
                                                   return adds_a_case(finding, snapshot_);
                                                 }});
    if (investigation.finding.outcome.failed()) {
      record.investigation = investigation;
      record.reduction_seconds = seconds_since(start);
    } else {
      record.outcome = investigation.finding.outcome;
    }
    return std::move(explanation.guilty);
  }

  /// For a case that ended its worker.
  Record examine_again(uint64_t number) const {
    // The worker also made the case. Do not blame the target for that, nor risk this process on it.
    const Reply made = run_in_fresh_worker([&] { return trial(number).target->name(); }, campaign_.limits);
    if (made.status != Reply::Status::kAnswered) return {{Kind::kSkipped, {}, "tosafuzz's generator failed"}};
    const Reply reply =
        run_in_fresh_worker([&] { return triage::encode(examine(number, /*isolated=*/true)); }, campaign_.limits);
    if (reply.status != Reply::Status::kAnswered) return {{Kind::kSkipped, {}, "tosafuzz's triage failed"}};
    Record record = triage::decode(reply.text);
    if (record.outcome.kind == Kind::kAgreed) record.outcome = triage::not_repeated();
    return record;
  }

  void settle(uint64_t number, const Reply& reply) {
    Record record =
        reply.status == Reply::Status::kAnswered ? triage::decode(reply.text).get<Record>() : examine_again(number);
    for (const auto& [finding, index, guilty] : record.triggers) {
      triage::Trigger& trigger = groups_.trigger({finding, index});
      ++trigger.met;
      trigger.guilty += static_cast<int64_t>(guilty);
    }
    if (!record.investigation.is_null()) {
      triage::Investigation investigation = record.investigation;
      investigation.finding.seed = campaign_.seed;
      investigation.finding.case_number = number;
      investigation.finding.original_operators = record.operators;
      record.group = static_cast<int64_t>(groups_.place(std::move(investigation)));
      summary_.timing.reductions.push_back(record.reduction_seconds);
    }
    if (record.group >= 0) groups_.count(record.group, record.npu);
    summary_.timing.total += record.seconds;
    if (record.group >= 0 && std::cmp_less(record.group, groups_.known_count()))
      summary_.timing.known += record.seconds;
    count(record);
  }

  void count(const Record& record) {
    const Outcome& outcome = record.outcome;
    ++summary_.cases;
    summary_.digest = formats::derive_seed(summary_.digest, record.hash);
    summary_.seconds = elapsed().count();
    ++(outcome.kind == Kind::kSkipped ? summary_.skipped[outcome.reason] : summary_.compared);
    if (outcome.failed()) {
      ++summary_.failures;
      ++summary_.failed[std::string(name_of(outcome.kind))];
    }
    if (outcome.kind == Kind::kAgreed || outcome.kind == Kind::kWrongResult || outcome.kind == Kind::kHazard) {
      StageCounts& stage = summary_.stages[outcome.stage];
      ++stage.cases;
      ++stage.by_operators[record.operators];
      if (!outcome.reason.empty()) ++stage.stopped_because[outcome.reason];
    }
    campaign_.progress(summary_);
  }

  const Campaign& campaign_;
  Clock::time_point start_;
  Groups groups_;
  std::vector<triage::Finding> known_;     // As they were read.
  std::vector<triage::Finding> snapshot_;  // The groups at the start of the round.
  Summary summary_;
};

}  // namespace

Trial make_trial(const targets::Target& target, uint64_t seed, uint64_t number, int most_operators,
                 std::span<const triage::Finding> known) {
  // Options have a sequence of their own, so that fixing one by hand leaves the graphs as they were.
  const uint64_t case_seed = formats::derive_seed(seed, number);
  generators::SeededChoices option_choices(formats::derive_seed(case_seed, 0));
  generators::SeededChoices graph_choices(case_seed);
  Trial trial{target.settle(option_choices), {}};
  const bool steered = !generators::SeededChoices(formats::derive_seed(case_seed, 1)).percent(kPercentUnsteered);
  trial.test = {generate_for_target(graph_choices, trial.target->support(), most_operators,
                                    steered ? steering_round(known, *trial.target) : generators::Veto())};
  return trial;
}

Summary run_campaign(const Campaign& campaign) {
  for (const targets::TargetPtr& target : campaign.targets) target->prepare_variants();
  const Clock::time_point start = Clock::now();
  std::vector<KnownFault> known = load_known(campaign.known, campaign.targets, campaign.jobs, campaign.limits);
  const double checking = seconds_since(start) * static_cast<double>(std::min<size_t>(campaign.jobs, known.size()));
  return Runner(campaign, std::move(known), start).run(checking);
}

}  // namespace tosafuzz::fuzz
