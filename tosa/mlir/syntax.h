#pragma once

#include <map>
#include <string>
#include <vector>

#include "tosa/mlir/scanner.h"

// The structure of MLIR's text. Types and attributes stay as they are written.
namespace tosafuzz::tosa::mlir {

using TextByName = std::map<std::string, std::string_view, std::less<>>;

/// A result or an argument. Result 1 of "%x:2" is named "x#1", and result 0 is "x".
struct Definition {
  std::string name;
  std::string_view type;
};

struct Operation;

struct Region {
  std::vector<Definition> arguments;
  std::vector<Operation> operations;
};

struct Operation {
  std::string name;
  std::string_view position;  // The text from the operation to the end of the file.
  std::vector<Definition> results;
  std::vector<std::string> operands;
  TextByName attributes;
  std::vector<Region> regions;
};

/// It holds views of the text.
struct Module {
  std::string_view text;
  /// Those of nested modules take the module's place.
  std::vector<Operation> operations;
  /// By "#name" or "!name".
  TextByName aliases;
  /// The quoted data of each dense_resource.
  TextByName resources;

  /// "line 3"
  std::string place_of(std::string_view position) const;
};

/// Throws kSyntax, or kBadInput beyond a limit.
Module parse_module(std::string_view text);

}  // namespace tosafuzz::tosa::mlir
