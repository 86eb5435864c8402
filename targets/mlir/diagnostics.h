#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// Interprets the error output of MLIR-based tools.
namespace tosafuzz::targets::mlir {

/// Returns the environment for an MLIR-based tool. Without it, each crash starts llvm-symbolizer, which takes seconds.
inline std::map<std::string, std::string> quick_crashes() { return {{"LLVM_DISABLE_SYMBOLIZATION", "1"}}; }

/// Returns the first error without its source location, or else the first line that is not part of a stack trace.
std::string first_error(std::string_view printed);

/// Returns the frames of the stack that a crashed tool has printed, one on each line and without their addresses.
std::string backtrace_in(std::string_view printed);

/// Returns each dump of the program that a tool has printed between its passes, with its title.
std::vector<std::string_view> dumps_in(std::string_view printed);
/// Returns "pass NAME" for the first or the last dump of the program that a tool has printed, or nothing.
std::string dumped_pass(std::string_view printed, bool is_last);

/// Throws kUnsupported if a failed tool lacks a lowering or a feature, or else kInternal, starting with `accusation`.
[[noreturn]] void throw_for_errors(std::string_view program, std::string_view stage, std::string_view accusation,
                                   std::string_view printed);

}  // namespace tosafuzz::targets::mlir
