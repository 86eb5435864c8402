#include "fuzz/coverage.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace tosafuzz::generators {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Style, absent, favoured, sizes, values, zero_points, branches, inner_outputs,
                                   constant_parts, constant_operands, patterns, kin, extreme_windows, aimed, idle,
                                   splats, constant_inputs, is_even)

}  // namespace tosafuzz::generators

namespace tosafuzz::fuzz {
namespace {

using generators::Feature;

constexpr int kPercentRevisits = 12;

/// With the operators of these features favoured, and no others.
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

void to_json(nlohmann::json& json, const Visit& visit) {
  const auto* first = reinterpret_cast<const uint8_t*>(visit.features.data());
  std::map<uint8_t, std::string> modes;
  for (const auto& [operation, set] : visit.modes) modes[operation] = set.to_string();
  json = {visit.style, nlohmann::json::binary({first, first + visit.features.size() * sizeof(Feature)}), modes,
          visit.compared};
}

void from_json(const nlohmann::json& json, Visit& visit) {
  const std::vector<uint8_t>& bytes = json.at(1).get_binary();
  visit = {json.at(0), std::vector<Feature>(bytes.size() / sizeof(Feature)), {}, json.at(3)};
  std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(visit.features.data()));
  for (const nlohmann::json& entry : json.at(2)) {
    visit.modes[entry.at(0)] = npu_sim::ModeSet(entry.at(1).get<std::string>());
  }
}

void to_json(nlohmann::json& json, const Coverage& coverage) {
  nlohmann::json uses = nlohmann::json::array();
  for (const auto& [mode, use] : coverage.uses_) uses.push_back({mode, use.count, use.style});
  json = {nlohmann::json::binary(coverage.tried_.pack()), nlohmann::json::binary(coverage.compared_.pack()),
          std::move(uses)};
}

void from_json(const nlohmann::json& json, Coverage& coverage) {
  coverage.tried_ = generators::Tally::unpack(json.at(0).get_binary());
  coverage.compared_ = generators::Tally::unpack(json.at(1).get_binary());
  for (const nlohmann::json& use : json.at(2)) coverage.uses_[use.at(0)] = {use.at(1), use.at(2)};
}

std::string Coverage::name_for(const targets::Target& settled) {
  const npu_sim::Npu* npu = settled.npu();
  return fmt::format("{}{}", targets::program_of(settled.name()),
                     npu == nullptr                           ? ""
                     : npu->product == npu_sim::Product::kU85 ? " u85"
                                                              : " u55");
}

void Coverage::add(const Visit& visit) {
  for (const Feature& feature : visit.features) {
    tried_.add(feature);
    if (visit.compared) compared_.add(feature);
  }
  const size_t kinds = operator_kinds(visit.features);
  for (const auto& [operation, set] : visit.modes) {
    for (size_t mode = 0; mode < set.size(); ++mode) {
      if (!set[mode]) continue;
      Use& use = uses_[{operation, mode}];
      if (use.count++ == 0 || kinds < use.style.favoured.size()) use.style = kept_to(visit.style, visit.features);
    }
  }
}

generators::Style Coverage::draw_style(generators::Choices& choices) const {
  if (uses_.empty() || !choices.percent(kPercentRevisits)) return generators::draw_style(choices);
  std::vector<int> weights;
  weights.reserve(uses_.size());
  for (const auto& [mode, use] : uses_) weights.push_back(1 + static_cast<int>((int64_t{1} << 16) / use.count));
  generators::Style style = std::next(uses_.begin(), static_cast<int64_t>(choices.weighted(weights)))->second.style;
  // With new neighbours, half of the time.
  if (choices.percent(50)) style.absent.clear();
  return style;
}

Reaches Coverage::reaches(const targets::Target& settled, tosa::Parts scope) const {
  constexpr std::array kKinds{"type_rows", "pairs", "triples"};
  Reaches reaches;
  for (const Feature& feature : possible_features(in_scope(settled.support(), scope))) {
    Reach& reach = reaches[kKinds.at(feature.length - 1)];
    ++reach.possible;
    if (compared_.count(feature) == 0) reach.never.push_back(name_of(feature));
  }
  if (settled.npu() == nullptr) return reaches;
  npu_sim::ModeSet used;
  for (const auto& [mode, use] : uses_) used.set(mode.second);
  Reach& reach = reaches["npu_modes"];
  for (const npu_sim::Mode& mode : npu_sim::modes_of(settled.npu()->product)) {
    if (!used[reach.possible++]) reach.never.push_back(mode.name);
  }
  return reaches;
}

}  // namespace tosafuzz::fuzz
