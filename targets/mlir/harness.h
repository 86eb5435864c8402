#pragma once

#include <array>
#include <span>
#include <string>

#include "tosa/graph.h"

// The code that feeds inputs to a lowered graph, and returns its outputs. It is written in the LLVM dialect and added
// after the passes have run, so that no pass can break it.
namespace tosafuzz::targets::mlir {

/// The flags with which the runner generates code as a compiler does at -O0, in a third of its usual time.
inline constexpr std::array kQuickCode{"--fast-isel", "--optimize-regalloc=false", "--opt-bisect-limit=0",
                                       "--opt-bisect-verbose=false"};

/// The value of GLIBC_TUNABLES with which the C library fills new memory as the harness does.
inline constexpr const char* kPoisonedHeap = "glibc.malloc.perturb=90:glibc.malloc.tcache_count=0";

/// The types of a graph's inputs and outputs.
struct Ends {
  explicit Ends(const tosa::Graph& graph);

  std::vector<tosa::TensorType> inputs;
  std::vector<tosa::TensorType> outputs;
};

/// Adds the function `entry`, which calls `main` for each message as targets/process.h describes them. New buffers are
/// filled with 0xA5, so that a read of one that was never written gives the same wrong value in every run.
std::string with_harness(std::string lowered, const Ends& ends);

Bytes request_for(std::span<const tosa::Tensor> inputs);
/// Splits an answer into tensors of these types. Returns nothing if its size does not match them.
std::optional<std::vector<tosa::Tensor>> outputs_in(ByteView answer, std::span<const tosa::TensorType> types);

/// Makes a tensor of elements in memory whose bits beyond the type's own are undefined.
tosa::Tensor tensor_in_memory(const tosa::TensorType& type, ByteView bytes);

}  // namespace tosafuzz::targets::mlir
