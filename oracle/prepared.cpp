#include "oracle/prepared.h"

#include "oracle/interpreter.h"
#include "oracle/schedule.h"
#include "tosa/size.h"
#include "tosa/verifier.h"

namespace tosafuzz::oracle {

struct Prepared::Parts {
  Parts(tosa::Graph verified, const tosa::Level& own)
      : graph(std::move(verified)), layers(graph), schedule(graph, layers), level(own) {
    layers.keep_weights();
  }

  tosa::Graph graph;
  vector::Layers layers;
  Schedule schedule;
  tosa::Level level;
};

Result<Prepared> Prepared::make(tosa::Graph graph, const tosa::Level& level) {
  return attempt([&] {
    value_or_throw(tosa::verify(graph, level));
    check_size(graph);
    return Prepared(std::make_shared<const Parts>(std::move(graph), level));
  });
}

Result<std::vector<Tensor>> Prepared::run(std::span<const Tensor> inputs, int threads, State* state) const {
  const tosa::Graph& graph = parts_->graph;
  return attempt([&] {
    return Interpreter(graph.variables, {.level = parts_->level})
        .invoke(graph, inputs, parts_->schedule, threads, state);
  });
}

}  // namespace tosafuzz::oracle
