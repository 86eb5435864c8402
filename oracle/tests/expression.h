#pragma once

#include "oracle/oracle.h"
#include "testing/testing.h"
#include "tosa/text.h"

namespace tosafuzz::test {

/// Runs "TYPE = OPERATOR(constants) {attributes}", or a whole graph without inputs, and gives the first output.
inline Result<Ints> evaluate(std::string_view text, oracle::Path path) {
  const std::string graph = text.contains("output(") ? std::string(text) : fmt::format("%y: {} output(%y)", text);
  return attempt([&] { return value_or_throw(oracle::run(tosa::parse_graph(graph), {}, path)).front().values(); });
}

}  // namespace tosafuzz::test
