// The compiled target: one compiled model on the simulator, whatever the job's graph.

#include <algorithm>

#include "formats/c_array.h"
#include "targets/makers.h"
#include "targets/runtime/simulated.h"

namespace tosafuzz::targets {
namespace {

bool have_sizes_of(std::span<const npu_sim::ArenaTensor> tensors, const tosa::Graph& graph,
                   std::span<const tosa::ValueId> ids) {
  return std::ranges::equal(tensors, ids, {}, &npu_sim::ArenaTensor::bytes,
                            [&](tosa::ValueId id) { return graph.type(id).storage_bytes(); });
}

/// ExecuTorch writes a TOSA graph for each delegate, and none for the kernels around them. So a graph stands for the
/// delegate that `chosen` names, or for the one that has its sizes.
npu_sim::Executable part_for(npu_sim::Executable whole, const tosa::Graph& graph, std::string_view chosen) {
  const auto fits = [&](const auto& model) {
    return have_sizes_of(model.inputs, graph, graph.inputs) && have_sizes_of(model.outputs, graph, graph.outputs);
  };
  std::vector<npu_sim::CompiledModel> delegates = whole.npu_models;
  std::erase_if(delegates, [](const npu_sim::CompiledModel& model) { return !model.has_own_scratch; });
  if (!chosen.empty()) {
    delegates = {delegates.at(number_for("delegate", chosen, 0, std::ssize(delegates) - 1))};
  } else {
    const size_t count = delegates.size();
    std::erase_if(delegates, std::not_fn(fits));
    if (delegates.empty() && count > 1 && !fits(whole)) {
      unsupported(
          "a graph that has the sizes of neither the program nor one of its delegates; name one with --delegate");
    }
    if (delegates.size() > 1) unsupported("a graph that has the sizes of several delegates; name one with --delegate");
    if (delegates.empty()) return whole;
  }
  npu_sim::Executable part = executable_of(std::move(delegates.front()));
  part.has_names = false;
  return part;
}

class CompiledBackend final : public Backend {
 public:
  CompiledBackend()
      : Backend("compiled", {},
                {{.key = "file", .parse = std::identity()}, {.key = "delegate", .parse = std::identity()}}) {}

  Info info(const Options& chosen) const override {
    if (!chosen.contains("file")) fail(ErrorKind::kBadInput, "it needs file=, which names the compiled model");
    const std::string file(value_of(chosen, "file"));
    if (!files_.contains(file)) files_.emplace(file, formats::read_file_or_array(file));
    const Bytes& bytes = files_.at(file);
    const npu_sim::Executable model = with_context(file, [&] { return npu_sim::read_executable(bytes); });
    if (chosen.contains("delegate")) {
      const auto count = std::ranges::count_if(model.npu_models, &npu_sim::CompiledModel::has_own_scratch);
      if (count == 0) fail(ErrorKind::kBadInput, "{}: only an ExecuTorch program has delegates", file);
      number_for("delegate", value_of(chosen, "delegate"), 0, count - 1);
    }
    return {.keeps_state = true, .is_one_build = true};
  }

  Execution run(const Job& job) const override {
    const Bytes& file = files_.at(std::string(value_of(*job.options, "file")));
    return simulate(file, part_for(npu_sim::read_executable(file), job.graph, value_of(*job.options, "delegate")), job);
  }

 private:
  /// A pipe cannot be read twice.
  mutable std::map<std::string, Bytes> files_;
};

}  // namespace

TargetPtr make_compiled(TargetKeys& keys) {
  const auto backend = std::make_shared<CompiledBackend>();
  return std::make_shared<Target>(backend, take_options(backend->options, keys));
}

TargetPtr make_precompiled(const std::filesystem::path& file, const std::string& delegate) {
  Options options{{"file", file}};
  if (!delegate.empty()) options["delegate"] = delegate;
  return std::make_shared<Target>(std::make_shared<CompiledBackend>(), options);
}

}  // namespace tosafuzz::targets
