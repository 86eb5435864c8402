#include "oracle/prepared.h"

#include "oracle/oracle.h"
#include "tosa/verifier.h"

namespace tosafuzz::oracle {

struct Prepared::State {
  tosa::Graph graph;
};

Result<Prepared> Prepared::make(tosa::Graph graph) {
  return attempt([&] {
    value_or_throw(tosa::verify(graph));
    return Prepared(std::make_shared<State>(State{std::move(graph)}));
  });
}

Result<std::vector<tosa::Tensor>> Prepared::run(std::span<const tosa::Tensor> inputs, int /*threads*/) const {
  return oracle::run(state_->graph, inputs);
}

}  // namespace tosafuzz::oracle
