#pragma once

#include <functional>
#include <span>

#include "tosa/graph.h"

// Several invocations of one graph, with its variables kept from each to the next. Their inputs and outputs are
// stacks: tensors with one more leading axis than the graph's own.
namespace tosafuzz::tosa {

/// Whether every input is a stack, and all have the same height.
bool is_stacked(const Graph& graph, std::span<const Tensor> inputs);
/// It is 1 for inputs that are no stacks.
int64_t invocation_count(const Graph& graph, std::span<const Tensor> inputs);

TensorType stack_type(TensorType type, int64_t count);

// In the rest, a tensor without elements stands for a missing one, and stays as it is.

/// One invocation's tensors, without the leading axis.
std::vector<Tensor> invocation_of(std::span<const Tensor> stacks, int64_t index);
/// Some invocations in a row. A single one is no stack.
std::vector<Tensor> invocations_of(std::span<const Tensor> stacks, int64_t first, int64_t count);

/// Builds stacks, one invocation at a time.
class Stacker {
 public:
  /// Throws kBeyondLimit, or kLostIo if the tensors differ in number or type from those before.
  void add(std::span<const Tensor> tensors);
  std::vector<Tensor> stacks() const;

 private:
  std::vector<TensorType> types_;
  std::vector<Bytes> data_;
  int64_t count_ = 0;
};

using Invoke = std::function<std::vector<Tensor>(std::span<const Tensor>)>;
/// Calls `invoke` once for inputs that are no stacks, and otherwise for each invocation, whose results it stacks.
std::vector<Tensor> invoke_all(const Graph& graph, std::span<const Tensor> inputs, const Invoke& invoke);

}  // namespace tosafuzz::tosa
