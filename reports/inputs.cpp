#include "reports/inputs.h"

#include <unistd.h>

#include <algorithm>

#include "formats/earlier.h"
#include "formats/file.h"
#include "formats/workplace.h"

namespace tosafuzz::reports {

std::vector<std::filesystem::path> folders_with(const std::filesystem::path& path, std::string_view file,
                                                std::vector<std::string>* closed) {
  namespace fs = std::filesystem;
  if (path.filename() == file && formats::path_exists(path)) return {fs::absolute(path).parent_path()};
  std::vector<fs::path> folders;
  std::error_code error;
  if (formats::path_exists(path / file)) folders.push_back(path);
  for (fs::recursive_directory_iterator next(path, error), end; !error && next != end; next.increment(error)) {
    const fs::path name = next->path().filename();
    const bool is_ours = name == "findings" || name == formats::kPrivateFolder || name == formats::kEarlierFolder;
    // To enter it would end the walk.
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

ReportInputs find_inputs(std::span<const std::filesystem::path> paths) {
  ReportInputs inputs;
  bool has_campaign = false;
  for (const std::filesystem::path& path : paths) {
    const std::vector<std::filesystem::path> folders = folders_with(path, kBenchFile);
    std::vector<std::string> closed;
    const bool has_summary = !folders_with(path, kSummaryFile, &closed).empty();
    has_campaign = has_campaign || has_summary;
    if (has_summary || folders.empty()) {
      inputs.campaigns.push_back(path);
    } else {
      inputs.problems.insert(inputs.problems.end(), closed.begin(), closed.end());
    }
    for (const std::filesystem::path& folder : folders) {
      const Result<void> loaded = attempt([&] {
        const Bytes text = formats::read_file(folder / kBenchFile);
        inputs.benches.push_back(
            with_context((folder / kBenchFile).string(), [&] { return parse_bench(as_text(text)); }));
      });
      if (!loaded) inputs.problems.push_back(loaded.error().message());
    }
  }
  if (has_campaign) return inputs;
  for (const std::filesystem::path& path : std::exchange(inputs.campaigns, {})) {
    inputs.problems.push_back(
        fmt::format("{}: there is no {} or {} at or below it", path.string(), kSummaryFile, kBenchFile));
  }
  if (inputs.benches.empty()) {
    fail(ErrorKind::kBadInput, "{}", inputs.problems.empty() ? "nothing to report" : inputs.problems.front());
  }
  return inputs;
}

}  // namespace tosafuzz::reports
