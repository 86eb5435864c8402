#include "fuzz/groups.h"

#include <algorithm>

#include "triage/bug_report.h"

namespace tosafuzz::fuzz {
namespace {

using triage::Finding;

constexpr std::string_view kVariants = "variants";
/// Past this, only a new kind of failure is kept.
constexpr size_t kMostVariants = 10;

constexpr int64_t kMerged = -1;

}  // namespace

bool has_room(const Finding& group, const Finding& variant) {
  return !has_variant(group, variant.variant) &&
         (group.variants.size() < kMostVariants || !has_variant(group, variant.outcome.kind));
}

size_t group_of(const Finding& finding, std::span<const Finding> groups) {
  const std::string name = name_for(finding.key);
  auto group = std::ranges::find_if(groups, [&](const Finding& other) { return name_for(other.key) == name; });
  if (group == groups.end()) {
    group = std::ranges::find_if(groups, [&](const Finding& other) { return covers(other.key, finding.key); });
  }
  return group - groups.begin();
}

Groups::Groups(std::vector<KnownFault> known, std::filesystem::path folder, std::string program)
    : known_(std::move(known)), folder_(std::move(folder)), program_(std::move(program)) {
  for (size_t i = 0; i < known_.size(); ++i) {
    if (known_[i].status == KnownFault::Status::kFixed) continue;
    known_index_.push_back(i);
    all_.emplace_back(known_[i].finding).count = 0;
  }
}

void Groups::count(size_t index, const std::string& npu) {
  ++all_[index].count;
  if (!npu.empty()) all_[index].npus.insert(npu);
}

size_t Groups::place(triage::Investigation investigation) {
  const Finding& finding = investigation.finding;
  const size_t index = group_of(finding, all_);
  if (index == all_.size()) {
    if (index - known_count() == kMostNew) return index - 1;
    all_.emplace_back(finding).count = 0;
    cases_[index].push_back(std::move(investigation));
    save(index);
    return index;
  }
  for (const triage::Trigger& trigger : finding.triggers) add_trigger(all_[index], trigger);
  if (!finding.name.empty()) add_variant(index, std::move(investigation));
  return index;
}

void Groups::add_variant(size_t index, triage::Investigation variant) {
  if (index < known_count() || !has_room(all_[index], variant.finding)) return;
  all_[index].variants.push_back({variant.finding.variant, variant.finding.outcome.kind});
  cases_[index].push_back(std::move(variant));
  save(index);
}

/// The most convincing variant stands for the group.
void Groups::save(size_t index) {
  std::vector<triage::Investigation>& cases = cases_[index];
  std::ranges::stable_sort(cases, {}, [](const triage::Investigation& each) {
    return std::tuple(!each.finding.reduced, !each.finding.outcome.doubts.empty(), each.finding.operators);
  });
  Finding& group = all_[index];
  Finding next = cases.front().finding;
  std::tie(next.name, next.key, next.triggers, next.count) =
      std::tie(group.name, group.key, group.triggers, group.count);
  next.npus.insert(group.npus.begin(), group.npus.end());
  group = std::move(next);

  const std::filesystem::path folder = folder_ / group.name;
  std::error_code ignored;
  std::filesystem::remove_all(folder / kVariants, ignored);
  save_report(folder, group, cases.front().test, program_);
  for (auto& [finding, test] : std::span(cases).subspan(1)) {
    finding.name = group.name;
    save_report(folder / kVariants / finding.variant, finding, test, program_);
    group.variants.push_back({finding.variant, finding.outcome.kind});
  }
  save_finding(folder, group);
}

void Groups::finish() {
  for (size_t index = all_.size(); index-- > known_count();) {
    const Finding& covered = all_[index];
    const auto is_cover = [&](const Finding& other) { return other.count >= 0 && covers(other.key, covered.key); };
    const size_t cover = std::ranges::find_if(all_, is_cover) - all_.begin();
    if (cover == all_.size()) continue;
    all_[cover].count += std::exchange(all_[index].count, kMerged);
    all_[cover].npus.insert(covered.npus.begin(), covered.npus.end());
    for (const triage::Trigger& trigger : covered.triggers) add_trigger(all_[cover], trigger);
    for (triage::Investigation& variant : cases_[index]) add_variant(cover, std::move(variant));
    std::error_code ignored;
    std::filesystem::remove_all(folder_ / covered.name, ignored);
  }
  std::erase_if(all_, [](const Finding& group) { return group.count == kMerged; });
  flush();
}

void Groups::flush() const {
  for (const Finding& finding : std::span(all_).subspan(known_count())) save_finding(folder_ / finding.name, finding);
}

std::vector<Finding> Groups::new_findings() const {
  std::vector<Finding> findings(all_.begin() + known_count(), all_.end());
  std::ranges::stable_sort(findings, std::greater(), &Finding::count);
  return findings;
}

std::vector<KnownFault> Groups::known() const {
  std::vector<KnownFault> known = known_;
  for (size_t i = 0; i < known_count(); ++i) known[known_index_[i]].count = all_[i].count;
  return known;
}

}  // namespace tosafuzz::fuzz
