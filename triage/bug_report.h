#pragma once

#include <filesystem>

#include "triage/finding.h"

// Reads and writes a finding's folder: its case, and a bug report that can be used without tosafuzz.
namespace tosafuzz::triage {

inline constexpr std::string_view kFindingFile = "finding.json";
inline constexpr std::string_view kVariantsFolder = "variants";

/// The name of the file with the target's values for an output. It is written only if they differ from the expected.
std::string actual_file(size_t output);

/// Writes the case, README.md and finding.json. The folder must not already hold a report.
void save_report(const std::filesystem::path& folder, const Finding& finding, const TestCase& test);

void save_finding(const std::filesystem::path& folder, const Finding& finding);

/// Reads the folder's finding.json. Throws kBadInput.
Finding load_finding(const std::filesystem::path& folder);

}  // namespace tosafuzz::triage
