#include "tosa/invocations.h"

#include <algorithm>

#include "formats/error.h"
#include "tosa/size.h"

namespace tosafuzz::tosa {

TensorType stack_type(TensorType type, int64_t count) {
  type.shape.insert(type.shape.begin(), count);
  return type;
}

bool is_stacked(const Graph& graph, std::span<const Tensor> inputs) {
  if (inputs.empty() || inputs.front().shape().empty()) return false;
  return std::ranges::equal(inputs, graph.inputs, [&](const Tensor& input, ValueId id) {
    return input.type().rank() == graph.type(id).rank() + 1 &&
           input.type() == stack_type(graph.type(id), inputs.front().shape().front());
  });
}

int64_t invocation_count(const Graph& graph, std::span<const Tensor> inputs) {
  return is_stacked(graph, inputs) ? inputs.front().shape().front() : 1;
}

std::vector<Tensor> invocations_of(std::span<const Tensor> stacks, int64_t first, int64_t count) {
  std::vector<Tensor> parts(stacks.begin(), stacks.end());
  for (Tensor& part : parts) {
    if (part.size() == 0) continue;
    TensorType one{part.dtype(), {part.shape().begin() + 1, part.shape().end()}};
    const int64_t size = one.storage_bytes();
    part = Tensor::from_storage(count == 1 ? std::move(one) : stack_type(one, count),
                                part.bytes().subspan(first * size, count * size));
  }
  return parts;
}

std::vector<Tensor> invocation_of(std::span<const Tensor> stacks, int64_t index) {
  return invocations_of(stacks, index, 1);
}

void Stacker::add(std::span<const Tensor> tensors) {
  if (count_++ == 0) {
    for (const Tensor& tensor : tensors) types_.push_back(tensor.type());
    data_.resize(tensors.size());
  }
  if (!std::ranges::equal(types_, tensors, {}, {}, &Tensor::type)) {
    fail(ErrorKind::kLostIo, "invocation {} gives other types than the first", count_ - 1);
  }
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].size() == 0) continue;
    check_size(stack_type(types_[i], count_));
    data_[i].insert(data_[i].end(), tensors[i].bytes().begin(), tensors[i].bytes().end());
  }
}

std::vector<Tensor> Stacker::stacks() const {
  std::vector<Tensor> stacks(data_.size());
  for (size_t i = 0; i < stacks.size(); ++i) {
    if (!data_[i].empty()) stacks[i] = Tensor::from_storage(stack_type(types_[i], count_), data_[i]);
  }
  return stacks;
}

std::vector<Tensor> invoke_all(const Graph& graph, std::span<const Tensor> inputs, const Invoke& invoke) {
  if (!is_stacked(graph, inputs)) return invoke(inputs);
  Stacker outputs;
  for (int64_t k = 0; k < inputs.front().shape().front(); ++k) {
    outputs.add(with_context([&] { return fmt::format("invocation {}", k); },
                             [&] { return invoke(invocation_of(inputs, k)); }));
  }
  return outputs.stacks();
}

}  // namespace tosafuzz::tosa
