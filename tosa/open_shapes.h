#pragma once

#include <span>

#include "tosa/graph.h"

// Converters leave sizes open, as -1: above all the batch size.
namespace tosafuzz::tosa {

inline constexpr int64_t kOpen = -1;

bool has_open_shapes(const Graph& graph);

/// Works out the open sizes of results, in a graph whose inputs have none. Throws the verdict if no shape follows.
void close_results(Graph& graph);

/// Gives each input the shape of its tensor in `inputs`, and works out the shapes that follow. Where there is no
/// tensor, an open size is that of the first one given, or else 1. Throws the verdict if no shape follows.
Graph with_closed_shapes(Graph graph, std::span<const std::optional<Tensor>> inputs = {});

}  // namespace tosafuzz::tosa
