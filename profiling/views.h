#pragma once

#include <nlohmann/json.hpp>
#include <string>

// The profiles of some builds, for people. Each has a "name", and either an "error" or the keys of profile.h.
namespace tosafuzz::profiling {

/// The model's error in percent against Arm's FVP, with each model left out of the fit. See docs/profiling.md.
inline constexpr double kMeanError = 5;
inline constexpr double kWorstError = 20;

/// The sentences that stand beside every figure of cycles.
std::string caveat();

/// The builds side by side, and then the layers of each.
std::string to_text(const nlohmann::json& builds);
/// One HTML file.
std::string to_page(const nlohmann::json& builds);
/// The Trace Event Format's JSON, with a process for each build.
std::string to_trace(const nlohmann::json& builds);

}  // namespace tosafuzz::profiling
