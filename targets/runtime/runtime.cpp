#include "targets/runtime/runtime.h"

#include <algorithm>

#include "formats/limits.h"

namespace tosafuzz::targets {
namespace {

using frontends::TensorId;
using frontends::TensorInfo;

std::vector<const npu_sim::Body*> bodies_of(const npu_sim::Executable& executable) {
  std::vector<const npu_sim::Body*> bodies{&executable};
  for (const npu_sim::Body& body : executable.bodies) bodies.push_back(&body);
  return bodies;
}

bool is_state(const TensorInfo& tensor) { return !tensor.variable.empty() && !is_handle(tensor); }

}  // namespace

int64_t arena_size(const npu_sim::Executable& executable) {
  int64_t end = 0;
  for (const npu_sim::Body* body : bodies_of(executable)) {
    for (const auto& [offset, size] : body->places) end = std::max(end, round_up(offset + size, 16));
  }
  return end;
}

/// One body, while it runs.
class Runtime::Frame {
 public:
  Frame(Runtime& runtime, Memory& memory, const npu_sim::Body& body, const npu_sim::Options& options, Run& run,
        int64_t& trips)
      : runtime_(runtime), memory_(memory), body_(body), options_(options), run_(run), trips_(trips) {}

  void run_steps() {
    for (next_ = 0; next_ < body_.steps.size();) {
      std::visit([this](const auto& own) { take(own); }, body_.steps[next_++]);
    }
  }

  void write(TensorId id, ByteView bytes) {
    if (!is_in_arena(id)) return void(written_[id].emplace(bytes.begin(), bytes.end()));
    written_[id].emplace();
    const ByteView kept = bytes.first(std::min<size_t>(bytes.size(), body_.places[id].size));
    std::ranges::copy(kept, memory_.arena.scratch().write(body_.places[id].offset, std::ssize(kept)).begin());
  }

  /// As write(), for bytes that outlive the frame.
  void lend(TensorId id, ByteView bytes) {
    write(id, is_in_arena(id) ? bytes : ByteView());
    lent_[id] = bytes;
  }

  /// As read(), for the first `size` bytes of a tensor that nothing reads afterwards.
  Bytes hand_over(TensorId id, int64_t size) {
    const ByteView bytes = read(id);
    if (auto& written = written_[id]; written && std::ssize(*written) == size) return std::move(*written);
    return {bytes.begin(), bytes.begin() + std::min(size, std::ssize(bytes))};
  }

  /// Reads a tensor for a host step or as a model output. Bytes that nothing has written are recorded as a hazard.
  ByteView read(TensorId id) {
    if (id == frontends::kAbsent) fail(ErrorKind::kBadInput, "an operator of the compiled model lacks an operand");
    const TensorInfo& tensor = host_.tensors[id];
    const std::optional<Bytes>& value = written_[id];
    const bool may_be_there = is_in_arena(id) && (is_state(tensor) || !runtime_.executable_.bodies.empty());
    if (!value && !tensor.data && !may_be_there) {
      fail({ErrorKind::kLostIo, "compiler"}, "the compiled model reads '{}' before any operator computes it",
           tensor.name);
    }
    if (!is_in_arena(id)) return !value ? *tensor.data : value->empty() ? lent_[id] : *value;
    const auto [offset, size] = body_.places[id];
    npu_sim::ByteSet unwritten;
    memory_.arena.scratch().find_unwritten({offset, size}, unwritten);
    if (!unwritten.empty()) {
      run_.evidence.add({npu_sim::Rule::kUnwrittenOutput, fmt::format("{} belong to '{}', but nothing has written them",
                                                                      describe(unwritten), tensor.name)});
    }
    return memory_.arena.scratch().read(offset, size);
  }

 private:
  bool is_in_arena(TensorId id) const { return body_.places[id].size > 0; }

