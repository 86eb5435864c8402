#include "triage/compare.h"

#include <fmt/core.h>

namespace tosafuzz::triage {

std::optional<Mismatch> mismatch(const tosa::Tensor& expected, const tosa::Tensor& actual) {
  if (expected == actual) return std::nullopt;
  int64_t count = 0;
  int64_t first = 0;
  for (int64_t i = 0; i < expected.size(); ++i) {
    if (expected[i] != actual[i] && count++ == 0) first = i;
  }
  Shape position = strides_of(expected.shape());
  for (size_t axis = 0; axis < position.size(); ++axis) {
    position[axis] = first / position[axis] % expected.shape()[axis];
  }
  return Mismatch{count, expected.size(), position, expected[first], actual[first]};
}

std::string describe(const Mismatch& mismatch) {
  return fmt::format("differs in {} of {} elements; at {} it is {}, expected {}", mismatch.count, mismatch.elements,
                     format_list(mismatch.position), mismatch.actual, mismatch.expected);
}

std::optional<std::string> difference(const tosa::Tensor& expected, const tosa::Tensor& actual) {
  if (expected.type() != actual.type()) {
    return fmt::format("is {}, expected {}", to_string(actual.type()), to_string(expected.type()));
  }
  const std::optional<Mismatch> found = mismatch(expected, actual);
  return found ? std::optional(describe(*found)) : std::nullopt;
}

std::optional<std::string> difference(std::span<const tosa::Tensor> expected, std::span<const tosa::Tensor> actual) {
  for (size_t i = 0; i < expected.size(); ++i) {
    if (const auto text = difference(expected[i], actual[i])) return fmt::format("output {} {}", i, *text);
  }
  return std::nullopt;
}

std::optional<std::string> difference(std::span<const std::optional<tosa::Tensor>> stored,
                                      std::span<const tosa::Tensor> actual) {
  std::vector<tosa::Tensor> expected;
  expected.reserve(stored.size());
  for (size_t i = 0; i < stored.size(); ++i) expected.push_back(stored[i].value_or(actual[i]));
  return difference(expected, actual);
}

}  // namespace tosafuzz::triage
