#include "oracle/oracle.h"

#include "oracle/dispatch.h"
#include "oracle/interpreter.h"
#include "oracle/schedule.h"
#include "tosa/size.h"
#include "tosa/verifier.h"

namespace tosafuzz::oracle {

Result<Tensor> evaluate(const tosa::Node& node, std::span<const Tensor* const> operands, const tosa::TensorType& result,
                        Path path) {
  return attempt([&] { return compute({node.op, node.attributes, operands, result}, path); });
}

Result<std::vector<Tensor>> run(const tosa::Graph& graph, std::span<const Tensor> inputs, Path path,
                                const tosa::Level& level, int threads, State* state) {
  return attempt([&] {
    value_or_throw(tosa::verify(graph, level));
    check_size(graph);
    const vector::Layers layers = path == Path::kVector ? vector::Layers(graph) : vector::Layers();
    return Interpreter(graph.variables, {path, level}).invoke(graph, inputs, Schedule(graph, layers), threads, state);
  });
}

}  // namespace tosafuzz::oracle
