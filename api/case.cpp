#include <mutex>

#include "api/internal.h"
#include "compiler/ethosu/compiler.h"
#include "compiler/optimiser/optimiser.h"
#include "formats/noise.h"
#include "frontends/sources/source.h"
#include "generators/data.h"
#include "generators/generator.h"
#include "generators/scope.h"
#include "npu_sim/containers/tflite.h"
#include "oracle/prepared.h"
#include "tosa/invocations.h"
#include "tosa/mlir/text.h"
#include "tosa/open_shapes.h"
#include "tosa/size.h"
#include "tosa/tensor_file.h"
#include "tosa/text.h"
#include "tosa/verifier.h"

namespace tosafuzz {

using tosa::Tensor;

namespace api {

/// What the cases of one graph share.
class Subject {
 public:
  explicit Subject(frontends::Model given) : model(std::move(given)) {}

  const oracle::Prepared& prepared() const {
    const std::lock_guard lock(mutex_);
    if (!prepared_) prepared_ = value_or_throw(oracle::Prepared::make(model.graph));
    return *prepared_;
  }

  std::vector<Array> arrays_of_outputs(std::span<const Tensor> outputs) const {
    std::vector<Array> arrays;
    for (const Tensor& output : outputs) {
      const NumberType type =
          model.output_types.empty() ? info(output.dtype()).storage : model.output_types[arrays.size()];
      arrays.push_back({type, output.shape(), frontends::to_bytes(type, output)});
    }
    return arrays;
  }

  const frontends::Model model;

 private:
  mutable std::mutex mutex_;
  mutable std::optional<oracle::Prepared> prepared_;
};

struct CaseState {
  std::shared_ptr<const Subject> subject;
  /// Without these, the model's own, and for the rest values from the seed.
  std::optional<std::vector<Tensor>> given;
  uint64_t seed = 0;

  const tosa::Graph& graph() const { return subject->model.graph; }

  /// The types of a graph that does not verify cannot be trusted, so nothing is drawn for one.
  std::vector<Tensor> inputs() const {
    if (given) return *given;
    if (!subject->model.has_all_inputs()) {
      value_or_throw(tosa::verify(graph()));
      tosa::check_size(graph());
    }
    return generators::complete_inputs(subject->model, seed);
  }

  std::vector<Tensor> run(int threads) const { return value_or_throw(subject->prepared().run(inputs(), threads)); }

  std::vector<Tensor> expected() const {
    const tosa::Case& stored = subject->model;
    const bool is_own = !given && stored.has_all_inputs();
    std::vector<Tensor> outputs(graph().outputs.size());
    if (!is_own || stored.expected_count() < std::ssize(outputs)) outputs = run(1);
    for (size_t i = 0; is_own && i < stored.expected.size(); ++i) outputs[i] = stored.expected[i].value_or(outputs[i]);
    return outputs;
  }

