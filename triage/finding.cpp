#include "triage/finding.h"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "formats/json.h"
#include "formats/paths.h"
#include "tosa/text.h"

namespace tosafuzz::triage {
namespace {

constexpr int kU55 = 1;
constexpr int kU85 = 2;
/// Once a group has this many variants, it accepts only those with a new kind of failure.
constexpr size_t kMostVariants = 10;

int family_of(const npu_sim::Npu& npu) { return npu.product == npu_sim::Product::kU85 ? kU85 : kU55; }

/// The mask of NPU families on which a finding fails. Both bits are set for a target without an NPU.
int families_of(const Finding& finding) {
  int families = finding.npus.empty() ? kU55 | kU85 : 0;
  for (const std::string& name : finding.npus) families |= family_of(npu_sim::npu_named(name));
  return families;
}

/// Splits a version into numbers, so that 5.10 sorts after 5.9.
std::vector<int64_t> numbers_in(std::string_view version) {
  std::vector<int64_t> numbers;
  for (const char* next = version.data(); next < version.data() + version.size(); ++next) {
    next = std::from_chars(next, version.data() + version.size(), numbers.emplace_back()).ptr;
  }
  return numbers;
}

Finding finding_from(const nlohmann::json& json) {
  if (const nlohmann::json& format = json.at("format"); format != kFindingFormat) {
    fail(ErrorKind::kBadInput, "it has format {:.40}, but this release reads only {}", format.dump(), kFindingFormat);
  }
  Finding finding{.name = json.at("name"),
                  .key = json.at("key"),
                  .variant = json.value("variant", ""),
                  .target = json.at("target"),
                  .version = json.value("version", ""),
                  .outcome = {.kind = kind_named(json.at("kind").get<std::string>()), .rule = json.value("rule", "")},
                  .npus = json.at("npus"),
                  .triggers = json.at("triggers"),
                  .expected = json.value("expected", false)};
  families_of(finding);  // Throws if an NPU's name is unknown.
  for (const nlohmann::json& variant : json.value("variants", nlohmann::json::array())) {
    finding.variants.push_back({variant.at("name"), kind_named(variant.at("kind").get<std::string>())});
  }
  for (const auto& [version, kind] : json.value("releases", std::map<std::string, std::string>())) {
    finding.releases[version] = kind_named(kind);
  }
  return finding;
}

/// The fields of a finding.json that describe its own case, and not its group.
nlohmann::json case_json(const Finding& finding) {
  nlohmann::json json{{"format", kFindingFormat},
                      {"variant", finding.variant},
                      {"kind", name_of(finding.outcome.kind)},
                      {"rule", finding.outcome.rule},
                      {"version", finding.version},
                      {"target", targets::without_folders(finding.target)},
                      {"stage", finding.outcome.stage},
                      {"detail", formats::without_local_paths(finding.outcome.detail)},
                      {"seed", finding.seed},
                      {"case", finding.case_number},
                      {"operators", finding.operators},
                      {"original_operators", finding.original_operators},
                      {"reduced", finding.reduced},
                      {"releases", nlohmann::json::object()}};
  for (const auto& [version, kind] : finding.releases) json["releases"][version] = name_of(kind);
  if (const std::optional<std::string> release = first_bad_release(finding)) json["first_bad"] = *release;
  add_evidence(json, finding.outcome);
  return json;
}

}  // namespace

std::optional<std::string> first_bad_release(const Finding& finding) {
  std::vector<std::pair<std::string, Kind>> releases(finding.releases.begin(), finding.releases.end());
  std::ranges::sort(releases, {}, [](const auto& release) { return numbers_in(release.first); });
  std::optional<std::string> oldest;
  bool reached = false;
  for (auto release = releases.rbegin(); release != releases.rend(); ++release) {
    reached = reached || release->first == finding.version;
    if (!reached || release->second == Kind::kSkipped) continue;
    if (release->second == Kind::kAgreed) return oldest;
    oldest = release->first;
  }
  return std::nullopt;
}

bool concerns(const Finding& finding, const targets::Target& target) {
  return targets::program_of(finding.target) == target.backend().name &&
         (target.npu() == nullptr || (families_of(finding) & family_of(*target.npu())) != 0);
}

bool has_variant(const Finding& finding, std::string_view name) {
  return finding.variant == name || std::ranges::count(finding.variants, name, &Variant::name) > 0;
}

bool has_variant(const Finding& finding, Kind kind) {
  return finding.outcome.kind == kind || std::ranges::count(finding.variants, kind, &Variant::kind) > 0;
}

bool has_room(const Finding& group, const Finding& variant) {
  return !has_variant(group, variant.variant) &&
         (group.variants.size() < kMostVariants || !has_variant(group, variant.outcome.kind));
}

std::tuple<bool, bool, int64_t> sort_key_of(const Finding& variant) {
  return {!variant.reduced, !variant.outcome.assumptions.empty(), variant.operators};
}

size_t group_of(const Finding& finding, std::span<const Finding> groups) {
  const std::string name = name_for(finding.key);
  auto group = std::ranges::find_if(groups, [&](const Finding& other) { return name_for(other.key) == name; });
  if (group == groups.end()) {
    group = std::ranges::find_if(groups, [&](const Finding& other) { return covers(other.key, finding.key); });
  }
  return group - groups.begin();
}

void add_trigger(Finding& finding, Trigger trigger) {
  if (trigger.parts.empty()) return;
  const auto same =
      std::ranges::find_if(finding.triggers, [&](const Trigger& each) { return each.has_shape_of(trigger); });
  if (same == finding.triggers.end()) return finding.triggers.push_back(std::move(trigger));
  // The counts may come from a file, and must not overflow.
  same->met = std::min(same->met, (INT64_MAX >> 1) - trigger.met) + trigger.met;
  same->guilty = std::min(same->guilty, (INT64_MAX >> 1) - trigger.guilty) + trigger.guilty;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) { return tosa::is_name_character(c) || std::string_view("/:=,+").contains(c); };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

std::string repeat_command(std::string_view target) {
  return "tosafuzz replay . --target " + shell_word(targets::without_folders(target));
}

void to_json(nlohmann::json& json, const Finding& finding) {
  json = finding.stored.empty() ? case_json(finding) : nlohmann::json::parse(finding.stored);
  json.update({{"name", finding.name},
               {"key", finding.key},
               {"variants", nlohmann::json::array()},
               {"npus", finding.npus},
               {"count", finding.count},
               {"triggers", finding.triggers},
               {"repeat", repeat_command(finding.target)}});
  for (const auto& [name, kind] : finding.variants) {
    json["variants"].push_back({{"name", name}, {"kind", name_of(kind)}});
  }
}

Finding parse_finding(std::string_view text) {
  try {
    return finding_from(formats::parse_json(text));
  } catch (const nlohmann::json::exception& error) {
    fail(ErrorKind::kBadInput, "not a finding: {}", formats::without_code(error));
  }
}

}  // namespace tosafuzz::triage