  void take(const npu_sim::NpuStep& step) {
    const npu_sim::Executable& executable = runtime_.executable_;
    std::vector<ByteView> operands(step.inputs.size());
    std::ranges::transform(step.inputs, operands.begin(),
                           [&](TensorId id) { return is_in_arena(id) ? ByteView() : read(id); });
    npu_sim::Run own = memory_.arena.run(executable.npu_models[step.model], operands, options_, runtime_.device_,
                                         executable.steps.size() > 1 || !executable.bodies.empty());
    run_.evidence.append(own.evidence);
    if (own.error) throw Error(*own.error);
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      written_[step.outputs[i]] = is_in_arena(step.outputs[i]) ? Bytes() : std::move(own.outputs[i]);
    }
  }

  /// Records the tensor when it is read: several NPU steps may each write a part, so only then is it surely whole.
  ByteView read_operand(TensorId id) {
    const ByteView bytes = read(id);
    run_.host_tensors.try_emplace(host_.tensors[id].name, HostTensor{{bytes.begin(), bytes.end()}});
    return bytes;
  }

  void take(const npu_sim::HostStep& step) {
    const frontends::Layer& layer = host_.layers[step.layer];
    // A kernel keeps its state where the plan says, whatever else the plan has put there.
    std::vector<TensorId> kept = layer.inputs;
    std::erase_if(kept, [&](TensorId id) {
      return id == frontends::kAbsent || !is_state(host_.tensors[id]) || !is_in_arena(id);
    });
    for (const TensorId id : kept) {
      const TensorInfo& state = host_.tensors[id];
      memory_.variables[variable_name(state)] = held(state, from_bytes(state, read(id)));
    }
    const Result<std::vector<tosa::Tensor>> results = attempt([&] {
      const auto operand = [&](TensorId id) { return from_bytes(host_.tensors[id], read_operand(id)); };
      return runtime_.evaluators_.try_emplace(&body_, host_)
          .first->second.evaluate(step.layer, operand, runtime_.rounding_, memory_.variables, options_.path);
    });
    if (!results) return give_up(layer, results.error());
    for (const TensorId id : kept) {
      const TensorInfo& state = host_.tensors[id];
      write(id, held(state, memory_.variables.at(variable_name(state))).bytes());
    }
    for (size_t i = 0; i < results->size(); ++i) {
      const TensorInfo& stated = host_.tensors[layer.outputs[i]];
      if ((*results)[i].size() != element_count(stated.shape)) {
        unsupported("a compiled model whose shapes change at run time");
      }
      write(layer.outputs[i],
            (run_.host_tensors[stated.name] = {frontends::to_bytes(stated.type, (*results)[i]), true}).data);
    }
  }

  void give_up(const frontends::Layer& layer, const Error& error) {
    if (error.kind() == ErrorKind::kUnsupported) {
      std::vector<TensorId> ready = layer.inputs;
      std::ranges::copy_if(host_.outputs, std::back_inserter(ready),
                           [&](TensorId id) { return written_[id] && std::ranges::count(layer.inputs, id) == 0; });
      for (const TensorId id : ready) {
        if (id == frontends::kAbsent || !is_flowing(host_.tensors[id])) continue;
        const TensorInfo& tensor = host_.tensors[id];
        const ByteView bytes = read_operand(id);
        if (runtime_.passes_over_unknown_ || std::ssize(bytes) != element_count(tensor.shape) * tensor.type.size) {
          continue;
        }
        run_.reached.push_back({tensor.name, {tensor.type, tensor.shape, {bytes.begin(), bytes.end()}}});
      }
    }
    if (error.kind() != ErrorKind::kUnsupported || !runtime_.passes_over_unknown_) {
      throw error.in("an operator that the compiled model leaves to the CPU");
    }
    for (const TensorId id : layer.outputs) {
      const int64_t size = element_count(host_.tensors[id].shape) * host_.tensors[id].type.size;
      check_limit(formats::Limit::kTensor, size, formats::kBeyondLimit, "a tensor is larger");
      write(id, Bytes(size));
    }
  }

  Frame called(const npu_sim::CallStep& step, size_t index) const {
    return {runtime_, memory_, runtime_.executable_.bodies[step.bodies[index]], options_, run_, trips_};
  }

