#pragma once

#include "cli/commands.h"
#include "frontends/sources/source.h"

namespace tosafuzz::cli {

/// A verified MODEL, with a value for every input: from --input, from the case, or from --seed.
struct Model {
  frontends::Model stored;
  std::vector<tosa::Tensor> inputs;
  /// Whether these are the inputs that the case's expected outputs belong to.
  bool has_own_inputs = false;
  /// The indices of those from --seed.
  std::vector<size_t> drawn;
};

Model load_model(const Arguments& arguments);

frontends::Rounding rounding_of(const Arguments& arguments, frontends::Rounding usual = frontends::Rounding::kVela);
tosa::Level level_of(const Arguments& arguments);
/// Passes a doubt about the file's layout on to the user.
tosa::Graph graph_of(tosa::Reading reading);

}  // namespace tosafuzz::cli
