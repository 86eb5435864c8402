#pragma once

#include <map>

#include "triage/reduce/runner.h"
#include "triage/trigger.h"

namespace tosafuzz::triage {

/// Makes a failing case smaller and plainer. Every step gives a valid case that fails in the same way: the same kind,
/// rule and complaint, no new doubt, no new property, and for a wrong result one of the same operators at fault.
class Reducer {
 public:
  /// The outcome must have its location.
  Reducer(ReductionRunner& runner, Candidate candidate) : runner_(runner), best_(std::move(candidate)) {}

  /// Takes away operators, options and properties.
  void reduce();
  /// Then puts plainer operators in the place of those that are left.
  void substitute();
  /// Then makes the tensors small and the numbers simple. That leaves the trigger as it is.
  void shrink();
  /// From now on a step need only keep the symptom. What is left then is no longer the failure that was seen, but the
  /// minimal that it shares with the other failures of its cause.
  void loosen() { loose_ = true; }
  /// Replaces all data. Returns false if the failure does not survive that.
  bool synthesise();

  const Candidate& best() const { return best_; }
  Trigger trigger() const;

 private:
  enum class Verdict : uint8_t { kNoEvidence, kLost, kKept, kAccepted };
  /// Says whether a candidate is plainer than the best so far.
  using Progress = std::function<bool(const tosa::Graph&)>;

  bool is_same_failure(const Outcome& outcome) const;
  Verdict test(Draft draft, bool adopt = true);
  std::optional<Draft> edited(size_t index, const std::function<void(Edit&)>& change) const;
  Verdict test_with_new_data(const Draft& draft, bool adopt = true);
  bool try_edit(size_t index, const std::function<void(Edit&)>& change, const Progress& progress);
  bool try_extract(const std::vector<bool>& keep);

  bool keep_suspects();
  bool remove_nodes();
  bool drop_outputs();
  bool bypass_nodes();
  bool cut_operands();
  bool simplify_options();
  bool remove_properties();
  bool shrink_shapes();
  void simplify_data();

  const tosa::Graph& graph() const { return best_.draft.graph; }

  ReductionRunner& runner_;
  Candidate best_;
  bool loose_ = false;
  std::map<std::string, Properties> needed_;  // By the name of a node's result.
};

}  // namespace tosafuzz::triage
