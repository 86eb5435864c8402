#include "cli/model.h"

#include <cstdio>
#include "cli/arguments.h"
#include "cli/data_set.h"
#include "formats/file.h"
#include "frontends/lowering.h"
#include "generators/data.h"
#include "oracle/oracle.h"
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

std::vector<Array> Model::arrays_of(std::span<const tosa::Tensor> outputs) const {
  std::vector<Array> arrays;
  for (const tosa::Tensor& output : outputs) {
    const NumberType type = stored.output_types[arrays.size()];
    arrays.push_back({type, output.shape(), frontends::to_bytes(type, output)});
  }
  return arrays;
}

Quantization Model::score_quantization() const {
  const frontends::Source& source = stored.source;
  return source.format->list != nullptr ? source.format->list(source.file).outputs.front().quantization
                                        : Quantization();
}

triage::TestCase test_of(const Model& model, std::vector<tosa::Tensor> inputs) {
  std::vector<tosa::Tensor> expected = value_or_throw(oracle::run(model.stored.graph, inputs));
  return {{model.stored.graph, std::move(inputs), std::move(expected)}, model.stored.source, model.stored.compliance};
}

targets::TargetPtr target_for(const std::string& text, const npu_sim::Npu* device) {
  targets::TargetPtr target = targets::make_target(text);
  if (device == nullptr || targets::TargetKeys(targets::pairs_in(target->name())).take("npu")) return target;
  targets::TargetPtr moved = target->on(*device);
  if (!moved) fail(ErrorKind::kBadInput, "--npu: {} does not compile for an {}", target->name(), device->name);
  return moved;
}

std::vector<std::filesystem::path> models_under(const std::filesystem::path& path) {
  std::vector<std::filesystem::path> paths = tosa::find_cases(path);
  for (const std::filesystem::path& name : formats::files_below(path)) {
    const bool is_model = name.extension() == ".tflite" || name.extension() == ".tosa";
    if (is_model && !formats::path_exists((path / name).replace_filename("desc.json"))) paths.push_back(path / name);
  }
  return paths;
}

Model load_model(const Arguments& arguments, Use use) {
  const uint64_t seed = parse_number("--seed", arguments.seed);
  Model model{
      frontends::load_model(arguments.path,
                            {arguments.layout, level_of(arguments), arguments.inputs, arguments.truth.has_value(),
                             /*takes_part=*/use == Use::kOnTarget, /*keeps_file=*/use == Use::kOnTarget},
                            rounding_of(arguments))};
  const tosa::Case& stored = model.stored;
  warn(stored.warning);
  value_or_throw(tosa::verify(stored.graph, level_of(arguments)));
  model.has_own_inputs = stored.has_all_inputs() && !stored.has_other_inputs;
  std::vector<tosa::Samples> inputs = stored.given;
  for (size_t i = inputs.size(); i < stored.inputs.size(); ++i) {
    const tosa::TensorType& type = stored.graph.type(stored.graph.inputs[i]);
    const std::optional<tosa::Tensor>& own = stored.inputs[i];
    inputs.push_back(own ? samples_of(*own, own->type().rank() > type.rank())
                         : generators::drawn_samples(type, i, seed));
    if (!own) model.drawn.push_back(i);
  }
  model.data = tosa::DataSet(std::move(inputs));
  model.is_data_set = model.data.count() && (!model.has_own_inputs || arguments.truth || arguments.reset);
  model.inputs =
      model.has_own_inputs && !model.is_data_set ? generators::complete_inputs(stored, seed) : model.data.from(0)();
  if (arguments.truth && stored.graph.outputs.empty()) {
    fail(ErrorKind::kBadInput, "--labels needs a model with an output");
  }
  tell_of_quantising(stored.given);
  tell_of_drawn_inputs(model.drawn, seed);
  return model;
}

}  // namespace tosafuzz::cli
