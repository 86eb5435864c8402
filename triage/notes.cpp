#include "triage/notes.h"

#include <algorithm>

#include "formats/file.h"
#include "formats/paths.h"
#include "triage/bug_report.h"

namespace tosafuzz::triage {

bool is_report_file(const std::filesystem::path& name) {
  if (name.has_parent_path() && name.parent_path().parent_path() != kVariantsFolder) return false;
  constexpr auto kNames =
      std::to_array<std::string_view>({"README.md", kFindingFile, "desc.json", "test.mlir", "input_#.npy",
                                       "input_#.bin", "expected_#.npy", "expected_#.bin", "actual_#.npy"});
  const std::string file = name.filename();
  return std::ranges::count(kNames, formats::without_numbers(file)) > 0 ||
         std::ranges::count(frontends::all_source_formats(), file, &frontends::SourceFormat::file_name) > 0 ||
         std::ranges::count(npu_sim::all_containers(), file, &npu_sim::Container::file_name) > 0;
}

void keep_note(const std::filesystem::path& file, std::filesystem::path place) {
  namespace fs = std::filesystem;
  const fs::path wanted = place;
  std::error_code error;
  for (int number = 2; fs::exists(fs::symlink_status(place, error)); ++number) {
    if (formats::have_same_bytes(file, place) ||
        (fs::is_symlink(file, error) && fs::read_symlink(file, error) == fs::read_symlink(place, error))) {
      return;
    }
    place.replace_filename(fmt::format("{}.{}{}", wanted.stem().string(), number, wanted.extension().string()));
  }
  formats::make_folder(place.parent_path());
  fs::copy(file, place, fs::copy_options::copy_symlinks, error);
  if (error) fail(formats::kCannotWrite, "{}: cannot keep it: {}", file.string(), error.message());
}

void keep_notes(const std::filesystem::path& from, const std::filesystem::path& to) {
  for (const std::filesystem::path& name : formats::files_below(from)) {
    if (!is_report_file(name) && !formats::is_unfinished(name)) keep_note(from / name, to / name);
  }
}

}  // namespace tosafuzz::triage
