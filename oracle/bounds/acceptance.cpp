#include "oracle/bounds/acceptance.h"

#include <algorithm>

#include "formats/error.h"
#include "oracle/bounds/operators.h"
#include "oracle/interpreter.h"
#include "tosa/floats.h"
#include "tosa/invocations.h"

namespace tosafuzz::oracle {
namespace {

/// `expected` gives nothing for an element that is right.
template <class Expected>
std::optional<Deviation> first_wrong(int64_t size, const Expected& expected) {
  std::optional<Deviation> found;
  for (int64_t i = 0; i < size; ++i) {
    std::optional<std::string> text = expected(i, /*needs_text=*/!found);
    if (!text) continue;
    if (!found) found = {0, i, std::move(*text)};
    ++found->count;
  }
  return found;
}

std::optional<Deviation> against_bounds(const Bounded& right, const Tensor& actual, bool minds_sign_of_zero) {
  const DType dtype = actual.dtype();
  const bool is_unsigned = right.bounds && right.bounds->is_unsigned;
  return first_wrong(actual.size(), [&](int64_t i, bool needs_text) -> std::optional<std::string> {
    if (!right.bounds && !info(dtype).is_float) {
      return actual[i] == right.value[i] ? std::nullopt : std::optional(format_element(dtype, right.value[i]));
    }
    const Span span = right.bounds ? right.bounds->spans[i] : Span::of(to_number(dtype, right.value[i]));
    const double value =
        is_unsigned ? static_cast<double>(low_bits(actual[i], info(dtype).bits)) : to_number(dtype, actual[i]);
    if (admits(dtype, span, value, minds_sign_of_zero)) return std::nullopt;
    return needs_text ? describe(dtype, span) + (is_unsigned ? " as unsigned" : "") : "";
  });
}

/// The suite's data for dot products is made so that the errors can also be judged together.
std::optional<Deviation> against_statistics(const tosa::Compliance& rule, const plain::Numbers& reference,
                                            const plain::Numbers& bounds, const Tensor& actual) {
  double sum = 0;
  double squares = 0;
  std::optional<Deviation> found = first_wrong(actual.size(), [&](int64_t i, bool) -> std::optional<std::string> {
    const double value = to_number(actual.dtype(), actual[i]);
    if (std::isnan(reference[i])) return std::isnan(value) ? std::nullopt : std::optional("NaN");
    const double unit = dot_product_unit(actual.dtype(), bounds[i], rule.absolute);
    if (std::isinf(unit)) return std::nullopt;
    const double error = bounds[i] == 0 && value != 0 ? INFINITY : (value - reference[i]) / unit;
    sum += error;
    squares += error * error;
    if (std::fabs(error) <= rule.absolute) return std::nullopt;
    return fmt::format("{:.9g} within {:.3g}", reference[i], bounds[i] == 0 ? 0 : rule.absolute * unit);
  });
  if (found) return found;
  const double most = rule.variance * static_cast<double>(actual.size());
  if (squares > most) {
    return Deviation{0, 0, fmt::format("the squared errors add up to {:.4g}, above {:.4g}", squares, most)};
  }
  if (rule.checks_bias && std::fabs(sum) > std::sqrt(10 * most)) {
    return Deviation{0, 0, fmt::format("the errors add up to {:.4g}, beyond {:.4g}", sum, std::sqrt(10 * most))};
  }
  return std::nullopt;
}

/// With its special values, only the kind of each result and its sign are judged.
std::optional<Deviation> against_kinds(const plain::Numbers& reference, const plain::Numbers& bounds,
                                       const Tensor& actual) {
  return first_wrong(actual.size(), [&](int64_t i, bool) -> std::optional<std::string> {
    const double value = to_number(actual.dtype(), actual[i]);
    const double right = reference[i];
    const bool is_alike = std::isnan(value) ? std::isnan(right) || std::isnan(bounds[i])
                                            : (value == 0 && right == 0) ||
                                                  (!std::isnan(right) && std::isinf(value) == std::isinf(right) &&
                                                   std::signbit(value) == std::signbit(right));
    return is_alike ? std::nullopt : std::optional(fmt::format("a value like {:.9g}", right));
  });
}

std::optional<Deviation> against_suite(const tosa::Graph& graph, std::span<const Tensor> inputs, size_t output,
                                       const tosa::Compliance& rule, const Tensor& actual) {
  const tosa::Node& node = graph.nodes.front();
  std::vector<const Tensor*> operands;
  std::vector<plain::Numbers> factors;
  for (const tosa::ValueId id : node.inputs) {
    operands.push_back(graph.is_constant(id) ? &graph.constant(id)
                                             : &inputs[std::ranges::find(graph.inputs, id) - graph.inputs.begin()]);
    if (factors.size() < plain::factor_count(node.op)) factors.push_back(numbers_of(*operands.back()));
  }
  const BoundedCall call{
      {node.op, node.attributes, operands, actual.type(), graph.outputs[output] == node.output() ? 0U : 1U}, {}, &rule};
  const plain::Numbers reference = plain::dot_products(call, factors);
  for (plain::Numbers& each : factors) {
    std::ranges::transform(each, each.begin(), [](double x) { return std::fabs(x); });
  }
  const plain::Numbers bounds = dot_product_bounds(call, std::move(factors));
  return rule.mode == tosa::Compliance::Mode::kSpecial ? against_kinds(reference, bounds, actual)
                                                       : against_statistics(rule, reference, bounds, actual);
}

bool is_suite_dot_product(const tosa::Graph& graph, size_t output, const tosa::Compliance& rule) {
  using enum tosa::Compliance::Mode;
  const tosa::ValueId id = graph.outputs[output];
  return (rule.mode == kDotProduct || rule.mode == kSpecial) && graph.nodes.size() == 1 &&
         plain::is_dot_product(graph.nodes[0].op) && std::ranges::count(graph.nodes[0].outputs, id) > 0 &&
         info(graph.type(id).dtype).is_float;
}

std::vector<std::optional<Deviation>> deviations_in_stacks(const tosa::Graph& graph, std::span<const Tensor> inputs,
                                                           std::span<const Tensor> outputs, const tosa::Level& level,
                                                           kernels::Path path) {
  Interpreter interpreter(graph.variables, {path, level, true});
  std::vector<std::optional<Deviation>> found(outputs.size());
  for (int64_t k = 0; k < invocation_count(graph, inputs); ++k) {
    const std::vector<Bounded> right = interpreter.run(graph, invocation_of(inputs, k));
    const std::vector<Tensor> actual = invocation_of(outputs, k);
    for (size_t i = 0; i < actual.size(); ++i) {
      const std::optional<Deviation> own = against_bounds(right[i], actual[i], true);
      std::optional<Deviation>& all = found[i];
      if (!own) continue;
      if (!all) all = {0, own->first + k * actual[i].size(), own->expected};
      all->count += own->count;
    }
  }
  return found;
}

std::vector<std::optional<Deviation>> deviations_on(const tosa::Graph& graph, std::span<const Tensor> inputs,
                                                    std::span<const Tensor> outputs, const Standard& standard,
                                                    kernels::Path path) {
  if (is_stacked(graph, inputs)) return deviations_in_stacks(graph, inputs, outputs, standard.level, path);
  // The suite's figures are for its graphs of one operator.
  const bool is_suite = !standard.suite.empty() && graph.nodes.size() == 1;
  const Interpreter::Settings settings{path, standard.level, true, is_suite ? standard.suite.data() : nullptr};
  std::vector<Bounded> right;
  std::vector<std::optional<Deviation>> found;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (is_suite && is_suite_dot_product(graph, i, standard.suite[i])) {
      found.push_back(against_suite(graph, inputs, i, standard.suite[i], outputs[i]));
      continue;
    }
    if (right.empty()) right = Interpreter(graph.variables, settings).run(graph, inputs);
    if (is_suite && standard.suite[i].mode == tosa::Compliance::Mode::kExact) right[i].bounds = nullptr;
    found.push_back(against_bounds(right[i], outputs[i], !is_suite));
  }
  return found;
}

}  // namespace

bool has_error_bounds(const tosa::Graph& graph) {
  return std::ranges::any_of(all_graphs(graph), [](const tosa::Graph* each) {
    return std::ranges::any_of(each->values,
                               [](const tosa::Value& value) { return info(value.type.dtype).is_float; }) ||
           std::ranges::any_of(each->nodes, [](const tosa::Node& node) {
             return node.attributes.rounding_mode == tosa::Rounding::kInexact;
           });
  });
}

std::vector<std::optional<Deviation>> deviations(const tosa::Graph& graph, std::span<const Tensor> inputs,
                                                 std::span<const Tensor> outputs, const Standard& standard) {
  auto found = deviations_on(graph, inputs, outputs, standard, kernels::Path::kVector);
  // The plain path alone says that a result is wrong.
  if (std::ranges::none_of(found, [](const auto& deviation) { return deviation.has_value(); })) return found;
  return deviations_on(graph, inputs, outputs, standard, kernels::Path::kPlain);
}

}  // namespace tosafuzz::oracle
