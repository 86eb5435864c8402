#include "reports/fault_status.h"

#include <algorithm>

namespace tosafuzz::reports {

std::map<std::string, std::string> programs_of(const std::map<std::string, nlohmann::json>& briefs) {
  std::map<std::string, std::string> programs;
  for (const auto& [name, brief] : briefs) {
    const auto target = brief.find("target");
    if (target == brief.end() || !target->is_string() || target->get_ref<const std::string&>().empty()) continue;
    programs[name] = targets::program_of(target->get_ref<const std::string&>());
  }
  return programs;
}

FaultStatuses statuses_of(std::span<const Run> runs, const std::map<std::string, std::string>& program_of) {
  using Label = FaultStatus::Label;
  FaultStatuses result{.runs = std::vector<StatusCounts>(runs.size())};
  for (size_t index = 0; index < runs.size(); ++index) {
    StatusCounts& counts = result.runs[index];
    for (const auto& [name, evidence, failures] : runs[index].sightings) {
      const auto [entry, is_first] = result.faults.try_emplace(name, FaultStatus{.first_run = index});
      FaultStatus& fault = entry->second;
      const bool was_fixed = fault.label == Label::kFixed;
      if (evidence == Evidence::kPasses && !was_fixed) {
        fault.label = Label::kFixed;
        fault.since = index;
        ++counts.fixed;
      } else if (evidence <= Evidence::kFails) {
        fault.last_failed = index;
        fault.failures = failures;
        const bool is_bad_news = evidence == Evidence::kBack || evidence == Evidence::kWorse;
        if (was_fixed || is_bad_news || (is_first && evidence == Evidence::kFound)) {
          fault.label = Label::kNew;
          fault.since = index;
          fault.is_back = was_fixed || evidence == Evidence::kBack;
          fault.is_worse = evidence == Evidence::kWorse;
          ++counts.found;
        } else {
          ++counts.failing;
        }
      }
    }
  }

  for (auto& [name, fault] : result.faults) {
    const auto program = program_of.find(name);
    const auto runs_after = [&](size_t index) {
      return std::ranges::count_if(runs.subspan(index + 1), [&](const Run& run) {
        return program == program_of.end() || std::ranges::count(run.programs, program->second) > 0;
      });
    };
    if (fault.label == Label::kNew && runs_after(fault.since.value_or(0)) > 0) fault.label = Label::kKnown;
    fault.quiet_runs = runs_after(fault.last_failed.value_or(fault.first_run));
  }
  return result;
}

}  // namespace tosafuzz::reports
