#include <algorithm>

#include "generators/layers/evaluation.h"
#include "targets/runtime/simulated.h"
#include "targets/tflm/tflm.h"
#include "triage/invocations.h"
#include "triage/layers/comparison.h"
#include "triage/layers/reducer.h"
#include "triage/layers/roundings.h"
#include "triage/layers/variations.h"

namespace tosafuzz::triage {
namespace {

using frontends::LayerKind;

std::vector<Bytes> bytes_of(std::span<const tosa::Tensor> tensors) {
  std::vector<Bytes> all;
  all.reserve(tensors.size());
  for (const tosa::Tensor& tensor : tensors) all.emplace_back(tensor.bytes().begin(), tensor.bytes().end());
  return all;
}

class LayerDataflow final : public Dataflow {
 public:
  LayerDataflow(frontends::Network network, const TestCase* test)
      : Dataflow(layer_dialect()), network_(std::move(network)), test_(test) {
    for (const frontends::Layer& layer : network_.layers) add(static_cast<OperatorCode>(layer.kind));
  }

  bool has(size_t index, size_t property) const override {
    return layer_properties()[property].holds(network_, network_.layers[index]);
  }

  bool reads(size_t index, size_t earlier) const override {
    const std::vector<frontends::TensorId>& operands = network_.layers[index].inputs;
    return std::ranges::find_first_of(operands, network_.layers[earlier].outputs) != operands.end();
  }

  bool share_operand(size_t index, size_t other) const override {
    return std::ranges::any_of(network_.layers[index].inputs, [&](frontends::TensorId id) {
      return id != frontends::kAbsent && !network_.tensors[id].data &&
             std::ranges::count(network_.layers[other].inputs, id) > 0;
    });
  }

  TestCase extract(const std::vector<bool>& keep, bool expose) const override {
    frontends::Network whole = network_;
    std::vector<size_t> kept;
    for (size_t index = 0; index < keep.size(); ++index) {
      if (keep[index]) kept.push_back(index);
      if (!keep[index] && expose) std::ranges::copy(whole.layers[index].inputs, std::back_inserter(whole.outputs));
    }
    if (kept.empty()) return {};
    const frontends::Rounding rounding = test_->source.rounding;
    return case_of_layers(whole, generators::evaluate_layers(network_, test_->inputs, rounding), kept, rounding);
  }

 private:
  frontends::Network network_;
  const TestCase* test_;
};

class LayerDialect final : public Dialect {
 public:
  LayerDialect() : Dialect(frontends::kTflite, {}) {
    for (const LayerProperty& each : layer_properties()) {
      properties.push_back({each.name, {}, each.remove != nullptr || each.has_form != nullptr});
    }
  }

  std::string operator_name(OperatorCode code) const override { return name_of(frontends::Layer{LayerKind{code}}); }
  std::unique_ptr<Dataflow> dataflow_of(const TestCase& test) const override {
    return std::make_unique<LayerDataflow>(without_handles(network_in(test)), &test);
  }
  std::unique_ptr<Reducer> reducer_for(ReductionRunner& runner, targets::TargetPtr target,
                                       const TestCase& test) const override {
    return make_network_reducer(runner, std::move(target), test);
  }

  std::optional<TestCase> stripped(const TestCase& test, const Trigger& trigger) const override {
    return stripped_network(test, trigger);
  }

  std::vector<Neighbour> neighbours(const TestCase& test) const override { return neighbouring_networks(test); }
  TestCase mutated(const TestCase& test, const TestCase* partner, generators::Choices& choices) const override {
    return mutated_network(test, partner, choices);
  }
  TestCase generated(const TestCase& test, bool is_alike, const generators::Support& /*support*/,
                     generators::Choices& choices) const override {
    return generated_network(test, is_alike, choices);
  }

  Location locate(const TestCase& test, const targets::Execution& execution, const Outcome& outcome) const override {
    const bool can_look = outcome.kind == Kind::kWrongResult && !execution.compiled.empty();
    return can_look ? compare_layers(test, execution.compiled,
                                     first_wrong_invocation(test, bytes_of(execution.outputs)).value_or(0))
                          .location
                    : Location();
  }

  /// An NPU has no floats, so in these stages floats come from the oracle, or from a DEQUANTIZE that is exact.
  bool has_exact_floats(std::string_view stage) const override {
    return stage == targets::kSimulatorStage || stage == targets::kCpuStage || stage == targets::kTflmStage;
  }

  std::optional<std::string> excuse(const TestCase& test, const targets::Execution& execution) const override {
    return explain_by_rounding(test, execution);
  }

  /// Requires an operator that rounds, since a network that only moves or selects values is off by one only by chance.
  bool is_rounding_fault(const TestCase& test, const Outcome& outcome) const override {
    using enum tosa::Op;
    constexpr std::array kRounding{kRescale, kMul, kAvgPool2d, kArithmeticRightShift, kIntdiv, kResize, kTable, kCast};
    const auto rounds = [&](const tosa::Node& node) { return std::ranges::count(kRounding, node.op) > 0; };
    return std::ranges::any_of(test.graph.nodes, rounds) && outcome.is_off_by_one;
  }

  targets::TargetPtr second_reference() const override { return targets::tflm_on_the_path(); }
};

}  // namespace

const Dialect& layer_dialect() {
  static const LayerDialect dialect;
  return dialect;
}

std::unique_ptr<Dataflow> dataflow_of(const frontends::Network& network) {
  return std::make_unique<LayerDataflow>(network, nullptr);
}

}  // namespace tosafuzz::triage
