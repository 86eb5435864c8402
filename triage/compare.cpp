#include "triage/compare.h"

#include <fmt/core.h>

#include "tosa/floats.h"

namespace tosafuzz::triage {
namespace {

Shape position_in(const Shape& shape, int64_t index) {
  Shape position = strides_of(shape);
  for (size_t axis = 0; axis < position.size(); ++axis) position[axis] = index / position[axis] % shape[axis];
  return position;
}

Flaw flaw_of(const oracle::Deviation& deviation, const tosa::Tensor& expected, const tosa::Tensor& actual) {
  const int64_t first = deviation.first;
  const Mismatch where{deviation.count, actual.size(), position_in(actual.shape(), first), expected[first],
                       actual[first]};
  if (deviation.count == 0) return {where, "is within its bounds, but " + deviation.expected};
  return {where,
          fmt::format("is out of bounds in {} of {} elements; at {} it is {}, expected {}", where.count, where.elements,
                      format_list(where.position), format_element(actual.dtype(), where.actual), deviation.expected)};
}

std::optional<std::string> first_of(const std::vector<std::optional<Flaw>>& found, std::string_view stem,
                                    std::string_view ending) {
  for (size_t i = 0; i < found.size(); ++i) {
    if (const std::optional<Flaw>& flaw = found[i]) return fmt::format("{}{}{} {}", stem, i, ending, flaw->text);
  }
  return std::nullopt;
}

}  // namespace

tosa::Tensor as_unsigned(const tosa::Tensor& values) {
  tosa::TensorBuffer wide({tosa::DType::kInt16, values.shape()});
  for (int64_t i = 0; i < values.size(); ++i) wide.set(i, values[i] & 0xFF);
  return std::move(wide).finish();
}

tosa::Tensor with_own_sign(const tosa::Graph& graph, tosa::ValueId id, const tosa::Tensor& values) {
  return values.dtype() == tosa::DType::kInt8 && is_unsigned(graph, id) ? as_unsigned(values) : values;
}

std::optional<Mismatch> mismatch(const tosa::Tensor& expected, const tosa::Tensor& actual) {
  if (expected == actual) return std::nullopt;
  int64_t count = 0;
  int64_t first = 0;
  for (int64_t i = 0; i < expected.size(); ++i) {
    if (expected[i] != actual[i] && count++ == 0) first = i;
  }
  return Mismatch{count, expected.size(), position_in(expected.shape(), first), expected[first], actual[first]};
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

std::vector<std::optional<Flaw>> flaws(const Reference& reference, std::span<const tosa::Tensor> actual) {
  std::vector<std::optional<Flaw>> found(actual.size());
  if (std::ranges::equal(reference.outputs, actual)) return found;
  if (reference.is_exact || !oracle::has_error_bounds(reference.graph)) {
    for (size_t i = 0; i < actual.size(); ++i) {
      const auto shown = [&](const tosa::Tensor& values) {
        return reference.shows_unsigned ? with_own_sign(reference.graph, reference.graph.outputs[i], values) : values;
      };
      if (const auto where = mismatch(shown(reference.outputs[i]), shown(actual[i]))) {
        found[i] = {*where, describe(*where)};
      }
    }
    return found;
  }
  const auto deviations = oracle::deviations(reference.graph, reference.inputs, actual, reference.standard);
  for (size_t i = 0; i < actual.size(); ++i) {
    if (const std::optional<oracle::Deviation>& each = deviations[i]) {
      found[i] = flaw_of(*each, reference.outputs[i], actual[i]);
    }
  }
  return found;
}

std::optional<std::string> first_flaw(const Reference& reference, std::span<const tosa::Tensor> actual) {
  const bool has_right_types =
      std::ranges::equal(reference.outputs, actual, {}, &tosa::Tensor::type, &tosa::Tensor::type);
  return has_right_types ? first_of(flaws(reference, actual), "output ", "") : difference(reference.outputs, actual);
}

std::optional<std::string> flaw_in_files(const Reference& reference,
                                         std::span<const std::optional<tosa::Tensor>> stored) {
  std::vector<tosa::Tensor> files;
  files.reserve(stored.size());
  for (size_t i = 0; i < stored.size(); ++i) files.push_back(stored[i].value_or(reference.outputs[i]));
  if (!oracle::has_error_bounds(reference.graph)) return difference(files, reference.outputs);
  return first_of(flaws(reference, files), "expected_", ".npy");
}

}  // namespace tosafuzz::triage
