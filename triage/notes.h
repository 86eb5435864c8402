#pragma once

#include <filesystem>

// Users keep notes and files of their own in a finding's folder. They must outlast every rewriting of the report.
namespace tosafuzz::triage {

/// Whether save_report() writes a file of this name, which is relative to the folder of a finding or is a variant's.
bool is_report_file(const std::filesystem::path& name);

/// Copies a file to `place`. If a different file is there, the copy gets a numbered name.
void keep_note(const std::filesystem::path& file, std::filesystem::path place);

/// Copies all files of the folder `from` that are no part of a report to the same places in `to`.
void keep_notes(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace tosafuzz::triage
