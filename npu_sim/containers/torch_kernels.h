#pragma once

#include <variant>

#include "frontends/network.h"

// The kernels that an ExecuTorch program runs on the CPU, as layers.
namespace tosafuzz::npu_sim {

/// A tensor of the program. Its TensorInfo has the shape in the order of memory.
struct TorchTensor {
  frontends::TensorId id = 0;
  /// For each axis in memory, the axis that it is in PyTorch.
  Shape order;
};

/// Nothing, a number, a list of integers, a text, a tensor or a list of them.
using TorchArgument = std::variant<std::monostate, double, Shape, std::string, TorchTensor, std::vector<TorchTensor>>;

/// Appends the layers of a call, whose last argument is its result. A call that has no form as layers becomes one
/// custom layer of the kernel's name, which is refused when its turn comes.
void add_torch_kernel(frontends::Network& network, const std::string& name,
                      const std::vector<TorchArgument>& arguments);

/// Appends a layer that copies a tensor into another order of memory.
void add_reordering(frontends::Network& network, const TorchTensor& from, const TorchTensor& to);

}  // namespace tosafuzz::npu_sim
