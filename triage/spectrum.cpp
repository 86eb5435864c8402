#include "triage/spectrum.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "targets/evidence/symbols.h"

namespace tosafuzz::triage {
namespace {

constexpr size_t kMostFunctions = 10;
/// Many functions have one edge that every failing case takes. So a function's score is that of its best edge, plus
/// kBreadthWeight times the mean over its best kBreadth. docs/measurements.md says what both were tuned on.
constexpr size_t kBreadth = 25;
constexpr double kBreadthWeight = 0.3;

/// Helpers in headers serve all passes, and an inlined lambda has lost its name, so their edges count for their caller.
const targets::Frame* owner_of(const targets::Frames& inlined) {
  const auto found = std::ranges::find_if(inlined, [](const targets::Frame& frame) {
    return !targets::is_in_header(frame) && !frame.function.starts_with("operator");
  });
  return found != inlined.end() ? &*found : nullptr;
}

}  // namespace

void Spectrum::add(std::vector<targets::Edge> edges, bool has_failed) {
  std::ranges::sort(edges);
  if (has_failed && first_failing_.empty()) first_failing_ = edges;
  runs_[std::move(edges)] |= has_failed;
}

targets::Frames Spectrum::rank(const std::filesystem::path& module, const targets::SourceScope& scope) const {
  const auto failing = static_cast<double>(std::ranges::count(runs_ | std::views::values, true));
  if (failing == static_cast<double>(runs_.size())) return {};
  const std::vector<targets::Frames> places = places_of(module, scope, first_failing_);
  using ScoredLine = std::pair<double, const targets::Frame*>;
  std::map<std::pair<std::string, std::string>, std::vector<ScoredLine>> by_function;
  for (size_t i = 0; i < places.size(); ++i) {
    const targets::Frame* owner = owner_of(places[i]);
    if (owner == nullptr) continue;
    double all_here = 0;
    double failing_here = 0;
    for (const auto& [edges, has_failed] : runs_) {
      if (!std::ranges::binary_search(edges, first_failing_[i])) continue;
      ++all_here;
      failing_here += has_failed ? 1 : 0;
    }
    // Ochiai's coefficient, times the share of the failing cases once more, since each of them runs the faulty code.
    const double score = failing_here / std::sqrt(failing * all_here) * failing_here / failing;
    by_function[{bare_function(*owner), owner->file}].emplace_back(score, owner);
  }
  std::vector<std::pair<double, targets::Frame>> ranked;
  for (auto& [function, lines] : by_function) {
    std::ranges::sort(lines, {}, [](const ScoredLine& each) {
      return std::tuple(-each.first, each.second->line, each.second->function);
    });
    double score = lines.front().first;
    for (const ScoredLine& each : lines | std::views::take(kBreadth)) score += kBreadthWeight / kBreadth * each.first;
    if (targets::matches_any(function.second, scope.inert)) score /= 2;
    ranked.emplace_back(-score, *lines.front().second);
  }
  std::ranges::sort(ranked);
  const auto best = ranked | std::views::take(kMostFunctions) | std::views::values;
  return {best.begin(), best.end()};
}

}  // namespace tosafuzz::triage
