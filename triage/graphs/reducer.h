#pragma once

#include <map>

#include "triage/graphs/properties.h"
#include "triage/reducer.h"

namespace tosafuzz::triage {

/// Reduces a TOSA graph. Each edit gives a valid case, and none gives an operator a new property.
class GraphReducer final : public Reducer {
 public:
  GraphReducer(ReductionRunner& runner, targets::TargetPtr target, Draft draft)
      : Reducer(runner, std::move(target)), draft_(std::move(draft)) {}

  std::unique_ptr<Reducer> clone() const override { return std::make_unique<GraphReducer>(*this); }
  void reduce() override;
  void substitute() override;
  void probe_types() override;
  bool prove_needs() override;
  void shrink() override;
  bool synthesise() override;
  void anonymise() override;
  TestCase test() const override { return case_of(draft_); }
  Trigger trigger() const override;

 private:
  /// Says whether a candidate is plainer than the graph so far.
  using Progress = std::function<bool(const tosa::Graph&)>;

  Verdict try_draft(Draft draft, bool adopt = true);
  /// With `spread`, the data are first replaced by the values that give the first wrong element.
  std::optional<Draft> edited(size_t index, const std::function<void(Edit&)>& change, bool spread = false) const;
  Verdict try_with_new_data(const Draft& draft, bool adopt = true);
  /// Tries the sets of data that redraw() gives for seeds up to `tries`, and adopts none.
  Verdict try_redrawn(const Draft& draft, int tries);
  /// How many sets of data it takes to see the present case fail a few times, or 0 if it seldom does.
  int tries_for_certainty();
  bool try_edit(size_t index, const std::function<void(Edit&)>& change, const Progress& progress);
  /// For a draft that may be invalid, and whose values are stale.
  bool try_unchecked(const Draft& draft);
  bool try_extract(const std::vector<bool>& keep);

  bool keep_suspects();
  bool remove_nodes();
  bool drop_outputs();
  bool bypass_nodes();
  bool cut_operands();
  bool simplify_control_flow();
  bool remove_properties();
  bool shrink_shapes();
  bool shrink_subgraphs();
  void simplify_data();

  const tosa::Graph& graph() const { return draft_.graph; }

  Draft draft_;
  std::map<std::string, Needs> needed_;  // By the name of a node's result.
};

/// Dialect::stripped() for graphs.
std::optional<TestCase> stripped_graph(Draft draft, const Trigger& trigger);

}  // namespace tosafuzz::triage
