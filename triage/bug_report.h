#pragma once

#include <filesystem>

#include "triage/finding.h"

// A finding's folder: a case, and all that someone without tosafuzz needs.
namespace tosafuzz::triage {

inline constexpr std::string_view kFindingFile = "finding.json";

/// Writes all but finding.json, over any earlier report there. Fills in `repeat`, which calls tosafuzz as `program`.
void save_report(const std::filesystem::path& folder, Finding& finding, const TestCase& test, std::string_view program);

/// Writes finding.json.
void save_finding(const std::filesystem::path& folder, const Finding& finding);

/// Throws kBadInput.
Finding load_finding(const std::filesystem::path& folder);

}  // namespace tosafuzz::triage
