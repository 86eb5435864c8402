#pragma once

#include "tosa/graph.h"
#include "tosa/serializer/layouts.h"

namespace tosafuzz::tosa {

namespace wire {
struct Operator;
}

/// The value of one field. A single number is a list of one.
struct FieldValue {
  std::string_view name;
  IntList ints;
  std::vector<double> floats;
  ByteView bytes;
};

/// An operator as a file has it.
struct StoredOperator {
  const StoredForm& form;
  /// With those attributes set that are stored as they are in 1.0.
  Node node;
  /// The rest, including those left at their default. Empty if it has no attribute table.
  std::vector<FieldValue> fields;

  const FieldValue* find(std::string_view name) const;
  /// Empty for a field that it lacks.
  const FieldValue& operator[](std::string_view name) const;
};

/// Throws kWrongLayout for an unknown number, and kUnsupported for an operator of the 1.1 draft.
const StoredForm& form_of(const Layout& layout, const wire::Operator& op);

/// Reads the attributes of an operator in a verified `file`. Throws kWrongLayout if they do not fit the layout.
StoredOperator read_operator(const Layout& layout, const wire::Operator& op, ByteView file);

[[noreturn]] void damaged();

}  // namespace tosafuzz::tosa
