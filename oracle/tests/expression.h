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

/// Whether the graph's first output has the bits of this constant.
inline ::testing::AssertionResult gives(std::string_view graph, const std::string& constant) {
  const tosa::Graph wanted = tosa::parse_graph("output(" + constant + ")");
  for (const oracle::Path path : {oracle::Path::kPlain, oracle::Path::kVector}) {
    const Ints found = value_or_throw(evaluate(graph, path));
    if (found == wanted.constant(wanted.outputs[0]).values()) continue;
    return ::testing::AssertionFailure() << "the bits are " << ::testing::PrintToString(found);
  }
  return ::testing::AssertionSuccess();
}

}  // namespace tosafuzz::test
