#include "tracker/cases.h"

#include "formats/earlier.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/workplace.h"
#include "formats/zip.h"
#include "reports/fault_view.h"
#include "triage/bug_report.h"

namespace tosafuzz::tracker {
namespace {

/// The files of a case, relative to its folder. Its variants are cases of their own.
std::vector<std::filesystem::path> files_of(const results::KnownCase& stored) {
  std::vector<std::filesystem::path> names = formats::files_below(stored.folder);
  std::erase_if(names, [&](const std::filesystem::path& name) {
    const bool is_of_variant = std::distance(name.begin(), name.end()) > 2 && *name.begin() == triage::kVariantsFolder;
    std::error_code error;
    // A link could lead to any file of this machine.
    return is_of_variant || formats::is_unfinished(name) ||
           !is_regular_file(symlink_status(stored.folder / name, error));
  });
  return names;
}

std::string variant_folder_name(const results::KnownCase& stored) {
  const std::string& variant = stored.finding.variant;
  return triage::is_folder_name(variant) ? variant.substr(0, 240) : "case";
}

}  // namespace

bool add_case(Store& store, Fault& fault, const results::KnownCase& added) {
  namespace fs = std::filesystem;
  if (fault.has_case(added.state.fingerprint)) return false;
  fs::path place = fs::path("faults") / std::to_string(fault.id);
  if (!fault.cases.empty()) {
    const fs::path variants = place / triage::kVariantsFolder;
    place = variants / triage::unused_name(variant_folder_name(added), [&](const std::string& name) {
              return std::ranges::count(fault.cases, store.folder() / variants / name, &results::KnownCase::folder) > 0;
            });
  }
  nlohmann::json finding = results::load_json(added.folder / triage::kFindingFile);
  finding.update({{"id", fault.id},
                  {"name", fault.name},
                  {"variants", nlohmann::json::array()},
                  {"triggers", added.finding.triggers},
                  {"signatures", added.finding.signatures}});
  if (!added.finding.minimal.parts.empty()) finding["minimal"] = added.finding.minimal;
  const fs::path staging = formats::fresh_staging_folder(store.folder());
  for (const fs::path& name : files_of(added)) {
    const std::string text = name == triage::kFindingFile
                                 ? formats::json_text(finding)
                                 : std::string(as_text(formats::read_file(added.folder / name)));
    formats::write_file(staging / name, as_bytes(text), formats::Durability::kSynced);
  }
  // What is in the way was left by a writer that died, or belongs to a later state of a database that was restored.
  formats::SetAside(store.folder()).move(place);
  formats::replace_folder(staging, store.folder() / place);
  fault.cases.push_back({added.finding, store.folder() / place, added.state});
  if (fault.cases.size() == 1) {
    store.history().describe(reports::key_for_id(fault.id), reports::brief_of(finding),
                             reports::fault_view_of(store.folder() / place));
  }
  return true;
}

Bytes archive_of(const std::string& name, std::span<const results::KnownCase> cases) {
  std::map<std::string, Bytes> members;
  std::set<std::string> taken;
  for (const results::KnownCase& each : cases) {
    std::filesystem::path place = name;
    if (&each != cases.data()) {
      const std::string variant =
          triage::unused_name(variant_folder_name(each), [&](const std::string& some) { return taken.contains(some); });
      place = place / triage::kVariantsFolder / *taken.insert(variant).first;
    }
    for (const std::filesystem::path& file : files_of(each)) {
      members[place / file] = formats::read_file(each.folder / file);
    }
  }
  return formats::write_zip(members);
}

}  // namespace tosafuzz::tracker
