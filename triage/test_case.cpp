#include "triage/test_case.h"

#include "formats/archive.h"
#include "frontends/tflite.h"
#include "oracle/oracle.h"
#include "tosa/invocations.h"
#include "tosa/text.h"
#include "triage/dialect.h"

namespace tosafuzz::triage {

const Dialect& dialect_for(const frontends::SourceFormat& format) {
  for (const Dialect* dialect : {&layer_dialect()}) {
    if (&dialect->format == &format) return *dialect;
  }
  return graph_dialect();
}

const Dialect& TestCase::dialect() const { return dialect_for(*source.format); }

int64_t TestCase::operator_count() const {
  return source.format->list != nullptr ? source.format->list(source.file).operators : std::ssize(graph.nodes);
}

std::string TestCase::listing() const {
  constexpr int64_t kMostConstantElements = 64;
  return source.format->list != nullptr ? source.format->list(source.file).text
                                        : print_graph(graph, kMostConstantElements);
}

bool TestCase::is_affordable(const generators::Support& support) const {
  return support.can_afford == nullptr ||
         std::ranges::all_of(graph.nodes, [&](const tosa::Node& node) { return support.can_afford(graph, node); });
}

std::string TestCase::type_text(tosa::ValueId id) const {
  std::string text = to_string(graph.type(id));
  return source.format->has_unsigned_types && is_unsigned(graph, id) ? text.replace(0, 1, "u") : text;
}

Reference TestCase::reference(std::string_view stage) const {
  return {graph, inputs, expected, {compliance}, dialect().has_exact_floats(stage), source.format->has_unsigned_types};
}

std::string TestCase::packed() const {
  if (graph.outputs.empty()) return {};
  std::vector<Bytes> values;
  values.reserve(inputs.size());
  for (const tosa::Tensor& input : inputs) values.emplace_back(input.bytes().begin(), input.bytes().end());
  return formats::pack(print_graph(graph), values, broken_rule, std::string(source.format->name), source.file,
                       source.rounding);
}

TestCase TestCase::unpacked(const std::string& bytes) {
  TestCase test;
  if (bytes.empty()) return test;
  std::string text;
  std::string format;
  std::vector<Bytes> values;
  formats::unpack_into(bytes, text, values, test.broken_rule, format, test.source.file, test.source.rounding);
  test.source.format = &frontends::source_format_named(format);
  test.graph = tosa::parse_graph(text);
  for (const tosa::ValueId id : test.graph.inputs) {
    // Stacks are told by their size, so one of a single invocation comes back as that invocation.
    const tosa::TensorType& type = test.graph.type(id);
    const Bytes& data = values[test.inputs.size()];
    const int64_t count = std::ssize(data) / std::max<int64_t>(type.storage_bytes(), 1);
    test.inputs.push_back(tosa::Tensor::from_storage(count > 1 ? stack_type(type, count) : type, data));
  }
  if (test.broken_rule.empty()) {
    test.expected = value_or_throw(oracle::run(test.graph, test.inputs, kernels::Path::kPlain));
  }
  return test;
}

TestCase case_of(const frontends::Network& network, std::vector<tosa::Tensor> inputs, frontends::Rounding rounding) {
  frontends::Lowered lowered = lower(network, rounding);
  std::vector<tosa::Tensor> expected = value_or_throw(oracle::run(lowered.graph, inputs));
  return {{std::move(lowered.graph), std::move(inputs), std::move(expected)},
          {&frontends::kTflite, write_tflite(lowered.network), rounding}};
}

}  // namespace tosafuzz::triage
