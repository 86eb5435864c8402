#include "fuzz/findings_folder.h"

#include "formats/archive.h"
#include "formats/file.h"
#include "formats/workplace.h"
#include "results/stored.h"
#include "triage/bug_report.h"
#include "triage/notes.h"

namespace tosafuzz::fuzz {
namespace {

namespace fs = std::filesystem;

/// Returns the private folder of the reduced cases, which has one subfolder for each case number.
fs::path case_store_in(const fs::path& out) { return formats::private_folder_in(out) / "cases"; }

int64_t bytes_below(const fs::path& folder) {
  int64_t total = 0;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder, error)) {
    if (const uintmax_t size = entry.file_size(error); !error) total += static_cast<int64_t>(size);
  }
  return total;
}

}  // namespace

FindingsFolder::FindingsFolder(fs::path out, std::span<const results::KnownFault> known) : out_(std::move(out)) {
  std::vector<triage::Finding> open;
  for (const results::KnownFault& fault : known) {
    known_.push_back({fault.finding.name, fault.status});
    if (fault.status != results::KnownStatus::kFixed) open.emplace_back(fault.finding).count = 0;
  }
  groups_ = results::Groups(std::move(open));
}

std::vector<results::KnownResult> FindingsFolder::known() const {
  std::vector<results::KnownResult> known = known_;
  size_t index = 0;
  for (results::KnownResult& fault : known) {
    if (fault.status != results::KnownStatus::kFixed) fault.count = groups_.all().at(index++).count;
  }
  return known;
}

size_t FindingsFolder::place(triage::Investigation investigation) {
  triage::Finding& finding = investigation.finding;
  const size_t index = groups_.find(finding);
  if (index == groups_.known_count() + kMostNew) return index - 1;
  groups_.join(index, {.name = finding.name, .key = finding.key, .triggers = finding.triggers, .count = 0});
  if (finding.name.empty() || !groups_.has_room_for(index, finding)) return index;

  const std::string number = std::to_string(finding.case_number);
  const fs::path folder = case_store_in(out_) / number;
  save_report(folder, finding, investigation.test);
  // Sync these files to disk: the next checkpoint refers to them, and may survive a power cut.
  for (const fs::path& name : formats::files_below(folder)) {
    formats::write_file(folder / name, formats::read_file(folder / name), formats::Durability::kSynced);
  }
  finding.outcome.outputs = {};
  finding.outcome.compiled = Bytes();
  groups_.add_case(index, {std::move(finding), number});
  changed_.insert(index);
  return index;
}

void FindingsFolder::keep_users_files(const fs::path& from, const fs::path& to) const {
  triage::keep_notes(from, to);
  for (const fs::path& name : formats::files_below(from)) {
    if (name.filename() != "README.md" || !triage::is_report_file(name)) continue;
    const fs::path readme = from / name;
    const auto number = attempt([&] {
      return results::reading("finding", [&] {
        return results::seed_at(results::load_json(readme.parent_path() / triage::kFindingFile), "case");
      });
    });
    if (number && formats::have_same_bytes(readme, case_store_in(out_) / std::to_string(*number) / "README.md")) {
      continue;
    }
    triage::keep_note(readme, (to / name).replace_filename("README.edited.md"));
  }
}

void FindingsFolder::publish() {
  for (size_t index = 0; index < groups_.all().size(); ++index) {
    if (!groups_.has_cases(index)) continue;
    const triage::Finding& group = groups_.all()[index];
    const size_t hash = std::hash<std::string>()(formats::pack(group));
    if (changed_.contains(index) || !published_.contains(index)) {
      const fs::path staging = formats::fresh_staging_folder(out_);
      groups_.write(index, case_store_in(out_), staging);
      published_[index] = {2 * bytes_below(staging), hash};
      keep_users_files(folder_of(index), staging);
      formats::replace_folder(staging, folder_of(index));
    } else if (std::exchange(published_[index].hash, hash) != hash) {
      save_finding(folder_of(index), group);
    }
  }
  changed_.clear();
}

int64_t FindingsFolder::stored_bytes() const {
  int64_t total = 0;
  for (const auto& [index, published] : published_) total += published.bytes;
  return total;
}

void FindingsFolder::finish() {
  const std::vector<std::pair<size_t, size_t>> joined = groups_.join_covered();
  for (const auto& [covered, cover] : joined) {
    keep_users_files(folder_of(covered),
                     cover >= groups_.known_count() ? folder_of(cover) : out_ / "notes" / groups_.all()[covered].name);
    changed_.insert(cover);
  }
  publish();
  std::error_code ignored;
  for (const auto& [covered, cover] : joined) fs::remove_all(folder_of(covered), ignored);
}

}  // namespace tosafuzz::fuzz
