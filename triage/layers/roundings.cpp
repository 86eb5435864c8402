#include "triage/layers/roundings.h"

#include <algorithm>

#include "frontends/lowering.h"
#include "generators/layers/evaluation.h"
#include "targets/runtime/simulated.h"
#include "targets/tflm/tflm.h"
#include "tosa/invocations.h"
#include "triage/layers/reducer.h"

namespace tosafuzz::triage {
namespace {

using frontends::Rounding;

class RoundingSearch {
 public:
  RoundingSearch(const TestCase& test, const targets::Execution& execution)
      : test_(test), execution_(execution), network_(network_in(test)) {}

  std::optional<std::string> run() {
    if (std::ranges::none_of(network_.layers, frontends::depends_on_rounding)) return std::nullopt;
    if (execution_.stage == targets::kTflmStage) return follow(Rounding::kTflm);
    for (const Rounding preferred : frontends::kRoundings) {
      if (std::optional<std::string> explanation = follow(preferred)) return explanation;
      if (!std::exchange(has_guessed_, false)) break;
    }
    return std::nullopt;
  }

 private:
  /// What a layer gives under one rounding.
  struct Choice {
    std::vector<tosa::Tensor> results;
    oracle::State state;
    bool operator==(const Choice&) const = default;
  };

  std::vector<tosa::Tensor> part_of(std::span<const tosa::Tensor> tensors, int64_t invocation) const {
    return is_stacked(test_.graph, test_.inputs) ? tosa::invocation_of(tensors, invocation)
                                                 : std::vector(tensors.begin(), tensors.end());
  }

  /// Evaluates each layer with the rounding seen in the run, or else `preferred`. Returns nullopt if outputs differ.
  std::optional<std::string> follow(Rounding preferred) {
    std::optional<std::string> explanation;
    oracle::State state;
    if (execution_.is_simulated()) execution_.instance->reset();
    for (int64_t k = 0; k < invocation_count(test_.graph, test_.inputs); ++k) {
      const std::vector<tosa::Tensor> inputs = part_of(test_.inputs, k);
      if (execution_.is_simulated()) watch(inputs);
      std::vector<tosa::Tensor> values = generators::values_of_inputs(network_, inputs);
      for (size_t index = 0; index < network_.layers.size(); ++index) {
        const frontends::Layer& layer = network_.layers[index];
        std::map<Rounding, Choice> choices;
        for (const Rounding each : frontends::kRoundings) {
          if (each != test_.source.rounding && !depends_on_rounding(layer)) continue;
          Choice& choice = choices[each] = {{}, state};
          choice.results =
              evaluator_.evaluate(index, [&](frontends::TensorId id) { return values[id]; }, each, choice.state);
        }
        const Rounding chosen = choices.size() > 1 ? choose(layer, choices, preferred) : test_.source.rounding;
        if (choices[chosen] != choices[test_.source.rounding] && !explanation) {
          explanation =
              fmt::format("layer {} ({}) gives what --rounding {} does", index, name_of(layer), name_of(chosen));
        }
        state = std::move(choices[chosen].state);
        for (size_t i = 0; i < choices[chosen].results.size(); ++i) {
          values[layer.outputs[i]] = choices[chosen].results[i];
        }
      }
      const std::vector<tosa::Tensor> expected = part_of(test_.expected, k);
      const std::vector<tosa::Tensor> actual = part_of(execution_.outputs, k);
      for (size_t i = 0; i < network_.outputs.size(); ++i) {
        const frontends::TensorId id = network_.outputs[i];
        if ((network_.tensors[id].data ? expected[i] : values[id]) != actual[i]) return std::nullopt;
      }
    }
    return explanation;
  }

  Rounding choose(const frontends::Layer& layer, std::map<Rounding, Choice> choices, Rounding preferred) {
    const auto is_usual = [&](const auto& choice) { return choice.second == choices.at(preferred); };
    if (execution_.stage == targets::kTflmStage || std::ranges::all_of(choices, is_usual)) return preferred;
    // The state that an NPU keeps cannot be seen, so results alone tell the roundings apart.
    const auto has_usual_results = [&](const auto& choice) {
      return choice.second.results == choices.at(preferred).results;
    };
    const auto is_from_cpu = [&](const auto& tensor) {
      return tensor.second.is_from_cpu && !layer.outputs.empty() &&
             std::ranges::equal(tensor.second.data, choices[Rounding::kTflm].results.back().bytes());
    };
    if (std::ranges::any_of(seen_.host_tensors, is_from_cpu)) return Rounding::kTflm;
    // TFLite Micro's RELU6 does not rescale at all, which is not a rounding that an NPU may choose.
    if (layer.kind == frontends::LayerKind::kRelu6) choices.erase(Rounding::kTflm);
    if (!choices.contains(preferred)) preferred = Rounding::kVela;
    const auto shows = [&](const Choice& choice) {
      return std::ranges::all_of(choice.results, [&](const auto& each) { return was_seen(each); });
    };
    if (std::ranges::count_if(choices, has_usual_results) == 1 || !shows(choices.at(preferred))) {
      for (const auto& [rounding, choice] : choices) {
        if (shows(choice)) return rounding;
      }
    }
    has_guessed_ = true;
    return preferred;
  }

  /// Runs the next invocation, and looks for the results of the layers that depend on the rounding.
  void watch(std::span<const tosa::Tensor> inputs) {
    std::set<npu_sim::Sought> sought;
    for (const frontends::Layer& layer : network_.layers) {
      if (!depends_on_rounding(layer)) continue;
      for (const frontends::TensorId id : layer.outputs) {
        sought.insert(targets::watch_pattern_of(tosa_type_of(network_.tensors[id])));
      }
    }
    npu_sim::Watcher watcher(std::move(sought));
    seen_ = execution_.instance->invoke(inputs, {.watcher = &watcher});
    sightings_ = watcher.sightings();
  }

  bool was_seen(const tosa::Tensor& value) const {
    return std::ranges::count(seen_.outputs, value) > 0 || std::ranges::any_of(sightings_, [&](const auto& seen) {
             return std::ranges::equal(seen.data, value.bytes());
           });
  }

  const TestCase& test_;
  const targets::Execution& execution_;
  frontends::Network network_;
  generators::LayerEvaluator evaluator_{network_};
  // Of the invocation that is being followed.
  targets::Execution seen_;
  std::vector<npu_sim::Sighting> sightings_;
  bool has_guessed_ = false;
};

}  // namespace

std::optional<std::string> explain_by_rounding(const TestCase& test, const targets::Execution& execution) {
  if (!execution.is_simulated() && execution.stage != targets::kTflmStage) return std::nullopt;
  return attempt([&] { return RoundingSearch(test, execution).run(); }).value_or(std::nullopt);
}

}  // namespace tosafuzz::triage
