#include "results/groups.h"

#include <algorithm>
#include <ranges>

#include "formats/file.h"
#include "triage/bug_report.h"

namespace tosafuzz::results {

using triage::Finding;

Groups Groups::unlimited() {
  Groups groups;
  groups.most_variants_ = SIZE_MAX;
  return groups;
}

size_t Groups::find(const Finding& finding) const { return group_of(finding, heads_, known_count_); }

size_t Groups::named(std::string_view name) const {
  return std::ranges::find(heads_, name, &Finding::name) - heads_.begin();
}

bool Groups::has_room_for(size_t index, const Finding& variant) const {
  return index >= known_count_ && (!has_cases(index) || has_room(heads_[index], variant, most_variants_));
}

void Groups::join(size_t index, const Finding& finding) {
  if (index == heads_.size()) {
    const auto is_taken = [&](const std::string& name) { return named(name) < index || other_names_.contains(name); };
    heads_.push_back({.name = triage::unused_name(finding.name, is_taken),
                      .id = finding.id,
                      .key = finding.key,
                      .target = finding.target,
                      .outcome = {.kind = finding.outcome.kind, .rule = finding.outcome.rule},
                      .last_good = finding.last_good,
                      .count = 0});
  }
  add_to_group(heads_[index], finding);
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
  std::tie(best.name, best.id, best.key, best.triggers, best.signatures, best.shapes, best.count) =
      std::tie(group.name, group.id, group.key, group.triggers, group.signatures, group.shapes, group.count);
  best.npus.insert(group.npus.begin(), group.npus.end());
  cases_[index].push_back(std::move(offered.front()));
  for (StoredCase& other : offered | std::views::drop(1)) {
    if (other.finding.variant.empty() || !has_room(best, other.finding, most_variants_)) continue;
    best.variants.push_back({other.finding.variant, other.finding.outcome.kind});
    cases_[index].push_back(std::move(other));
  }
  group = std::move(best);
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
