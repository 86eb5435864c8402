#pragma once

#include <map>
#include <string>
#include <string_view>

// What the programs that are built on MLIR print when they fail.
namespace tosafuzz::targets::mlir {

/// For their environment. Without it, each crash starts llvm-symbolizer, which takes seconds.
inline std::map<std::string, std::string> quick_crashes() { return {{"LLVM_DISABLE_SYMBOLIZATION", "1"}}; }

/// The first error, without its place in the file; or else the first line that is no part of a stack trace.
std::string first_error(std::string_view printed);

/// For a compiler that exited with an error. An operator that it has no lowering for is an orderly refusal. Anything
/// else is kInternal, and its message begins with `accusation`.
[[noreturn]] void throw_for_errors(std::string_view program, std::string_view stage, std::string_view accusation,
                                   std::string_view printed);

}  // namespace tosafuzz::targets::mlir
