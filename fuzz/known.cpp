#include "fuzz/known.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "formats/earlier.h"
#include "formats/file.h"
#include "formats/json.h"
#include "fuzz/replay.h"
#include "reports/fault_view.h"
#include "tosa/case.h"
#include "triage/bug_report.h"

namespace tosafuzz::fuzz {
namespace {

namespace fs = std::filesystem;
using Status = KnownFault::Status;

/// With the outputs of its failure.
std::pair<Status, std::vector<Bytes>> status_of(const fs::path& folder, const triage::Finding& finding,
                                                std::span<const targets::TargetPtr> targets,
                                                const targets::WorkerLimits& limits) {
  Status status = Status::kNotChecked;
  for (const targets::TargetPtr& target : targets) {
    if (targets::program_of(target->name()) != targets::program_of(finding.target)) continue;
    triage::Outcome outcome =
        value_or_throw(replay(folder, *target->with_options_of(finding.target), limits, Scrutiny::kOnce));
    if (outcome.failed()) return {Status::kFails, std::move(outcome.outputs)};
    if (outcome.kind == triage::Kind::kAgreed) status = Status::kFixed;
  }
  return {status, {}};
}

std::vector<KnownFault> findings_in(const fs::path& path) {
  std::vector<KnownFault> known;
  for (const fs::path& found : tosa::find_cases(path)) {
    const fs::path folder = formats::is_folder(found) ? found : found.parent_path();
    // A variant belongs to its group, unless it is asked for by itself.
    if (folder != path && folder.parent_path().filename() == triage::kVariantsFolder) continue;
    known.push_back({.finding = triage::load_finding(folder), .folder = folder});
  }
  return known;
}

/// Where the campaigns that were set aside have what `path` named in their time, the newest first.
std::vector<fs::path> earlier_places_of(const fs::path& path, const fs::path& out) {
  std::error_code error;
  const fs::path below = fs::weakly_canonical(path, error).lexically_relative(fs::weakly_canonical(out, error));
  const bool is_in_out = !out.empty() && !below.empty() && *below.begin() == "findings";
  std::vector<fs::path> places;
  for (const fs::path& folder : formats::earlier_folders_in(is_in_out ? out : path)) {
    const fs::path place = is_in_out ? folder / below : folder;
    if (formats::path_exists(folder / "summary.json") && formats::path_exists(place)) places.push_back(place);
  }
  return places;
}

}  // namespace

std::string_view name_of(Status status) {
  return std::to_array<std::string_view>({"fails", "fixed", "not_checked"}).at(static_cast<size_t>(status));
}

std::vector<KnownFault> read_known(std::span<const fs::path> paths, const fs::path& out) {
  std::vector<KnownFault> known;
  for (const fs::path& given : paths) {
    const std::vector<fs::path> earlier = earlier_places_of(given, out);
    if (earlier.empty() || formats::path_exists(given)) {
      std::ranges::move(findings_in(given), std::back_inserter(known));
    }
    for (const fs::path& place : earlier) {
      for (KnownFault& fault : findings_in(place)) {
        const auto is_same = [&](const KnownFault& other) { return other.finding.name == fault.finding.name; };
        if (std::ranges::none_of(known, is_same)) known.push_back(std::move(fault));
      }
    }
  }
  return known;
}

nlohmann::json check_known(std::span<KnownFault> known, std::span<const targets::TargetPtr> targets, int jobs,
                           const targets::WorkerLimits& limits) {
  nlohmann::json views = nlohmann::json::object();
  run_in_workers(
      {.wanted = [&](uint64_t i) { return i < known.size(); },
       .work =
           [&](uint64_t i) {
             targets::allow_more_time(targets::kAnyTime);
             const auto status = attempt([&] { return status_of(known[i].folder, known[i].finding, targets, limits); });
             if (!status) return formats::to_cbor(status.error().message());
             return formats::to_cbor({status->first, reports::fault_view_of(known[i].folder, status->second)});
           },
       .done =
           [&](uint64_t i, const targets::Reply& reply) {
             if (reply.status != targets::Reply::Status::kAnswered) return;
             const nlohmann::json answer = formats::from_cbor(reply.text);
             if (answer.is_string()) {
               fail(ErrorKind::kBadInput, "known fault {}: {}", known[i].finding.name, answer.get<std::string>());
             }
             known[i].status = answer.at(0);
             views.emplace(known[i].finding.name, answer.at(1));
           }},
      jobs, limits);
  return views;
}

}  // namespace tosafuzz::fuzz
