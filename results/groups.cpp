#include "results/groups.h"

#include <algorithm>
#include <ranges>

#include "formats/file.h"
#include "triage/bug_report.h"

namespace tosafuzz::results {

using triage::Finding;

size_t Groups::find(const Finding& finding) const {
  // Match names first: an earlier release may have given the same name, and so the same folder, to another key.
  const auto same = std::ranges::find(heads_ | std::views::drop(known_count_), finding.name, &Finding::name);
  return same != heads_.end() ? same - heads_.begin() : group_of(finding, heads_);
}

bool Groups::has_room_for(size_t index, const Finding& variant) const {
  return index >= known_count_ && (!has_cases(index) || has_room(heads_[index], variant));
}

void Groups::join(size_t index, const Finding& finding) {
  if (index == heads_.size()) heads_.push_back({.name = finding.name, .key = finding.key, .count = 0});
  Finding& group = heads_[index];
  group.count += finding.count;
  group.npus.insert(finding.npus.begin(), finding.npus.end());
  for (const triage::Trigger& trigger : finding.triggers) add_trigger(group, trigger);
}

void Groups::add_case(size_t index, StoredCase added) {
  std::vector<StoredCase> offered = std::exchange(cases_[index], {});
  added.finding.variants.clear();
  offered.push_back(std::move(added));
  std::ranges::stable_sort(offered, {}, [](const StoredCase& each) {
    return std::tuple(triage::sort_key_of(each.finding), each.finding.seed, each.finding.case_number);
  });
  Finding& group = heads_[index];
  Finding best = offered.front().finding;
  std::tie(best.name, best.key, best.triggers, best.count) =
      std::tie(group.name, group.key, group.triggers, group.count);
  best.npus.insert(group.npus.begin(), group.npus.end());
  cases_[index].push_back(std::move(offered.front()));
  for (StoredCase& other : offered | std::views::drop(1)) {
    if (other.finding.variant.empty() || !has_room(best, other.finding)) continue;
    best.variants.push_back({other.finding.variant, other.finding.outcome.kind});
    cases_[index].push_back(std::move(other));
  }
  group = std::move(best);
}

std::vector<std::pair<size_t, size_t>> Groups::join_covered() {
  std::vector<std::pair<size_t, size_t>> joined;
  for (size_t index = heads_.size(); index-- > known_count_;) {
    for (size_t cover = 0; cover < heads_.size() && has_cases(index); ++cover) {
      if ((cover >= known_count_ && !has_cases(cover)) || !covers(heads_[cover].key, heads_[index].key)) continue;
      join(cover, heads_[index]);
      for (StoredCase& each : cases_[index]) {
        if (cover >= known_count_) add_case(cover, std::move(each));
      }
      cases_.erase(index);
      joined.emplace_back(index, cover);
    }
  }
  return joined;
}

std::vector<Finding> Groups::findings() const {
  std::vector<Finding> findings;
  findings.reserve(cases_.size());
  for (const auto& [index, cases] : cases_) findings.push_back(heads_[index]);
  std::ranges::stable_sort(findings, std::greater(), &Finding::count);
  return findings;
}

void Groups::write(size_t index, const std::filesystem::path& root, const std::filesystem::path& folder) const {
  namespace fs = std::filesystem;
  const std::vector<StoredCase>& cases = cases_.at(index);
  for (const StoredCase& each : cases) {
    const bool is_best = &each == cases.data();
    const fs::path from = root / each.folder;
    const fs::path to = is_best ? folder : folder / triage::kVariantsFolder / each.finding.variant;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(from, error)) {
      if (!fs::is_regular_file(entry.symlink_status(error)) || formats::is_unfinished(entry.path())) continue;
      formats::write_file(to / entry.path().filename(), formats::read_file(entry.path()));
    }
    if (!formats::path_exists(to / triage::kFindingFile)) {
      fail(ErrorKind::kBadInput, "{}: the case is gone", from.string());
    }
    Finding finding = is_best ? heads_[index] : each.finding;
    finding.name = heads_[index].name;
    save_finding(to, finding);
  }
}

}  // namespace tosafuzz::results
