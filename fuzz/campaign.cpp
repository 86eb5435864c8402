#include "fuzz/campaign.h"

#include <xxhash.h>

#include <bit>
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

/// The last count of cases up to `count` at which the feedback is brought up to date. Early steps are short, since that
/// is when most groups are new.
uint64_t last_update(uint64_t count) {
  const uint64_t step = std::clamp<uint64_t>(std::bit_floor(count) / 8, 8, 4096);
  return count / step * step;
}

/// How many cases a case's feedback comes from. That is fixed, so that results do not depend on the number of jobs; and
/// it lags, so that the other workers go on while one is in a long reduction.
uint64_t cases_behind(uint64_t number) { return last_update(number - std::min<uint64_t>(number / 4, 16384)); }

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
  std::vector<triage::Trigger> new_triggers;  // For that group.
  nlohmann::json investigation;
  Visit visit;
  double seconds = 0;
  double reduction_seconds = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, outcome, operators, hash, npu, triggers, group, new_triggers, investigation,
                                   visit, seconds, reduction_seconds)

class Runner {
 public:
  Runner(const Campaign& campaign, std::vector<KnownFault> known, Clock::time_point start)
      : campaign_(campaign), start_(start), groups_(std::move(known), campaign.out / "findings", campaign.program) {
    summary_.seed = campaign.recipe.seed;
    for (const targets::TargetPtr& target : campaign.targets) summary_.targets.push_back(target->name());
  }

  Summary run(double checking_seconds) && {
    summary_.timing = {checking_seconds, checking_seconds};
    // Written now as well, so that a folder that cannot be written is found before the night and not after it, and so
    // that a campaign that is killed does not leave an earlier one's summary.
    summary_.interrupted = true;
    write_summary();
    summary_.interrupted = false;
    run_cases();
    groups_.finish();
    summary_.findings = groups_.new_findings();
    summary_.known = groups_.known();
    for (const auto& [name, target] : covered_) {
      summary_.coverage[name] = coverage_[name].reaches(*target, campaign_.recipe.scope);
    }
    write_summary();
    formats::write_file(campaign_.out / "coverage.json", as_bytes(triage::json_text(coverage_json(summary_))));
    formats::write_file(campaign_.out / "timing.json", as_bytes(triage::json_text(summary_.timing)));
    return std::move(summary_);
  }

 private:
  std::chrono::duration<double> elapsed() const { return Clock::now() - start_; }

  void write_summary() const {
    formats::write_file(campaign_.out / "summary.json", as_bytes(triage::json_text(summary_)));
  }

  void run_cases() {
    update_feedback();
    run_in_workers({.wanted = [&](uint64_t number) { return wanted(number); },
                    .work = [&](uint64_t number) { return triage::encode(examine(number, /*isolated=*/false)); },
                    .done =
                        [&](uint64_t number, const Reply& reply) {
                          settle(number, reply);
                          if (last_update(number + 1) == number + 1) update_feedback();
                        },
                    .needs = cases_behind},
                   campaign_.jobs, campaign_.limits);
  }

  void update_feedback() {
    feedback_[summary_.cases] = {groups_.all(), groups_.known_count(), coverage_};
    feedback_.erase(feedback_.begin(), feedback_.find(cases_behind(summary_.cases)));
    groups_.flush();
  }

  const Feedback& feedback_for(uint64_t number) const { return feedback_.at(cases_behind(number)); }

  const targets::TargetPtr& target_for(uint64_t number) const {
    return campaign_.targets[number % campaign_.targets.size()];
  }

  Trial trial(uint64_t number) const {
    return make_trial(*target_for(number), campaign_.recipe, number, feedback_for(number));
  }

  bool wanted(uint64_t number) {
    if (campaign_.cases ? std::cmp_greater_equal(number, *campaign_.cases) : elapsed() >= campaign_.time) return false;
    summary_.interrupted = campaign_.interrupted();
    return !summary_.interrupted;
  }

  /// Runs in a worker.
  Record examine(uint64_t number, bool isolated) const {
    const Clock::time_point start = Clock::now();
    const Feedback& feedback = feedback_for(number);
    Trial t = trial(number);
    if (isolated) targets::allow_more_time(targets::kAnyTime);
    Record record{isolated ? triage::judge_in_worker(*t.target, t.test, kernels::Path::kVector, campaign_.limits)
                           : triage::judge_widely(*t.target, t.test, t.more_inputs),
                  t.test.operator_count()};
    if (t.target->npu() != nullptr) record.npu = t.target->npu()->name;
    if (t.test.is_network()) {
      if (record.outcome.failed()) find_group(t, feedback, isolated, record);
    } else if (t.test.broken_rule.empty()) {
      place_valid(t, feedback, isolated, record);
    } else if (record.outcome.failed()) {
      keep(investigate_negative(*t.target, t.test, record.outcome, inquiry(feedback, {campaign_.limits})), record);
    }
    record.hash = mix(static_cast<uint64_t>(record.outcome.kind), as_bytes(t.target->name()));
    record.hash = t.test.broken_rule.empty() ? record.hash : mix(record.hash, as_bytes(t.test.broken_rule));
    for (const tosa::Tensor& output : t.test.expected) record.hash = mix(record.hash, output.bytes());
    record.outcome = {record.outcome.kind, record.outcome.stage, record.outcome.reason};
    record.seconds = seconds_since(start);
    return record;
  }

