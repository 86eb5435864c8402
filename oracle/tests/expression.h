#pragma once

#include "oracle/oracle.h"
#include "testing/testing.h"
#include "tosa/text.h"

namespace tosafuzz::test {

/// "TYPE = OPERATOR(constants) {attributes}", or a whole graph.
inline tosa::Graph graph_of(std::string_view text) {
  return tosa::parse_graph(text.contains("output(") ? std::string(text) : fmt::format("%y: {} output(%y)", text));
}

/// Runs such a graph, which has no inputs, and gives the first output.
inline Result<Ints> evaluate(std::string_view text, oracle::Path path) {
  return attempt([&] { return value_or_throw(oracle::run(graph_of(text), {}, path)).front().values(); });
}

}  // namespace tosafuzz::test
