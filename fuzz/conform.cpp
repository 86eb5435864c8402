#include "fuzz/conform.h"

#include <algorithm>

#include "formats/archive.h"
#include "formats/earlier.h"
#include "tosa/case.h"
#include "triage/confirmation.h"
#include "triage/judge.h"

namespace tosafuzz::fuzz {
namespace {

using triage::Kind;

int64_t& counter_for(RowResult& row, const triage::Outcome& outcome) {
  switch (outcome.kind) {
    case Kind::kAgreed: return outcome.reason.empty() ? row.passed : row.refused;
    case Kind::kSkipped: return row.refused;
    case Kind::kCrash:
    case Kind::kTimeout:
    case Kind::kInternalError: return row.crashed;
    default: return row.wrong;
  }
}

std::string folder_name_of(generators::Form form) {
  std::string name = name_of(generators::Feature::of(form));
  std::ranges::replace(name, ' ', '-');
  return name;
}

RowResult sweep_row(const Sweep& settings, generators::Form form) {
  // A row's cases do not depend on which other rows are swept.
  const uint64_t seed = formats::derive_seed(formats::derive_seed(settings.seed, static_cast<uint64_t>(form.op)),
                                             form.row - info(form.op).rows.data());
  const generators::Support support{
      .scope = settings.rows.scope, .forms = {form}, .can_afford = settings.target->support().can_afford};
  RowResult row{form};
  for (int64_t number = 0; number < settings.cases_per_row; ++number) {
    generators::SeededChoices choices(formats::derive_seed(seed, number));
    const triage::TestCase test{generate_alone(choices, support)};
    targets::allow_more_time(targets::kAnyTime);
    const triage::Outcome outcome = judge_and_confirm(*settings.target, test, settings.limits);
    const std::string_view before = number == 0 ? "" : row.status();
    // A target that cannot start has not refused the row, so it must not be counted as a refusal.
    if (outcome.reason.ends_with(targets::kCannotStart)) targets::report_machine_trouble(outcome.detail);
    ++counter_for(row, outcome);
    if (row.status() == before) continue;
    row.detail = outcome.detail.empty() ? outcome.reason : outcome.detail;
    if (outcome.failed() && settings.out) {
      tosa::save_case(*settings.out / folder_name_of(form), test.graph, test.inputs, test.expected);
    }
  }
  return row;
}

}  // namespace

std::vector<RowResult> sweep(const Sweep& settings) {
  settings.target->prepare();
  const std::vector<generators::Form>& forms = settings.rows.forms;
  if (settings.out) {
    formats::SetAside earlier(*settings.out);
    for (const generators::Form form : forms) earlier.move(folder_name_of(form));
  }
  std::vector<RowResult> rows;
  run_in_workers({.wanted = [&](uint64_t i) { return i < forms.size(); },
                  .work = [&](uint64_t i) { return formats::pack(sweep_row(settings, forms[i])); },
                  .done =
                      [&](uint64_t i, const targets::Reply& reply) {
                        if (reply.status != targets::Reply::Status::kAnswered) {
                          fail(ErrorKind::kBadInput, "cannot sweep {}: {}", name_of(generators::Feature::of(forms[i])),
                               reply.text);
                        }
                        formats::unpack_into(reply.text, rows.emplace_back(RowResult{forms[i]}));
                        settings.progress(rows.size());
                      }},
                 settings.jobs, settings.limits);
  return rows;
}

}  // namespace tosafuzz::fuzz
