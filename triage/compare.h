#pragma once

#include <optional>
#include <span>
#include <string>

#include "oracle/bounds/acceptance.h"

namespace tosafuzz::triage {

/// How many elements differ, and the first with both of its values. Those of floats are their bits.
struct Mismatch {
  int64_t count = 0;
  int64_t elements = 0;
  Shape position;
  int64_t expected = 0;
  int64_t actual = 0;

  void serialize(auto& archive) { archive(count, elements, position, expected, actual); }
};

/// For tensors of one type.
std::optional<Mismatch> mismatch(const tosa::Tensor& expected, const tosa::Tensor& actual);
std::string describe(const Mismatch& mismatch);

/// Nothing if the tensors are equal. Otherwise their types, or their mismatch.
std::optional<std::string> difference(const tosa::Tensor& expected, const tosa::Tensor& actual);

/// The same for the first output that differs, of as many on both sides.
std::optional<std::string> difference(std::span<const tosa::Tensor> expected, std::span<const tosa::Tensor> actual);

/// A valid graph and its inputs, with the oracle's outputs.
struct Reference {
  const tosa::Graph& graph;
  std::span<const tosa::Tensor> inputs;
  std::span<const tosa::Tensor> outputs;
  oracle::Standard standard;
  /// The other side's floats are the oracle's own, so nothing else is right.
  bool is_exact = false;
  /// The graph was imported from a format with unsigned types, whose values are to be shown as unsigned.
  bool shows_unsigned = false;
};

/// For showing the values of a network's input or output: as int16 if the graph has them as unsigned bytes.
tosa::Tensor with_own_sign(const tosa::Graph& graph, tosa::ValueId id, const tosa::Tensor& values);
/// The bits of int8 values, as int16 from 0 to 255.
tosa::Tensor as_unsigned(const tosa::Tensor& values);

struct Flaw {
  Mismatch where;
  std::string text;
};

// These allow what the specification allows. They throw kUnsupported where that cannot be worked out.

/// For each output, which must have the right type.
std::vector<std::optional<Flaw>> flaws(const Reference& reference, std::span<const tosa::Tensor> actual);
/// Of as many outputs as the graph has.
std::optional<std::string> first_flaw(const Reference& reference, std::span<const tosa::Tensor> actual);
/// Holds the oracle against a case's expected_K.npy files, where it has them.
std::optional<std::string> flaw_in_files(const Reference& reference,
                                         std::span<const std::optional<tosa::Tensor>> stored);

}  // namespace tosafuzz::triage
