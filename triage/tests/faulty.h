#pragma once

#include "generators/data.h"
#include "oracle/oracle.h"
#include "targets/builtin.h"
#include "tosa/text.h"
#include "triage/investigation.h"
#include "triage/judge.h"

// Targets with faults put in on purpose.
namespace tosafuzz::test {

/// The built-in target, with one more pass before its own.
template <void (*Pass)(tosa::Graph&)>
targets::TargetPtr with_pass() {
  static const std::vector<compiler::Pass> passes = [] {
    std::vector<compiler::Pass> list{{"injected", Pass}};
    std::ranges::copy(compiler::standard_passes(), std::back_inserter(list));
    return list;
  }();
  return targets::make_builtin_with(passes);
}

/// Off by one, in few elements.
inline void round_only_once(tosa::Graph& graph) {
  for (tosa::Node& node : graph.nodes) {
    if (node.op == tosa::Op::kRescale) node.attributes.rounding_mode = tosa::Rounding::kSingle;
  }
}

/// With drawn inputs.
inline triage::TestCase case_from(const tosa::Graph& graph) {
  const std::vector<tosa::Tensor> inputs =
      generators::complete_inputs({graph, std::vector<std::optional<tosa::Tensor>>(graph.inputs.size())}, 0);
  return {{graph, inputs, value_or_throw(oracle::run(graph, inputs))}};
}

inline triage::TestCase case_from(std::string_view text) { return case_from(tosa::parse_graph(text)); }

/// Investigates the way in which the case fails in a fresh worker.
inline triage::Investigation investigated(const targets::TargetPtr& target, const triage::TestCase& test,
                                          const triage::TriageOptions& options = {}) {
  return triage::investigate(target, test, triage::judge_in_worker(*target, test, kernels::Path::kVector, {}), options);
}

}  // namespace tosafuzz::test
