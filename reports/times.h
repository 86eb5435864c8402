#pragma once

#include <ctime>
#include <filesystem>
#include <optional>
#include <string>

// The part of a timing.json that a merge has too.
namespace tosafuzz::reports {

struct RunTimes {
  std::string ended;  // UTC, as 2026-12-29T06:39:07Z.
  std::optional<double> worker_seconds;
};

std::string utc_text(std::time_t time);
/// Whether it is a real time in that form. Such texts sort as their times do.
bool is_utc_text(const std::string& text);

/// A campaign that was killed has no timing.json, and ended when its summary was last written. So did one whose file
/// cannot be read.
RunTimes load_times(const std::filesystem::path& folder);
void save_times(const std::filesystem::path& folder, const RunTimes& times);

}  // namespace tosafuzz::reports
