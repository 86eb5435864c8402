#include "fuzz/groups.h"

#include <algorithm>
#include <ranges>

#include "formats/file.h"
#include "formats/json.h"
#include "formats/workplace.h"
#include "fuzz/checkpoint.h"
#include "reports/run.h"
#include "triage/bug_report.h"
#include "triage/notes.h"

namespace tosafuzz::fuzz {
namespace {

namespace fs = std::filesystem;
using triage::Finding;

constexpr int64_t kMerged = -1;

int64_t bytes_below(const fs::path& folder) {
  int64_t total = 0;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder, error)) {
    if (const uintmax_t size = entry.file_size(error); !error) total += static_cast<int64_t>(size);
  }
  return total;
}

}  // namespace

Groups::Groups(std::vector<KnownFault> known, fs::path out) : known_(std::move(known)), out_(std::move(out)) {
  for (size_t i = 0; i < known_.size(); ++i) {
    if (known_[i].status == KnownFault::Status::kFixed) continue;
    known_index_.push_back(i);
    all_.emplace_back(known_[i].finding).count = 0;
  }
}

nlohmann::json Groups::pack() const {
  nlohmann::json json{
      {"all", triage::pack_findings(all_)}, {"known", nlohmann::json::array()}, {"variants", nlohmann::json::array()}};
  for (const KnownFault& fault : known_) json["known"].push_back({triage::pack_finding(fault.finding), fault.status});
  for (const auto& [index, variants] : variants_) json["variants"].push_back({index, triage::pack_findings(variants)});
  return json;
}

Groups Groups::unpack(const nlohmann::json& packed, fs::path out) {
  std::vector<KnownFault> known;
  for (const nlohmann::json& each : packed.at("known")) {
    known.push_back({triage::unpack_finding(each.at(0)), each.at(1)});
  }
  Groups groups(std::move(known), std::move(out));
  groups.all_ = triage::unpack_findings(packed.at("all"));
  for (const nlohmann::json& each : packed.at("variants")) {
    const size_t index = each.at(0);
    groups.variants_[index] = triage::unpack_findings(each.at(1));
    groups.changed_.insert(index);
  }
  return groups;
}

void Groups::count(size_t index, const std::string& npu) {
  ++all_[index].count;
  if (!npu.empty()) all_[index].npus.insert(npu);
}

fs::path Groups::file_of(const Finding& variant) const {
  return case_store_in(out_) / std::to_string(variant.case_number);
}

bool Groups::takes(size_t index, const Finding& variant) const {
  return index >= known_count() && !variant.name.empty() && has_room(all_[index], variant);
}

size_t Groups::place(const triage::Investigation& investigation) {
  Finding finding = investigation.finding;
  finding.outcome.outputs = {};
  finding.outcome.compiled = Bytes();
  const size_t index = group_of(finding, all_);
  const bool is_new = index == all_.size();
  if (is_new && index - known_count() == kMostNew) return index - 1;
  if (is_new) all_.emplace_back(finding).count = 0;
  for (const triage::Trigger& trigger : finding.triggers) add_trigger(all_[index], trigger);
  if (is_new || takes(index, finding)) {
    write_sealed(file_of(finding), investigation);
    add_variant(index, std::move(finding));
  }
  return index;
}

/// The most convincing variant stands for the group.
void Groups::add_variant(size_t index, Finding variant) {
  std::vector<Finding>& variants = variants_[index];
  variants.push_back(std::move(variant));
  std::ranges::stable_sort(variants, {}, triage::weakness_of);
  Finding& group = all_[index];
  Finding next = variants.front();
  std::tie(next.name, next.key, next.triggers, next.count) =
      std::tie(group.name, group.key, group.triggers, group.count);
  next.npus.insert(group.npus.begin(), group.npus.end());
  for (const Finding& other : variants | std::views::drop(1)) {
    next.variants.push_back({other.variant, other.outcome.kind});
  }
  group = std::move(next);
  changed_.insert(index);
}

fs::path Groups::receipt_for(const fs::path& readme) const {
  return case_store_in(out_) / ("readme-" + reports::fingerprint_of(as_text(formats::read_file(readme))));
}

void Groups::keep_users_files(const fs::path& from, const fs::path& to) const {
  triage::keep_notes(from, to);
  for (const fs::path& name : formats::files_below(from)) {
    if (name.filename() != "README.md" || !triage::is_report_file(name) ||
        formats::path_exists(receipt_for(from / name))) {
      continue;
    }
    triage::keep_note(from / name, (to / name).replace_filename("README.edited.md"));
  }
}

void Groups::write_folder(size_t index) {
  const Finding& group = all_[index];
  const fs::path staging = formats::fresh_staging_folder(out_);
  int64_t kept = 0;
  for (const Finding& variant : variants_[index]) {
    auto [finding, test] = read_sealed(file_of(variant)).get<triage::Investigation>();
    const bool stands_for_group = &variant == variants_[index].data();
    const fs::path below = stands_for_group ? fs::path() : fs::path(triage::kVariantsFolder) / finding.variant;
    finding.name = group.name;
    if (stands_for_group) finding.npus = group.npus;
    save_report(staging / below, finding, test);
    formats::write_file(receipt_for(staging / below / "README.md"), {});
    std::error_code ignored;
    kept += static_cast<int64_t>(fs::file_size(file_of(variant), ignored));
  }
  save_finding(staging, group);
  bytes_[index] = kept + bytes_below(staging);
  keep_users_files(folder_of(group), staging);
  formats::replace_folder(staging, folder_of(group));
}

void Groups::publish() {
  for (size_t index = known_count(); index < all_.size(); ++index) {
    const Finding& group = all_[index];
    if (group.count == kMerged) continue;
    if (changed_.contains(index)) write_folder(index);
    const size_t hash = std::hash<std::string>()(formats::to_cbor(group));
    if (std::exchange(published_[index], hash) != hash && !changed_.contains(index)) {
      save_finding(folder_of(group), group);
    }
  }
  changed_.clear();
}

int64_t Groups::stored_bytes() const {
  int64_t total = 0;
  for (const auto& [index, bytes] : bytes_) total += bytes;
  return total;
}

void Groups::finish() {
  for (size_t index = all_.size(); index-- > known_count();) {
    const Finding& covered = all_[index];
    const auto is_cover = [&](const Finding& other) { return other.count >= 0 && covers(other.key, covered.key); };
    const size_t cover = std::ranges::find_if(all_, is_cover) - all_.begin();
    if (cover == all_.size()) continue;
    keep_users_files(folder_of(covered),
                     cover >= known_count() ? folder_of(all_[cover]) : out_ / "notes" / covered.name);
    all_[cover].count += std::exchange(all_[index].count, kMerged);
    all_[cover].npus.insert(covered.npus.begin(), covered.npus.end());
    for (const triage::Trigger& trigger : covered.triggers) add_trigger(all_[cover], trigger);
    for (const Finding& variant : variants_[index]) {
      if (takes(cover, variant)) add_variant(cover, variant);
    }
  }
  // A report names the NPUs that fail, and so must not depend on when it was last written.
  for (const auto& [index, variants] : variants_) {
    if (all_[index].npus != variants.front().npus) changed_.insert(index);
  }
  publish();
  for (const Finding& group : all_) {
    std::error_code ignored;
    if (group.count == kMerged) fs::remove_all(folder_of(group), ignored);
  }
  std::erase_if(all_, [](const Finding& group) { return group.count == kMerged; });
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
