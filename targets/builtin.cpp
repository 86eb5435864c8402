#include "targets/builtin.h"

#include "compiler/ethosu/compiler.h"
#include "compiler/ethosu/support.h"
#include "formats/limits.h"
#include "npu_sim/containers/tflite.h"
#include "npu_sim/isa/codes.h"
#include "targets/invocations.h"
#include "targets/makers.h"
#include "targets/runtime/simulated.h"
#include "tosa/serializer/serializer.h"
#include "tosa/text.h"
#include "tosa/verifier.h"

namespace tosafuzz::targets {
namespace {

using npu_sim::Npu;

constexpr int64_t kMostDumpedElements = 16;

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

/// Runs one stage. Its input must be legal and modelled, so any error but a size limit or kLostIo becomes kInternal.
template <class Body>
auto stage(std::string_view name, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    if (error.label() == formats::kBeyondLimit.label || error.kind() == ErrorKind::kLostIo) throw;
    fail({ErrorKind::kInternal, name}, "{}: {}", name, error.message());
  }
}

std::vector<Option> builtin_options() {
  Option npu{.key = "npu", .parse = [](const std::string& name) {
               const Npu& named = npu_sim::npu_named(name);
               if (named.product == npu_sim::Product::kU85) unsupported("compiling for the Ethos-U85");
               return std::string(named.name);
             }};
  for (const Npu& each : npu_sim::all_npus()) {
    if (each.product != npu_sim::Product::kU85) npu.values.emplace_back(each.name);
  }
  npu.drawn = npu.values;
  return {npu};
}

class Builtin final : public Backend {
 public:
  explicit Builtin(std::span<const compiler::Pass> passes)
      : Backend("builtin", {}, builtin_options()), passes_(passes) {}

  Info info(const Options& chosen) const override {
    static const generators::Support support = compiler_support();
    return {.support = &support, .npu = &npu_in(chosen), .keeps_state = true};
  }

  Execution run(const Job& job) const override {
    Execution execution = run_stages(job);
    if (job.wants_trace) execution.trace.passes = intermediates(job.graph);
    if (job.code_trace != nullptr && job.code_trace->wants_dump) {
      job.code_trace->dump = print_graph(intermediates(job.graph).back().graph, kMostDumpedElements);
    }
    return execution;
  }

 private:
  static const Npu& npu_in(const Options& chosen) {
    return npu_sim::npu_named(chosen.contains("npu") ? value_of(chosen, "npu") : kDefaultNpu);
  }

  Execution run_stages(const Job& job) const {
    tosa::Graph graph = stage("serializer", [&] {
      tosa::Graph read = tosa::deserialize(tosa::serialize(job.graph));
      value_or_throw(tosa::verify(read));
      return read;
    });
    graph = stage("optimiser", [&] { return value_or_throw(compiler::optimise(std::move(graph), passes_)); });

    auto compiled = compiler::compile(graph, npu_in(*job.options));
    if (!compiled && compiled.error().kind() == ErrorKind::kUnsupported) {
      Execution execution = stage("optimiser", [&] { return run_on_oracle(graph, job, job.path, "optimiser"); });
      execution.stopped_because = compiled.error().label();
      return execution;
    }
    const auto model = stage("compiler", [&] { return value_or_throw(std::move(compiled)); });
    return stage(kSimulatorStage, [&] {
      Execution execution = simulate(write_compiled_tflite(model), job, "compiler");
      if (execution.error && execution.error->kind() != ErrorKind::kBadStream) throw Error(*execution.error);
      return execution;
    });
  }

  std::vector<Intermediate> intermediates(const tosa::Graph& graph) const {
    std::vector<Intermediate> list{{"the serializer", tosa::deserialize(tosa::serialize(graph))}};
    for (const compiler::Pass& pass : passes_) {
      Result<tosa::Graph> next = compiler::optimise(list.back().graph, {&pass, 1});
      if (!next) break;
      list.push_back({fmt::format("pass {}", pass.name), std::move(*next)});
    }
    return list;
  }

  std::span<const compiler::Pass> passes_;
};

}  // namespace

TargetPtr make_builtin(TargetKeys& keys) {
  const auto backend = std::make_shared<Builtin>(compiler::standard_passes());
  return std::make_shared<Target>(backend, take_options(backend->options, keys));
}

TargetPtr make_builtin_with(std::span<const compiler::Pass> passes) { return target_of<Builtin>(passes); }

}  // namespace tosafuzz::targets
