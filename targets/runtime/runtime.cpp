#include "targets/runtime/runtime.h"

#include <algorithm>

#include "formats/limits.h"
#include "generators/layers/evaluation.h"

namespace tosafuzz::targets {
namespace {

using frontends::TensorId;

int64_t arena_size(const npu_sim::Executable& executable) {
  int64_t end = 0;
  for (const auto& [offset, size] : executable.places) end = std::max(end, round_up(offset + size, 16));
  return end;
}

/// One pass through an executable's steps.
struct Invocation {
  const npu_sim::Executable& executable;
  npu_sim::Arena& arena;
  const npu_sim::Options& options;
  const npu_sim::Npu* device;
  frontends::Rounding rounding;
  Runtime::Run& run;
  const frontends::Network& host = executable.host;
  /// By tensor id: nullopt until the tensor is written, then its bytes, or no bytes if it lies in the arena.
  std::vector<std::optional<Bytes>> written{host.tensors.size()};

  bool is_in_arena(TensorId id) const { return executable.places[id].size > 0; }

  void write(TensorId id, ByteView bytes) {
    if (!is_in_arena(id)) return void(written[id].emplace(bytes.begin(), bytes.end()));
    written[id].emplace();
    const ByteView kept = bytes.first(std::min<size_t>(bytes.size(), executable.places[id].size));
    std::ranges::copy(kept, arena.scratch().write(executable.places[id].offset, std::ssize(kept)).begin());
  }

  /// Reads a tensor for a host step or as a model output. Bytes that nothing has written are recorded as a hazard.
  ByteView read(TensorId id) {
    const frontends::TensorInfo& tensor = host.tensors[id];
    const std::optional<Bytes>& value = written[id];
    if (!value && !tensor.data) {
      fail({ErrorKind::kLostIo, "compiler"}, "the compiled model reads '{}' before any operator computes it",
           tensor.name);
    }
    if (!is_in_arena(id)) return value ? *value : *tensor.data;
    const auto [offset, size] = executable.places[id];
    npu_sim::ByteSet unwritten;
    arena.scratch().find_unwritten({npu_sim::kScratchRegion, offset, offset + size}, unwritten);
    if (!unwritten.empty()) {
      run.evidence.add({npu_sim::Rule::kUnwrittenOutput, fmt::format("{} belong to '{}', but nothing has written them",
                                                                     describe(unwritten), tensor.name)});
    }
    return arena.scratch().read(offset, size);
  }

  void operator()(const npu_sim::NpuStep& step) {
    std::vector<ByteView> operands(step.inputs.size());
    std::ranges::transform(step.inputs, operands.begin(),
                           [&](TensorId id) { return is_in_arena(id) ? ByteView() : read(id); });
    npu_sim::Run own =
        arena.run(executable.npu_models[step.model], operands, options, device, executable.steps.size() > 1);
    run.evidence.append(own.evidence);
    if (own.error) throw Error(*own.error);
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      written[step.outputs[i]] = is_in_arena(step.outputs[i]) ? Bytes() : std::move(own.outputs[i]);
    }
  }

  void operator()(const npu_sim::HostStep& step) {
    const auto operand = [&](TensorId id) {
      // Record the tensor when it is read: several NPU steps may each write a part, so only then is it surely whole.
      const ByteView bytes = read(id);
      run.host_tensors.try_emplace(host.tensors[id].name, HostTensor{{bytes.begin(), bytes.end()}});
      return from_bytes(host.tensors[id], bytes);
    };
    const std::vector<tosa::Tensor> results =
        with_context("an operator that the compiled model leaves to the CPU",
                     [&] { return generators::evaluate_layer(host, step.layer, operand, rounding, options.path); });
    for (size_t i = 0; i < results.size(); ++i) {
      const TensorId id = host.layers[step.layer].outputs[i];
      const frontends::TensorInfo& stated = host.tensors[id];
      if (results[i].size() != element_count(stated.shape)) {
        unsupported("a compiled model whose shapes change at run time");
      }
      write(id, (run.host_tensors[stated.name] = {frontends::to_bytes(stated.type, results[i]), true}).data);
    }
  }
};

}  // namespace

void Runtime::check_size() const {
  npu_sim::Arena::check_size(executable_.npu_models, arena_size(executable_));
  int64_t total = 0;
  for (const auto* ends : {&executable_.inputs, &executable_.outputs}) {
    for (const npu_sim::ArenaTensor& tensor : *ends) total += tensor.bytes();
  }
  check_limit(formats::Limit::kMemory, total, formats::kBeyondLimit, "the inputs and outputs are larger");
}

Runtime::Run Runtime::invoke(std::span<const ByteView> inputs, const npu_sim::Options& options) {
  const frontends::Network& host = executable_.host;
  Run run;
  const Result<void> ended = attempt([&] {
    if (inputs.size() != host.inputs.size()) {
      fail(ErrorKind::kBadInput, "the model has {} inputs, but {} are given", host.inputs.size(), inputs.size());
    }
    // The plan has one offset for a tensor that one stream writes in region 4 and the next reads in region 3.
    if (executable_.npu_models.size() > 1 &&
        std::ranges::any_of(executable_.npu_models, &npu_sim::CompiledModel::separate_io_regions)) {
      unsupported("not modelled: separate I/O regions in a model with several streams");
    }
    if (!arena_) arena_.emplace(executable_.npu_models, arena_size(executable_), options.noise_seed);
    Invocation invocation{executable_, *arena_, options, device_, rounding_, run};
    for (size_t i = 0; i < inputs.size(); ++i) invocation.write(host.inputs[i], inputs[i]);
    for (const auto& step : executable_.steps) std::visit(invocation, step);
    for (size_t i = 0; i < host.outputs.size(); ++i) {
      const ByteView bytes = invocation.read(host.outputs[i]);
      const int64_t size = executable_.outputs[i].bytes();
      if (std::ssize(bytes) < size) fail(ErrorKind::kBadInput, "output {} is cut short", i);
      run.outputs.emplace_back(bytes.begin(), bytes.begin() + size);
    }
  });
  if (!ended) run.error = ended.error();
  return run;
}

}  // namespace tosafuzz::targets
