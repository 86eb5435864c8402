#include "triage/layers/roundings.h"

#include <algorithm>

#include "frontends/lowering.h"
#include "generators/layers/evaluation.h"
#include "targets/runtime/simulated.h"
#include "targets/tflm/tflm.h"
#include "triage/layers/reducer.h"

namespace tosafuzz::triage {
namespace {

using frontends::Rounding;

class RoundingSearch {
 public:
  RoundingSearch(const TestCase& test, const targets::Execution& execution)
      : test_(test), execution_(execution), network_(network_in(test)) {}

  std::optional<std::string> run() {
    const auto depends = [](const frontends::Layer& layer) { return depends_on_rounding(layer.kind); };
    if (std::ranges::none_of(network_.layers, depends)) return std::nullopt;
    if (execution_.stage == targets::kTflmStage) return follow(Rounding::kTflm);
    for (const Rounding preferred : frontends::kRoundings) {
      if (std::optional<std::string> explanation = follow(preferred)) return explanation;
      if (!std::exchange(has_guessed_, false)) break;
    }
    return std::nullopt;
  }

 private:
  /// Evaluates each layer with the rounding seen in the run, or else `preferred`. Returns nullopt if outputs differ.
  std::optional<std::string> follow(Rounding preferred) {
    std::vector<tosa::Tensor> values(network_.tensors.size());
    for (size_t i = 0; i < network_.inputs.size(); ++i) values[network_.inputs[i]] = test_.inputs[i];
    std::optional<std::string> explanation;
    for (size_t index = 0; index < network_.layers.size(); ++index) {
      const frontends::Layer& layer = network_.layers[index];
      const auto evaluate = [&](Rounding rounding) {
        return generators::evaluate_layer(
            network_, index, [&](frontends::TensorId id) { return values[id]; }, rounding);
      };
      std::vector<tosa::Tensor> results = evaluate(test_.source.rounding);
      if (depends_on_rounding(layer.kind)) {
        std::map<Rounding, tosa::Tensor> choices;
        for (const Rounding each : frontends::kRoundings) {
          choices[each] = each == test_.source.rounding ? results[0] : evaluate(each)[0];
        }
        const Rounding chosen = choose(layer, choices, preferred);
        if (choices[chosen] != results[0] && !explanation) {
          explanation =
              fmt::format("layer {} ({}) gives what --rounding {} does", index, name_of(layer), name_of(chosen));
        }
        results = {choices[chosen]};
      }
      for (size_t i = 0; i < results.size(); ++i) values[layer.outputs[i]] = results[i];
    }
    for (size_t k = 0; k < network_.outputs.size(); ++k) {
      const frontends::TensorId id = network_.outputs[k];
      if ((network_.tensors[id].data ? test_.expected[k] : values[id]) != execution_.outputs[k]) return std::nullopt;
    }
    return explanation;
  }

  Rounding choose(const frontends::Layer& layer, std::map<Rounding, tosa::Tensor> choices, Rounding preferred) {
    const auto is_usual = [&](const auto& choice) { return choice.second == choices.at(preferred); };
    if (execution_.stage == targets::kTflmStage || std::ranges::all_of(choices, is_usual)) return preferred;
    const auto is_from_cpu = [&](const auto& tensor) {
      return tensor.second.is_from_cpu && std::ranges::equal(tensor.second.data, choices[Rounding::kTflm].bytes());
    };
    if (std::ranges::any_of(execution_.host_tensors, is_from_cpu)) return Rounding::kTflm;
    // TFLite Micro's RELU6 does not rescale at all, which is not a rounding that an NPU may choose.
    if (layer.kind == frontends::LayerKind::kRelu6) choices.erase(Rounding::kTflm);
    for (const auto& [rounding, result] : choices) {
      if (was_seen(result)) return rounding;
    }
    has_guessed_ = true;
    return choices.contains(preferred) ? preferred : Rounding::kVela;
  }

  bool was_seen(const tosa::Tensor& value) {
    if (!watcher_) {
      std::set<npu_sim::Sought> sought;
      for (const frontends::Layer& layer : network_.layers) {
        if (depends_on_rounding(layer.kind)) {
          sought.insert(targets::watch_pattern_of(tosa_type_of(network_.tensors[layer.outputs[0]])));
        }
      }
      execution_.rerun(test_.inputs, {.watcher = &watcher_.emplace(std::move(sought))});
    }
    return std::ranges::count(execution_.outputs, value) > 0 ||
           std::ranges::any_of(watcher_->sightings(),
                               [&](const auto& seen) { return std::ranges::equal(seen.data, value.bytes()); });
  }

  const TestCase& test_;
  const targets::Execution& execution_;
  frontends::Network network_;
  std::optional<npu_sim::Watcher> watcher_;
  bool has_guessed_ = false;
};

}  // namespace

std::optional<std::string> explain_by_rounding(const TestCase& test, const targets::Execution& execution) {
  if (!execution.is_simulated() && execution.stage != targets::kTflmStage) return std::nullopt;
  return attempt([&] { return RoundingSearch(test, execution).run(); }).value_or(std::nullopt);
}

}  // namespace tosafuzz::triage
