#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "reports/checks.h"

namespace tosafuzz::reports {
namespace {

/// Escapes `text` for use in an XML attribute or element.
std::string xml_text(std::string_view text) {
  std::string result;
  bool is_first = true;
  for (const auto line : std::views::split(text, '\n')) {
    if (!std::exchange(is_first, false)) result += "&#10;";
    for (const char c : clean_text(std::string_view(line))) {
      result += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '"' ? "&quot;" : std::string(1, c);
      // U+FFFE and U+FFFF are valid UTF-8 but illegal in XML, so they become U+FFFD.
      if (result.ends_with("\xEF\xBF\xBE") || result.ends_with("\xEF\xBF\xBF")) result.back() = '\xBD';
    }
  }
  return result;
}

std::string test_case(const Check& check) {
  using enum Check::Status;
  const std::string start =
      fmt::format(R"(    <testcase classname="{}" name="{}" time="0")", xml_text(check.group), xml_text(check.name));
  if (check.status == kPassed) {
    if (!check.is_news && check.link.empty()) return start + "/>\n";
    return fmt::format("{}>\n      <system-out>{}</system-out>\n    </testcase>\n", start, xml_text(check.verdict));
  }
  return fmt::format("{0}>\n      <{1} message=\"{2}\">{3}</{1}>\n    </testcase>\n", start,
                     check.status == kFailed   ? "failure"
                     : check.status == kBroken ? "error"
                                               : "skipped",
                     xml_text(check.verdict), xml_text(check.detail));
}

}  // namespace

std::string to_junit(const CheckList& list) {
  using enum Check::Status;
  const auto count = [&](Check::Status status) { return std::ranges::count(list.checks, status, &Check::status); };
  const std::string totals =
      fmt::format(R"(name="{}" tests="{}" failures="{}" errors="{}" time="{:.3f}")", xml_text(list.title),
                  list.checks.size(), count(kFailed), count(kBroken), list.seconds);
  std::string text =
      fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0} skipped=\"{1}\">\n",
                  totals, count(kSkipped));
  for (const Check& check : list.checks) text += test_case(check);
  return text + "  </testsuite>\n</testsuites>\n";
}

}  // namespace tosafuzz::reports
