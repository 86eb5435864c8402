#include "formats/limits.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <ranges>
#include <vector>

namespace tosafuzz::formats {
namespace {

struct LimitRow {
  std::string_view name;
  std::string_view unit;
  int64_t usual;
  /// Beyond this, an index or the stack could overflow.
  int64_t most;
};

constexpr int64_t power_of_two(int exponent) { return int64_t{1} << exponent; }

/// In the order of Limit.
constexpr std::array<LimitRow, 14> kLimitRows{{
    {"file", "bytes", power_of_two(31), power_of_two(40)},
    {"pipe", "bytes", power_of_two(28), power_of_two(40)},
    {"unfolding", "times its size", 64, power_of_two(20)},
    {"tensor", "bytes", power_of_two(30), power_of_two(31) - 1},
    {"memory", "bytes", power_of_two(32), power_of_two(40)},
    {"operators", "operators", 100'000, power_of_two(26)},
    {"nesting", "levels", 256, 1024},
    {"positions", "positions", power_of_two(24), power_of_two(30)},
    {"steps", "steps", power_of_two(37), power_of_two(50)},
    {"loop-trips", "trips", 100'000, power_of_two(50)},
    {"loop-work", "operators", power_of_two(21), power_of_two(50)},
    {"region", "bytes", power_of_two(28), power_of_two(31) - 1},
    {"npu-elements", "elements", power_of_two(26), power_of_two(28)},
    // The largest legal stream without a loop has this many.
    {"commands", "commands", power_of_two(22), power_of_two(50)},
}};

using LimitValues = std::array<std::atomic<int64_t>, kLimitRows.size()>;

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::pair<size_t, int64_t> parse_limit(std::string_view setting) {
  const size_t equals = setting.find('=');
  std::string name(trimmed(setting.substr(0, equals)));
  std::ranges::replace(name, '_', '-');
  const auto* row = std::ranges::find(kLimitRows, name, &LimitRow::name);
  if (equals == std::string_view::npos || row == kLimitRows.end()) {
    std::string names;
    for (const LimitRow& each : kLimitRows) names += fmt::format("{}{}", names.empty() ? "" : ", ", each.name);
    fail(ErrorKind::kBadInput, "'{}' is not NAME=VALUE with a limit's name: {}", setting, names);
  }
  const int64_t value = parse_size(fmt::format("the limit '{}'", name), trimmed(setting.substr(equals + 1)));
  // 2G is how one types 2^31 - 1.
  if (value > row->most + row->most % 2) {
    fail(ErrorKind::kBadInput, "the limit '{}' can be at most {}, not {}", name, row->most, value);
  }
  return {row - kLimitRows.begin(), std::min(value, row->most)};
}

void assign_limits(LimitValues& values, std::string_view list) {
  std::vector<std::pair<size_t, int64_t>> changes;
  for (const auto setting : std::views::split(list, ',')) {
    if (!trimmed(std::string_view(setting)).empty()) changes.push_back(parse_limit(std::string_view(setting)));
  }
  for (const auto& [index, value] : changes) values.at(index) = value;
}

LimitValues& limit_values() {
  static struct Initial {
    Initial() {
      for (size_t i = 0; i < values.size(); ++i) values.at(i) = kLimitRows.at(i).usual;
      const char* list = std::getenv("TOSAFUZZ_LIMITS");  // NOLINT(concurrency-mt-unsafe)
      if (list != nullptr) with_context("TOSAFUZZ_LIMITS", [&] { assign_limits(values, list); });
    }
    LimitValues values;
  } initial;
  return initial.values;
}

}  // namespace

int64_t limit(Limit which) { return limit_values()[std::to_underlying(which)].load(std::memory_order_relaxed); }

void set_limits(std::string_view list) { assign_limits(limit_values(), list); }

std::string current_limits() {
  std::string list;
  for (size_t i = 0; i < kLimitRows.size(); ++i) {
    list += fmt::format("{}{}={}", i > 0 ? "," : "", kLimitRows.at(i).name, limit_values().at(i).load());
  }
  return list;
}

ScopedLimits::ScopedLimits(std::string_view list) : before_(current_limits()) { set_limits(list); }

ScopedLimits::~ScopedLimits() { set_limits(before_); }

void fail_at_limit(Limit which, Cause cause, std::string_view what) {
  const LimitRow& row = kLimitRows.at(std::to_underlying(which));
  if (limit(which) == row.most) {
    fail(cause, "{} than the limit of {} {}, the most that '{}' can be", what, row.most, row.unit, row.name);
  }
  fail(cause, "{} than the limit of {} {}; raise it with --limit {}=N, or in TOSAFUZZ_LIMITS", what, limit(which),
       row.unit, row.name);
}

// A small file needs more room than its size suggests.
Unfolding::Unfolding(size_t file_size) : left_(limit(Limit::kUnfolding) * (file_size + (1 << 14))) {}

int64_t parse_size(std::string_view option, std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, std::chars_format::fixed);
  std::string_view unit(end, text.end());
  if (unit.starts_with(' ')) unit.remove_prefix(1);
  const size_t power = unit.empty() ? 0 : std::string_view("BKMGT").find(static_cast<char>(std::toupper(unit.front())));
  const std::string_view rest = unit.substr(unit.empty() ? 0 : 1);
  const bool has_unit =
      power != std::string_view::npos && (rest.empty() || (power > 0 && (rest == "B" || rest == "iB")));
  if (has_unit) value = std::ldexp(value, 10 * static_cast<int>(power));
  if (error != std::errc() || !has_unit || !(value >= 1 && value < 0x1p62)) {
    fail(ErrorKind::kBadInput, "{} needs a size such as 500M or 2G, not '{}'", option, text);
  }
  return static_cast<int64_t>(value);
}

}  // namespace tosafuzz::formats
