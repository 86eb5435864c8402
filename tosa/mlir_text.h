#pragma once

#include <string>
#include <string_view>

#include "tosa/graph.h"

// A graph in MLIR's TOSA dialect, as LLVM 22 has it. Operators are in the generic form, which changes least between
// releases.
namespace tosafuzz::tosa {

/// The graph's variables, and a function called `name`. Values are numbered, so no name of the graph's appears.
/// Throws kUnsupported for shape operators and CUSTOM.
std::string print_mlir(const Graph& graph, std::string_view name = "main");

/// "tensor<1x4xi8>", or with another container such as "memref".
std::string mlir_type(const TensorType& type, std::string_view container = "tensor");

}  // namespace tosafuzz::tosa
