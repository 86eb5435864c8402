#pragma once

#include <map>
#include <string>
#include <vector>

#include "npu_sim/evidence.h"

// Who has shown that the simulator is right about a condition. npu_sim/conditions.h says what a condition is.
namespace tosafuzz::triage {

/// The name of Arm's own model of the NPU as a witness. Nothing contests what it has shown.
inline constexpr std::string_view kFvpWitness = "FVP";

struct Testimony {
  /// Each of these has a run that is right on the simulator, and would be wrong with the condition's alternative.
  std::vector<std::string> in_favour;
  /// Each of these has a run that is wrong on the simulator, and would be right with the alternative.
  std::vector<std::string> against;

  /// The FVP has shown this class of the field in the same operation, though with maps of other widths.
  bool has_fvp_analogue = false;

  /// Whether one witness needs the simulator's behaviour and another only ever needs the alternative. A compiler that
  /// needs both has a fault of its own, whatever the hardware does.
  bool is_contested() const;
  bool is_settled() const { return !in_favour.empty() && !is_contested(); }
};

using Witnesses = std::map<std::string, Testimony, std::less<>>;

/// The table in witnesses.json, which testing/witnesses/run.py writes.
const Witnesses& known_witnesses();

/// An empty testimony for a condition that is not in the table.
const Testimony& testimony_on(std::string_view condition, const Witnesses& witnesses = known_witnesses());

/// "no run has witnessed it", "witnessed by ...", or who contradicts whom.
std::string describe(const Testimony& testimony);

/// Whether the alternatives that a run took have made a difference to it. An alternative that only leads to something
/// that is not modelled shows nothing, but spoilt results that do have at least been used.
template <class Run>
bool has_mattered(const Run& usual, const Run& varied) {
  return varied.error ? varied.evidence.is_spoilt : varied.outputs != usual.outputs;
}

}  // namespace tosafuzz::triage
