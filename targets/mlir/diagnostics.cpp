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

}  // namespace

std::string first_error(std::string_view printed) {
  constexpr std::string_view kMark = "error: ";
  constexpr size_t kLongest = 300;
  std::string_view other;
  for (const std::string_view line : lines_of(printed)) {
    if (const size_t at = line.find(kMark); at != std::string_view::npos) {
      return std::string(line.substr(at + kMark.size(), kLongest));
    }
    // The rest is a crash report, whose addresses and temporary paths differ between runs.
    if (line.starts_with("PLEASE submit") || line.starts_with("Please report") || line.starts_with("Stack dump")) break;
    if (other.empty() && !line.starts_with("EXEC @")) other = line;
  }
  return std::string(other.substr(0, kLongest));
}

void throw_for_errors(std::string_view program, std::string_view stage, std::string_view accusation,
                      std::string_view printed) {
  constexpr std::string_view kIllegal = "failed to legalize operation '";
  const std::string error = first_error(printed);
  if (error.starts_with(kIllegal)) {
    const std::string_view rest = std::string_view(error).substr(kIllegal.size());
    fail({ErrorKind::kUnsupported, fmt::format("{}: cannot lower {}", program, rest.substr(0, rest.find('\'')))},
         "{} refuses the graph: {}", program, error);
  }
  if (std::ranges::any_of(kRefusals, [&](std::string_view phrase) { return error.contains(phrase); })) {
    fail({ErrorKind::kUnsupported, fmt::format("{}: not supported", program)}, "{} refuses the graph: {}", program,
         error);
  }
  fail({ErrorKind::kInternal, stage}, "{}: {}", accusation, error);
}

}  // namespace tosafuzz::targets::mlir
