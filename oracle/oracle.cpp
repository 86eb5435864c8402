#include "oracle/oracle.h"

#include "formats/limits.h"
#include "oracle/geometry.h"
#include "oracle/plain/operators.h"
#include "oracle/vector/operators.h"
#include "tosa/verifier.h"

namespace tosafuzz::oracle {
namespace {

using tosa::Family;

struct Implementation {
  Tensor (*plain)(const Call&) = nullptr;
  std::optional<Tensor> (*vector)(const Call&) = nullptr;
};

Tensor same_elements(const Call& call) { return call[0].reshaped(call.result.shape); }

Implementation implementation_of(Op op) {
  switch (tosa::info(op).family) {
    case Family::kArgmax: return {plain::argmax};
    case Family::kPool: return {op == Op::kAvgPool2d ? plain::avg_pool2d : plain::max_pool2d, vector::pool};
    case Family::kConvolution: return {plain::convolution, vector::convolution};
    case Family::kMatmul: return {plain::matmul, vector::matmul};
    case Family::kUnary:
      if (op == Op::kIdentity) return {same_elements};
      [[fallthrough]];
    case Family::kClamp:
    case Family::kNegate: return {plain::unary, vector::elementwise};
    case Family::kTable: return {plain::table, vector::elementwise};
    case Family::kBroadcast:
    case Family::kMul: return {op == Op::kSelect ? plain::select : plain::binary, vector::elementwise};
    case Family::kReduce: return {plain::reduce};
    case Family::kConcat: return {plain::concat};
    case Family::kPad: return {plain::pad};
    case Family::kReshape: return {same_elements};
    case Family::kReverse: return {plain::reverse};
    case Family::kSlice: return {plain::slice};
    case Family::kTile: return {plain::tile};
    case Family::kTranspose: return {plain::transpose};
    case Family::kGather: return {plain::gather};
    case Family::kScatter: return {plain::scatter};
    case Family::kResize: return {plain::resize};
    case Family::kRescale: return {plain::rescale, vector::rescale};
    case Family::kFft:
    case Family::kConstant:
    case Family::kNotRepresentable: break;
  }
  unsupported(fmt::format("the operator {}", tosa::name_of(op)));
}

int64_t steps_per_element(const Call& call) {
  switch (tosa::info(call.op).family) {
    case Family::kPool: return Geometry(call).taps();
    case Family::kConvolution: return call[1].size() / call.result.shape.back();
    case Family::kMatmul: return call[0].shape()[2];
    default: return 1;
  }
}

Tensor compute(const Call& call, Path path) {
  if (Int128{call.result.size()} * steps_per_element(call) > formats::kMaxSteps) {
    fail(formats::kBeyondLimit, "the operator takes more than the limit of {} steps", formats::kMaxSteps);
  }
  const Implementation implementation = implementation_of(call.op);
  if (path == Path::kVector && implementation.vector != nullptr) {
    if (std::optional<Tensor> result = implementation.vector(call)) return std::move(*result);
  }
  return implementation.plain(call);
}

std::vector<Tensor> bind_inputs(const tosa::Graph& graph, std::span<const Tensor> inputs) {
  if (inputs.size() != graph.inputs.size()) {
    fail(ErrorKind::kBadInput, "the graph has {} inputs, but {} are given", graph.inputs.size(), inputs.size());
  }
  std::vector<Tensor> values(graph.values.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const tosa::Value& input = graph.values[graph.inputs[i]];
    if (inputs[i].type() != input.type) {
      fail(ErrorKind::kBadInput, "input %{} is {}, but {} is given", input.name, to_string(input.type),
           to_string(inputs[i].type()));
    }
    values[graph.inputs[i]] = inputs[i];
  }
  return values;
}

}  // namespace

Result<Tensor> evaluate(const tosa::Node& node, std::span<const Tensor* const> operands, const tosa::TensorType& result,
                        Path path) {
  return attempt([&] { return compute({node.op, node.attributes, operands, result}, path); });
}

Result<std::vector<Tensor>> run(const tosa::Graph& graph, std::span<const Tensor> inputs, Path path) {
  return attempt([&] {
    value_or_throw(tosa::verify(graph));
    std::vector<Tensor> values = bind_inputs(graph, inputs);
    const auto value = [&](tosa::ValueId id) { return graph.is_constant(id) ? &graph.constant(id) : &values[id]; };

    std::vector<int> uses_left = tosa::use_counts(graph);
    std::vector<const Tensor*> operands;
    for (const tosa::Node& node : graph.nodes) {
      operands.clear();
      for (const tosa::ValueId id : node.inputs) operands.push_back(value(id));
      values[node.output()] =
          with_context([&] { return describe(graph, node); },
                       [&] { return compute({node.op, node.attributes, operands, graph.type(node.output())}, path); });
      for (const tosa::ValueId id : node.inputs) {
        if (--uses_left[id] == 0) values[id] = {};
      }
    }

    std::vector<Tensor> outputs;
    outputs.reserve(graph.outputs.size());
    for (const tosa::ValueId id : graph.outputs) outputs.push_back(*value(id));
    return outputs;
  });
}

}  // namespace tosafuzz::oracle
