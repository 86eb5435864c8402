#include "compiler/optimiser/optimiser.h"

#include <array>

#include "tosa/verifier.h"

namespace tosafuzz::compiler {

std::span<const Pass> standard_passes() {
  static constexpr auto kPasses = std::to_array<Pass>({
      {"fold-constants", fold_constants},
      {"remove-identities", remove_identities},
      {"fold-pad", fold_pad},
      {"remove-dead", remove_dead},
      {"fuse", fuse},
  });
  return kPasses;
}

Result<tosa::Graph> optimise(tosa::Graph graph, std::span<const Pass> passes) {
  // Marks that came with the graph might not survive the rewrites. Fusing is the last pass's job.
  for (tosa::Node& node : graph.nodes) node.fused = false;
  // The passes know the operators and types of TOSA 1.0 alone.
  if (tosa::uses_draft_tensors(graph)) return graph;
  for (const Pass& pass : passes) {
    pass.run(graph);
    if (const Result<void> verdict = tosa::verify(graph); !verdict) {
      return std::unexpected(Error({ErrorKind::kInternal, pass.name},
                                   fmt::format("pass {} broke the graph: {}", pass.name, verdict.error().message())));
    }
  }
  return graph;
}

}  // namespace tosafuzz::compiler
