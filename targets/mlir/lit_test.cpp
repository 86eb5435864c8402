#include "targets/mlir/lit_test.h"

#include <fmt/format.h>

#include "targets/mlir/harness.h"
#include "targets/mlir/schedules.h"
#include "tosa/floats.h"
#include "tosa/mlir/text.h"

namespace tosafuzz::targets::mlir {
namespace {

std::string type_list(std::span<const tosa::TensorType> types) {
  std::vector<std::string> words(types.size());
  std::ranges::transform(types, words.begin(), [](const tosa::TensorType& type) { return mlir_type(type); });
  return fmt::to_string(fmt::join(words, ", "));
}

/// Defines %element.
std::string extraction(const WrongElement& element, const tosa::TensorType& type) {
  std::string text;
  std::vector<std::string> indices;
  const Shape strides = strides_of(type.shape);
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    indices.push_back(fmt::format("%i{}", axis));
    text += fmt::format("  %i{} = arith.constant {} : index\n", axis, element.index / strides[axis] % type.shape[axis]);
  }
  return text + fmt::format("  %element = tensor.extract %outputs#{}[{}] : {}\n", element.output,
                            fmt::join(indices, ", "), mlir_type(type));
}

/// Defines %found as the element, or as a float's bits.
std::string exact_check(tosa::DType dtype) {
  const tosa::DTypeInfo& type = info(dtype);
  const std::string_view own = mlir_element_type(dtype);
  if (type.is_float) {
    return fmt::format("  %bits = arith.bitcast %element : {0} to i{1}\n  %found = arith.extsi %bits : i{1} to i64\n",
                       own, type.bits);
  }
  const std::string_view cast = type.bits == 64 ? "bitcast" : dtype == tosa::DType::kBool ? "extui" : "extsi";
  return fmt::format("  %found = arith.{} %element : {} to i64\n", cast, own);
}

/// Prints the element, and defines %found as 1 if it is one of those that are allowed.
std::string range_check(tosa::DType dtype, oracle::Span allowed) {
  const std::string description = describe(dtype, allowed);
  if (admits(dtype, allowed, 0.0, /*minds_sign_of_zero=*/false)) allowed.add(0.0);
  return fmt::format(R"(  // The specification allows {0}.
  %value = arith.{1} %element : {2} to f64
  vector.print %value : f64
  %low = arith.constant {3:#018x} : f64
  %high = arith.constant {4:#018x} : f64
  %above = arith.cmpf {5}ge, %value, %low : f64
  %below = arith.cmpf {5}le, %value, %high : f64
  %allowed = arith.andi %above, %below : i1
  %found = arith.extui %allowed : i1 to i64
)",
                     description,
                     info(dtype).is_float          ? "extf"
                     : dtype == tosa::DType::kBool ? "uitofp"
                                                   : "sitofp",
                     mlir_element_type(dtype), std::bit_cast<uint64_t>(allowed.low),
                     std::bit_cast<uint64_t>(allowed.high), allowed.nan ? 'u' : 'o');
}

/// Returns the values that are allowed, or nothing if only the oracle's own bits are.
std::optional<oracle::Span> range_of(const WrongElement& element, tosa::DType dtype) {
  const oracle::Span span = element.allowed.value_or(oracle::Span::of(to_number(dtype, element.expected)));
  const bool is_one = !span.nan && std::bit_cast<uint64_t>(span.low) == std::bit_cast<uint64_t>(span.high);
  return is_one ? std::nullopt : std::optional(span);
}

}  // namespace

std::string compiling_test(std::string_view module, std::span<const Pass> pipeline, bool must_fail) {
  return fmt::format("// RUN: {}mlir-opt %s --pass-pipeline=\"{}\"\n\n{}{}", must_fail ? "not " : "",
                     spelling_of(pipeline), module, schedules_for(pipeline));
}

Caller::Caller(const tosa::Graph& graph, std::span<const tosa::Tensor> inputs,
               const std::optional<WrongElement>& element)
    : text("func.func @entry() {\n"), expected("1") {
  const Ends ends(graph);
  std::vector<std::string> operands;
  for (const tosa::Tensor& input : inputs) {
    operands.push_back(fmt::format("%input{}", operands.size()));
    text += fmt::format("  {} = arith.constant {}\n", operands.back(), mlir_constant(input));
  }
  text += fmt::format("  {}func.call @main({}) : ({}) -> ({})\n",
                      ends.outputs.empty() ? "" : fmt::format("%outputs:{} = ", ends.outputs.size()),
                      fmt::join(operands, ", "), type_list(ends.inputs), type_list(ends.outputs));
  if (element) {
    const tosa::TensorType& type = ends.outputs[element->output];
    const std::optional<oracle::Span> range = range_of(*element, type.dtype);
    text += extraction(*element, type) + (range ? range_check(type.dtype, *range) : exact_check(type.dtype));
    if (!range) expected = std::to_string(element->expected);
  } else {
    text += "  %found = arith.constant 1 : i64\n";
  }
  // The word keeps FileCheck from matching a line that was printed before.
  text += fmt::format("  // CHECK: found\n  // CHECK-NEXT: {{{{^}}}}{}{{{{$}}}}\n", expected) +
          "  vector.print str \"found\\n\"\n  vector.print %found : i64\n  return\n}\n";
}

std::string running_test(std::string_view module, const Caller& caller, std::span<const Pass> pipeline,
                         bool as_fuzzed) {
  return fmt::format(
      "// RUN: mlir-opt %s --pass-pipeline=\"{}\" \\\n"
      "// RUN: | {}mlir-runner -e entry --entry-point-result=void --shared-libs=%mlir_c_runner_utils {}\\\n"
      "// RUN: | FileCheck %s\n\n{}\n{}{}",
      spelling_of(pipeline), as_fuzzed ? fmt::format("env GLIBC_TUNABLES={} ", kPoisonedHeap) : "",
      as_fuzzed ? fmt::format("{} ", fmt::join(kQuickCode, " ")) : "", module, caller.text, schedules_for(pipeline));
}

}  // namespace tosafuzz::targets::mlir
