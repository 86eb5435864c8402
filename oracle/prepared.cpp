#include "oracle/prepared.h"

#include "oracle/interpreter.h"
#include "oracle/vector/layers.h"
#include "tosa/size.h"
#include "tosa/verifier.h"

namespace tosafuzz::oracle {

struct Prepared::State {
  explicit State(tosa::Graph verified) : graph(std::move(verified)), layers(graph) { layers.keep_weights(); }

  tosa::Graph graph;
  vector::Layers layers;
};

Result<Prepared> Prepared::make(tosa::Graph graph) {
  return attempt([&] {
    value_or_throw(tosa::verify(graph));
    check_size(graph);
    return Prepared(std::make_shared<const State>(std::move(graph)));
  });
}

Result<std::vector<Tensor>> Prepared::run(std::span<const Tensor> inputs, int threads) const {
  const tosa::Graph& graph = state_->graph;
  return attempt([&] { return Interpreter(graph.variables, {}).run(graph, inputs, state_->layers, threads); });
}

}  // namespace tosafuzz::oracle
