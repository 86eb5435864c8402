#include "results/files.h"

#include <unistd.h>

#include <algorithm>

#include "formats/earlier.h"
#include "formats/file.h"
#include "formats/workplace.h"

namespace tosafuzz::results {
namespace {

bool is_own_result(std::string_view name, std::string_view text) {
  // A power cut can leave a result file empty.
  if (text.empty()) return true;
  if (name == "junit.xml") return text.contains("<testsuites name=\"tosafuzz");
  if (name == "summary.md") return text.starts_with("## tosafuzz");
  if (name == "index.html") {
    return text.contains("<title>tosafuzz</title>\n<script type=\"application/json\" id=\"data\">");
  }
  const nlohmann::json json = attempt([&] { return formats::parse_json(text); }).value_or(nullptr);
  const char* key = name == "summary.json"    ? "shards"
                    : name == "coverage.json" ? "coverage"
                    : name == "known.json"    ? "faults"
                                              : "ended";
  return json.contains("format") && json["format"].is_number_integer() && json.contains(key);
}

}  // namespace

std::vector<std::string_view> foreign_files_in(const std::filesystem::path& out) {
  std::vector<std::string_view> names;
  for (const std::string_view name : kResultFiles) {
    std::error_code error;
    if (!std::filesystem::is_regular_file(out / name, error)) continue;
    if (!is_own_result(name, as_text(formats::read_file(out / name)))) names.push_back(name);
  }
  return names;
}

void refuse_foreign_files(const std::filesystem::path& out) {
  const std::vector<std::string_view> names = foreign_files_in(out);
  if (names.empty()) return;
  fail(
      ErrorKind::kBadInput,
      "{}: this is no result of tosafuzz, or a damaged one, and would be overwritten; move it, or choose another --out",
      (out / names.front()).string());
}

void copy_feedback(const std::filesystem::path& from, const std::filesystem::path& to) {
  std::vector<std::filesystem::path> names = formats::files_below(from / formats::kFeedbackFolder);
  // A case counts once it has its description.
  std::ranges::stable_partition(names, [](const std::filesystem::path& name) { return name.extension() != ".json"; });
  for (const std::filesystem::path& name : names) {
    if (formats::is_unfinished(name) || formats::path_exists(to / formats::kFeedbackFolder / name)) continue;
    formats::write_file(to / formats::kFeedbackFolder / name,
                        formats::read_file(from / formats::kFeedbackFolder / name));
  }
}

std::vector<std::filesystem::path> folders_with(const std::filesystem::path& path, std::string_view file,
                                                std::vector<std::string>* closed) {
  namespace fs = std::filesystem;
  if (path.filename() == file && formats::path_exists(path)) return {fs::absolute(path).parent_path()};
  std::vector<fs::path> folders;
  std::error_code error;
  if (formats::path_exists(path / file)) folders.push_back(path);
  for (fs::recursive_directory_iterator next(path, error), end; !error && next != end; next.increment(error)) {
    const fs::path name = next->path().filename();
    const bool is_ours = name == kFindingsFolder || name == kNewVariantsFolder || name == formats::kFeedbackFolder ||
                         name == formats::kPrivateFolder || name == formats::kEarlierFolder;
    // Entering an unreadable folder would end the iteration with an error.
    const bool is_closed = formats::is_folder(next->path()) && eaccess(next->path().c_str(), R_OK | X_OK) != 0;
    if (is_ours || is_closed) next.disable_recursion_pending();
    if (formats::path_exists(next->path() / file)) {
      folders.push_back(next->path());
    } else if (is_closed && !is_ours && closed != nullptr) {
      closed->push_back(fmt::format("{}: the folder cannot be searched", next->path().string()));
    }
  }
  std::ranges::sort(folders);
  return folders;
}

}  // namespace tosafuzz::results
