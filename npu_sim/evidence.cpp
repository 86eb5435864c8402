#include "npu_sim/evidence.h"

#include <algorithm>

namespace tosafuzz::npu_sim {

void Evidence::add(Hazard hazard) {
  const auto makes_it_needless = [&](const Hazard& other) {
    if (other.rule != hazard.rule) return false;
    return hazards.size() >= kMostHazards || (!hazard.commands.empty() && other.commands[0] == hazard.commands[0]);
  };
  if (std::ranges::none_of(hazards, makes_it_needless)) hazards.push_back(std::move(hazard));
}

void Evidence::append(const Evidence& later) {
  for (const Hazard& hazard : later.hazards) {
    if (std::ranges::count(hazards, hazard.message, &Hazard::message) == 0) hazards.push_back(hazard);
  }
  for (const Rule rule : later.relied.list()) relied.add(rule);
  conditions.insert(later.conditions.begin(), later.conditions.end());
  is_spoilt = is_spoilt || later.is_spoilt;
  for (const auto& [operation, used] : later.modes) modes[operation] |= used;
  failed_command = later.failed_command;
}

std::vector<Rule> Evidence::unchecked(RuleKind kind) const {
  std::vector<Rule> rules = relied.list();
  std::erase_if(rules, [&](Rule rule) { return info(rule).kind != kind || info(rule).basis != Basis::kSource; });
  return rules;
}

std::vector<Rule> Evidence::assumptions_behind(Rule broken) const {
  std::vector<Rule> rules = unchecked(RuleKind::kAddressing);
  std::erase(rules, broken);
  if (info(broken).basis == Basis::kSource) rules.insert(rules.begin(), broken);
  return rules;
}

}  // namespace tosafuzz::npu_sim
