#pragma once

#include <optional>
#include <span>
#include <string>

#include "tosa/tensor.h"

namespace tosafuzz::triage {

/// How many elements differ, and the first with both of its values.
struct Mismatch {
  int64_t count = 0;
  int64_t elements = 0;
  Shape position;
  int64_t expected = 0;
  int64_t actual = 0;
};

/// For tensors of one type.
std::optional<Mismatch> mismatch(const tosa::Tensor& expected, const tosa::Tensor& actual);
std::string describe(const Mismatch& mismatch);

/// Nothing if the tensors are equal. Otherwise their types, or their mismatch.
std::optional<std::string> difference(const tosa::Tensor& expected, const tosa::Tensor& actual);

/// The same for the first output that differs, of as many on both sides.
std::optional<std::string> difference(std::span<const tosa::Tensor> expected, std::span<const tosa::Tensor> actual);

/// The same against a case's expected_K.npy files, where it has them.
std::optional<std::string> difference(std::span<const std::optional<tosa::Tensor>> stored,
                                      std::span<const tosa::Tensor> actual);

}  // namespace tosafuzz::triage
