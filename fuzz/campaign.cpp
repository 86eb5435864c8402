#include "fuzz/campaign.h"

#include <xxhash.h>

#include <nlohmann/json.hpp>

#include "formats/file.h"

namespace tosafuzz::fuzz {
namespace {

using Clock = std::chrono::steady_clock;
using targets::Reply;
using triage::Kind;
using triage::Outcome;

uint64_t mix(uint64_t hash, ByteView bytes) { return XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash); }

/// What the summary keeps of a case.
struct Record {
  Outcome outcome;
  int64_t operators = 0;
  uint64_t hash = 0;
};

Record record_of(const Trial& trial, Outcome outcome) {
  uint64_t hash = mix(static_cast<uint64_t>(outcome.kind), as_bytes(trial.target->name()));
  for (const tosa::Tensor& output : trial.test.expected) hash = mix(hash, output.bytes());
  outcome.outputs.clear();
  outcome.compiled.clear();
  return {std::move(outcome), std::ssize(trial.test.graph.nodes), hash};
}

class Runner {
 public:
  explicit Runner(const Campaign& campaign) : campaign_(campaign), store_(campaign.out / "findings", campaign.program) {
    summary_.seed = campaign.seed;
    for (const targets::TargetPtr& target : campaign.targets) summary_.targets.push_back(target->name());
  }

  Summary run() && {
    // Written now as well, so that a folder that cannot be written is found before the night and not after it, and so
    // that a campaign that is killed does not leave an earlier one's summary.
    summary_.interrupted = true;
    write_summary();
    summary_.interrupted = false;
    run_in_workers({.wanted = [&](uint64_t number) { return wanted(number); },
                    .work = [&](uint64_t number) { return work(number); },
                    .done = [&](uint64_t number, const Reply& reply) { count(settle(number, reply)); }},
                   campaign_.jobs, campaign_.limits);
    store_.flush();
    summary_.findings = store_.findings();
    write_summary();
    return std::move(summary_);
  }

 private:
  std::chrono::duration<double> elapsed() const { return Clock::now() - start_; }

  void write_summary() const {
    formats::write_file(campaign_.out / "summary.json", as_bytes(triage::json_text(summary_)));
  }

  Trial trial(uint64_t number) const {
    return make_trial(*campaign_.targets[number % campaign_.targets.size()], campaign_.seed, number,
                      campaign_.most_operators);
  }

  bool wanted(uint64_t number) {
    if (campaign_.cases ? std::cmp_greater_equal(number, *campaign_.cases) : elapsed() >= campaign_.time) return false;
    summary_.interrupted = campaign_.interrupted();
    return !summary_.interrupted;
  }

  std::string work(uint64_t number) const {
    const Trial t = trial(number);
    const Record record = record_of(t, triage::judge(*t.target, t.test, kernels::Path::kVector));
    return triage::encode({record.outcome, record.operators, record.hash, t.target->name()});
  }

  Record settle(uint64_t number, const Reply& reply) {
    if (reply.status == Reply::Status::kAnswered) {
      const nlohmann::json answer = triage::decode(reply.text);
      Record record{answer.at(0), answer.at(1), answer.at(2)};
      // A failure that only adds to a count accuses nobody anew, and confirming it would take most of the night.
      if (!record.outcome.failed() || store_.absorb({.target = answer.at(3), .outcome = record.outcome})) return record;
    } else {
      // The worker also made the case. Do not blame the target for that, nor risk this process on it.
      const Reply made = run_in_fresh_worker([&] { return trial(number).target->name(); }, campaign_.limits);
      if (made.status != Reply::Status::kAnswered) return {{Kind::kSkipped, {}, "tosafuzz's generator failed"}};
    }
    const Trial t = trial(number);
    const Outcome outcome = triage::confirm(*t.target, t.test, campaign_.limits);
    if (outcome.failed()) {
      store_.add({.target = t.target->name(),
                  .version = t.target->version(),
                  .outcome = outcome,
                  .seed = campaign_.seed,
                  .case_number = number},
                 t.test);
    }
    return record_of(t, outcome);
  }

  void count(const Record& record) {
    const Outcome& outcome = record.outcome;
    ++summary_.cases;
    summary_.digest = formats::derive_seed(summary_.digest, record.hash);
    summary_.seconds = elapsed().count();
    ++(outcome.kind == Kind::kSkipped ? summary_.skipped[outcome.reason] : summary_.compared);
    if (outcome.failed()) ++summary_.failures;
    if (outcome.kind == Kind::kAgreed || outcome.kind == Kind::kWrongResult || outcome.kind == Kind::kHazard) {
      StageCounts& stage = summary_.stages[outcome.stage];
      ++stage.cases;
      ++stage.by_operators[record.operators];
      if (!outcome.reason.empty()) ++stage.stopped_because[outcome.reason];
    }
    campaign_.progress(summary_);
  }

  const Campaign& campaign_;
  Clock::time_point start_ = Clock::now();
  triage::FindingStore store_;
  Summary summary_;
};

}  // namespace

Trial make_trial(const targets::Target& target, uint64_t seed, uint64_t number, int most_operators) {
  // Options have a sequence of their own, so that fixing one by hand leaves the graphs as they were.
  const uint64_t case_seed = formats::derive_seed(seed, number);
  generators::SeededChoices option_choices(formats::derive_seed(case_seed, 0));
  generators::SeededChoices graph_choices(case_seed);
  Trial trial{target.settle(option_choices), {}};
  trial.test = {generate_for_target(graph_choices, trial.target->support(), most_operators)};
  return trial;
}

Summary run_campaign(const Campaign& campaign) { return Runner(campaign).run(); }

}  // namespace tosafuzz::fuzz