  void place_valid(const Trial& t, const Feedback& feedback, bool isolated, Record& record) const {
    record.visit = {t.style, generators::features_of(t.test.graph), record.outcome.modes,
                    record.outcome.kind != Kind::kSkipped};
    const std::vector<triage::TriggerIndex> guilty =
        record.outcome.failed() ? find_group(t, feedback, isolated, record) : std::vector<triage::TriggerIndex>();
    for (const triage::TriggerIndex at : triggers_in(feedback.groups, *t.target, t.test.graph)) {
      record.triggers.push_back({at.finding, at.trigger, static_cast<size_t>(std::ranges::count(guilty, at))});
    }
  }

  triage::Inquiry inquiry(const Feedback& feedback, const triage::Prober::Settings& probing) const {
    return {probing, campaign_.targets, [&feedback](const triage::Finding& each) {
              return feedback.would_store(group_of(each, feedback.groups), each);
            }};
  }

  static void keep(const triage::Investigation& investigation, Record& record) {
    if (investigation.finding.outcome.failed()) {
      record.investigation = investigation;
    } else {
      record.outcome = investigation.finding.outcome;
    }
  }

  std::vector<triage::TriggerIndex> find_group(const Trial& t, const Feedback& feedback, bool isolated,
                                               Record& record) const {
    const triage::Prober::Settings probing{campaign_.limits, isolated,
                                           [this] { return !campaign_.cases && elapsed() > campaign_.time + kGrace; }};
    triage::Explanation explanation = explain(feedback.groups, *t.target, t.test, record.outcome, probing);
    if (explanation.finding) {
      record.group = static_cast<int64_t>(*explanation.finding);
      return std::move(explanation.guilty);
    }
    const Clock::time_point start = Clock::now();
    reduce(t.target, explanation.rest, feedback, probing, record);
    record.reduction_seconds = seconds_since(start);
    return std::move(explanation.guilty);
  }

  void reduce(const targets::TargetPtr& target, const triage::TestCase& test, const Feedback& feedback,
              const triage::Prober::Settings& probing, Record& record) const {
    const triage::Recognition quick = recognise(feedback.groups, target, test, probing);
    if (quick.finding && !feedback.would_store(*quick.finding, quick.seen)) {
      record.group = static_cast<int64_t>(*quick.finding);
      record.new_triggers = quick.seen.triggers;
      return;
    }
    triage::Investigation investigation = investigate(quick.target, quick.test, inquiry(feedback, probing));
    // The quick reduction may have leant on what the target's process had seen before.
    if (!investigation.finding.outcome.failed()) investigation = investigate(target, test, inquiry(feedback, probing));
    keep(investigation, record);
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
      investigation.finding.seed = summary_.seed;
      investigation.finding.case_number = number;
      investigation.finding.original_operators = record.operators;
      const size_t before = groups_.all().size();
      record.group = static_cast<int64_t>(groups_.place(std::move(investigation)));
      if (groups_.all().size() > before) summary_.timing.first_seen[groups_.all().back().name] = summary_.timing.total;
    }
    for (const triage::Trigger& trigger : record.new_triggers) groups_.learn(record.group, trigger);
    if (record.reduction_seconds > 0) summary_.timing.reductions.push_back(record.reduction_seconds);
    if (record.group >= 0) groups_.count(record.group, record.npu);
    summary_.timing.total += record.seconds;
    if (record.group >= 0 && std::cmp_less(record.group, groups_.known_count())) {
      summary_.timing.known += record.seconds;
    }
    if (!record.visit.features.empty()) cover(*target_for(number), record);
    count(record);
  }

  void cover(const targets::Target& target, const Record& record) {
    const targets::TargetPtr settled =
        record.npu.empty() ? target.shared_from_this() : target.on(npu_sim::npu_named(record.npu));
    const std::string name = Coverage::name_for(*settled);
    covered_.emplace(name, settled);
    coverage_[name].add(record.visit);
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
  std::map<std::string, Coverage> coverage_;
  std::map<std::string, targets::TargetPtr> covered_;  // One target for each of those.
  std::map<uint64_t, Feedback> feedback_;              // By the count of cases that it comes from.
  Summary summary_;
};

}  // namespace

Summary run_campaign(const Campaign& campaign) {
  for (const targets::TargetPtr& target : campaign.targets) target->prepare_variants();
  const Clock::time_point start = Clock::now();
  std::vector<KnownFault> known = load_known(campaign.known, campaign.targets, campaign.jobs, campaign.limits);
  const double checking = seconds_since(start) * static_cast<double>(std::min<size_t>(campaign.jobs, known.size()));
  return Runner(campaign, std::move(known), start).run(checking);
}

}  // namespace tosafuzz::fuzz
