#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tosa/graph.h"

// The text form of a graph, described in docs/files.md. Printing and then parsing gives the same graph.
namespace tosafuzz::tosa {

inline constexpr int kTextVersion = 1;

/// A constant with more than `most_elements` is cut short with "...", and the text then no longer parses.
std::string print_graph(const Graph& graph, int64_t most_elements = INT64_MAX);

/// Throws kBadInput, naming the line. The graph is not verified.
Graph parse_graph(std::string_view file);

/// Whether a name needs no quotes for this character.
inline bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.' || c == '-';
}

}  // namespace tosafuzz::tosa
