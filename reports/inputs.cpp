#include "reports/inputs.h"

#include "formats/file.h"
#include "results/files.h"
#include "results/summary.h"

namespace tosafuzz::reports {

ReportInputs find_inputs(std::span<const std::filesystem::path> paths) {
  ReportInputs inputs;
  bool has_campaign = false;
  for (const std::filesystem::path& path : paths) {
    const std::vector<std::filesystem::path> folders = results::folders_with(path, kBenchFile);
    std::vector<std::string> closed;
    const bool has_summary = !results::folders_with(path, results::kSummaryFile, &closed).empty();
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
        fmt::format("{}: there is no {} or {} at or below it", path.string(), results::kSummaryFile, kBenchFile));
  }
  if (inputs.benches.empty()) {
    fail(ErrorKind::kBadInput, "{}", inputs.problems.empty() ? "nothing to report" : inputs.problems.front());
  }
  return inputs;
}

}  // namespace tosafuzz::reports
