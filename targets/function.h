#pragma once

#include "targets/target.h"

// The `python` target, which calls a function of the process that loaded this library. Calls run in forked workers.
namespace tosafuzz::targets {

inline constexpr std::string_view kFunctionStage = "function";

struct Function {
  /// Returns the graph's outputs. Throws kUnsupported to refuse the graph; any other error is the target's failure.
  std::function<std::vector<Array>(const Job& job)> call;
  /// What the function supports, as JSON text for parse_declaration() in command/declaration.h.
  std::string declaration;
  /// The file of the function's module, or empty if it has none.
  std::string file;
};

/// Enables the `python` target. `find` looks a function up by name, or throws kBadInput.
void offer_functions(Function (*find)(const std::string& name));

}  // namespace tosafuzz::targets
