#include "targets/function.h"

#include "targets/command/declaration.h"
#include "targets/evidence/crash_reports.h"
#include "targets/makers.h"
#include "tosa/tensor_file.h"
#include "tosa/verifier.h"

namespace tosafuzz::targets {
namespace {

Function (*find_function)(const std::string& name) = nullptr;

class PythonFunction final : public Backend {
 public:
  PythonFunction(const std::string& function_name, Function function)
      : Backend("python", {"function=" + function_name}),
        function_(std::move(function)),
        declared_(parse_declaration(function_.declaration)) {}

  Info info(const Options& /*chosen*/) const override { return declared_.info(); }

  std::vector<std::filesystem::path> files() const override { return {function_.file}; }

  Execution run(const Job& job) const override {
    if (tosa::verify(job.graph)) declared_.check(job.graph);
    Result<std::vector<Array>> outputs = attempt([&] { return function_.call(job); });
    if (outputs) return {tensors_of(std::move(*outputs), job.graph), std::string(kFunctionStage)};
    // A traceback follows the message's first line.
    const Error& error = outputs.error();
    if (job.code_trace != nullptr) job.code_trace->frames = python_frames(error.message());
    fail({error.kind(), error.label()}, "{}", error.message().substr(0, error.message().find('\n')));
  }

 private:
  static std::vector<tosa::Tensor> tensors_of(std::vector<Array> arrays, const tosa::Graph& graph) {
    constexpr Cause kWrongOutputs{ErrorKind::kLostIo, kFunctionStage};
    if (arrays.size() != graph.outputs.size()) {
      fail(kWrongOutputs, "the function gives {} outputs, but the graph has {}", arrays.size(), graph.outputs.size());
    }
    std::vector<tosa::Tensor> outputs;
    for (size_t i = 0; i < arrays.size(); ++i) {
      auto output = attempt([&] { return tosa::tensor_of(std::move(arrays[i]), graph.type(graph.outputs[i])); });
      if (!output) fail(kWrongOutputs, "output {} {}", i, output.error().message());
      outputs.push_back(std::move(*output));
    }
    return outputs;
  }

  Function function_;
  Declaration declared_;
};

}  // namespace

void offer_functions(Function (*find)(const std::string& name)) { find_function = find; }

TargetPtr make_function(TargetKeys& keys) {
  const std::optional<std::string> name = keys.take("function");
  if (find_function == nullptr) {
    fail(ErrorKind::kBadInput, "only the tosafuzz command of the Python package has this target");
  }
  if (!name) fail(ErrorKind::kBadInput, "name the function as function=MODULE:NAME");
  return target_of<PythonFunction>(*name, find_function(*name));
}

}  // namespace tosafuzz::targets
