#include "cli/model.h"

#include "cli/arguments.h"
#include "generators/data.h"
#include "tosa/tensor_file.h"
#include "tosa/verifier.h"

namespace tosafuzz::cli {

Model load_model(const Arguments& arguments) {
  const uint64_t seed = parse_number("--seed", arguments.seed);
  Model model{tosa::load_case(arguments.path)};
  tosa::Case& stored = model.stored;
  value_or_throw(tosa::verify(stored.graph));

  model.has_own_inputs = stored.has_all_inputs();
  check_input_count(arguments.inputs.size(), stored.inputs.size());
  for (size_t i = 0; i < arguments.inputs.size(); ++i) {
    tosa::Tensor given = tosa::read_tensor(arguments.inputs[i], stored.graph.type(stored.graph.inputs[i]));
    if (stored.inputs[i] != given) model.has_own_inputs = false;
    stored.inputs[i] = std::move(given);
  }
  model.inputs = generators::complete_inputs(stored, seed);
  return model;
}

}  // namespace tosafuzz::cli
