#pragma once

#include <string>

#include "generators/support.h"

// The file in which a user's program says what it supports. docs/adding-a-target.md describes it.
namespace tosafuzz::targets {

struct Declaration {
  generators::Support support;
  std::string version;
  /// It takes one folder after another on its standard input.
  bool stays_up = false;

  /// Throws kUnsupported, naming the first operator that is not declared.
  void check(const tosa::Graph& graph) const;
};

/// "{}" declares all of TOSA. Throws kBadInput.
Declaration parse_declaration(std::string_view text);

}  // namespace tosafuzz::targets
