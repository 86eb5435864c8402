#pragma once

#include <string>

#include "targets/target.h"

// The file in which a user's program says what it supports. docs/adding-a-target.md describes it.
namespace tosafuzz::targets {

struct Declaration {
  generators::Support support;
  std::string version;
  /// It takes one folder after another on its standard input.
  bool stays_up = false;

  /// A user's program finds the source file in the case folder, whatever its format. The result points into this
  /// object.
  Info info() const {
    const auto formats = frontends::all_source_formats();
    return {.version = version, .support = &support, .sources = {formats.begin(), formats.end()}};
  }
  /// Throws kUnsupported, naming the first operator that is not declared.
  void check(const tosa::Graph& graph) const;
};

/// "{}" declares all of TOSA. Throws kBadInput.
Declaration parse_declaration(std::string_view text);

}  // namespace tosafuzz::targets
