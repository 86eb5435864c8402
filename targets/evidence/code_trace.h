#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// What a compiler shows of its own code while it compiles one graph.
namespace tosafuzz::targets {

/// A place in a compiler's source.
struct Frame {
  std::string function;  // Qualified, but without parameters or template arguments.
  std::string file;
  int64_t line = 0;

  auto operator<=>(const Frame&) const = default;
  void serialize(auto& archive) { archive(function, file, line); }
};
/// A call stack, with the innermost frame first.
using Frames = std::vector<Frame>;

/// The checks that only an instrumented build makes, by the names that findings store.
inline constexpr std::string_view kAssertion = "assertion";
inline constexpr std::string_view kAddressSanitizer = "AddressSanitizer";
inline constexpr std::string_view kUndefinedSanitizer = "UndefinedBehaviorSanitizer";

/// Says which source files are the compiler's own.
struct SourceScope {
  /// The folder that holds them. If it is empty, every file outside /usr counts.
  std::filesystem::path root;
  /// Shell patterns for the generated and third-party files, relative to `root`.
  std::vector<std::string> foreign;
  /// The same for the files that only check or estimate, and so can hardly make a result wrong.
  std::vector<std::string> inert;
};

/// Names an edge of the compiler's control flow by its address in the instrumented program or library.
using Edge = uint32_t;

struct CodeTrace {
  /// Asks the backend for `dump`, which may take another run of the compiler.
  bool wants_dump = false;
  /// The optimised graph, as the compiler itself prints it.
  std::string dump;

  // These are empty unless the compiler is instrumented.
  std::string module;  // The path of the program or library.
  std::vector<std::string> checks;
  std::vector<Edge> edges;  // In the order of their first execution.

  // These are set if the compiler has failed.
  Frames frames;
  /// Whether `frames` come from a fatal signal, and not from a Python traceback.
  bool has_crashed = false;
  /// The check that ended the compiler, if any, and what that check reported.
  std::string caught_by;
  std::string report;

  void serialize(auto& archive) { archive(dump, module, checks, edges, frames, has_crashed, caught_by, report); }
};

}  // namespace tosafuzz::targets
