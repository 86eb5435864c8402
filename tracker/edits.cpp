#include "tracker/edits.h"

#include <algorithm>

#include <ranges>
#include "tracker/cases.h"

namespace tosafuzz::tracker {

void rename_fault(Store& store, Fault& fault, const std::string& name) {
  // A name of digits alone would be taken for an id.
  if (!triage::is_folder_name(name) || name.find_first_not_of("0123456789") == std::string::npos) {
    fail(ErrorKind::kBadInput, "'{:.80}' cannot be a fault's name; use letters, digits, '-', '_' and '.'", name);
  }
  if (const Fault* other = store.with_name(name); other != nullptr && other != &fault) {
    fail(ErrorKind::kBadInput, "fault {} has or had the name '{}'", other->id, name);
  }
  fault.aliases.push_back(std::exchange(fault.name, name));
  std::erase(fault.aliases, name);
}

void merge_faults(Store& store, Fault& fault, Fault& other) {
  if (&fault == &other) return;
  if (!fault.cases.empty() && !other.cases.empty() && fault.program() != other.program()) {
    fail(ErrorKind::kBadInput, "faults {} and {} are of different programs", fault.id, other.id);
  }
  for (const results::KnownCase& each : std::exchange(other.cases, {})) add_case(store, fault, each);
  fault.apply({.triggers = std::exchange(other.triggers, {})});
  fault.aliases.push_back(other.name);
  fault.aliases.insert(fault.aliases.end(), other.aliases.begin(), other.aliases.end());
  if (fault.mark == results::Mark()) {
    fault.mark = other.mark;
  } else if (other.mark != results::Mark() && other.mark != fault.mark) {
    fault.mark.note += fmt::format("{}#{} was {}", fault.mark.note.empty() ? "" : "; ", other.id, describe(other.mark));
  }
  other.merged_into = fault.id;
  store.history().merge_faults(reports::key_for_id(other.id), reports::key_for_id(fault.id));
}

Fault& split_fault(Store& store, Fault& fault, std::span<const std::string> variants,
                   std::vector<std::filesystem::path>& obsolete) {
  std::vector<results::KnownCase> moved;
  for (const std::string& name : variants) {
    const auto found = std::ranges::find_if(fault.cases | std::views::drop(1), [&](const results::KnownCase& each) {
      return each.folder.filename() == name;
    });
    if (found == fault.cases.end()) {
      fail(ErrorKind::kBadInput, "fault {} has no variant '{}'; 'faults show {}' lists them", fault.id, name, fault.id);
    }
    moved.push_back(*found);
    obsolete.push_back(found->folder);
    fault.cases.erase(found);
  }
  // Nothing says which of the two a learnt trigger belongs to.
  fault.triggers.clear();
  const std::string name = name_for(moved.front().finding.key);
  if (name != fault.name) std::erase(fault.aliases, name);
  Fault& added = store.add_fault(name);
  added.as_of = fault.as_of;
  for (const results::KnownCase& each : moved) add_case(store, added, each);
  return added;
}

}  // namespace tosafuzz::tracker