  /// The copies go one after the other, so one can overwrite what a later one reads.
  static void copy(Frame& from, std::span<const TensorId> sources, Frame& to, std::span<const TensorId> places) {
    if (sources.size() != places.size()) {
      fail({ErrorKind::kLostIo, "compiler"}, "the compiled model hands {} tensors on where {} are expected",
           sources.size(), places.size());
    }
    for (size_t k = 0; k < sources.size(); ++k) {
      const ByteView bytes = from.read(sources[k]);
      from.guard("a copy into or out of a subgraph", {sources.begin() + k + 1, sources.end()},
                 [&] { to.write(places[k], Bytes(bytes.begin(), bytes.end())); });
    }
  }

  /// The tensors that a later step, a later invocation or the caller will read.
  std::set<TensorId> needed_later() const {
    std::set<TensorId> ids(host_.outputs.begin(), host_.outputs.end());
    for (const auto& step : std::span(body_.steps).subspan(next_)) {
      const auto* npu = std::get_if<npu_sim::NpuStep>(&step);
      const auto* call = std::get_if<npu_sim::CallStep>(&step);
      const std::vector<TensorId>& operands =
          npu != nullptr ? npu->inputs
                         : host_.layers[call != nullptr ? call->layer : std::get<npu_sim::HostStep>(step).layer].inputs;
      ids.insert(operands.begin(), operands.end());
    }
    for (TensorId id = 0; id < std::ssize(host_.tensors); ++id) {
      if (is_state(host_.tensors[id])) ids.insert(id);
    }
    return ids;
  }

  /// Runs a part of a call, and records a hazard if that changes the value of one of the tensors.
  void guard(std::string_view part, const std::set<TensorId>& ids, const std::function<void()>& work) {
    const auto bytes_of = [&](TensorId id) {
      const ByteView bytes = memory_.arena.scratch().read(body_.places[id].offset, body_.places[id].size);
      return Bytes(bytes.begin(), bytes.end());
    };
    std::map<TensorId, Bytes> before;
    for (const TensorId id : ids) {
      if (id == frontends::kAbsent || !is_in_arena(id)) continue;
      if (written_[id] || is_state(host_.tensors[id])) before.emplace(id, bytes_of(id));
    }
    work();
    for (const auto& [id, bytes] : before) {
      if (bytes_of(id) == bytes) continue;
      run_.evidence.add({npu_sim::Rule::kSubgraphMemory,
                         fmt::format("{} overwrites '{}' at offset {:#x} of the arena, which is still needed", part,
                                     host_.tensors[id].name, body_.places[id].offset)});
    }
  }

  void take(const npu_sim::CallStep& step) {
    const frontends::Layer& layer = host_.layers[step.layer];
    if (layer.kind == frontends::LayerKind::kCallOnce && !memory_.called_once.insert(&step).second) return;
    std::set<TensorId> needed = needed_later();
    // In a loop's body, the results of a call still have their values from the trip before.
    for (const TensorId id : layer.outputs) needed.erase(id);
    guard("a subgraph of " + name_of(layer), needed, [&] { call_subgraphs(step, layer); });
  }

  bool is_true(std::span<const TensorId> ids) {
    const ByteView bytes = ids.empty() ? ByteView() : read(ids.front());
    if (bytes.empty()) fail(ErrorKind::kBadInput, "a branch or loop of the compiled model has no condition");
    return bytes.front() != 0;
  }

