#include "tracker/nights.h"

#include <algorithm>

#include "results/files.h"
#include "tracker/cases.h"

namespace tosafuzz::tracker {
namespace {

using results::KnownCase;
using results::KnownResult;
using results::KnownStatus;
using results::News;

/// The id must agree with the name, since a campaign may have run against another store.
Fault* fault_for(Store& store, const KnownResult& result) {
  Fault* fault = store.with_id(result.id);
  return fault != nullptr && fault->answers_to(result.name) ? fault : store.with_name(result.name);
}

/// Adds those of the cases that show something new. Returns how many do.
int64_t add_variants(Store& store, Fault& fault, std::span<const KnownCase> cases) {
  return std::ranges::count_if(cases, [&](const KnownCase& each) {
    return is_new_to(fault.as_group(), each.finding) && add_case(store, fault, each);
  });
}

void apply_retries(Store& store, results::Summary& summary) {
  for (KnownResult& result : summary.known) {
    Fault* fault = fault_for(store, result);
    if (fault == nullptr) continue;
    result.id = fault->id;
    if (summary.timing.ended < fault->as_of) continue;
    const bool was_fixed = fault->is_fixed();
    fault->apply(result);
    fault->as_of = summary.timing.ended;
    // The campaign did not know of the fix if it began before that, or had its known faults from elsewhere.
    if (was_fixed && !fault->is_fixed()) result.news = News::kBack;
  }
}

/// Turns a finding into the result of the known fault that it belongs to.
void count_as_known(Store& store, Fault& fault, const triage::Finding& finding, std::span<const KnownCase> cases,
                    results::Summary& summary) {
  auto result = std::ranges::find(summary.known, fault.id, &KnownResult::id);
  if (result == summary.known.end()) result = summary.known.insert(result, {.name = fault.name, .id = fault.id});
  result->status = KnownStatus::kFails;
  result->count += finding.count;
  result->news = result->is_bad_news() ? result->news : News::kNone;
  if (!fault.is_fixed()) {
    add_variants(store, fault, cases);
    return;
  }
  if (summary.timing.ended < fault.as_of) return;
  for (KnownCase& each : fault.cases) {
    if (each.state.fingerprint == cases.front().state.fingerprint) each.state.passes = false;
  }
  for (const KnownCase& each : cases) add_case(store, fault, each);
  result->cases.clear();
  for (const KnownCase& each : fault.cases) result->cases.push_back(each.state);
  result->news = News::kBack;
  result->detail = finding.outcome.detail;
  result->is_probable = !finding.outcome.assumptions.empty();
  fault.as_of = summary.timing.ended;
}

}  // namespace

Fault* fault_of(Store& store, const triage::Finding& group, std::span<const KnownCase> cases,
                const std::function<bool(const Fault&)>& may_be) {
  std::vector<Fault*> faults = store.faults();
  std::erase_if(faults, [&](const Fault* fault) { return fault->cases.empty() || !may_be(*fault); });
  std::ranges::stable_partition(faults, [](const Fault* fault) { return !fault->is_fixed(); });
  auto found = std::ranges::find_if(
      faults, [&](const Fault* fault) { return fault->has_case(cases.front().state.fingerprint); });
  if (found == faults.end()) {
    found = std::ranges::find_if(faults, [&](const Fault* fault) {
      return belongs_to(group, fault->as_group(/*with_fixed=*/fault->is_fixed()), /*is_known=*/true);
    });
  }
  return found != faults.end() ? *found : nullptr;
}

Fault& fault_to_fill(Store& store, const std::string& name) {
  Fault* namesake = store.with_name(name);
  return namesake != nullptr && namesake->cases.empty() ? *namesake : store.add_fault(name);
}

void record_run(Store& store, results::Summary& summary, const std::filesystem::path& folder) {
  for (KnownResult& result : summary.known) {
    Fault* fault = fault_for(store, result);
    if (fault == nullptr) fault = &store.add_fault(result.name);
    if (fault->cases.empty() && result.status != KnownStatus::kNotChecked) {
      fault->was_fixed = result.status == KnownStatus::kFixed;
    }
    std::tie(result.id, result.mark) = std::tie(fault->id, fault->mark);
  }
  for (const results::Shard& shard : summary.shards) store.use_seed(shard.seed);
  store.history().add(reports::full_run(summary, folder, reports::FaultKeys::kIds));
}

void add_night(Store& store, results::Summary& summary, const std::filesystem::path& folder) {
  const std::string run = reports::campaigns_of(summary);
  apply_retries(store, summary);
  std::set<int64_t> retried;
  for (const KnownResult& result : summary.known) retried.insert(result.id);
  for (triage::Finding& finding : summary.new_variants) {
    const auto result = std::ranges::find(summary.known, finding.name, &KnownResult::name);
    Fault* known = result != summary.known.end() ? store.with_id(result->id) : nullptr;
    Fault& fault = known != nullptr ? *known : fault_to_fill(store, finding.name);
    finding.id = fault.id;
    for (const KnownCase& each : results::load_known_cases(folder / results::kNewVariantsFolder / finding.name)) {
      add_case(store, fault, each);
    }
  }
  std::set<int64_t> claimed;
  for (triage::Finding& finding : std::exchange(summary.findings, {})) {
    const std::vector<KnownCase> cases = results::load_known_cases(folder / results::kFindingsFolder / finding.name);
    // The campaign has told the finding from every fault that it retried. Only a flaky one can have passed by luck.
    Fault* fault = fault_of(store, finding, cases, [&](const Fault& each) {
      return !claimed.contains(each.id) && (!retried.contains(each.id) || finding.outcome.repeats.is_flaky());
    });
    // A resumed campaign may have found better cases since it was first added.
    if (Fault* own = store.with_name(finding.name);
        fault == nullptr && own != nullptr && own->news_of == run && !claimed.contains(own->id)) {
      fault = own;
    }
    if (fault != nullptr && fault->news_of != run) {
      const bool was_fixed = fault->is_fixed();
      count_as_known(store, *fault, finding, cases, summary);
      if (was_fixed && !fault->is_fixed()) fault->news_of = run;
      continue;
    }
    if (fault == nullptr) fault = &fault_to_fill(store, finding.name);
    fault->news_of = run;
    fault->as_of = std::max(fault->as_of, summary.timing.ended);
    for (const KnownCase& each : cases) add_case(store, *fault, each);
    claimed.insert(finding.id = fault->id);
    summary.findings.push_back(std::move(finding));
  }
  results::copy_feedback(folder, store.folder());
  record_run(store, summary, folder);
}

}  // namespace tosafuzz::tracker
