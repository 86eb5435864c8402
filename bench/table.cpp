#include "bench/table.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/error.h"

namespace tosafuzz::bench {
namespace {

using Cells = std::vector<std::string>;

/// `alignment` has '<' or '>' for each column. A table of nothing but its heading is left out.
std::string aligned(const std::vector<Cells>& rows, std::string_view alignment) {
  if (rows.size() < 2) return {};
  std::vector<size_t> widths(alignment.size());
  for (const Cells& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text = "\n";
  for (const Cells& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string gap(widths[i] - row[i].size(), ' ');
      line += (alignment[i] == '<' ? row[i] + gap : gap + row[i]) + "  ";
    }
    text += printable(line.substr(0, line.find_last_not_of(' ') + 1)) + "\n";
  }
  return text;
}

/// With three digits, and no exponent.
std::string figure(double value) { return fmt::format("{:.{}f}", value, value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2); }

/// Such as "1.25 ms" or "38.1 GMAC/s".
std::string with_prefix(double value, std::string_view unit) {
  constexpr std::array<std::string_view, 8> kPrefixes{"n", "u", "m", "", "k", "M", "G", "T"};
  const int power = std::clamp(static_cast<int>(std::floor(std::log10(value) / 3)), -3, 4);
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

std::string vela_table(const std::vector<reports::VelaBuild>& builds) {
  std::vector<Cells> rows{
      {"model", "NPU", "Vela", "compiling", "stream, B", "constants, B", "scratch, B", "cycles, by Vela's estimate"}};
  for (const reports::VelaBuild& build : builds) {
    rows.push_back({build.model, build.npu, build.version, figure(build.compile_seconds) + " s",
                    std::to_string(build.stream_bytes), std::to_string(build.constant_bytes),
                    std::to_string(build.scratch_bytes),
                    build.estimated_cycles ? std::to_string(*build.estimated_cycles) : ""});
  }
  return aligned(rows, "<<<>>>>>");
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
         vela_table(run.vela) + comparisons_table(run.comparisons) + aligned(skipped, "<<");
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
      rows.push_back({each.name, fmt::format("{:.0f}", each.before), fmt::format("{:.0f}", each.after), verdict});
    }
  };
  add_times(found.slower, "SLOWER");
  add_counts(found.greater_counts, "GREATER");
  add_times(found.faster, "faster");
  add_counts(found.smaller_counts, "smaller");
  std::string text = aligned(rows, "<>><");
  text +=
      fmt::format("\n{} regressions in {} timings and {} counts; the machine took {:.2f} times as long\n",
                  found.slower.size() + found.greater_counts.size(), found.timings, found.counts, found.machine_ratio);
  for (const std::string& note : found.notes) text += fmt::format("  {}\n", printable(note));
  return text;
}

}  // namespace tosafuzz::bench
