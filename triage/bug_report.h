#pragma once

#include <filesystem>

#include "triage/finding.h"

// A finding's folder: a case, and all that someone without tosafuzz needs.
namespace tosafuzz::triage {

inline constexpr std::string_view kFindingFile = "finding.json";
inline constexpr std::string_view kVariantsFolder = "variants";

/// The file with what the target gave for an output. It is there only if that differs from the expected one.
std::string actual_file(size_t output);

/// Writes the whole report, into a folder that holds no other.
void save_report(const std::filesystem::path& folder, const Finding& finding, const TestCase& test);

/// Writes finding.json.
void save_finding(const std::filesystem::path& folder, const Finding& finding);

/// Throws kBadInput.
Finding load_finding(const std::filesystem::path& folder);

}  // namespace tosafuzz::triage
