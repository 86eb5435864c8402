#pragma once

#include "tosa/graph.h"
#include "tosa/mlir/syntax.h"

namespace tosafuzz::tosa::mlir {

/// Interprets the text of a module's types and attributes. Its functions throw kBadInput, or kUnsupported by name.
class ValueReader {
 public:
  explicit ValueReader(const Module& module) : module_(module) {}

  /// Unsigned and quantised types become the signed ones that hold them.
  TensorType type(std::string_view text) const;
  DType element_type(std::string_view text) const;
  /// Reads dense<...> or dense_resource<...>, with its type.
  Tensor constant(std::string_view text);
  /// Sets one attribute of an operator whose first operand is of type `operand`.
  void set(const AttributeField& field, std::string_view text, DType operand, Attributes& attributes) const;

 private:
  Scanner resolved(std::string_view text) const;

  const Module& module_;
  int64_t constant_bytes_ = 0;
};

}  // namespace tosafuzz::tosa::mlir
