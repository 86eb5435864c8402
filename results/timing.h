#pragma once

#include <chrono>
#include <ctime>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace tosafuzz::results {

inline double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The contents of timing.json, with durations in seconds. A merge has only `ended` and `total`.
struct Timing {
  std::string ended;  // When the campaign ended, in UTC, such as 2026-12-29T06:39:07Z.
  /// The time of all workers together, or 0 if unknown.
  double total = 0;
  /// The time spent on cases that counted for a known fault, and on checking that those faults still fail.
  double known = 0;
  /// The time spent on the cases that became new variants of known faults, which `known` leaves out.
  double new_variants = 0;
  std::vector<double> reductions;
  /// For each new group by name, the value of `total` when the group was first met.
  std::map<std::string, double> first_seen;
  /// CPU time of the workers and of the external tools for making, running and comparing cases. Triage is excluded.
  double worker_cpu = 0;
  double tool_cpu = 0;
  /// CPU time of the campaign's main process, excluding the storing of findings.
  double campaign_cpu = 0;

  double median_reduction() const;
  void serialize(auto& archive) {
    archive(total, known, new_variants, reductions, first_seen, worker_cpu, tool_cpu, campaign_cpu);
  }
};

std::string utc_text(std::time_t time);
/// Whether `text` is a valid time in the format of utc_text(). Such strings sort chronologically.
bool is_utc_text(const std::string& text);

/// Reads `ended` and `total` from timing.json. If that is missing or damaged, `ended` is the mtime of summary.json.
Timing load_timing(const std::filesystem::path& folder);
void save_timing(const std::filesystem::path& folder, const Timing& timing, bool is_merged);

}  // namespace tosafuzz::results
