#pragma once

#include <string>

#include "targets/target.h"

// The JSON file in which a user's program declares what it supports. docs/adding-a-target.md describes it.
namespace tosafuzz::targets {

struct Declaration {
  generators::Support support;
  std::string version;
  /// Whether the program keeps running, and reads one case folder's path per line from its standard input.
  bool stays_up = false;
  /// For an instrumented build: its own source files, and the ordinary program. Paths are as the file gives them.
  SourceScope source_scope;
  std::filesystem::path ordinary;

  /// Lists every source format, as the program finds the source in the case folder. The result points into this object.
  Info info() const {
    const auto formats = frontends::all_source_formats();
    return {.version = version, .support = &support, .sources = {formats.begin(), formats.end()}};
  }
  /// Throws kUnsupported, naming the first operator or extension of the graph that is not declared.
  void check(const tosa::Graph& graph) const;
};

/// Parses a declaration's JSON text. "{}" declares all of TOSA. Throws kBadInput.
Declaration parse_declaration(std::string_view text);

}  // namespace tosafuzz::targets
