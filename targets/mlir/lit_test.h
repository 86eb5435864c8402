#pragma once

#include <span>
#include <string>

#include "targets/mlir/pipeline.h"
#include "targets/wrong_element.h"

// Tests in the style of LLVM's own, which its test runner lit takes.
namespace tosafuzz::targets::mlir {

/// A test that passes once mlir-opt gets through the pipeline or, if it `must_fail`, once it reports an error.
std::string compiling_test(std::string_view module, std::span<const Pass> pipeline, bool must_fail = false);

/// A function `entry` that calls the graph on constant inputs, and prints what it finds at one element.
struct Caller {
  /// Without an `element`, it prints 1 when the call has returned.
  Caller(const tosa::Graph& graph, std::span<const tosa::Tensor> inputs, const std::optional<WrongElement>& element);

  std::string text;
  /// The last line that it prints if the graph is compiled rightly.
  std::string expected;
};

/// A test that passes once the caller prints what it should. If it runs `as_fuzzed`, the runner gets kQuickCode and
/// kPoisonedHeap.
std::string running_test(std::string_view module, const Caller& caller, std::span<const Pass> pipeline, bool as_fuzzed);

}  // namespace tosafuzz::targets::mlir
