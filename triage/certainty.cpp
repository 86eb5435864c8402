#include "triage/certainty.h"

#include <algorithm>

namespace tosafuzz::triage {
namespace {

/// An output's index, and the index of an element in it.
using ElementPlace = std::pair<size_t, int64_t>;

std::vector<ElementPlace> wrong_elements(std::span<const tosa::Tensor> expected, std::span<const tosa::Tensor> actual) {
  std::vector<ElementPlace> places;
  for (size_t k = 0; k < expected.size(); ++k) {
    for (int64_t i = 0; i < std::min(expected[k].size(), actual[k].size()); ++i) {
      if (expected[k][i] != actual[k][i]) places.emplace_back(k, i);
    }
  }
  return places;
}

/// Shortens "U55 MUL wide>wide, overflow: beyond 32 bits" to "doubtful-overflow". A rule's name is returned unchanged.
std::string short_name(const std::string& condition) {
  const size_t comma = condition.find(", ");
  if (comma == std::string::npos) return condition;
  std::string field = condition.substr(comma + 2, condition.find(':') - comma - 2);
  std::ranges::replace(field, ' ', '-');
  return "doubtful-" + field;
}

}  // namespace

Certainty certainty_of_wrong_values(const targets::Execution& execution, const TestCase& test,
                                    const std::function<bool(const targets::Execution&)>& is_right) {
  const Witnesses& witnesses = test.witnesses != nullptr ? *test.witnesses : known_witnesses();
  const npu_sim::Conditions met = execution.is_simulated()
                                      ? execution.rerun(test.inputs, {npu_sim::Conditions()}).evidence.conditions
                                      : npu_sim::Conditions();
  // An unchecked rule that is not a condition has no alternative to try, so it always counts as an assumption.
  Certainty result{names_of(execution.evidence.unchecked(npu_sim::RuleKind::kAddressing))};
  for (std::string& rule : names_of(execution.evidence.unchecked(npu_sim::RuleKind::kArithmetic))) {
    if (!met.contains(rule)) result.assumptions.push_back(std::move(rule));
  }

  npu_sim::Conditions unsettled = met;
  std::erase_if(unsettled, [&](const std::string& name) { return testimony_on(name, witnesses).is_settled(); });
  if (unsettled.empty()) return result;

  const std::vector<ElementPlace> wrong = wrong_elements(test.expected, execution.outputs);
  std::vector<ElementPlace> steady = wrong;
  bool can_be_right = false;
  Assumptions hinges;
  // Reruns with the alternatives of `conditions`, and returns whether that changes a wrong element.
  const auto vary = [&](const npu_sim::Conditions& conditions) {
    const targets::Execution other = execution.rerun(test.inputs, {conditions});
    const auto changes = [&](const ElementPlace& at) {
      return other.error || other.outputs[at.first][at.second] != execution.outputs[at.first][at.second];
    };
    if (std::ranges::none_of(wrong, changes)) return false;
    std::erase_if(steady, changes);
    if (!can_be_right && !other.error && is_right(other)) {
      can_be_right = true;
      if (conditions.size() == 1) result.explanation = short_name(*conditions.begin());
    }
    return true;
  };
  for (const std::string& condition : unsettled) {
    if (vary({condition})) hinges.push_back(condition);
  }
  // Try all alternatives at once too, since some matter only in combination.
  const auto is_certain = [&] { return !steady.empty() && !can_be_right; };
  if (is_certain() && unsettled.size() > 1 && vary(unsettled) && hinges.empty()) {
    hinges.assign(unsettled.begin(), unsettled.end());
  }
  if (!is_certain()) result.assumptions.insert(result.assumptions.end(), hinges.begin(), hinges.end());
  return result;
}

}  // namespace tosafuzz::triage
