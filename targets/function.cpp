#include "targets/function.h"

#include "targets/command/declaration.h"
#include "targets/makers.h"
#include "tosa/tensor_file.h"
#include "tosa/verifier.h"

namespace tosafuzz::targets {
namespace {

Function (*find_function)(const std::string& name) = nullptr;

class FunctionTarget final : public Target {
 public:
  FunctionTarget(std::string name, Function function)
      : name_(std::move(name)), function_(std::move(function)), declared_(parse_declaration(function_.declaration)) {}

  std::string name() const override { return "python:function=" + name_; }
  std::string version() const override { return declared_.version; }
  const generators::Support& support() const override { return declared_.support; }

  Result<Execution> run(const Job& job) const override {
    return attempt([&] {
      if (tosa::verify(job.graph)) declared_.check(job.graph);
      return Execution{tensors_of(function_.call(job), job.graph), std::string(kFunctionStage)};
    });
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

  std::string name_;
  Function function_;
  Declaration declared_;
};

}  // namespace

void offer_functions(Function (*find)(const std::string& name)) { find_function = find; }

TargetPtr make_function(TargetOptions& options) {
  const std::optional<std::string> name = options.take("function");
  if (find_function == nullptr) {
    fail(ErrorKind::kBadInput, "only the tosafuzz command of the Python package has this target");
  }
  if (!name) fail(ErrorKind::kBadInput, "name the function as function=MODULE:NAME");
  return std::make_shared<FunctionTarget>(*name, find_function(*name));
}

}  // namespace tosafuzz::targets
