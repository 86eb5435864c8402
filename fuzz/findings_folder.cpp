#include "fuzz/findings_folder.h"

#include "formats/archive.h"
#include "formats/file.h"
#include "formats/workplace.h"
#include "results/files.h"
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

FindingsFolder::FindingsFolder(fs::path out, std::span<const results::KnownFault> known,
                               std::vector<results::KnownResult> retried)
    : out_(std::move(out)), known_(std::move(retried)) {
  std::vector<triage::Finding> open;
  std::set<std::string> fixed;
  for (size_t i = 0; i < known.size(); ++i) {
    if (known[i].is_fixed()) {
      fixed.insert(known[i].name);
    } else {
      places_.push_back({i, open.emplace_back(known[i].as_group()).triggers.size()});
    }
  }
  own_.groups = results::Groups(std::move(open), std::move(fixed));
}

std::vector<results::KnownResult> FindingsFolder::known() const {
  std::vector<results::KnownResult> known = known_;
  for (size_t index = 0; index < places_.size(); ++index) {
    const triage::Finding& group = groups().all()[index];
    results::KnownResult& result = known[places_[index].result];
    result.count = group.count;
    result.triggers.assign(group.triggers.begin() + static_cast<int64_t>(places_[index].triggers),
                           group.triggers.end());
  }
  return known;
}

int64_t FindingsFolder::new_variant_count() const {
  int64_t count = 0;
  for (const triage::Finding& group : variants_.groups.all()) count += group.count;
  return count;
}

size_t FindingsFolder::place(triage::Investigation investigation) {
  triage::Finding& finding = investigation.finding;
  // A worker leaves a finding unfinished only if it knows a group that has no room for it.
  const size_t index = investigation.group.value_or(groups().find(finding));
  const bool is_known = index < groups().known_count();
  const size_t shelved = is_known ? variants_.groups.named(groups().all()[index].name) : 0;
  const bool has_variants = shelved < variants_.groups.all().size();
  const bool is_new_variant = is_known && is_new_to(groups().all()[index], finding) &&
                              (!has_variants || is_new_to(variants_.groups.all()[shelved], finding));
  finding.count = 0;
  groups().join(index, finding);
  if (is_new_variant && !finding.name.empty()) {
    std::tie(finding.name, finding.id) = std::tie(groups().all()[index].name, groups().all()[index].id);
    finding.variant = triage::unused_name(
        finding.variant.empty() ? "unreduced" : finding.variant,
        [&](const std::string& name) { return has_variants && has_variant(variants_.groups.all()[shelved], name); });
    finding.count = 1;
    variants_.groups.join(shelved, finding);
    keep(variants_, shelved, std::move(investigation));
  } else if (!finding.name.empty() && groups().has_room_for(index, finding)) {
    finding.count = 1;
    keep(own_, index, std::move(investigation));
  }
  return index;
}

void FindingsFolder::keep(Shelf& shelf, size_t index, triage::Investigation investigation) const {
  triage::Finding& finding = investigation.finding;
  const std::string number = std::to_string(finding.case_number);
  const fs::path folder = case_store_in(out_) / number;
  save_report(folder, finding, investigation.test);
  // Sync these files to disk: the next checkpoint refers to them, and may survive a power cut.
  for (const fs::path& name : formats::files_below(folder)) {
    formats::write_file(folder / name, formats::read_file(folder / name), formats::Durability::kSynced);
  }
  finding.outcome.outputs = {};
  finding.outcome.compiled = Bytes();
  shelf.groups.add_case(index, {std::move(finding), number});
  shelf.changed.insert(index);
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
  publish(own_, out_ / results::kFindingsFolder);
  publish(variants_, out_ / results::kNewVariantsFolder);
}

void FindingsFolder::publish(Shelf& shelf, const fs::path& folder) const {
  for (size_t index = 0; index < shelf.groups.all().size(); ++index) {
    if (!shelf.groups.has_cases(index)) continue;
    const triage::Finding& group = shelf.groups.all()[index];
    const size_t hash = std::hash<std::string>()(formats::pack(group));
    if (shelf.changed.contains(index) || !shelf.published.contains(index)) {
      const fs::path staging = formats::fresh_staging_folder(out_);
      shelf.groups.write(index, case_store_in(out_), staging);
      shelf.published[index] = {2 * bytes_below(staging), hash};
      keep_users_files(folder / group.name, staging);
      formats::replace_folder(staging, folder / group.name);
    } else if (std::exchange(shelf.published[index].hash, hash) != hash) {
      save_finding(folder / group.name, group);
    }
  }
  shelf.changed.clear();
}

int64_t FindingsFolder::stored_bytes() const {
  int64_t total = 0;
  for (const Shelf* shelf : {&own_, &variants_}) {
    for (const auto& [index, published] : shelf->published) total += published.bytes;
  }
  return total;
}

}  // namespace tosafuzz::fuzz
