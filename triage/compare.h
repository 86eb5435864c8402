#pragma once

#include <optional>
#include <span>
#include <string>

#include "oracle/bounds/acceptance.h"

namespace tosafuzz::triage {

/// How many elements of two tensors differ, and the position and values of the first. Floats are given as bits.
struct Mismatch {
  int64_t count = 0;
  int64_t elements = 0;
  Shape position;
  int64_t expected = 0;
  int64_t actual = 0;

  void serialize(auto& archive) { archive(count, elements, position, expected, actual); }
};

/// Compares two tensors of the same type. Returns nullopt if they are equal.
std::optional<Mismatch> mismatch(const tosa::Tensor& expected, const tosa::Tensor& actual);
std::string describe(const Mismatch& mismatch);

/// Describes how two tensors differ in type or in values. Returns nullopt if they are equal.
std::optional<std::string> difference(const tosa::Tensor& expected, const tosa::Tensor& actual);

/// Describes the first output that differs, if any. Both lists must have the same length.
std::optional<std::string> difference(std::span<const tosa::Tensor> expected, std::span<const tosa::Tensor> actual);

/// A valid graph and its inputs, with the oracle's outputs.
struct Reference {
  const tosa::Graph& graph;
  std::span<const tosa::Tensor> inputs;
  std::span<const tosa::Tensor> outputs;
  oracle::Standard standard;
  /// The target's floats come from the oracle itself, so they must match bit for bit, with no error bounds.
  bool is_exact = false;
  /// The graph was imported from a format with unsigned types, whose values are to be shown as unsigned.
  bool shows_unsigned = false;
};

/// Returns a graph input's or output's values for display: widened to int16 if they are unsigned bytes, else unchanged.
tosa::Tensor with_own_sign(const tosa::Graph& graph, tosa::ValueId id, const tosa::Tensor& values);
/// Reinterprets int8 values as unsigned, and returns them as int16 from 0 to 255.
tosa::Tensor as_unsigned(const tosa::Tensor& values);

struct Flaw {
  Mismatch where;
  std::string text;
};

// The checks below allow the specification's error bounds. They throw kUnsupported if the bounds cannot be computed.

/// Returns each output's flaw, or nullopt where it is acceptable. The outputs must have the expected types.
std::vector<std::optional<Flaw>> flaws(const Reference& reference, std::span<const tosa::Tensor> actual);
/// Describes the first output with a wrong type or wrong values. `actual` must have a tensor for each graph output.
std::optional<std::string> first_flaw(const Reference& reference, std::span<const tosa::Tensor> actual);
/// Checks the expected_K.npy files that a case has against the oracle, and describes the first disagreement.
std::optional<std::string> flaw_in_files(const Reference& reference,
                                         std::span<const std::optional<tosa::Tensor>> stored);

}  // namespace tosafuzz::triage
