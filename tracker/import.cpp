#include "tracker/import.h"

#include <charconv>

#include "formats/file.h"
#include "reports/fault_status.h"
#include "results/known_folders.h"
#include "tracker/cases.h"
#include "tracker/nights.h"

namespace tosafuzz::tracker {
namespace {

void import_folders(Store& store, std::span<const std::filesystem::path> paths, const std::filesystem::path& out) {
  std::map<std::string, int64_t> ids;
  for (const results::KnownFault& known : results::read_known(paths, out)) {
    // Findings that the user kept apart stay apart, so only a fault of the same name can be the same by its evidence.
    Fault* fault = fault_of(store, known.as_group(/*with_fixed=*/true), known.cases, [&](const Fault& each) {
      return each.answers_to(known.name) || each.has_case(known.cases.front().state.fingerprint);
    });
    if (fault == nullptr) fault = &fault_to_fill(store, known.name);
    for (const results::KnownCase& each : known.cases) add_case(store, *fault, each);
    fault->apply({.triggers = known.triggers});
    ids[known.name] = fault->id;
  }
  for (const std::filesystem::path& folder : results::campaigns_at(paths, out)) {
    Result<results::Summary> summary = attempt([&] { return results::load_summary(folder); });
    if (!summary) continue;
    summary->timing = results::load_timing(folder);
    summary->coverage = results::load_coverage(folder / "coverage.json");
    // A user may have deleted a finding's folder, so that it is reported again.
    std::erase_if(summary->findings, [&](const triage::Finding& finding) { return !ids.contains(finding.name); });
    for (triage::Finding& finding : summary->findings) finding.id = ids[finding.name];
    record_run(store, *summary, folder);
  }
}

void import_history(Store& store, const std::filesystem::path& file) {
  std::error_code error;
  if (std::filesystem::equivalent(file, store.folder() / kStoreFile, error)) return;
  const reports::History old(file, std::chrono::seconds(10), reports::Database::Access::kRead);
  old.check();
  if (old.is_of_store()) old.database().refuse("it belongs to another store; import that store's faults/ folder");
  const std::vector<reports::Run> runs = old.runs();
  std::map<std::string, nlohmann::json> briefs = old.briefs();
  std::map<std::string, std::string> keys;
  for (const auto& [name, status] : reports::statuses_of(runs, {}).faults) {
    Fault* fault = store.with_name(name);
    if (fault == nullptr) fault = &store.add_fault(name);
    keys[name] = reports::key_for_id(fault->id);
    store.history().describe(keys[name], briefs.contains(name) ? briefs[name] : nlohmann::json::object(),
                             old.view(name));
    if (status.label != reports::FaultStatus::Label::kFixed || runs[status.since.value_or(0)].ended <= fault->as_of) {
      continue;
    }
    fault->was_fixed = true;
    fault->apply({.status = results::KnownStatus::kFixed});
    fault->as_of = runs[status.since.value_or(0)].ended;
  }
  for (const reports::Run& run : runs) {
    reports::FullRun full{run, {}, {}, &run == &runs.back() ? old.coverage_lists() : nlohmann::json::object()};
    // Two names may have become one fault, which can have only one sighting in a run.
    std::map<std::string, reports::Sighting> sightings;
    for (const auto& [name, evidence, failures] : std::exchange(full.run.sightings, {})) {
      sightings.try_emplace(keys[name], keys[name], evidence, failures);
      if (briefs.contains(name)) full.briefs[keys[name]] = briefs[name];
    }
    for (auto& [key, sighting] : sightings) full.run.sightings.push_back(std::move(sighting));
    store.history().add(full);
    const std::string seed = results::reading("history", [&] { return run.details.value("seed", ""); });
    if (uint64_t number = 0; std::from_chars(seed.data(), seed.data() + seed.size(), number).ec == std::errc()) {
      store.use_seed(number);
    }
  }
  for (const reports::BenchRun& bench : old.benches(INT64_MAX)) store.history().add(bench);
}

}  // namespace

void import_all(Store& store, std::span<const std::filesystem::path> paths, const std::filesystem::path& out) {
  std::vector<std::filesystem::path> folders;
  std::vector<std::filesystem::path> histories;
  for (const std::filesystem::path& path : paths) {
    const bool is_history = formats::path_exists(path) && !formats::is_folder(path) && path.extension() != ".json";
    (is_history ? histories : folders).push_back(path);
  }
  // The folders come first, so that the histories' names find faults with cases.
  import_folders(store, folders, out);
  for (const std::filesystem::path& file : histories) import_history(store, file);
}

}  // namespace tosafuzz::tracker
