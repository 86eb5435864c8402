// The bisect command: which of an ordered list of builds brought a fault, or fixed it.

#include "triage/bisect.h"

#include <ranges>
#include "cli/night.h"
#include "cli/replay.h"
#include "formats/file.h"
#include "triage/baseline.h"
#include "triage/bug_report.h"
#include "triage/repeats.h"

namespace tosafuzz::cli {
namespace {

/// A case, with its finding if it has one.
struct Subject {
  std::filesystem::path path;
  std::optional<triage::Finding> finding;
};

Subject subject_of(const Arguments& arguments) {
  if (!arguments.store) {
    const std::filesystem::path path = arguments.path;
    if (!formats::path_exists(path)) {
      fail(ErrorKind::kBadInput, "{}: no such case; a fault's id needs --store", arguments.path);
    }
    return {path, formats::path_exists(path / triage::kFindingFile) ? std::optional(triage::load_finding(path))
                                                                    : std::nullopt};
  }
  tracker::Store store(*arguments.store, tracker::Store::Access::kRead);
  const tracker::Fault& fault = store.meant_by(arguments.path);
  if (fault.cases.empty()) fail(ErrorKind::kBadInput, "fault {} has no case", fault.id);
  const auto failing =
      std::ranges::find_if(fault.cases, [](const results::KnownCase& each) { return !each.state.passes; });
  const results::KnownCase& chosen = failing != fault.cases.end() ? *failing : fault.cases.front();
  return {chosen.folder, chosen.finding};
}

/// A build that was tested.
struct Step {
  std::string name;
  triage::Outcome outcome;
};

Step run_on(const Subject& subject, const std::string& text, const std::string& label) {
  // One broken build in a long list must not end the search.
  Result<targets::TargetPtr> made = attempt([&] { return targets::make_target(text); });
  if (!made) {
    return {label.empty() ? text : label,
            {triage::Kind::kSkipped, {}, "the build cannot start", made.error().message()}};
  }
  targets::TargetPtr target = *made;
  const bool is_own_program = subject.finding && targets::program_of(subject.finding->target) == target->backend().name;
  if (is_own_program && target->with_options_of("")->name() == target->name()) {
    target = target->with_options_of(subject.finding->target, subject.path);
  }
  const triage::Repeats repeats = subject.finding ? subject.finding->outcome.repeats : triage::Repeats();
  const auto judge = [&](const triage::TestCase& test) {
    return unless_blind(is_own_program ? subject.finding->outcome : triage::Outcome(),
                        retry(*target, held_to(subject.finding ? subject.finding->outcome : triage::Outcome(), test),
                              repeats, /*believed_fixed=*/false, {}));
  };
  return {build_of(*target, label).name, value_or_throw(fuzz::replay(subject.path, judge))};
}

}  // namespace

Report bisect_command(const Arguments& arguments) {
  using triage::Health;
  const std::vector<std::string>& builds = arguments.targets;
  if (builds.size() < 2) fail(ErrorKind::kBadInput, "bisect needs --target at least twice, the oldest build first");
  check_labels(arguments, builds.size());
  const Subject subject = subject_of(arguments);
  Report report{.json = {{"tested", nlohmann::json::array()}}};
  std::map<size_t, nlohmann::json> entries;
  const triage::Bisection found = triage::bisect(builds.size(), [&](size_t index) {
    const auto [name, outcome] =
        run_on(subject, builds[index], arguments.labels.empty() ? "" : arguments.labels[index]);
    report.text +=
        fmt::format("build {} of {}, {}: {}\n", index + 1, builds.size(), printable(name), outcome_line(outcome));
    report.json["tested"].push_back(entries[index] = {{"index", index},
                                                      {"build", name},
                                                      {"target", builds[index]},
                                                      {"outcome", name_of(outcome.kind)},
                                                      {"detail", outcome.detail}});
    return outcome.failed()                        ? Health::kBad
           : outcome.kind == triage::Kind::kAgreed ? Health::kGood
                                                   : Health::kUntestable;
  });
  if (!found.before || !found.after) {
    const auto has = [&](Health health) { return std::ranges::count(found.tested | std::views::values, health) > 0; };
    report.status = ExitStatus::kBadInput;
    report.complaint = has(Health::kBad)    ? "the case fails on both the oldest and the newest build that can run it"
                       : has(Health::kGood) ? "the case agrees on both the oldest and the newest build that can run it"
                                            : "no build can run the case";
    return report;
  }
  const bool broke = found.tested.at(*found.after) == Health::kBad;
  for (const auto& [key, index] : {std::pair(broke ? "last_good" : "last_bad", *found.before),
                                   {broke ? "first_bad" : "first_good", *found.after}}) {
    std::string words = key;
    std::ranges::replace(words, '_', ' ');
    report.text += fmt::format("{}: {} ({})\n", words, printable(entries[index]["build"].get<std::string>()),
                               printable(builds[index]));
    report.json[key] = entries[index];
  }
  const size_t between = *found.after - *found.before - 1;
  report.json["untestable_between"] = between;
  if (between > 0) {
    report.text += fmt::format("the change may also lie in the {} untestable builds between them\n", between);
  }
  return report;
}

}  // namespace tosafuzz::cli
