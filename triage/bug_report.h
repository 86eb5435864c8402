#pragma once

#include <filesystem>

#include "triage/finding.h"

// A finding's folder: a case, and all that someone without tosafuzz needs.
namespace tosafuzz::triage {

inline constexpr std::string_view kFindingFile = "finding.json";
inline constexpr std::string_view kVariantsFolder = "variants";

/// The shell command that runs the case in `folder` again. It calls tosafuzz as `program`.
std::string repeat_command(std::string_view program, const std::filesystem::path& folder, std::string_view target);

/// The file with what the target gave for an output. It is there only if that differs from the expected one.
std::string actual_file(size_t output);

/// Writes the whole folder, over any earlier report there.
void save_report(const std::filesystem::path& folder, const Finding& finding, const TestCase& test);

/// Writes finding.json.
void save_finding(const std::filesystem::path& folder, const Finding& finding);

/// Throws kBadInput.
Finding load_finding(const std::filesystem::path& folder);

}  // namespace tosafuzz::triage
