#include "targets/builtin.h"

#include "compiler/ethosu/compiler.h"
#include "compiler/ethosu/support.h"
#include "formats/limits.h"
#include "npu_sim/isa/codes.h"
#include "oracle/oracle.h"
#include "targets/compiled.h"
#include "targets/makers.h"
#include "tosa/serializer/serializer.h"
#include "tosa/verifier.h"

namespace tosafuzz::targets {
namespace {

using npu_sim::Npu;

generators::Support compiler_support() {
  generators::Support support{.max_stride = npu_sim::kMaxStride,
                              .max_padded_average_kernel = compiler::kMaxPaddedAverageKernel,
                              .constant_weights = {tosa::Op::kConv2d, tosa::Op::kConv3d, tosa::Op::kDepthwiseConv2d,
                                                   tosa::Op::kTransposeConv2d},
                              .stored_int48 = false,
                              .takes = compiler::takes_node};
  std::erase_if(support.forms, [](const generators::Form& form) { return !compiler::takes(form.op, *form.row); });
  return support;
}

/// Runs one stage. Size aside, it has no reason to refuse: what the stage before it made must be legal and modelled.
template <class Body>
auto stage(std::string_view name, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    if (error.label() == formats::kBeyondLimit.label || error.kind() == ErrorKind::kLostIo) throw;
    fail({ErrorKind::kInternal, name}, "{}: {}", name, error.message());
  }
}

const Npu* take_npu(TargetOptions& options) {
  const std::optional<std::string> name = options.take("npu");
  const Npu* npu = name ? &npu_sim::npu_named(*name) : nullptr;
  if (npu != nullptr && npu->product == npu_sim::Product::kU85) unsupported("compiling for the Ethos-U85");
  return npu;
}

class BuiltinTarget final : public Target {
 public:
  BuiltinTarget(const Npu* npu, std::span<const compiler::Pass> passes) : npu_(npu), passes_(passes) {}

  std::string name() const override { return npu_ != nullptr ? fmt::format("builtin:npu={}", npu_->name) : "builtin"; }

  const generators::Support& support() const override {
    static const generators::Support support = compiler_support();
    return support;
  }

  TargetPtr draw_options(generators::Choices& choices) const override {
    std::vector<const Npu*> npus;
    for (const Npu& npu : npu_sim::all_npus()) {
      if (npu.product != npu_sim::Product::kU85) npus.push_back(&npu);
    }
    return make_builtin_with(npu_ != nullptr ? npu_ : choices.one_of(npus), passes_);
  }

  Result<Execution> run(const Job& job) const override {
    return attempt([&]() -> Execution {
      tosa::Graph graph = stage("serializer", [&] {
        tosa::Graph read = tosa::deserialize(tosa::serialize(job.graph));
        value_or_throw(tosa::verify(read));
        return read;
      });
      graph = stage("optimiser", [&] { return value_or_throw(compiler::optimise(std::move(graph), passes_)); });

      auto compiled = compiler::compile(graph, *npu());
      if (!compiled && compiled.error().kind() == ErrorKind::kUnsupported) {
        return {stage("optimiser", [&] { return value_or_throw(oracle::run(graph, job.inputs, job.path)); }),
                "optimiser", compiled.error().label()};
      }
      const auto model = stage("compiler", [&] { return value_or_throw(std::move(compiled)); });
      return stage(kSimulatorStage, [&] {
        Execution execution = simulate(write_compiled_tflite(model), job);
        if (execution.error && execution.error->kind() != ErrorKind::kBadStream) throw Error(*execution.error);
        return execution;
      });
    });
  }

  const Npu* npu() const override { return npu_ != nullptr ? npu_ : &npu_sim::npu_named(kDefaultNpu); }

  TargetPtr on(const Npu& other) const override {
    return other.product == npu_sim::Product::kU85 ? nullptr : make_builtin_with(&other, passes_);
  }

  TargetPtr with_options_of(std::string_view target) const override {
    TargetOptions options(pairs_in(target));
    return make_builtin_with(take_npu(options), passes_);
  }

  std::vector<Intermediate> intermediates(const tosa::Graph& graph) const override {
    std::vector<Intermediate> list{{"the serializer", tosa::deserialize(tosa::serialize(graph))}};
    for (const compiler::Pass& pass : passes_) {
      Result<tosa::Graph> next = compiler::optimise(list.back().graph, {&pass, 1});
      if (!next) break;
      list.push_back({fmt::format("pass {}", pass.name), std::move(*next)});
    }
    return list;
  }

 private:
  const Npu* npu_;
  std::span<const compiler::Pass> passes_;
};

}  // namespace

TargetPtr make_builtin(TargetOptions& options) {
  return make_builtin_with(take_npu(options), compiler::standard_passes());
}

TargetPtr make_builtin_with(const Npu* npu, std::span<const compiler::Pass> passes) {
  return std::make_shared<BuiltinTarget>(npu, passes);
}

}  // namespace tosafuzz::targets
