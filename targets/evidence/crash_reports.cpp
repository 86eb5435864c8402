#include "targets/evidence/crash_reports.h"

#include <algorithm>
#include <charconv>

#include "targets/external_tool.h"

namespace tosafuzz::targets {
namespace {

/// What follows the first `mark` in the line, or nothing.
std::optional<std::string_view> after(std::string_view line, std::string_view mark) {
  const size_t at = line.find(mark);
  return at == std::string_view::npos ? std::nullopt : std::optional(line.substr(at + mark.size()));
}

/// A fault in an address differs from run to run, so the report leaves it out.
std::string without_addresses(std::string_view report) {
  std::string text(report.substr(0, 300));
  for (size_t at = 0; (at = text.find("0x", at)) != std::string::npos;) {
    text.replace(at, text.find_first_not_of("0123456789abcdef", at + 2) - at, "...");
  }
  return text;
}

}  // namespace

void read_report(std::string_view printed, CodeTrace& trace) {
  for (const std::string_view line : lines_of(printed)) {
    if (const auto summary = after(line, "SUMMARY: AddressSanitizer: ")) {
      trace.caught_by = kAddressSanitizer;
      trace.report = fmt::format("{}: {}", kAddressSanitizer, summary->substr(0, summary->find(' ')));
    } else if (const auto error = after(line, ": runtime error: ")) {
      trace.caught_by = kUndefinedSanitizer;
      trace.report = fmt::format("{}: {}", kUndefinedSanitizer, without_addresses(*error));
    } else if (const auto condition = after(line, ": Assertion "); condition && line.ends_with("' failed.")) {
      trace.caught_by = kAssertion;
      trace.report = fmt::format("Assertion {:.300}", condition->substr(0, condition->size() - 1));
    }
  }
}

Frames python_frames(std::string_view printed) {
  Frames frames;
  for (const std::string_view line : lines_of(printed)) {
    if (line.starts_with("Traceback (most recent call last):")) frames.clear();
    const auto number = line.starts_with("  File \"") ? after(line, "\", line ") : std::nullopt;
    const auto function = number ? after(*number, ", in ") : std::nullopt;
    if (!number || !function) continue;
    const std::filesystem::path file = line.substr(8, line.find("\", line ") - 8);
    // These are Python's own start-up, and tosafuzz's scripts around the compiler.
    if (file.string().starts_with('<')) continue;
    Frame& frame = frames.emplace_back(Frame{std::string(*function), file.parent_path().filename() / file.filename()});
    std::from_chars(number->begin(), number->end(), frame.line);
  }
  std::ranges::reverse(frames);
  return frames;
}

}  // namespace tosafuzz::targets
