#pragma once

#include <string>
#include <string_view>

#include "tosa/graph.h"

// A graph as text in MLIR's TOSA dialect.
namespace tosafuzz::tosa {

/// Prints the graph's variables and the function `main`. Operators are in the generic form, which changes least between
/// releases. Values are numbered, so no name of the graph's appears. Throws kUnsupported for DIV_SHAPE.
std::string print_mlir(const Graph& graph);

/// "tensor<1x4xi8>", or with another container such as "memref".
std::string mlir_type(const TensorType& type, std::string_view container = "tensor");
/// "i8", "f32" and so on.
std::string_view mlir_element_type(DType dtype);
/// "dense<[1, 2]> : tensor<2xi8>"
std::string mlir_constant(const Tensor& tensor);

/// Whether a file begins as MLIR's text or bytecode does.
bool is_mlir(std::string_view file);

/// Reads the function `main`, or else the only public one. It takes the generic form, and the usual form of functions
/// and of operators without regions or variables. The graph is not verified. Throws kBadInput, or kUnsupported by name.
Graph parse_mlir(std::string_view text);

/// Calls parse_mlir(). Bytecode, and text in any other form, first go through the parser of an installed MLIR.
Graph read_mlir(std::string_view file);

}  // namespace tosafuzz::tosa
