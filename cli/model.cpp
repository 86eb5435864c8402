#include "cli/model.h"

#include <cstdio>
#include "cli/arguments.h"
#include "frontends/lowering.h"
#include "generators/data.h"
#include "tosa/verifier.h"

namespace tosafuzz::cli {
namespace {

void warn(const std::string& warning) {
  if (!warning.empty()) tell("warning: " + warning);
}

}  // namespace

tosa::Level level_of(const Arguments& arguments) { return arguments.level == "none" ? tosa::kNoLevel : tosa::kLevel8K; }

frontends::Rounding rounding_of(const Arguments& arguments, frontends::Rounding usual) {
  return arguments.rounding ? frontends::rounding_named(*arguments.rounding) : usual;
}

tosa::Graph graph_of(tosa::Reading reading) {
  warn(warning_about(reading));
  return std::move(reading.graph);
}

Model load_model(const Arguments& arguments) {
  const uint64_t seed = parse_number("--seed", arguments.seed);
  Model model{frontends::load_model(arguments.path, {arguments.layout, level_of(arguments), arguments.inputs},
                                    rounding_of(arguments))};
  const tosa::Case& stored = model.stored;
  warn(stored.warning);
  value_or_throw(tosa::verify(stored.graph, level_of(arguments)));
  model.has_own_inputs = stored.has_all_inputs() && !stored.has_other_inputs;
  model.inputs = generators::complete_inputs(stored, seed);
  for (size_t i = 0; i < stored.inputs.size(); ++i) {
    if (!stored.inputs[i]) model.drawn.push_back(i);
  }
  tell_of_drawn_inputs(model.drawn, seed);
  return model;
}

}  // namespace tosafuzz::cli
