#include "cli/model.h"

#include <cstdio>
#include "cli/arguments.h"
#include "generators/data.h"
#include "tosa/verifier.h"

namespace tosafuzz::cli {
namespace {

void warn(const std::string& warning) {
  if (!warning.empty()) fmt::print(stderr, "tosafuzz: warning: {}\n", warning);
}

}  // namespace

tosa::Level level_of(const Arguments& arguments) { return arguments.level == "none" ? tosa::kNoLevel : tosa::kLevel8K; }

frontends::Rounding rounding_of(const Arguments& arguments) {
  return arguments.rounding == "litert" ? frontends::Rounding::kLitert : frontends::Rounding::kVela;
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
  return model;
}

}  // namespace tosafuzz::cli
