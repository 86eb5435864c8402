#include "triage/layers/inquiry.h"

#include <algorithm>
#include <cmath>

#include "triage/layers/reducer.h"
#include "triage/spread.h"

namespace tosafuzz::triage {
namespace {

/// Compilers make the same of all the layers that take a part of a tensor.
std::string class_of_layer(const frontends::Layer& layer) {
  using enum frontends::LayerKind;
  const std::array parts{kSlice, kStridedSlice, kSplit, kSplitV, kUnpack};
  return std::ranges::count(parts, layer.kind) > 0 ? "slice" : word(name_of(layer));
}

/// A network that only moves or chooses values can be off by one by chance alone.
bool is_rounding_fault(const TestCase& test, const Outcome& outcome) {
  using enum tosa::Op;
  const std::array rounding{kRescale, kMul, kAvgPool2d, kArithmeticRightShift, kIntdiv, kResize, kTable, kCast};
  const auto rounds = [&](const tosa::Node& node) { return std::ranges::count(rounding, node.op) > 0; };
  return std::ranges::any_of(test.graph.nodes, rounds) && is_off_by_one(test, outcome);
}

/// As far as its name.
Finding finding_of(const NetworkReducer& reducer, const ReductionRunner::Settings& probing) {
  Finding finding{.target = reducer.target()->name(), .outcome = reducer.outcome()};
  const TestCase test = reducer.test();
  ReductionRunner runner({probing.limits, probing.isolated});
  finding.npus = failing_npus(runner, *reducer.target(), test, finding.outcome);

  const frontends::Network& network = reducer.network();
  Key own{{},
          {},
          reducer.properties(),
          is_rounding_fault(test, finding.outcome) ? "rounding" : ending_for(finding.outcome)};
  for (const frontends::Layer& layer : network.layers) own.operators.push_back(word(name_of(layer)));
  finding.key = {family_for(finding, *reducer.target()) + "-tflite", own.operators, {}, own.ending};
  std::vector<std::string>& kinds = finding.key.operators;
  if (kinds.size() > 1) std::ranges::transform(network.layers, kinds.begin(), class_of_layer);
  std::ranges::sort(kinds);
  if (kinds.size() > 2) kinds.erase(std::ranges::unique(kinds).begin(), kinds.end());

  if (!network.inputs.empty()) {
    own.properties.insert(own.properties.begin(), name_of(network.tensors[network.inputs.front()].type));
  }
  finding.variant = name_for(own);
  return finding;
}

}  // namespace

Recognition recognise_network(std::span<const Finding> findings, const targets::TargetPtr& target, const TestCase& test,
                              const ReductionRunner::Settings& probing) {
  ReductionRunner runner(probing);
  const Outcome first = runner.run(*target, test, Depth::kLocation);
  if (!first.failed() || first.kind == Kind::kTimeout) return {.target = target, .test = test};
  NetworkReducer reducer(runner, target, test, first);
  reducer.reduce();
  Recognition result{.seen = finding_of(reducer, probing), .target = reducer.target(), .test = reducer.test()};
  const auto found = std::ranges::find_if(findings, [&](const Finding& other) {
    return other.key == result.seen.key || covers(other.key, result.seen.key);
  });
  if (found != findings.end() && !runner.spent()) result.finding = found - findings.begin();
  return result;
}

std::optional<Investigation> reduce_network(const targets::TargetPtr& target, const TestCase& test,
                                            const Outcome& confirmed, const TriageOptions& options) {
  ReductionRunner runner(options.probing);
  NetworkReducer reducer(runner, target, test, confirmed);
  reducer.reduce();
  if (options.synthetic && !reducer.synthesise()) needs_original_data();
  Finding finding = finding_of(reducer, options.probing);
  finding.reduced = !runner.spent();
  if (!options.wanted(finding)) return Investigation{std::move(finding)};

  finding.name = name_for(finding.key);
  reducer.shrink();
  return confirm_reduced(std::move(finding), *reducer.target(), reducer.test(), confirmed, options);
}

}  // namespace tosafuzz::triage
