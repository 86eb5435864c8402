#include "targets/builtin.h"

#include "compiler/ethosu/compiler.h"
#include "compiler/ethosu/support.h"
#include "formats/limits.h"
#include "npu_sim/isa/u55_commands.h"
#include "npu_sim/simulator.h"
#include "oracle/oracle.h"
#include "tosa/serializer/serializer.h"
#include "tosa/verifier.h"

namespace tosafuzz::targets {
namespace {

using npu_sim::Npu;
using tosa::Tensor;

generators::Support compiler_support() {
  generators::Support support{.max_stride = npu_sim::u55::kMaxStride,
                              .max_padded_average_kernel = compiler::kMaxPaddedAverageKernel,
                              .variable_weights = false,
                              .stored_int48 = false};
  std::erase_if(support.forms, [](const generators::Form& form) { return !compiler::takes(form.op, *form.row); });
  return support;
}

/// Runs one stage. Size aside, it has no reason to refuse: what the stage before it made must be legal and modelled.
template <class Body>
auto stage(std::string_view name, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    if (error.label() == formats::kBeyondLimit.label) throw;
    const ErrorKind kind = error.kind() == ErrorKind::kBadStream ? ErrorKind::kBadStream : ErrorKind::kInternal;
    fail({kind, name}, "{}: {}", name, error.message());
  }
}

std::vector<Tensor> simulate(const npu_sim::CompiledModel& compiled, const tosa::Graph& graph,
                             std::span<const Tensor> inputs, kernels::Path path) {
  const npu_sim::CompiledModel model = npu_sim::read_compiled_tflite(npu_sim::write_compiled_tflite(compiled));
  std::vector<ByteView> bytes;
  for (const Tensor& input : inputs) bytes.push_back(input.bytes());
  std::vector<Tensor> outputs;
  for (const Bytes& output : value_or_throw(npu_sim::run_model(model, bytes, {.path = path}))) {
    outputs.push_back(Tensor::from_storage(graph.type(graph.outputs.at(outputs.size())), output));
  }
  return outputs;
}

class BuiltinTarget final : public Target {
 public:
  BuiltinTarget(const Npu* npu, std::span<const compiler::Pass> passes) : npu_(npu), passes_(passes) {}

  std::string name() const override { return npu_ != nullptr ? fmt::format("builtin:npu={}", npu_->name) : "builtin"; }

  const generators::Support& support() const override {
    static const generators::Support support = compiler_support();
    return support;
  }

  TargetPtr settle(generators::Choices& choices) const override {
    std::vector<const Npu*> npus;
    for (const Npu& npu : npu_sim::all_npus()) {
      if (npu.product != npu_sim::Product::kU85) npus.push_back(&npu);
    }
    return make_builtin_with(npu_ != nullptr ? npu_ : choices.one_of(npus), passes_);
  }

  Result<Execution> run(const tosa::Graph& original, std::span<const Tensor> inputs,
                        kernels::Path path) const override {
    return attempt([&]() -> Execution {
      tosa::Graph graph = stage("serializer", [&] {
        tosa::Graph read = tosa::deserialize(tosa::serialize(original));
        value_or_throw(tosa::verify(read));
        return read;
      });
      graph = stage("optimiser", [&] { return value_or_throw(compiler::optimise(std::move(graph), passes_)); });

      auto compiled = compiler::compile(graph, npu_ != nullptr ? *npu_ : npu_sim::npu_named(kDefaultNpu));
      if (!compiled && compiled.error().kind() == ErrorKind::kUnsupported) {
        return {stage("optimiser", [&] { return value_or_throw(oracle::run(graph, inputs, path)); }), "optimiser",
                compiled.error().label()};
      }
      const auto model = stage("compiler", [&] { return value_or_throw(std::move(compiled)); });
      return {stage(kSimulatorStage, [&] { return simulate(model, graph, inputs, path); }),
              std::string(kSimulatorStage)};
    });
  }

 private:
  const Npu* npu_;
  std::span<const compiler::Pass> passes_;
};

}  // namespace

TargetPtr make_builtin(TargetOptions& options) {
  const std::optional<std::string> name = options.take("npu");
  const Npu* npu = name ? &npu_sim::npu_named(*name) : nullptr;
  if (npu != nullptr && npu->product == npu_sim::Product::kU85) unsupported("compiling for the Ethos-U85");
  return make_builtin_with(npu, compiler::standard_passes());
}

TargetPtr make_builtin_with(const Npu* npu, std::span<const compiler::Pass> passes) {
  return std::make_shared<BuiltinTarget>(npu, passes);
}

}  // namespace tosafuzz::targets
