#include "profiling/profile.h"

#include <algorithm>
#include <cmath>

#include "npu_sim/timing/layers.h"
#include "targets/runtime/costs.h"
#include "targets/runtime/runtime.h"
#include "targets/runtime/simulated.h"
#include "triage/graphs/draft.h"
#include "triage/judge.h"

namespace tosafuzz::profiling {
namespace {

namespace timing = npu_sim::timing;
using Json = nlohmann::json;
using targets::Estimator;

/// The name of the tensor that each command has helped to write, by the command's offset.
using Names = std::map<int64_t, std::string>;

/// Runs the model again, and looks for the oracle's tensors in what the stream computes. A tensor that has the values
/// of another could be either, so it names nothing, unless it is computed straight from the other.
Names names_in(const targets::Execution& execution, const triage::TestCase& test) {
  Names names;
  const triage::Draft oracle = triage::draft_of(test.graph, test.inputs);
  std::set<npu_sim::Sought> sought;
  std::map<std::string_view, std::string> name_of_values;
  for (const tosa::Node& node : oracle.graph.nodes) {
    if (node.outputs.size() != 1) continue;
    const tosa::ValueId id = node.output();
    sought.insert(targets::watch_pattern_of(oracle.graph.type(id)));
    const auto [place, is_new] =
        name_of_values.try_emplace(as_text(oracle.values[id].bytes()), oracle.graph.values[id].name);
    if (is_new || place->second.empty()) continue;
    const bool follows = !node.inputs.empty() && oracle.graph.values[node.inputs.front()].name == place->second;
    place->second = follows ? oracle.graph.values[id].name : "";
  }
  npu_sim::Watcher watcher(std::move(sought));
  execution.rerun(test.inputs, {.watcher = &watcher});
  for (const npu_sim::Sighting& sighting : watcher.sightings()) {
    const auto found = name_of_values.find(as_text(sighting.data));
    if (found == name_of_values.end() || found->second.empty()) continue;
    int32_t last = npu_sim::kNoWriter;
    for (const int32_t writer : sighting.writers) {
      if (std::exchange(last, writer) != writer) names.try_emplace(writer, found->second);
    }
  }
  return names;
}

void add_layers(Json& profile, std::span<const timing::Span> spans, const Names& names) {
  Json& layers = profile["layers"] = Json::array();
  std::vector<int64_t> layer_of(spans.size(), -1);
  for (const timing::Layer& layer : timing::layers_of(spans)) {
    Json spent = Json::object();
    for (size_t i = 0; i < timing::kBoundNames.size(); ++i) {
      if (layer.spending.cycles[i] >= 1) {
        spent[std::string(timing::kBoundNames[i])] = std::llround(layer.spending.cycles[i]);
      }
    }
    std::string name;
    for (const size_t index : layer.spans) {
      layer_of[index] = std::ssize(layers);
      if (const auto found = names.find(spans[index].last_command.offset); found != names.end()) name = found->second;
    }
    layers.push_back({{"operation", layer.operation},
                      {"tensor", name},
                      {"elements", layer.elements},
                      {"parts", layer.spans.size()},
                      {"cycles", std::llround(layer.cycles)},
                      {"bound", timing::kBoundNames.at(static_cast<size_t>(layer.bound()))},
                      {"spent", std::move(spent)}});
  }
  Json& timeline = profile["timeline"] = Json::array();
  for (size_t i = 0; i < spans.size(); ++i) {
    timeline.push_back(
        {std::llround(spans[i].begin), std::llround(spans[i].end), layer_of[i], spans[i].work.command.offset});
  }
}

Json profile_of(const npu_sim::Executable& executable, int64_t file_bytes, const Estimator::Estimate& estimate,
                const Names& names) {
  targets::Costs costs = targets::costs_of(executable);
  const int64_t arena = std::max(targets::arena_size(executable), costs["memory_bytes"]);
  const bool is_dedicated = estimate.npu != nullptr && estimate.memory == timing::MemoryMode::kDedicatedSram;
  const bool is_sram_only = estimate.npu != nullptr && estimate.memory == timing::MemoryMode::kSramOnly;
  Json profile{{"npu", nullptr},
               {"cycles", estimate.cycles},
               {"seconds", 0.0},
               {"sram_bytes", is_dedicated ? costs["fast_memory_bytes"] : arena + (is_sram_only ? file_bytes : 0)},
               {"dram_bytes", is_dedicated ? arena : 0},
               {"flash_bytes", file_bytes},
               {"stream_bytes", costs["stream_bytes"]},
               {"cpu_operators", Json::array()},
               {"warnings", Json::array()}};
  for (const frontends::Layer* layer : cpu_layers(executable)) profile["cpu_operators"].push_back(name_of(*layer));
  if (estimate.npu != nullptr) {
    profile.update(
        {{"npu", estimate.npu->name},
         {"system", estimate.system.name},
         {"clock_mhz", estimate.system.clock_mhz},
         {"memory", timing::kMemoryModeNames.at(static_cast<size_t>(estimate.memory))},
         {"seconds", static_cast<double>(estimate.cycles) / 1e6 / static_cast<double>(estimate.system.clock_mhz)},
         {"beat_bytes", timing::Constants(*estimate.npu).whole(timing::Constant::kBusBytes)},
         {"sram_read_beats", std::llround(estimate.beats.sram_read)},
         {"sram_write_beats", std::llround(estimate.beats.sram_written)},
         {"ext_read_beats", std::llround(estimate.beats.external_read)},
         {"ext_write_beats", std::llround(estimate.beats.external_written)}});
  }
  add_layers(profile, estimate.spans, names);
  return profile;
}

}  // namespace

targets::Execution run_on_simulator(const targets::Target& target, const targets::Job& job) {
  targets::Execution execution = value_or_throw(target.run(job));
  if (execution.is_simulated()) return execution;
  if (execution.error) throw Error(*execution.error);
  fail(ErrorKind::kUnsupported, "{} has made no build for an Ethos-U{}{}", target.backend().name,
       execution.stopped_because.empty() ? "" : ": ", execution.stopped_because);
}

Json profile_model(const targets::Target& target, const triage::TestCase& test, Estimator::Settings settings) {
  const targets::Execution execution = run_on_simulator(target, test.job());
  if (execution.error) throw Error(*execution.error);
  const npu_sim::Executable& executable = *execution.instance->executable();
  settings.keeps_spans = true;
  if (!settings.memory) settings.memory = target.info().memory;
  Estimator estimator(executable, std::move(settings));
  if (const auto error = execution.rerun(test.inputs, {.on_work = estimator.listener()}).error) throw Error(*error);
  // Offsets alone do not tell the commands of several streams apart.
  const Names names = executable.npu_models.size() == 1 ? names_in(execution, test) : Names();
  Json profile = profile_of(executable, std::ssize(execution.compiled), std::move(estimator).finish(), names);
  if (const auto own = execution.costs.find(targets::kCompilersCycles); own != execution.costs.end()) {
    profile["vela_cycles"] = own->second;
  }
  triage::TestCase judged = test;
  if (const triage::Outcome outcome = judge_widely(judged, execution, {}); outcome.failed()) {
    profile["warnings"].push_back(fmt::format("{}: {}", name_of(outcome.kind), outcome.detail));
  }
  return profile;
}

Json profile_stream(const npu_sim::Executable& executable, int64_t file_bytes, Estimator::Settings settings,
                    const std::function<npu_sim::Run(const npu_sim::Options&)>& run) {
  settings.keeps_spans = true;
  Estimator estimator(executable, std::move(settings));
  const npu_sim::Run result = run({.on_work = estimator.listener()});
  if (result.error) throw Error(*result.error);
  Json profile = profile_of(executable, file_bytes, std::move(estimator).finish(), {});
  for (const triage::Violation& violation : triage::violations_of(result.evidence, {})) {
    profile["warnings"].push_back(describe(violation));
  }
  return profile;
}

}  // namespace tosafuzz::profiling
