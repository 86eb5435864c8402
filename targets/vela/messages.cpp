#include "targets/vela/messages.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "targets/external_tool.h"

namespace tosafuzz::targets::vela {
namespace {

constexpr size_t kLongestQuote = 300;

struct Refusal {
  std::string_view phrase;
  std::string_view label;
};

constexpr auto kRefusals = std::to_array<Refusal>({
    {"could not run on NPU", "Vela: cannot put an operator on the NPU"},  // Vela before 4.5 names no operator.
    {"Failed to allocate tensors", "Vela: the arena is too small"},
    {"Allocation failed", "Vela: the arena is too small"},
    {"exceeds the hardware limit", "Vela: the command stream is too long"},
    {"RawWriter expects a graph without", "Vela: raw output cannot hold operators on the CPU"},
    {"RawWriter expects 1 graph", "Vela: raw output cannot hold subgraphs"},
    {"Unknown data type", "Vela: not supported"},
    {"Unknown operator type", "Vela: not supported"},
    {"must be a compile time constant", "Vela: not supported"},
    {"not supported", "Vela: not supported"},
    {"is supported", "Vela: not supported"},
    {"nsupported", "Vela: not supported"},
});

/// Phrases with which argparse or Vela rejects an option or a configuration file.
constexpr auto kUsageErrors =
    std::to_array<std::string_view>({": error: argument ", ": error: unrecognized arguments",
                                     "Incorrect argument to CLI option", "Invalid configuration of"});

std::string one_line(std::string_view text) {
  std::string joined;
  for (const std::string_view line : lines_of(text)) joined += fmt::format("{}{}", joined.empty() ? "" : " ", line);
  return joined.substr(0, kLongestQuote);
}

/// Returns whether the line is like "RuntimeError: what", "MemoryError" or "ethosu.vela.errors.VelaError: what".
bool names_exception(std::string_view line) {
  const std::string_view word = line.substr(0, line.find(':'));
  return word.ends_with("Error") && !word.contains(' ');
}

}  // namespace

void throw_for_exception(std::string_view exception) {
  const std::string text = one_line(exception);
  if (text.starts_with("MemoryError") || text.contains("std::bad_alloc") || text.ends_with("memory exhausted")) {
    fail({ErrorKind::kCrash, kStage}, "Vela ran out of memory");
  }
  if (text.starts_with("ModuleNotFoundError") || text.starts_with("ImportError")) throw_for_broken_installation(text);
  if (std::ranges::any_of(kUsageErrors, [&](std::string_view phrase) { return text.contains(phrase); })) {
    fail({ErrorKind::kUnsupported, "Vela does not take its options, and cannot start"},
         "Vela does not take its options: {}", text);
  }
  // Only a RuntimeError or one of Vela's own exceptions, which its command prints after "Error: ", can be a refusal.
  if (!text.starts_with("RuntimeError") && !text.starts_with("Error: ")) {
    fail({ErrorKind::kInternal, kStage}, "Vela gave up: {}", text);
  }
  if (const size_t end = text.find(") could not run on NPU"); end != std::string::npos) {
    const size_t start = text.rfind('(', end) + 1;
    const std::string label = fmt::format("Vela: cannot put {} on the NPU", text.substr(start, end - start));
    fail({ErrorKind::kUnsupported, label}, "Vela refuses the graph: {}", text);
  }
  // Vela's TOSA reader gives this message for an operator that it has no type for.
  if (text.contains("TOSA builder error: Failed to create") && text.ends_with(" operation")) {
    fail({ErrorKind::kUnsupported, "Vela: not supported"}, "Vela refuses the graph: {}", text);
  }
  for (const auto& [phrase, label] : kRefusals) {
    if (text.contains(phrase)) fail({ErrorKind::kUnsupported, label}, "Vela refuses the graph: {}", text);
  }
  fail({ErrorKind::kInternal, kStage}, "Vela gave up: {}", text);
}

void throw_for_broken_installation(std::string_view printed) {
  fail({ErrorKind::kUnsupported, "Vela cannot start"}, "Vela cannot start: {}", one_line(printed));
}

void throw_for_output(std::string_view ending, std::string_view printed) {
  std::vector<std::string_view> lines = lines_of(printed);
  if (lines.empty()) fail({ErrorKind::kInternal, kStage}, "Vela {}, and printed nothing", ending);
  // A wrapper hides Vela's version, so only this traceback shows that the release is too old for current TOSA files.
  if (printed.contains("tosa_reader.py") && printed.contains("in check_version")) {
    fail({ErrorKind::kUnsupported, "Vela: its legacy core cannot read this release of TOSA"},
         "Vela's legacy core cannot read this release of TOSA; give it TFLite models");
  }
  std::ranges::reverse(lines);
  const auto exception = std::ranges::find_if(lines, names_exception);
  // Prefer the last exception to the last line, since buffered standard output may come after the traceback.
  throw_for_exception(exception != lines.end() ? *exception : lines.front());
}

void throw_for_death(std::string_view ending, std::string_view printed) {
  // The C and C++ libraries print why they abort. After any other signal, the last line is unrelated to the cause.
  const std::vector<std::string_view> lines = lines_of(printed);
  const bool explained = (ending.ends_with("SIGABRT") || ending.ends_with("status 134")) && !lines.empty();
  fail({ErrorKind::kCrash, kStage}, "Vela {}{}", ending, explained ? ": " + one_line(lines.back()) : "");
}

}  // namespace tosafuzz::targets::vela
