#include "targets/mlir/diagnostics.h"

#include <algorithm>
#include <array>

#include "targets/external_tool.h"

namespace tosafuzz::targets::mlir {
namespace {

constexpr auto kRefusals = std::to_array<std::string_view>({
    "nsupported", "not supported",
    "global op must have a value",                   // A variable without an initial value.
    "does not have integral number of total bytes",  // An odd number of int4 elements.
});

/// A dump begins with "// -----// IR Dump After CLASS Failed: NAME{OPTIONS} //----- //", or has NAME in parentheses.
constexpr std::string_view kDumpMark = "// -----// IR Dump ";

}  // namespace

std::string first_error(std::string_view printed) {
  constexpr std::string_view kMark = "error: ";
  constexpr size_t kLongest = 300;
  std::string_view other;
  for (const std::string_view line : lines_of(printed)) {
    if (const size_t at = line.find(kMark); at != std::string_view::npos) {
      // The operation that follows differs from case to case.
      const std::string_view error = line.substr(at + kMark.size(), kLongest);
      const std::string_view text = error.substr(0, error.find(" %"));
      return std::string(text.substr(0, text.find_last_not_of(':') + 1));
    }
    // The rest is a crash report, whose addresses and temporary paths differ between runs.
    if (line.starts_with("PLEASE submit") || line.starts_with("Please report") || line.starts_with("Stack dump")) break;
    if (other.empty() && !line.starts_with("EXEC @")) other = line;
  }
  return std::string(other.substr(0, kLongest));
}

std::string backtrace_in(std::string_view printed) {
  constexpr size_t kLongestFrame = 200;
  std::string text;
  // A frame is "NUMBER LIBRARY ADDRESS", and then the function if the library exports it.
  for (const std::string_view line : lines_of(printed.substr(std::min(printed.find("Stack dump"), printed.size())))) {
    const size_t address = line.find(" 0x0");
    if (std::isdigit(static_cast<unsigned char>(line.front())) == 0 || address == std::string_view::npos) continue;
    const std::string_view function = line.substr(std::min(line.find(' ', address + 1), line.size()), kLongestFrame);
    text += fmt::format("{}{}\n", line.substr(0, function.empty() ? line.find_last_not_of(' ', address) + 1 : address),
                        function);
  }
  return text;
}

std::vector<std::string_view> dumps_in(std::string_view printed) {
  std::vector<std::string_view> dumps;
  for (size_t at = printed.find(kDumpMark); at != std::string_view::npos;) {
    const size_t next = printed.find(kDumpMark, at + 1);
    dumps.push_back(printed.substr(at, next - at));
    at = next;
  }
  return dumps;
}

std::string dumped_pass(std::string_view printed, bool is_last) {
  const size_t at = is_last ? printed.rfind(kDumpMark) : printed.find(kDumpMark);
  if (at == std::string_view::npos) return {};
  const std::string_view title = printed.substr(at, printed.find(" //-----", at) - at);
  const size_t start = title.contains(": ") ? title.find(": ") + 2 : title.rfind('(') + 1;
  const std::string_view name = start > 0 ? title.substr(start, title.find_first_of("{) ", start) - start) : "";
  return name.empty() ? "" : fmt::format("pass {}", name);
}

void throw_for_errors(std::string_view program, std::string_view stage, std::string_view accusation,
                      std::string_view printed) {
  // Any other operation that cannot be legalised is one that the compiler itself has made.
  constexpr std::string_view kIllegal = "failed to legalize operation 'tosa.";
  const std::string error = first_error(printed);
  if (error.starts_with(kIllegal)) {
    const std::string_view rest = std::string_view(error).substr(kIllegal.size());
    fail({ErrorKind::kUnsupported, fmt::format("{}: cannot lower tosa.{}", program, rest.substr(0, rest.find('\'')))},
         "{} refuses the graph: {}", program, error);
  }
  if (!error.starts_with("failed to legalize") &&
      std::ranges::any_of(kRefusals, [&](std::string_view phrase) { return error.contains(phrase); })) {
    fail({ErrorKind::kUnsupported, fmt::format("{}: not supported", program)}, "{} refuses the graph: {}", program,
         error);
  }
  fail({ErrorKind::kInternal, stage}, "{}: {}", accusation, error.empty() ? "no message" : error);
}

}  // namespace tosafuzz::targets::mlir
