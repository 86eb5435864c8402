#include "fuzz/coverage.h"

#include <algorithm>

#include "generators/layers/generator.h"

namespace tosafuzz::fuzz {
namespace {

using generators::Feature;

constexpr int kPercentRevisits = 12;

/// Returns `style` with the operators of `features` favoured, and all other operators absent.
generators::Style kept_to(generators::Style style, std::span<const Feature> features) {
  style.absent.clear();
  style.favoured.clear();
  for (const tosa::OpInfo& op : tosa::all_operators()) {
    const bool held = std::ranges::any_of(features, [&](const Feature& each) { return each.ops[0] == op.op; });
    (held ? style.favoured : style.absent).push_back(op.op);
  }
  return style;
}

size_t operator_kinds(std::span<const Feature> features) {
  std::bitset<256> ops;
  for (const Feature& feature : features) ops.set(static_cast<size_t>(feature.ops[0]));
  return ops.count();
}

}  // namespace

std::string Coverage::name_for(const targets::Target& target, const frontends::SourceFormat& source) {
  std::string name = target.backend().name;
  if (target.npu() != nullptr) name += target.npu()->product == npu_sim::Product::kU85 ? " u85" : " u55";
  return &source == &frontends::kTosa ? name : fmt::format("{} {}", name, source.name);
}

void Coverage::add(const CaseCoverage& reached) {
  for (const Feature& feature : reached.features) {
    tried_.add(feature);
    if (reached.compared) compared_.add(feature);
  }
  if (reached.compared) compared_layers_.insert(reached.layer_features.begin(), reached.layer_features.end());
  const size_t kinds = operator_kinds(reached.features);
  std::shared_ptr<generators::Style> style;
  for (const auto& [operation, set] : reached.modes) {
    auto next = uses_.lower_bound({operation, 0});
    for (size_t mode = 0, left = set.count(); left > 0; ++mode) {
      if (!set[mode]) continue;
      --left;
      while (next != uses_.end() && next->first < std::pair(operation, mode)) ++next;
      const bool is_there = next != uses_.end() && next->first == std::pair(operation, mode);
      Use& use = is_there ? next->second : uses_[{operation, mode}];
      if (use.count++ > 0 && kinds >= use.style->favoured.size()) continue;
      if (!style) style = std::make_shared<generators::Style>(kept_to(reached.style, reached.features));
      use.style = style;
    }
  }
}

generators::Style Coverage::draw_style(generators::Choices& choices) const {
  if (uses_.empty() || !choices.percent(kPercentRevisits)) return generators::draw_style(choices);
  std::vector<int> weights;
  weights.reserve(uses_.size());
  for (const auto& [mode, use] : uses_) weights.push_back(1 + static_cast<int>((int64_t{1} << 16) / use.count));
  generators::Style style = *std::next(uses_.begin(), static_cast<int64_t>(choices.weighted(weights)))->second.style;
  // Half of the time, allow all other operators too, so that the favoured ones get new neighbours.
  if (choices.percent(50)) style.absent.clear();
  return style;
}

results::Reaches Coverage::reaches(const targets::Target& target, const frontends::SourceFormat& source,
                                   tosa::Parts scope) const {
  results::Reaches reaches;
  const auto count = [&](size_t length, const std::string& name, bool is_reached) {
    results::Reach& reach = reaches[std::array{"type_rows", "pairs", "triples"}.at(length - 1)];
    ++reach.possible;
    if (length == 1) reach.all.push_back(name);
    if (!is_reached) reach.never.push_back(name);
  };
  if (&source == &frontends::kTosa) {
    for (const Feature& feature : possible_features(in_scope(target.support(), scope))) {
      count(feature.length, name_of(feature), compared_.count(feature) > 0);
    }
  } else {
    for (const std::string& name : generators::possible_layer_features()) {
      count(1 + std::ranges::count(name, '>'), name, compared_layers_.contains(name));
    }
  }
  if (target.npu() == nullptr) return reaches;
  npu_sim::ModeSet used;
  for (const auto& [mode, use] : uses_) used.set(mode.second);
  results::Reach& reach = reaches["npu_modes"];
  for (const npu_sim::Mode& mode : npu_sim::modes_of(target.npu()->product)) {
    reach.all.push_back(mode.name);
    if (!used[reach.possible++]) reach.never.push_back(mode.name);
  }
  return reaches;
}

}  // namespace tosafuzz::fuzz
