#include "fuzz/coverage.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "fuzz/packing.h"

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

/// With a Packer or an Unpacker.
void transfer_style(auto& archive, auto& style) {
  // The binding fails to compile if a Style gains a member.
  auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q] = style;
  archive(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q);
}

}  // namespace

void pack_visit(Packer& packer, const CaseCoverage& visit) {
  transfer_style(packer, visit.style);
  packer(visit.features, visit.compared, visit.modes.size());
  for (const auto& [operation, set] : visit.modes) packer(operation, set);
}

CaseCoverage unpack_visit(Unpacker& unpacker) {
  CaseCoverage visit;
  transfer_style(unpacker, visit.style);
  unpacker(visit.features, visit.compared);
  for (auto left = unpacker.take<size_t>(); left > 0; --left) unpacker(visit.modes[unpacker.take<uint8_t>()]);
  return visit;
}

void to_json(nlohmann::json& json, const Coverage& coverage) {
  Packer packer;
  packer(coverage.tried_.pack(), coverage.compared_.pack(), coverage.uses_.size());
  // Styles are numbered as they are met, and each is written once.
  std::map<const generators::Style*, size_t> numbers;
  for (const auto& [mode, use] : coverage.uses_) {
    const auto [entry, is_new] = numbers.try_emplace(use.style.get(), numbers.size());
    packer(mode.first, mode.second, use.count, entry->second);
    if (is_new) transfer_style(packer, *use.style);
  }
  json = nlohmann::json::binary(std::move(packer).finish());
}

void from_json(const nlohmann::json& json, Coverage& coverage) {
  Unpacker unpacker(json.get_binary());
  coverage.tried_.unpack(unpacker.take<Bytes>());
  coverage.compared_.unpack(unpacker.take<Bytes>());
  std::vector<std::shared_ptr<generators::Style>> styles;
  for (auto left = unpacker.take<size_t>(); left > 0; --left) {
    Coverage::Use& use = coverage.uses_[{unpacker.take<uint8_t>(), unpacker.take<size_t>()}];
    unpacker(use.count);
    const auto number = unpacker.take<size_t>();
    if (number == styles.size()) transfer_style(unpacker, *styles.emplace_back(std::make_shared<generators::Style>()));
    use.style = styles.at(number);
  }
}

std::string Coverage::name_for(const targets::Target& settled) {
  const npu_sim::Npu* npu = settled.npu();
  return fmt::format("{}{}", targets::program_of(settled.name()),
                     npu == nullptr                           ? ""
                     : npu->product == npu_sim::Product::kU85 ? " u85"
                                                              : " u55");
}

void Coverage::add(const CaseCoverage& visit) {
  for (const Feature& feature : visit.features) {
    tried_.add(feature);
    if (visit.compared) compared_.add(feature);
  }
  const size_t kinds = operator_kinds(visit.features);
  std::shared_ptr<const generators::Style> style;
  for (const auto& [operation, set] : visit.modes) {
    auto next = uses_.lower_bound({operation, 0});
    for (size_t mode = 0, left = set.count(); left > 0; ++mode) {
      if (!set[mode]) continue;
      --left;
      while (next != uses_.end() && next->first < std::pair(operation, mode)) ++next;
      const bool is_there = next != uses_.end() && next->first == std::pair(operation, mode);
      Use& use = is_there ? next->second : uses_[{operation, mode}];
      if (use.count++ > 0 && kinds >= use.style->favoured.size()) continue;
      if (!style) style = std::make_shared<generators::Style>(kept_to(visit.style, visit.features));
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
    if (feature.length == 1) reach.all.push_back(name_of(feature));
    if (compared_.count(feature) == 0) reach.never.push_back(name_of(feature));
  }
  if (settled.npu() == nullptr) return reaches;
  npu_sim::ModeSet used;
  for (const auto& [mode, use] : uses_) used.set(mode.second);
  Reach& reach = reaches["npu_modes"];
  for (const npu_sim::Mode& mode : npu_sim::modes_of(settled.npu()->product)) {
    reach.all.push_back(mode.name);
    if (!used[reach.possible++]) reach.never.push_back(mode.name);
  }
  return reaches;
}

}  // namespace tosafuzz::fuzz
