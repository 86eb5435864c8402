#include "reports/dashboard.h"

#include <algorithm>

#include "formats/file.h"
#include "formats/json.h"
#include "reports/fault_status.h"
#include "reports/page.h"
#include "results/files.h"

namespace tosafuzz::reports {
namespace {

using Json = nlohmann::json;

constexpr size_t kMostRunsShown = 400;
constexpr size_t kMostRunsByFile = 30;
constexpr int64_t kMostBenchesShown = 200;
constexpr std::array kLabelNames{"new", "known", "fixed"};

/// Sums a compiler's lines over its files, which would otherwise take most of the page.
Json without_files(Json coverage) {
  for (const auto& [program, files] : coverage.items()) {
    if (!program.ends_with(results::kSourceEnding)) continue;
    std::map<std::string, double> total;
    for (const char* key : {"reached", "possible"}) {
      for (const Json& file : files) {
        total[key] += file.contains(key) && file[key].is_number() ? file[key].get<double>() : 0;
      }
    }
    files = {{"", total}};
  }
  return coverage;
}

Json runs_data(std::span<const Run> runs, std::span<const StatusCounts> status_counts, const Run* here) {
  Json list = Json::array();
  for (size_t i = runs.size() - std::min(runs.size(), kMostRunsShown); i < runs.size(); ++i) {
    const Run& run = runs[i];
    Json& shown = list.emplace_back(run.details);
    shown.update({{"ended", run.ended},
                  {"cases", run.cases},
                  {"compared", run.compared},
                  {"seconds", run.seconds},
                  {"programs", run.programs},
                  {"coverage", i + kMostRunsByFile < runs.size() ? without_files(run.coverage) : run.coverage},
                  {"found", status_counts[i].found},
                  {"failing", status_counts[i].failing},
                  {"fixed", status_counts[i].fixed},
                  {"is_here", here != nullptr && here->fingerprint == run.fingerprint}});
  }
  return list;
}

/// Sort key for faults: new before known before fixed, then the most recent, then the most frequent.
auto urgency_of(const FaultStatus& fault) {
  const std::optional<size_t> run = fault.label == FaultStatus::Label::kFixed ? fault.since : fault.last_failed;
  return std::tuple(fault.label, run ? -static_cast<int64_t>(*run) : 1, ~fault.failures);
}

/// Adds what a fault's record says, and the link to its report.
void add_record(Json& shown, FaultRecord record, const std::filesystem::path& out) {
  const std::string name = shown["name"];
  if (record.folder.empty() && triage::is_folder_name(name)) {
    record.folder = std::filesystem::path(results::kFindingsFolder) / name;
  }
  for (const char* file : {"README.md", "finding.json"}) {
    if (out.empty() || record.folder.empty() || !formats::path_exists(out / record.folder / file)) continue;
    shown.update({{"folder", record.folder.string()}, {"report", file}});
    break;
  }
  if (!record.name.empty()) shown["name"] = record.name;
  if (record.mark != results::Mark()) shown["mark"] = record.mark;
  if (record.id != 0) shown.update({{"id", record.id}, {"aliases", record.aliases}, {"cases", record.cases}});
}

/// Makes the statuses agree with a store's records, which know each case of a fault.
void overrule(FaultStatuses& statuses, const FaultRecords& records, size_t runs) {
  using Label = FaultStatus::Label;
  for (const auto& [key, record] : records) {
    if (record.id == 0) continue;
    FaultStatus& fault = statuses.faults.try_emplace(key, FaultStatus{.first_run = runs}).first->second;
    if (record.is_fixed == (fault.label == Label::kFixed)) continue;
    fault.label = record.is_fixed ? Label::kFixed : Label::kKnown;
    fault.since.reset();
  }
}

Json faults_data(const History& history, std::span<const Run> runs, const FaultStatuses& statuses,
                 std::map<std::string, Json> briefs, const FaultRecords& records, const std::filesystem::path& out) {
  const auto when = [&](std::optional<size_t> index) {
    if (!index) return Json();
    return Json{{"ended", runs[*index].ended}, {"releases", runs[*index].details.value("releases", Json::array())}};
  };
  std::vector<std::pair<std::string, FaultStatus>> faults(statuses.faults.begin(), statuses.faults.end());
  std::ranges::stable_sort(faults, {}, [](const auto& fault) { return urgency_of(fault.second); });
  faults.resize(std::min(faults.size(), kMostFaultsListed));

  Json list = Json::array();
  for (const auto& [name, fault] : faults) {
    Json shown{{"name", name},
               {"label", kLabelNames.at(static_cast<size_t>(fault.label))},
               {"brief", briefs.contains(name) ? std::move(briefs[name]) : Json::object()},
               {"is_back", fault.is_back},
               {"is_worse", fault.is_worse},
               {"first", fault.first_run < runs.size() ? Json(runs[fault.first_run].ended) : Json()},
               {"since", when(fault.since)},
               {"last_failed", when(fault.last_failed)},
               {"failures", fault.failures},
               {"quiet_runs", fault.quiet_runs}};
    add_record(shown, records.contains(name) ? records.at(name) : FaultRecord(), out);
    if (list.size() < kMostFaultViews) shown["portrait"] = history.view(name);
    list.push_back(std::move(shown));
  }
  return list;
}

/// Returns a benchmark run for the page, with each timing cut down to its median and extremes.
Json bench_data(const BenchRun& bench) {
  Json shown = bench_json(bench);
  Json& timings = shown["timings"] = Json::array();
  for (const Timing& timing : bench.timings) {
    const auto [least, most] = std::ranges::minmax(timing.seconds);
    timings.push_back(
        Json::array({timing.name, timing.median(), least, most, timing.work, timing.work_unit, timing.is_peer}));
  }
  return shown;
}

}  // namespace

Json dashboard_data(const History& history, const Run* here, const FaultRecords& records,
                    const std::filesystem::path& out) {
  const std::vector<Run> runs = history.runs();
  std::map<std::string, Json> briefs = history.briefs();
  FaultStatuses statuses = statuses_of(runs, programs_of(briefs));
  overrule(statuses, records, runs.size());
  std::array<int64_t, kLabelNames.size()> counts{};
  for (const auto& [name, fault] : statuses.faults) ++counts.at(static_cast<size_t>(fault.label));

  Json data{{"format", kDashboardFormat}, {"all_runs", runs.size()}, {"benches", Json::array()}};
  for (size_t i = 0; i < counts.size(); ++i) data["counts"][kLabelNames.at(i)] = counts.at(i);
  data["runs"] = runs_data(runs, statuses.runs, here);
  data["faults"] = faults_data(history, runs, statuses, std::move(briefs), records, out);
  data["coverage"] = history.coverage_lists();
  for (const BenchRun& bench : history.benches(kMostBenchesShown)) data["benches"].push_back(bench_data(bench));
  return data;
}

void write_page(const std::filesystem::path& out, Json data, bool has_history) {
  data["has_history"] = has_history;
  formats::write_file(out / kDashboardFile, as_bytes(page_with(formats::compact_text(data))));
}

Additions write_dashboard(const std::filesystem::path& out, const FullRun* run, std::span<const BenchRun> benches,
                          const std::optional<std::filesystem::path>& history_file, const FaultRecords& records) {
  History history(history_file);
  history.check();
  if (history.is_of_store()) history.database().refuse("it belongs to a store; give its folder as --store");
  Additions added{.runs = run != nullptr && history.add(*run) ? 1 : 0};
  for (const BenchRun& bench : benches) added.benches += history.add(bench) ? 1 : 0;
  write_page(out, dashboard_data(history, run == nullptr ? nullptr : &run->run, records, out),
             history_file.has_value());
  history.commit();
  return added;
}

}  // namespace tosafuzz::reports
