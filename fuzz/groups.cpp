#include "fuzz/groups.h"

#include <algorithm>

#include "triage/bug_report.h"

namespace tosafuzz::fuzz {
namespace {

using triage::Finding;

constexpr std::string_view kVariants = "variants";
/// Past this, only a new kind of failure is kept.
constexpr size_t kMostVariants = 10;

size_t group_of(const Finding& finding, std::span<const Finding> groups) {
  return std::ranges::find_if(groups, [&](const Finding& other) { return same_group(finding, other); }) -
         groups.begin();
}

}  // namespace

bool adds_a_case(const Finding& finding, std::span<const Finding> groups) {
  const size_t index = group_of(finding, groups);
  if (index == groups.size()) return true;
  const Finding& group = groups[index];
  return !has_variant(group, finding.variant) &&
         (group.variants.size() < kMostVariants || !has_variant(group, finding.outcome.kind));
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
  Finding& finding = investigation.finding;
  if (const size_t index = group_of(finding, all_); index < all_.size()) {
    for (const triage::Trigger& trigger : finding.triggers) add_trigger(all_[index], trigger);
    if (!finding.name.empty() && adds_a_case(finding, all_)) add_variant(index, std::move(investigation));
    return index;
  }
  if (all_.size() - known_count() < kMostNew) {
    const std::filesystem::path folder = folder_ / finding.name;
    std::error_code ignored;
    std::filesystem::remove_all(folder / kVariants, ignored);  // An earlier campaign's.
    save_report(folder, finding, investigation.test, program_);
    save_finding(folder, finding);
    cases_[all_.size()] = std::move(investigation.test);
    all_.emplace_back(std::move(finding)).count = 0;
  }
  return all_.size() - 1;
}

/// The most convincing variant stands for the group.
void Groups::add_variant(size_t index, triage::Investigation variant) {
  Finding& group = all_[index];
  Finding& other = variant.finding;
  if (index >= known_count()) {
    const auto rank = [](const Finding& f) { return std::pair(!f.outcome.doubts.empty(), f.operators); };
    const std::filesystem::path folder = folder_ / group.name;
    other.name = group.name;
    if (rank(other) < rank(group)) {
      std::swap(group, other);
      std::swap(cases_[index], variant.test);
      std::tie(group.variants, group.triggers, group.count) = std::tie(other.variants, other.triggers, other.count);
      group.npus.insert(other.npus.begin(), other.npus.end());
      save_report(folder, group, cases_[index], program_);
    }
    save_report(folder / kVariants / other.variant, other, variant.test, program_);
  }
  group.variants.push_back({other.variant, other.outcome.kind});
  if (index >= known_count()) save_finding(folder_ / group.name, group);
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