  /// The copies are those of TensorFlow Lite Micro's kernels, in their order, since tensors may share their places.
  void call_subgraphs(const npu_sim::CallStep& step, const frontends::Layer& layer) {
    if (layer.kind == frontends::LayerKind::kCallOnce) return called(step, 0).run_steps();
    const auto call = [&](Frame& inner, std::span<const TensorId> operands) {
      copy(*this, operands, inner, inner.host_.inputs);
      inner.run_steps();
      copy(inner, inner.host_.outputs, *this, layer.outputs);
    };
    if (layer.kind == frontends::LayerKind::kIf) {
      Frame branch = called(step, is_true(layer.inputs) ? 0 : 1);
      return call(branch, std::span(layer.inputs).subspan(1));
    }
    Frame condition = called(step, 0);
    Frame loop = called(step, 1);
    copy(*this, layer.inputs, condition, condition.host_.inputs);
    condition.guard("a copy into or out of a subgraph", {condition.host_.inputs.begin(), condition.host_.inputs.end()},
                    [&] { copy(*this, layer.inputs, *this, layer.outputs); });
    const std::set<TensorId> carried(layer.outputs.begin(), layer.outputs.end());
    const auto goes_on = [&] {
      guard("the condition of WHILE", carried, [&] { condition.run_steps(); });
      return condition.is_true(condition.host_.outputs);
    };
    while (goes_on()) {
      check_limit(formats::Limit::kLoopTrips, ++trips_, formats::kBeyondLimit, "loops run more");
      call(loop, layer.outputs);
      guard("the condition of WHILE", carried, [&] { copy(*this, layer.outputs, condition, condition.host_.inputs); });
    }
  }

  Runtime& runtime_;
  Memory& memory_;
  const npu_sim::Body& body_;
  const npu_sim::Options& options_;
  Run& run_;
  int64_t& trips_;
  size_t next_ = 0;  // The index of the step after the one that is running.
  const frontends::Network& host_ = body_.host;
  /// By tensor id: nullopt until the tensor is written, then its bytes, or no bytes if it lies in the arena or is lent.
  std::vector<std::optional<Bytes>> written_{host_.tensors.size()};
  std::vector<ByteView> lent_{host_.tensors.size()};
};

void Runtime::check_size() const {
  npu_sim::Arena::check_size(executable_.npu_models, arena_size(executable_));
  int64_t total = 0;
  for (const auto* ends : {&executable_.inputs, &executable_.outputs}) {
    for (const npu_sim::ArenaTensor& tensor : *ends) total += tensor.bytes();
  }
  check_limit(formats::Limit::kMemory, total, formats::kBeyondLimit, "the inputs and outputs are larger");
}

Runtime::Memory Runtime::initial_memory(uint64_t noise_seed) const {
  Memory memory{{executable_.npu_models, arena_size(executable_), noise_seed}};
  for (const npu_sim::Body* body : bodies_of(executable_)) {
    for (size_t id = 0; id < body->places.size(); ++id) {
      const auto [offset, size] = body->places[id];
      if (size == 0 || !is_state(body->host.tensors[id])) continue;
      std::ranges::copy(initial_bytes(body->host.tensors[id]), memory.arena.scratch().write(offset, size).begin());
    }
  }
  return memory;
}

Runtime::Run Runtime::invoke(std::span<const ByteView> inputs, npu_sim::Options options) {
  const frontends::Network& host = executable_.host;
  options.cache = &cache_;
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
    // The same goes for state, which one invocation writes and the next reads.
    if (std::ranges::any_of(executable_.npu_models, [&](const npu_sim::CompiledModel& model) {
          return model.separate_io_regions && (!model.variables.empty() || !executable_.bodies.empty());
        })) {
      unsupported("not modelled: separate I/O regions in a model with state or subgraphs");
    }
    Memory& memory = memory_ ? *memory_ : memory_.emplace(initial_memory(options.noise_seed));
    int64_t trips = 0;
    Frame frame(*this, memory, executable_, options, run, trips);
    for (size_t i = 0; i < inputs.size(); ++i) frame.lend(host.inputs[i], inputs[i]);
    frame.run_steps();
    std::map<TensorId, size_t> first_listed;
    for (size_t i = 0; i < host.outputs.size(); ++i) {
      const int64_t size = executable_.outputs[i].bytes();
      const size_t first = first_listed.try_emplace(host.outputs[i], i).first->second;
      run.outputs.push_back(first < i ? Bytes(run.outputs[first]) : frame.hand_over(host.outputs[i], size));
      if (std::ssize(run.outputs.back()) < size) fail(ErrorKind::kBadInput, "output {} is cut short", i);
    }
  });
  if (!ended) run.error = ended.error();
  return run;
}

}  // namespace tosafuzz::targets
