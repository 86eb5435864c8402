#pragma once

#include "targets/target.h"

// The `python` target: a function of the program that has loaded this library. It runs in forked workers.
namespace tosafuzz::targets {

inline constexpr std::string_view kFunctionStage = "function";

struct Function {
  /// Throws kUnsupported to refuse a graph. Any other error accuses it.
  std::function<std::vector<Array>(const Job& job)> call;
  /// As a command's file has it. See command/declaration.h.
  std::string declaration;
};

/// `find` gives the function of a name, or throws kBadInput.
void offer_functions(Function (*find)(const std::string& name));

}  // namespace tosafuzz::targets
