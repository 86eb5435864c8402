#include "fuzz/retries.h"

#include "formats/archive.h"
#include "formats/json.h"
#include "formats/paths.h"
#include "fuzz/replay.h"
#include "reports/fault_view.h"
#include "results/stored.h"
#include "results/timing.h"
#include "triage/baseline.h"
#include "triage/bug_report.h"
#include "triage/confirmation.h"
#include "triage/repeats.h"

namespace tosafuzz::fuzz {
namespace {

using results::KnownCase;
using results::KnownStatus;
using results::News;

/// With more cases than this, a worker first runs each case itself, which saves starting the target anew. It is
/// replaced every few cases, in case the target keeps state.
constexpr size_t kMostRunApart = 64;
constexpr int64_t kCasesPerWorker = 16;
/// A fault that reads unwritten memory fails in other ways from run to run, so a case is worse only if it fails in a
/// new way this many times more.
constexpr int kWorseRuns = 3;

/// What a worker found when it ran one case.
struct CaseRetry {
  KnownStatus status = KnownStatus::kNotChecked;
  News news = News::kNone;
  triage::Outcome outcome;
  triage::Signatures signatures;  // Those that the case has not had before.
  std::string view;               // As JSON text, or empty.
  std::string error;
  double seconds = 0;

  void serialize(auto& archive) { archive(status, news, outcome, signatures, view, error, seconds); }
};

bool is_usual(const KnownCase& known, const targets::Target& target, const triage::Outcome& failure) {
  const auto release = known.finding.releases.find(target.version());
  const bool is_as_recorded = release != known.finding.releases.end() && release->first != known.finding.version &&
                              release->second == failure.kind;
  const auto is_usual_too = [&](const triage::Outcome& ordinary) { return is_usual(known, target, ordinary); };
  if (is_forestalled(known.finding.outcome, failure, is_usual_too)) return true;
  // The rule of a wrong result is tosafuzz's own doubt, which a later release may have where an earlier one had none.
  triage::Signature undoubted = signature_of(failure);
  if (failure.kind == triage::Kind::kWrongResult) undoubted.rule.clear();
  return is_as_recorded || accounts_for(known.signatures(), signature_of(failure)) ||
         accounts_for(known.signatures(), undoubted);
}

CaseRetry retry_case(const KnownCase& known, const targets::Target& target, const triage::TestCase& test,
                     const targets::WorkerLimits& limits, bool may_run_here) {
  const triage::Repeats& repeats = known.finding.outcome.repeats;
  const bool was_fixed = known.state.passes;
  const auto plain = [&](triage::Outcome outcome) {
    outcome = unless_blind(known.finding.outcome, std::move(outcome));
    outcome.code.edges = {};
    const bool is_skipped = outcome.kind == triage::Kind::kSkipped;
    CaseRetry result{is_skipped         ? KnownStatus::kNotChecked
                     : outcome.failed() ? KnownStatus::kFails
                                        : KnownStatus::kFixed};
    // A sanitizer often stops at something apart from the fault. With that stack, the fault would hide the other.
    const std::string& check = outcome.code.caught_by;
    const bool may_be_other =
        !check.empty() && check != targets::kAssertion && known.finding.outcome.code.caught_by != check;
    if (outcome.failed() && !may_be_other && !accounts_for(known.signatures(), signature_of(outcome))) {
      result.signatures = {signature_of(outcome)};
    }
    result.outcome = std::move(outcome);
    return result;
  };
  const auto is_no_news = [&](const triage::Outcome& outcome) {
    return outcome.failed() ? !was_fixed && is_usual(known, target, outcome) : was_fixed;
  };
  if (may_run_here && !repeats.is_flaky()) {
    targets::allow_more_time({});
    triage::Outcome outcome = judge(target, test, kernels::Path::kVector);
    if (is_no_news(outcome)) return plain(std::move(outcome));
    targets::allow_more_time(targets::kAnyTime);
  }
  const triage::Outcome seen = retry(target, test, repeats, was_fixed, limits);
  if (!seen.failed() || is_no_news(seen)) return plain(seen);
  // Nothing ties a flaky case's failure of another kind to this fault. The campaign will report it as new.
  if (repeats.is_flaky() && !is_usual(known, target, seen)) return {};
  CaseRetry result = plain(repeats.is_flaky() ? seen : confirm(target, test, seen, limits));
  if (result.status != KnownStatus::kFails) return result;
  if (was_fixed) {
    result.news = News::kBack;
    return result;
  }
  if (result.outcome.repeats.is_flaky()) return {KnownStatus::kFails};
  if (is_usual(known, target, result.outcome)) return result.outcome.ordinary ? result : CaseRetry{KnownStatus::kFails};
  for (int run = 0; run < kWorseRuns; ++run) {
    const triage::Outcome again = judge_in_worker(target, test, kernels::Path::kVector, limits);
    if (again.failed() && is_usual(known, target, again)) return result;
  }
  result.news = News::kWorse;
  return result;
}

/// Runs a case on each target of its program, until one fails it.
CaseRetry retry_on_all(const KnownCase& known, std::span<const targets::TargetPtr> targets,
                       const targets::WorkerLimits& limits, bool may_run_here) {
  CaseRetry worst;
  for (const targets::TargetPtr& any : targets) {
    if (worst.status == KnownStatus::kFails || any->backend().name != targets::program_of(known.finding.target)) {
      continue;
    }
    const targets::TargetPtr target = any->with_options_of(known.finding.target, known.folder);
    std::optional<CaseRetry> result;
    triage::Outcome outcome = value_or_throw(replay(known.folder, [&](const triage::TestCase& test) {
      return result.emplace(retry_case(known, *target, held_to(known.finding.outcome, test), limits, may_run_here))
          .outcome;
    }));
    // The oracle has rejected the case, or its stored outputs, so that the target was not run.
    if (!result) {
      result = {.outcome = {triage::Kind::kSkipped, {}, "the oracle no longer accepts the case", outcome.detail}};
    }
    if (result->status <= worst.status) worst = std::move(*result);
  }
  return worst;
}

/// A store has the pictures of its faults, so they are drawn again only if they have changed.
std::string view_of(const results::KnownFault& fault, const KnownCase& known, const CaseRetry& retried) {
  const bool is_first = &known == fault.cases.data();
  if (retried.news == News::kNone && !is_first) return {};
  if (retried.news == News::kNone && fault.id != 0) {
    return formats::compact_text(
        {{"facts", reports::brief_of(results::load_json(known.folder / triage::kFindingFile))}});
  }
  const triage::Outcome& outcome = retried.outcome;
  nlohmann::json view = reports::fault_view_of(known.folder, outcome.failed() ? outcome.outputs : std::vector<Bytes>());
  if (!retried.signatures.empty() && retried.news != News::kNone) {
    view["facts"].update(reports::brief_of({{"kind", name_of(outcome.kind)},
                                            {"detail", outcome.detail},
                                            {"certainty", triage::certainty_of(outcome.assumptions)},
                                            {"target", known.finding.target}}));
    view["facts"].erase("location");
    if (outcome.outputs.empty()) view["outputs"].clear();
  }
  return formats::compact_text(view);
}

/// Adds one case's result to that of its fault.
void note_retry(const CaseRetry& retried, KnownCase& known, results::KnownResult& result) {
  const bool passed = known.state.passes;
  const std::string before = describe(known.latest_signature());
  if (retried.status != KnownStatus::kNotChecked) known.state.passes = retried.status == KnownStatus::kFixed;
  add_signatures(known.state.signatures, retried.signatures);
  if (passed || known.state.passes || !known.state.signatures.empty()) result.cases.push_back(known.state);
  result.status = std::min(result.status, retried.status);
  const bool is_probable = !retried.outcome.assumptions.empty();
  if (retried.news == News::kNone ||
      std::pair(is_probable, retried.news) >= std::pair(result.is_probable || !result.is_bad_news(), result.news)) {
    return;
  }
  result.news = retried.news;
  result.is_probable = is_probable;
  result.detail = fmt::format("{}{}: {}", name_of(retried.outcome.kind),
                              retried.signatures.empty() ? "" : ", where it was " + before,
                              formats::without_local_paths(retried.outcome.detail));
}

/// A case that the target now refuses does not keep a fault open whose other cases have been fixed.
void conclude_retries(results::KnownFault& fault, results::KnownResult& result, bool was_fixed) {
  if (result.status != KnownStatus::kFixed) return;
  result.news = was_fixed ? News::kNone : News::kFixed;
  result.cases.clear();
  for (KnownCase& each : fault.cases) {
    each.state.passes = true;
    result.cases.push_back(each.state);
  }
}

void renew_shapes(KnownCase& known, std::span<const targets::TargetPtr> targets) {
  for (const targets::TargetPtr& target : targets) {
    if (target->info().shape_rules == nullptr || target->backend().name != targets::program_of(known.finding.target)) {
      continue;
    }
    const auto own = attempt([&] { return target->with_options_of(known.finding.target, known.folder); });
    if (own) apply_shape_rules(known.finding, **own);
    return;
  }
}

}  // namespace

Retries retry_known(std::span<results::KnownFault> known, std::span<const targets::TargetPtr> targets, int jobs,
                    const targets::WorkerLimits& limits) {
  Retries retries;
  std::vector<std::pair<size_t, KnownCase*>> cases;
  std::vector<bool> were_fixed;
  for (results::KnownFault& fault : known) {
    for (KnownCase& each : fault.cases) cases.emplace_back(retries.results.size(), &each);
    retries.results.push_back({.name = fault.name, .id = fault.id, .mark = fault.mark});
    were_fixed.push_back(fault.is_fixed());
  }
  const auto run_one = [&](uint64_t i, bool may_run_here) {
    const auto start = std::chrono::steady_clock::now();
    targets::allow_more_time(targets::kAnyTime);
    Result<CaseRetry> retried = attempt([&] {
      CaseRetry result = retry_on_all(*cases[i].second, targets, limits, may_run_here);
      result.view = view_of(known[cases[i].first], *cases[i].second, result);
      return result;
    });
    if (!retried) return formats::pack(CaseRetry{.error = retried.error().message()});
    retried->outcome.outputs.clear();
    retried->outcome.compiled.clear();
    retried->seconds = results::seconds_since(start);
    return formats::pack(*retried);
  };
  const auto done = [&](uint64_t i, targets::Reply reply) {
    const auto is_answered = [&] { return reply.status == targets::Reply::Status::kAnswered; };
    if (!is_answered()) reply = run_in_fresh_worker([&] { return run_one(i, /*may_run_here=*/false); }, limits);
    const auto retried = is_answered() ? formats::unpack<CaseRetry>(reply.text) : CaseRetry{.error = reply.text};
    const auto [index, each] = cases[i];
    results::KnownResult& result = retries.results[index];
    if (!retried.error.empty()) fail(ErrorKind::kBadInput, "known fault {}: {}", result.name, retried.error);
    if (!retried.view.empty() && !result.is_bad_news()) {
      retries.views[result.name] = nlohmann::json::parse(retried.view);
    }
    note_retry(retried, *each, result);
    if (retried.status != KnownStatus::kNotChecked) ++retries.compared;
    if (retried.outcome.kind == triage::Kind::kSkipped) ++retries.skipped[retried.outcome.reason];
    retries.seconds += retried.seconds;
  };
  targets::WorkerLimits short_lived = limits;
  short_lived.tasks_per_worker = kCasesPerWorker;
  run_in_workers({[&](uint64_t i) { return i < cases.size(); },
                  [&](uint64_t i) { return run_one(i, cases.size() > kMostRunApart); }, done},
                 jobs, short_lived);
  for (size_t i = 0; i < known.size(); ++i) conclude_retries(known[i], retries.results[i], were_fixed[i]);
  for (const auto& [index, each] : cases) renew_shapes(*each, targets);
  return retries;
}

}  // namespace tosafuzz::fuzz
