#pragma once

#include "tosa/graph.h"

namespace tosafuzz::tosa {

bool is_tosa_file(ByteView file);

/// Reads TOSA 1.0, or a 1.1 draft that uses nothing beyond it. Constants are views of `file`. The graph is not
/// verified. Throws kBadInput for a damaged file, and kUnsupported, by name, for what a Graph cannot hold.
Graph deserialize(Bytes file);

/// Writes TOSA 1.0.0 in the form that Arm's tools and Vela all accept. Constants that nothing uses are left out.
Bytes serialize(const Graph& graph);

/// The name that each value has in the file: its own, or a new one if it has none.
std::vector<std::string> stored_names(const Graph& graph);

}  // namespace tosafuzz::tosa
