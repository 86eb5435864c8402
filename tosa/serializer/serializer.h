#pragma once

#include <filesystem>

#include "tosa/graph.h"

namespace tosafuzz::tosa {

/// Whether it has the identifier, which files from before 0.25 lack.
bool is_tosa_file(ByteView file);

struct ReadOptions {
  /// A name from layouts.h, which may end in "-be" or "-le" to give the byte order of FP32 constants. If it is empty,
  /// the file's bytes decide.
  std::string layout;
  /// Where the .npy files of the oldest layouts' constants are.
  std::filesystem::path folder;
};

struct Reading {
  Graph graph;
  std::string_view layout;
  /// Another layout that gives another valid graph, or nothing.
  std::string_view rival;
  bool is_mlir = false;

  /// Whether today's tools can read the file as it is.
  bool is_current() const { return layout == "1.0" || layout == "1.1"; }
};

/// Reads any published layout, and upgrades it. Constants are views of `file`. The graph is not verified. Throws
/// kBadInput for a damaged file, and kUnsupported, by name, for what a Graph cannot hold.
Reading read_tosa(Bytes file, const ReadOptions& options = {});
inline Graph deserialize(Bytes file) { return read_tosa(std::move(file)).graph; }

/// Writes TOSA 1.0.0 in the form that Arm's tools and Vela all accept, or the 1.1 draft if the graph needs
/// that. The graph need not be valid. Constants that nothing uses are left out.
Bytes serialize(const Graph& graph);

/// Writes a valid graph as "1.1", "1.0", "0.90" or "0.80". Shape operators that the version lacks become constants.
/// Throws kUnsupported, naming the operator, if one has no exact form there.
Bytes serialize_as(Graph graph, std::string_view version);

/// The name that each value has in the file: its own, or a new one if it has none.
std::vector<std::string> stored_names(const Graph& graph);

}  // namespace tosafuzz::tosa
