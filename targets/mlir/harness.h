#pragma once

#include <span>
#include <string>

#include "tosa/graph.h"

// Generates the MLIR harness that feeds inputs to graphs and returns their outputs.
namespace tosafuzz::targets::mlir {

std::string function_name(size_t index);

/// Prints the function `entry`, which answers messages as targets/process.h describes them. A request is a graph's
/// index in 8 bytes and then its inputs; the answer is its outputs. Null graphs are left out.
std::string print_server(std::span<const tosa::Graph* const> graphs);

Bytes request_for(size_t index, std::span<const tosa::Tensor> inputs);
/// Splits an answer into tensors of these types. Returns nothing if its size does not match them.
std::optional<std::vector<tosa::Tensor>> outputs_in(ByteView answer, std::span<const tosa::TensorType> types);

}  // namespace tosafuzz::targets::mlir
