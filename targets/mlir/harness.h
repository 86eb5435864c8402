#pragma once

#include <span>
#include <string>

#include "tosa/graph.h"

// The MLIR that stands around a graph, so that it can be given inputs and run.
namespace tosafuzz::targets::mlir {

/// "graph3"
std::string function_name(size_t index);

/// The function `entry`, which answers messages as targets/process.h describes them. A request is a graph's index in 8
/// bytes and then its inputs, and the answer its outputs. Graphs that are null are left out.
std::string print_server(std::span<const tosa::Graph* const> graphs);

Bytes request_for(size_t index, std::span<const tosa::Tensor> inputs);
/// Nothing if the answer has another size than these outputs.
std::optional<std::vector<tosa::Tensor>> outputs_in(ByteView answer, std::span<const tosa::TensorType> types);

}  // namespace tosafuzz::targets::mlir
