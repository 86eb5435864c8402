#include "bench/table.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/error.h"
#include "reports/columns.h"

namespace tosafuzz::bench {
namespace {

using reports::aligned;
using reports::Cells;

/// With three digits, and no exponent.
std::string figure(double value) { return fmt::format("{:.{}f}", value, value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2); }

/// Such as "1.25 ms" or "38.1 GMAC/s".
std::string with_prefix(double value, std::string_view unit) {
  constexpr std::array<std::string_view, 8> kPrefixes{"n", "u", "m", "", "k", "M", "G", "T"};
  const int power = value > 0 ? std::clamp(static_cast<int>(std::floor(std::log10(value) / 3)), -3, 4) : 0;
  return fmt::format("{} {}{}", figure(value / std::pow(1000, power)), kPrefixes.at(power + 3), unit);
}

std::string rate_of(const reports::Timing& timing) {
  if (timing.work == 0) return {};
  const double rate = timing.work / timing.median();
  if (timing.work_unit == "byte") return with_prefix(rate, "B/s");
  return timing.work_unit == "MAC" ? with_prefix(rate, "MAC/s")
                                   : fmt::format("{} {}s/s", figure(rate), timing.work_unit);
}

std::string timings_table(const std::vector<reports::Timing>& timings) {
  std::vector<Cells> rows{{"timing", "median", "least", "most", "rate"}};
  for (const reports::Timing& timing : timings) {
    const auto [least, most] = std::ranges::minmax(timing.seconds);
    rows.push_back({timing.name, with_prefix(timing.median(), "s"), with_prefix(least, "s"), with_prefix(most, "s"),
                    rate_of(timing)});
  }
  return aligned(rows, "<>>>>");
}

std::string counts_table(const std::vector<reports::ExactCount>& counts) {
  std::vector<Cells> rows{{"exact count", "value"}};
  for (const reports::ExactCount& count : counts) rows.push_back({count.name, std::to_string(count.value)});
  return aligned(rows, "<>");
}

std::string builds_table(const std::vector<reports::ModelBuild>& builds) {
  std::vector<Cells> rows{{"model", "NPU", "target", "build", "compiling", "its memory", "stream, B", "constants, B",
                           "scratch, B", "on the CPU", "estimated cycles", "Vela's estimate"}};
  for (const reports::ModelBuild& build : builds) {
    Cells& row = rows.emplace_back(
        Cells{build.model, build.npu, build.target, build.build, with_prefix(build.compile_seconds, "s"),
              build.compile_bytes > 0 ? with_prefix(static_cast<double>(build.compile_bytes), "B") : ""});
    for (const char* cost :
         {"stream_bytes", "constant_bytes", "memory_bytes", "cpu_operators", "cycles", "estimated_cycles"}) {
      row.push_back(build.costs.contains(cost) ? std::to_string(build.costs.at(cost)) : "");
    }
  }
  return aligned(rows, "<<<<>>>>>>>>");
}

std::string comparisons_table(const std::vector<reports::Comparison>& comparisons) {
  std::vector<Cells> rows{{"comparison", "goal", "", "range", "median", ""}};
  for (const reports::Comparison& each : comparisons) {
    const std::string goal = each.at_least  ? fmt::format(">= {:.3g}", *each.at_least)
                             : each.at_most ? fmt::format("<= {:.3g}", *each.at_most)
                                            : "";
    const char* verdict = each.is_met() ? "met" : "MISSED";
    rows.push_back({each.name, goal, goal.empty() ? "" : verdict,
                    each.low < each.high ? fmt::format("{} to {}", figure(each.low), figure(each.high)) : "",
                    figure(each.value), each.meaning});
  }
  return aligned(rows, "<<<>><");
}

std::string pairs_line(const std::map<std::string, std::string>& pairs) {
  std::string line;
  for (const auto& [key, value] : pairs) line += fmt::format("{}{}: {}", line.empty() ? "" : "; ", key, value);
  return printable(line) + "\n";
}

}  // namespace

std::string to_text(const reports::BenchRun& run) {
  std::vector<Cells> skipped{{"skipped", "because"}};
  for (const auto& [name, why] : run.skipped) skipped.push_back({name, why});
  return pairs_line(run.machine) + pairs_line(run.versions) + timings_table(run.timings) + counts_table(run.counts) +
         builds_table(run.builds) + comparisons_table(run.comparisons) + aligned(skipped, "<<");
}

std::string to_text(const reports::Regressions& found) {
  std::vector<Cells> rows{{"against the baseline", "before", "now", ""}};
  const auto add_times = [&](const std::vector<reports::Change>& changes, std::string_view verdict) {
    for (const reports::Change& each : changes) {
      rows.push_back({each.name, with_prefix(each.before, "s"), with_prefix(each.after, "s"),
                      fmt::format("{}: {:.2f} times the time (p = {:.1g})", verdict, each.ratio, each.chance)});
    }
  };
  const auto add_counts = [&](const std::vector<reports::Change>& changes, const char* verdict) {
    for (const reports::Change& each : changes) {
      rows.push_back({each.name, fmt::format("{:.15g}", std::round(1000 * each.before) / 1000),
                      fmt::format("{:.15g}", std::round(1000 * each.after) / 1000), verdict});
    }
  };
  add_times(found.slower, "SLOWER");
  add_counts(found.greater_counts, "GREATER");
  add_counts(found.greater_costs, "GREATER");
  for (const auto& [name, why] : found.lost_builds) rows.push_back({name, "", "", "LOST: " + why});
  add_times(found.faster, "faster");
  add_counts(found.smaller_counts, "smaller");
  std::string text = aligned(rows, "<>><");
  text +=
      fmt::format("\n{} regressions in {} timings, {} counts and {} builds; the machine took {:.2f} times as long\n",
                  found.count(), found.timings, found.counts, found.builds, found.machine_ratio);
  for (const std::string& note : found.notes) text += fmt::format("  {}\n", printable(note));
  return text;
}

}  // namespace tosafuzz::bench
