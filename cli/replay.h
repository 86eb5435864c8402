#pragma once

#include "cli/commands.h"
#include "fuzz/replay.h"
#include "reports/checks.h"

// What `replay` shares with its two gates.
namespace tosafuzz::cli {

/// Runs every case below the paths that were given, and shows the progress. A lone case that cannot be read throws.
std::vector<fuzz::Replayed> replay_paths(const Arguments& arguments, const targets::TargetPtr& target);

/// "agreed after the simulator", or the kind with its detail.
std::string outcome_line(const triage::Outcome& outcome);
nlohmann::json result_json(const fuzz::Replayed& result);

/// Sets the status for a run that has no failure to report, and adds a broken check if nothing was compared.
void complain_of_gaps(Report& report, reports::CheckList& checks, std::span<const fuzz::Replayed> results,
                      int64_t unreadable);

/// Adds a replayed case to the report, and returns its check.
reports::Check report_case(const Arguments& arguments, const fuzz::Replayed& result, Report& report);

/// The cases at or below the paths that were given.
std::vector<std::filesystem::path> cases_under(const std::vector<std::string>& paths);

/// replay --store
Report store_gate_command(const Arguments& arguments, const targets::TargetPtr& target);

/// replay --against
Report gate_command(const Arguments& arguments, const targets::TargetPtr& before, const targets::TargetPtr& after);

}  // namespace tosafuzz::cli
