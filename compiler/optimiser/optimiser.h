#pragma once

#include <span>
#include <string_view>

#include "formats/error.h"
#include "tosa/graph.h"

namespace tosafuzz::compiler {

/// Rewrites a valid graph into one with the same inputs, the same output types and, on valid inputs, the same results.
struct Pass {
  std::string_view name;
  void (*run)(tosa::Graph& graph);
};

void fold_constants(tosa::Graph& graph);
void remove_identities(tosa::Graph& graph);
void fold_pad(tosa::Graph& graph);
void remove_dead(tosa::Graph& graph);
void fuse(tosa::Graph& graph);

/// All of those, in the order in which they run.
std::span<const Pass> standard_passes();

/// Runs the passes on a graph that the verifier accepts, and verifies after each. A pass that leaves an illegal graph
/// gives a kInternal error that names it.
Result<tosa::Graph> optimise(tosa::Graph graph, std::span<const Pass> passes = standard_passes());

}  // namespace tosafuzz::compiler
