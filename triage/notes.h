#pragma once

#include <filesystem>

// Preserves the notes and other files that users keep in a finding's folder when its report is rewritten.
namespace tosafuzz::triage {

/// Whether save_report() writes a file of this name, in a finding's folder or a variant's. `name` is relative.
bool is_report_file(const std::filesystem::path& name);

/// Copies a file to `place`. If a different file is there, the copy gets a numbered name.
void keep_note(const std::filesystem::path& file, std::filesystem::path place);

/// Copies all files below `from` that are not part of a report to the same relative paths in `to`.
void keep_notes(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace tosafuzz::triage
