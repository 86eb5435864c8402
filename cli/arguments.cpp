#include "cli/arguments.h"

#include <array>
#include <charconv>
#include <cmath>

#include "formats/error.h"

namespace tosafuzz::cli {

uint64_t parse_number(std::string_view option, std::string_view text, uint64_t min, uint64_t max) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < min || value > max) {
    fail(ErrorKind::kBadInput, "{} needs a whole number from {} to {}, not '{}'", option, min, max, text);
  }
  return value;
}

std::chrono::duration<double> parse_duration(std::string_view option, std::string_view text) {
  constexpr std::string_view kUnits = "smhd";
  constexpr std::array<double, 4> kSeconds{1, 60, 3600, 86400};
  double total = 0;
  std::string_view rest = text;
  while (!rest.empty()) {
    double value = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), value, std::chars_format::fixed);
    if (error != std::errc() || !std::isfinite(value) || value < 0) break;
    if (end == rest.end() && rest == text && value > 0) return std::chrono::duration<double>(value);
    const size_t unit = end == rest.end() ? std::string_view::npos : kUnits.find(*end);
    if (unit == std::string_view::npos) break;
    total += value * kSeconds.at(unit);
    rest.remove_prefix(end + 1 - rest.begin());
  }
  if (!rest.empty() || total <= 0) {
    fail(ErrorKind::kBadInput, "{} needs a time such as 30s, 10m or 1h30m, not '{}'", option, text);
  }
  return std::chrono::duration<double>(total);
}

void check_input_count(size_t given, size_t inputs) {
  if (given > inputs) {
    fail(ErrorKind::kBadInput, "--input is given {} times, but the model has {} inputs", given, inputs);
  }
}

}  // namespace tosafuzz::cli
