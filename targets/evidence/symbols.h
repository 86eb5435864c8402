#pragma once

#include <span>

#include "targets/evidence/code_trace.h"

// From addresses in an instrumented program to places in its source, by way of binutils.
namespace tosafuzz::targets {

/// For each address of an instruction, the compiler's own functions that hold it: those inlined there, and last the one
/// that they were inlined into. Throws kBadInput if addr2line cannot read the module.
std::vector<Frames> places_of(const std::filesystem::path& module, const SourceScope& scope,
                              std::span<const uint32_t> addresses);

/// Makes the processes that this one forks from now on share what places_of() finds. Each start of addr2line takes up
/// to a second, and workers are short-lived.
void share_places();

/// Every edge that the module can report, in rising order. Throws kBadInput if objdump cannot read the module.
std::vector<Edge> all_edges(const std::filesystem::path& module);

bool matches_any(const std::string& file, std::span<const std::string> patterns);

inline bool is_in_header(const Frame& frame) {
  return std::filesystem::path(frame.file).extension().string().starts_with(".h");
}

/// The function's name without its scope, which addr2line leaves out where the function was inlined.
inline std::string bare_function(const Frame& frame) { return frame.function.substr(frame.function.rfind(':') + 1); }

/// Drops the result type, template arguments and parameters from a demangled name. A lambda is named after the function
/// that holds it.
std::string short_name(std::string_view demangled);

}  // namespace tosafuzz::targets
