#pragma once

#include <ctime>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace tosafuzz::results {

/// A timing.json: when a campaign ended, and where its workers' time went, in seconds. A merge has only `ended` and
/// `total`.
struct Timing {
  std::string ended;  // UTC, as 2026-12-29T06:39:07Z.
  /// Zero if it is not known.
  double total = 0;
  /// The time of the cases that counted for a known fault, and of checking that those faults still fail.
  double known = 0;
  std::vector<double> reductions;
  /// For each new group, the total when it was first met.
  std::map<std::string, double> first_seen;
  /// Processor time for making, running and comparing cases, without what follows a failure: in the workers, and in the
  /// external tools.
  double worker_cpu = 0;
  double tool_cpu = 0;
  /// Processor time of the campaign's own process, without the storing of findings.
  double campaign_cpu = 0;

  double median_reduction() const;
  void serialize(auto& archive) { archive(total, known, reductions, first_seen, worker_cpu, tool_cpu, campaign_cpu); }
};

std::string utc_text(std::time_t time);
/// Whether the text is a real time as utc_text() writes it. Such texts sort as their times do.
bool is_utc_text(const std::string& text);

/// Reads `ended` and `total` from the folder's timing.json. If that file is missing or damaged, as after a kill, the
/// campaign ended when its summary was last written.
Timing load_timing(const std::filesystem::path& folder);
void save_timing(const std::filesystem::path& folder, const Timing& timing, bool is_merged);

}  // namespace tosafuzz::results
