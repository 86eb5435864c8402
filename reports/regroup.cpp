#include "reports/regroup.h"

#include <algorithm>

#include "formats/file.h"
#include "formats/json.h"
#include "reports/stored.h"
#include "triage/bug_report.h"

namespace tosafuzz::reports {
namespace {

namespace fs = std::filesystem;
using triage::Finding;

void absorb(FoundGroup& into, FoundGroup other) {
  Finding& group = into.group.head;
  group.count += other.group.head.count;
  group.npus.merge(other.group.head.npus);
  for (const triage::Trigger& trigger : other.group.head.triggers) {
    const auto same = std::ranges::find(group.triggers, trigger.parts, &triage::Trigger::parts);
    if (same == group.triggers.end()) {
      group.triggers.push_back(trigger);
    } else {
      same->met = std::min(same->met, (INT64_MAX >> 1) - trigger.met) + trigger.met;
      same->guilty = std::min(same->guilty, (INT64_MAX >> 1) - trigger.guilty) + trigger.guilty;
    }
  }
  std::ranges::move(other.cases, std::back_inserter(into.cases));
}

void replace_once(std::string& text, std::string_view old, std::string_view now) {
  if (const size_t at = text.find(old); at != std::string::npos && !old.empty()) text.replace(at, old.size(), now);
}

/// Copies the files of one case, under its new name. The first release's command to repeat it named the old folder.
nlohmann::json copy_case(const StoredFinding& stored, const fs::path& from, const fs::path& to,
                         const std::string& name) {
  const Finding& head = stored.head;
  const std::string repeat = triage::repeat_command(head.target);
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(from, error)) {
    if (!fs::is_regular_file(entry.symlink_status(error)) || formats::is_unfinished(entry.path())) continue;
    std::string contents(as_text(formats::read_file(entry.path())));
    if (entry.path().filename() == "README.md") {
      replace_once(contents, "# " + head.name, "# " + name);
      replace_once(contents, printable(stored.json.value("repeat", "")), printable(repeat));
    }
    formats::write_file(to / entry.path().filename(), as_bytes(contents));
  }
  nlohmann::json json = stored.json;
  json.update({{"name", name}, {"repeat", repeat}, {"variants", nlohmann::json::array()}});
  return json;
}

void save_json(const fs::path& folder, const nlohmann::json& json) {
  formats::write_file(folder / triage::kFindingFile, as_bytes(formats::json_text(json)));
}

StoredFinding write_group(FoundGroup& found, const fs::path& staging) {
  std::ranges::stable_sort(found.cases, {}, [](const auto& each) {
    const Finding& head = each.first.head;
    return std::tuple(triage::weakness_of(head), head.seed, head.case_number);
  });
  const Finding& group = found.group.head;
  const auto copy = [&](const std::pair<StoredFinding, fs::path>& each, const fs::path& below) {
    return copy_case(each.first, each.second, staging / below, group.name);
  };
  nlohmann::json json = copy(found.cases.front(), group.name);
  Finding kept = found.cases.front().first.head;
  kept.variants.clear();
  for (const auto& each : std::span(found.cases).subspan(1)) {
    const Finding& head = each.first.head;
    if (head.variant.empty() || !has_room(kept, head)) continue;
    kept.variants.push_back({head.variant, head.outcome.kind});
    json["variants"].push_back({{"name", head.variant}, {"kind", name_of(head.outcome.kind)}});
    const fs::path below = fs::path(group.name) / triage::kVariantsFolder / head.variant;
    save_json(staging / below, copy(each, below));
  }
  json.update({{"key", group.key}, {"count", group.count}, {"npus", group.npus}, {"triggers", group.triggers}});
  save_json(staging / group.name, json);
  return stored_finding(std::move(json));
}

}  // namespace

FoundGroup load_group(StoredFinding group, const fs::path& folder) {
  const auto load = [](const fs::path& place) {
    const fs::path file = place / triage::kFindingFile;
    nlohmann::json stored = load_json(file);
    return std::pair(with_context(file.string(), [&] { return stored_finding(std::move(stored)); }), place);
  };
  // In a killed campaign, the folder may be a step ahead of the summary.
  FoundGroup found{std::move(group), {load(folder)}};
  const std::vector<triage::Variant> variants = found.cases.front().first.head.variants;
  for (const triage::Variant& variant : variants) {
    found.cases.push_back(load(folder / triage::kVariantsFolder / variant.name));
  }
  return found;
}

std::vector<StoredFinding> regroup(std::vector<FoundGroup> found, const fs::path& staging) {
  // A group that covers another has fewer operators, and so is there first.
  std::ranges::stable_sort(found, {}, [](const FoundGroup& each) {
    return std::pair(each.group.head.key.operators.size(), each.group.head.name);
  });
  std::vector<Finding> heads;
  std::vector<FoundGroup> groups;
  for (FoundGroup& each : found) {
    const Finding& head = each.group.head;
    const size_t same = std::ranges::find(heads, head.name, &Finding::name) - heads.begin();
    if (const size_t index = same < heads.size() ? same : group_of(head, heads); index < heads.size()) {
      absorb(groups[index], std::move(each));
    } else {
      heads.push_back(head);
      groups.push_back(std::move(each));
    }
  }
  std::vector<StoredFinding> written;
  written.reserve(groups.size());
  for (FoundGroup& group : groups) written.push_back(write_group(group, staging));
  std::ranges::stable_sort(written, std::greater(), [](const StoredFinding& each) { return each.head.count; });
  return written;
}

}  // namespace tosafuzz::reports
