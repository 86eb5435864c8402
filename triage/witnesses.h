#pragma once

#include <map>
#include <string>
#include <vector>

#include "npu_sim/evidence.h"

// The independent evidence for and against the simulator's conditions, which npu_sim/conditions.h defines.
namespace tosafuzz::triage {

/// The witness name of Arm's own model of the NPU. No other witness can contest a condition that it supports.
inline constexpr std::string_view kFvpWitness = "FVP";

struct Testimony {
  /// The witnesses with a run that is right on the simulator, and would be wrong with the condition's alternative.
  std::vector<std::string> in_favour;
  /// The witnesses with a run that is wrong on the simulator, and would be right with the condition's alternative.
  std::vector<std::string> against;

  /// Whether the FVP supports a condition that differs from this one at most in the widths of its feature maps.
  bool has_fvp_analogue = false;

  /// Whether one witness needs the simulator's behaviour and another only ever needs the alternative. A compiler that
  /// needs both has a fault of its own, whatever the hardware does.
  bool is_contested() const;
  bool is_settled() const { return !in_favour.empty() && !is_contested(); }
};

using Witnesses = std::map<std::string, Testimony, std::less<>>;

/// The table in witnesses.json, which testing/witnesses/run.py writes.
const Witnesses& known_witnesses();

/// Looks up a condition. Returns an empty testimony if it is not in the table.
const Testimony& testimony_on(std::string_view condition, const Witnesses& witnesses = known_witnesses());

/// Returns "no run has witnessed it", "witnessed by ...", or a sentence on which witnesses contradict each other.
std::string describe(const Testimony& testimony);

/// Whether taking conditions' alternatives changed a run. A varied run that ends in an error counts only if an
/// alternative corrupted results that were then used, since reaching something that is not modelled proves nothing.
template <class Run>
bool has_mattered(const Run& usual, const Run& varied) {
  return varied.error ? varied.evidence.is_spoilt : varied.outputs != usual.outputs;
}

}  // namespace tosafuzz::triage
