#include "fuzz/known.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "formats/file.h"
#include "fuzz/replay.h"
#include "tosa/case.h"
#include "triage/bug_report.h"

namespace tosafuzz::fuzz {
namespace {

namespace fs = std::filesystem;
using Status = KnownFault::Status;

Status status_of(const fs::path& folder, const triage::Finding& finding, std::span<const targets::TargetPtr> targets,
                 const targets::WorkerLimits& limits) {
  Status status = Status::kNotChecked;
  for (const targets::TargetPtr& target : targets) {
    if (targets::program_of(target->name()) != targets::program_of(finding.target)) continue;
    const triage::Outcome outcome =
        value_or_throw(replay(folder, *target->with_options_of(finding.target), limits, Scrutiny::kOnce));
    if (outcome.failed()) return Status::kFails;
    if (outcome.kind == triage::Kind::kAgreed) status = Status::kFixed;
  }
  return status;
}

}  // namespace

std::string_view name_of(Status status) {
  return std::to_array<std::string_view>({"fails", "fixed", "not_checked"}).at(static_cast<size_t>(status));
}

std::vector<KnownFault> read_known(std::span<const fs::path> paths) {
  std::vector<KnownFault> known;
  for (const fs::path& path : paths) {
    for (const fs::path& found : tosa::find_cases(path)) {
      const fs::path folder = formats::is_folder(found) ? found : found.parent_path();
      // A variant belongs to its group, unless it is asked for by itself.
      if (folder != path && folder.parent_path().filename() == triage::kVariantsFolder) continue;
      known.push_back({.finding = triage::load_finding(folder), .folder = folder});
    }
  }
  return known;
}

void check_known(std::span<KnownFault> known, std::span<const targets::TargetPtr> targets, int jobs,
                 const targets::WorkerLimits& limits) {
  run_in_workers(
      {.wanted = [&](uint64_t i) { return i < known.size(); },
       .work =
           [&](uint64_t i) {
             targets::allow_more_time(targets::kAnyTime);
             const auto status = attempt([&] { return status_of(known[i].folder, known[i].finding, targets, limits); });
             return triage::encode(status ? nlohmann::json(*status) : nlohmann::json(status.error().message()));
           },
       .done =
           [&](uint64_t i, const targets::Reply& reply) {
             if (reply.status != targets::Reply::Status::kAnswered) return;
             const nlohmann::json answer = triage::decode(reply.text);
             if (answer.is_string()) {
               fail(ErrorKind::kBadInput, "known fault {}: {}", known[i].finding.name, answer.get<std::string>());
             }
             known[i].status = answer;
           }},
      jobs, limits);
}

}  // namespace tosafuzz::fuzz
