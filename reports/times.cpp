#include "reports/times.h"

#include <sys/stat.h>

#include <array>

#include "formats/file.h"
#include "formats/json.h"
#include "reports/results.h"
#include "reports/stored.h"

namespace tosafuzz::reports {
namespace {

constexpr std::string_view kTimingFile = "timing.json";
constexpr const char* kUtcFormat = "%Y-%m-%dT%H:%M:%SZ";

}  // namespace

std::string utc_text(std::time_t time) {
  std::tm parts{};
  if (gmtime_r(&time, &parts) == nullptr) return {};
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), kUtcFormat, &parts)};
}

bool is_utc_text(const std::string& text) {
  std::tm parts{};
  return text.size() == utc_text(0).size() && strptime(text.c_str(), kUtcFormat, &parts) != nullptr &&
         utc_text(timegm(&parts)) == text;
}

RunTimes load_times(const std::filesystem::path& folder) {
  struct stat summary{};
  RunTimes times{utc_text(stat((folder / "summary.json").c_str(), &summary) == 0 ? summary.st_mtime : 0)};
  auto stored = attempt([&] { return load_json(folder / kTimingFile); });
  if (!stored || !stored->is_object() || (*stored)["format"] != kSummaryFormat) return times;
  if (const nlohmann::json& ended = (*stored)["ended"]; ended.is_string() && is_utc_text(ended)) times.ended = ended;
  if (const nlohmann::json& total = (*stored)["worker_seconds"];
      total.is_number() && total > 0 && total <= kLargestFigure) {
    times.worker_seconds = total.get<double>();
  }
  return times;
}

void save_times(const std::filesystem::path& folder, const RunTimes& times) {
  nlohmann::json json{{"format", kSummaryFormat}, {"ended", times.ended}};
  if (times.worker_seconds) json["worker_seconds"] = *times.worker_seconds;
  formats::write_file(folder / kTimingFile, as_bytes(formats::json_text(json)));
}

}  // namespace tosafuzz::reports
