#include "results/timing.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "results/stored.h"

namespace tosafuzz::results {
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

Timing load_timing(const std::filesystem::path& folder) {
  struct stat summary{};
  Timing times{utc_text(stat((folder / "summary.json").c_str(), &summary) == 0 ? summary.st_mtime : 0)};
  auto stored = attempt([&] { return load_json(folder / kTimingFile); });
  if (!stored || !stored->is_object() || (*stored)["format"] != kSummaryFormat) return times;
  if (const nlohmann::json& ended = (*stored)["ended"]; ended.is_string() && is_utc_text(ended)) times.ended = ended;
  if (const nlohmann::json& total = (*stored)["worker_seconds"];
      total.is_number() && total > 0 && total <= kLargestFigure) {
    times.total = total.get<double>();
  }
  return times;
}

double Timing::median_reduction() const {
  std::vector<double> sorted = reductions;
  std::ranges::sort(sorted);
  return sorted.empty() ? 0 : sorted[sorted.size() / 2];
}

void save_timing(const std::filesystem::path& folder, const Timing& timing, bool is_merged) {
  nlohmann::json json{{"format", kSummaryFormat}, {"ended", timing.ended}};
  if (!is_merged || timing.total > 0) json["worker_seconds"] = timing.total;
  if (!is_merged) {
    json.update({{"known_seconds", timing.known},
                 {"new_variant_seconds", timing.new_variants},
                 {"worker_cpu_seconds", timing.worker_cpu},
                 {"peer_cpu_seconds", timing.tool_cpu},
                 {"campaign_cpu_seconds", timing.campaign_cpu},
                 {"first_seen", timing.first_seen},
                 {"reductions", timing.reductions.size()},
                 {"reduction_seconds", std::accumulate(timing.reductions.begin(), timing.reductions.end(), 0.0)},
                 {"median_reduction_seconds", timing.median_reduction()}});
  }
  save_json(folder / kTimingFile, json);
}

}  // namespace tosafuzz::results