  Case into_case() && { return Case(std::make_shared<CaseState>(std::move(*this))); }
};

}  // namespace api

namespace {

Case case_of_model(frontends::Model model, uint64_t seed) {
  model.inputs.resize(model.graph.inputs.size());
  return api::CaseState{std::make_shared<api::Subject>(std::move(model)), std::nullopt, seed}.into_case();
}

}  // namespace

std::string version() { return TOSAFUZZ_VERSION; }

Case api::case_of(const targets::Job& job) {
  return case_of_model({{job.graph, {job.inputs.begin(), job.inputs.end()}}, *job.source}, 0);
}

void api::check_size(const Array& array) {
  if (array.type.size < 1 || array.type.size > 8 ||
      element_count(array.shape) * array.type.size != std::ssize(array.data)) {
    fail(ErrorKind::kBadInput, "has {} bytes, which is no array of {}{}", array.data.size(), name_of(array.type),
         format_list(array.shape));
  }
}

Case Case::generate(const Recipe& recipe) {
  if (recipe.max_operators < 1 || recipe.max_operators > generators::kMaxOperators) {
    fail(ErrorKind::kBadInput, "max_operators must be from 1 to {}, not {}", generators::kMaxOperators,
         recipe.max_operators);
  }
  const tosa::Parts scope = generators::scope_named(recipe.profile, recipe.extensions, false);
  generators::SeededChoices choices(formats::derive_seed(recipe.seed, recipe.number));
  generators::GeneratedCase made =
      generators::generate(choices, generators::support_named(recipe.operators, scope), {recipe.max_operators});
  return case_of_model(
      {{std::move(made.graph), {made.inputs.begin(), made.inputs.end()}, {made.expected.begin(), made.expected.end()}}},
      0);
}

Case Case::load(const std::filesystem::path& path, const LoadOptions& options) {
  return case_of_model(frontends::load_model(path, {options.layout}, options.rounding), options.seed);
}

Case Case::from_text(std::string_view text, uint64_t seed) {
  return case_of_model({{with_closed_shapes(tosa::parse_graph(text))}}, seed);
}

Case Case::from_layers(const frontends::Network& network, uint64_t seed, frontends::Rounding rounding) {
  if (network.outputs.empty()) fail(ErrorKind::kBadInput, "the network has no output");
  frontends::Model model{{lower(network, rounding).graph}};
  for (const frontends::TensorId id : network.outputs) model.output_types.push_back(network.tensors[id].type);
  return case_of_model(std::move(model), seed);
}

Case Case::with_inputs(std::vector<Array> inputs) const {
  const tosa::Graph& graph = state_->graph();
  if (inputs.size() != graph.inputs.size()) {
    fail(ErrorKind::kBadInput, "the graph has {} inputs, but {} are given", graph.inputs.size(), inputs.size());
  }
  const int64_t count = inputs.empty() || inputs.front().shape.empty() ? 1 : inputs.front().shape.front();
  const bool are_stacks =
      count > 1 && std::ranges::equal(inputs, graph.inputs, {}, &Array::shape,
                                      [&](tosa::ValueId id) { return stack_type(graph.type(id), count).shape; });
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < inputs.size(); ++i) {
    with_context([&] { return fmt::format("input {}", i); },
                 [&] {
                   api::check_size(inputs[i]);
                   tosa::TensorType type = graph.type(graph.inputs[i]);
                   if (are_stacks) type = stack_type(type, count);
                   tensors.push_back(tosa::tensor_of(std::move(inputs[i]), type, sign_of(graph, graph.inputs[i])));
                 });
  }
  return api::CaseState{state_->subject, std::move(tensors)}.into_case();
}

std::vector<Array> Case::inputs() const {
  std::vector<Array> arrays;
  for (const Tensor& input : state_->inputs()) {
    arrays.push_back({info(input.dtype()).storage, input.shape(), {input.bytes().begin(), input.bytes().end()}});
  }
  return arrays;
}

std::vector<Array> Case::expected() const { return state_->subject->arrays_of_outputs(state_->expected()); }
std::vector<Array> Case::run(int threads) const { return state_->subject->arrays_of_outputs(state_->run(threads)); }

std::vector<std::string> Case::operators() const {
  std::vector<std::string> names;
  for (const tosa::Node& node : state_->graph().nodes) names.emplace_back(name_of(node.op));
  return names;
}

std::string Case::text() const { return print_graph(state_->graph()); }

std::string Case::mlir() const {
  value_or_throw(tosa::verify(state_->graph(), tosa::kNoLevel));
  return print_mlir(state_->graph());
}

Bytes Case::tosa() const {
  const frontends::Source& source = state_->subject->model.source;
  return source.is_imported() || source.file.empty() ? serialize(state_->graph()) : source.file;
}

Bytes Case::compile(std::string_view npu) const {
  const npu_sim::Npu& chosen = npu_sim::npu_named(npu);
  value_or_throw(tosa::verify(state_->graph()));
  return npu_sim::write_compiled_tflite(
      value_or_throw(compiler::compile(value_or_throw(compiler::optimise(state_->graph())), chosen)));
}

void Case::save(const std::filesystem::path& folder) const {
  const std::vector<Tensor> inputs = state_->inputs();
  const Result<std::vector<Tensor>> expected = attempt([&] { return state_->expected(); });
  if (!expected && expected.error().kind() != ErrorKind::kInvalid &&
      expected.error().kind() != ErrorKind::kUnpredictable) {
    throw Error(expected.error());
  }
  tosa::save_case(folder, state_->graph(), inputs, expected.value_or(std::vector<Tensor>()),
                  state_->subject->model.source.original(),
                  state_->given ? "" : state_->subject->model.compliance_json);
}

}  // namespace tosafuzz
