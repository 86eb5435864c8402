#include "triage/finding.h"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include <ranges>
#include "formats/json.h"
#include "formats/paths.h"
#include "tosa/text.h"
#include "triage/shapes.h"

namespace tosafuzz::triage {
namespace {

constexpr int kU55 = 1;
constexpr int kU85 = 2;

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

Repeats repeats_from(const nlohmann::json& json) {
  const auto count = [&](const char* key) {
    const nlohmann::json& value = json.at(key);
    if (!value.is_number_integer() || value < 0 || value > 1000000) {
      fail(ErrorKind::kBadInput, R"("{}" in "repeats" must be a whole number from 0 to 1000000)", key);
    }
    return value.get<int64_t>();
  };
  return {count("runs"), count("failures"), count("earlier_calls")};
}

/// Reads what tells one fault from another. A finding of the first release lacks it, so it is derived from the rest.
void read_identity(const nlohmann::json& json, Finding& finding) {
  if (json.contains("repeats")) finding.outcome.repeats = repeats_from(json["repeats"]);
  if (json.contains("last_good")) {
    finding.last_good = {json["last_good"].at("build"), kind_named(json["last_good"].at("kind").get<std::string>())};
  }
  if (json.contains("baseline")) {
    const nlohmann::json& baseline = json["baseline"];
    finding.outcome.baseline = {baseline.at("target"), baseline.at("version"), baseline.at("costs")};
    if (std::ranges::any_of(finding.outcome.baseline.costs, [](const auto& cost) { return cost.second < 0; })) {
      fail(ErrorKind::kBadInput, "a cost of the baseline is negative");
    }
  }
  finding.build = json.value("build", "");
  finding.shapes = json.value("shapes", finding.shapes);
  finding.signatures = json.value("signatures", Signatures());
  if (finding.signatures.empty()) {
    finding.signatures = {signature_of({.kind = finding.outcome.kind,
                                        .detail = json.value("detail", ""),
                                        .rule = finding.outcome.rule,
                                        .is_off_by_one = finding.key.ending == kRoundingEnding})};
  }
  if (json.contains("minimal")) {
    finding.minimal = json["minimal"];
  } else if (!finding.triggers.empty()) {
    finding.minimal = std::ranges::min(finding.triggers, {}, [](const Trigger& each) { return each.parts.size(); });
  }
}

void read_code_evidence(const nlohmann::json& json, Finding& finding) {
  finding.outcome.code.frames = frames_from(json.value("frames", nlohmann::json::array()));
  finding.outcome.code.caught_by = json.value("caught_by", "");
  finding.diagnosis.functions = frames_from(json.value("functions", nlohmann::json::array()));
  if (!json.contains("ordinary")) return;
  const nlohmann::json& run = json["ordinary"];
  finding.outcome.ordinary = {kind_named(run.at("kind").get<std::string>()), run.at("rule"), run.at("detail")};
}

/// Whether one shape rule fits both.
bool share_rule(const Finding& a, const Finding& b) {
  return std::ranges::find_first_of(a.shapes, b.shapes) != a.shapes.end();
}

bool share_crash(const Finding& finding, const Finding& group) {
  return std::ranges::any_of(finding.signatures,
                             [&](const Signature& each) { return is_same_crash(group.signatures, each); });
}

/// How many of the first `count` likely functions of each are also among those of the other.
int64_t common_functions(const Finding& a, const Finding& b, int64_t count) {
  return std::ranges::count_if(a.diagnosis.functions | std::views::take(count), [&](const targets::Frame& frame) {
    return std::ranges::count(b.diagnosis.functions | std::views::take(count), frame.function,
                              &targets::Frame::function) > 0;
  });
}

/// One function can hold a dozen faults, as Vela's FuseRescale does, so nearly the whole list must agree.
bool point_to_same_code(const Finding& a, const Finding& b) {
  return common_functions(a, b, 5) == 5 && common_functions(a, b, 10) >= 9 &&
         a.diagnosis.functions.front() == b.diagnosis.functions.front();
}

bool point_to_other_code(const Finding& a, const Finding& b) {
  return !a.diagnosis.functions.empty() && !b.diagnosis.functions.empty() && common_functions(a, b, 10) == 0;
}

/// Whether an earlier build shows that the two have different causes: it is right on one of them, and not on the other.
bool have_other_origins(const Finding& finding, const Finding& group, bool is_known) {
  // Failures without a reduced case cannot be told apart, whatever their origins.
  if (finding.triggers.empty()) return false;
  const bool is_regression = finding.last_good.kind == Kind::kAgreed;
  if (is_known && finding.last_good.build != group.last_good.build) return is_regression;
  return finding.last_good.build == group.last_good.build && is_regression != (group.last_good.kind == Kind::kAgreed);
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
  read_code_evidence(json, finding);
  read_identity(json, finding);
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
  if (!finding.minimal.parts.empty()) json["minimal"] = finding.minimal;
  if (!finding.build.empty()) json["build"] = finding.build;
  if (const auto& [build, kind] = finding.last_good; !build.empty()) {
    json["last_good"] = {{"build", build}, {"kind", name_of(kind)}};
  }
  if (!finding.shapes.empty()) json["shapes"] = finding.shapes;
  if (!finding.diagnosis.passes.empty()) json["passes"] = finding.diagnosis.passes;
  if (!finding.diagnosis.functions.empty()) json["functions"] = frames_json(finding.diagnosis.functions);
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

Signatures signatures_on(const Finding& finding, const std::string& version) {
  auto nearest = finding.releases.find(version);
  if (nearest == finding.releases.end() && !version.empty() && !finding.releases.empty()) {
    const auto distance = [&](const auto& release) {
      std::vector<int64_t> numbers = numbers_in(release.first);
      const bool is_later = numbers > numbers_in(version);
      for (int64_t& number : numbers) number = is_later ? number : ~number;
      return std::pair(is_later, numbers);
    };
    nearest = std::ranges::min_element(finding.releases, {}, distance);
  }
  if (nearest == finding.releases.end() || nearest->first == finding.version) return finding.signatures;
  if (!Outcome{nearest->second}.failed()) return {};
  // Only the kind is recorded for another release.
  Signatures signatures{{nearest->second}};
  for (const Signature& each : finding.signatures) add_signatures(signatures, {{each.kind}});
  return signatures;
}

std::string origin_of(const Finding& finding) {
  const auto& [build, kind] = finding.last_good;
  if (build.empty()) return {};
  if (kind == Kind::kAgreed) return fmt::format("a regression: the build {} is right", build);
  if (kind == Kind::kSkipped) return fmt::format("the build {} does not run the case", build);
  return fmt::format("an old fault: the build {} fails too", build);
}

bool concerns(const Finding& finding, const targets::Target& target) {
  if (targets::program_of(finding.target) != target.backend().name) return false;
  // A campaign asks this of every finding for every case, and most findings have many NPUs.
  const auto is_akin = [&](const std::string& name) {
    return family_of(npu_sim::npu_named(name)) == family_of(*target.npu());
  };
  return target.npu() == nullptr || finding.npus.empty() || is_akin(*finding.npus.rbegin()) ||
         std::ranges::any_of(finding.npus, is_akin);
}

bool has_variant(const Finding& finding, std::string_view name) {
  return finding.variant == name || std::ranges::count(finding.variants, name, &Variant::name) > 0;
}

bool has_variant(const Finding& finding, Kind kind) {
  return finding.outcome.kind == kind || std::ranges::count(finding.variants, kind, &Variant::kind) > 0;
}

bool has_room(const Finding& group, const Finding& variant, size_t most_variants) {
  return !has_variant(group, variant.variant) &&
         (group.variants.size() < most_variants || !has_variant(group, variant.outcome.kind));
}

bool is_new_to(const Finding& group, const Finding& variant) {
  const auto is_seen = [&](const Signature& each) { return accounts_for(group.signatures, each); };
  if (!std::ranges::all_of(variant.signatures, is_seen)) return true;
  if (variant.triggers.empty()) return !has_variant(group, variant.variant);
  return std::ranges::none_of(group.triggers,
                              [&](const Trigger& each) { return each.has_shape_of(variant.triggers.front()); });
}

std::tuple<bool, bool, int64_t> sort_key_of(const Finding& variant) {
  return {!variant.reduced, !variant.outcome.assumptions.empty(), variant.operators};
}

bool belongs_to(const Finding& finding, const Finding& group, bool is_known) {
  if (targets::program_of(finding.target) != targets::program_of(group.target) ||
      have_other_origins(finding, group, is_known)) {
    return false;
  }
  if (!finding.key.pass.empty() || !group.key.pass.empty()) {
    return finding.key == group.key &&
           std::ranges::none_of(finding.signatures, [&](auto& each) { return contradicts(group.signatures, each); });
  }
  if (share_rule(finding, group) || share_crash(finding, group)) return true;
  const auto has_same_needs = [&] {
    if (finding.triggers.empty()) return name_for(finding.key) == name_for(group.key);
    // A fault that needs rare values can seem to need the width that it was met with. So within one campaign, the
    // widths alone do not make two faults of cases that fail in the very same way.
    const auto is_of = [](const Finding& some) {
      return [&](const Signature& each) { return accounts_for(some.signatures, each); };
    };
    const bool takes_any_width = !is_known && std::ranges::all_of(finding.signatures, is_of(group)) &&
                                 std::ranges::all_of(group.signatures, is_of(finding));
    return std::ranges::find_first_of(group.triggers, finding.triggers, [&](const Trigger& a, const Trigger& b) {
             return a.has_needs_of(b, takes_any_width);
           }) != group.triggers.end();
  };
  if (point_to_other_code(finding, group)) return false;
  if (!has_same_needs() && (is_known || !point_to_same_code(finding, group))) return false;
  const bool takes_any_kind =
      !is_known && finding.key.ending == group.key.ending && symptom_of(finding.outcome) == symptom_of(group.outcome);
  return std::ranges::all_of(finding.signatures, [&](const Signature& each) {
    return accounts_for(group.signatures, each) || (takes_any_kind && !contradicts(group.signatures, each));
  });
}

size_t group_of(const Finding& finding, std::span<const Finding> groups, size_t known_count) {
  // A shape rule says more than a stack, since one assertion can guard against several causes. Both say more than a
  // trigger that two groups happen to have in common.
  const auto rank_of = [&](const Finding& group) {
    return share_rule(finding, group) ? 0 : share_crash(finding, group) ? 1 : 2;
  };
  for (const int rank : {0, 1, 2}) {
    for (size_t i = 0; i < groups.size(); ++i) {
      if (rank_of(groups[i]) == rank && belongs_to(finding, groups[i], i < known_count)) return i;
    }
  }
  return groups.size();
}

void add_to_group(Finding& group, const Finding& finding) {
  group.count += finding.count;
  group.npus.insert(finding.npus.begin(), finding.npus.end());
  group.shapes.insert(finding.shapes.begin(), finding.shapes.end());
  add_signatures(group.signatures, finding.signatures);
  for (const Trigger& trigger : finding.triggers) add_trigger(group.triggers, trigger);
}

std::optional<Key> apply_shape_rules(Finding& finding, const targets::Target& target) {
  finding.shapes.clear();
  if (finding.minimal.parts.empty() || target.npu() == nullptr) return std::nullopt;
  // The rules describe the ordinary build, in which the fault behind an assertion shows in another way, or not at all.
  const bool is_caught = !finding.outcome.code.caught_by.empty();
  const Outcome seen = is_caught ? ordinary_outcome(finding.outcome)
                                 : Outcome{.kind = finding.outcome.kind, .rule = finding.outcome.rule};
  if (!seen.failed() || needs_baseline(seen.kind)) return std::nullopt;
  const std::string ending = finding.key.ending == kRoundingEnding ? finding.key.ending : symptom_of(seen);
  std::optional<Key> key =
      shape_rules_of(target).key_for(finding.minimal, target.name(), family_of(*target.npu()) == kU85 ? "u85" : "u55",
                                     ending, is_caught ? Signatures{signature_of(seen)} : finding.signatures);
  if (!key) return std::nullopt;
  if (const Dialect& dialect = *finding.minimal.dialect; &dialect != &graph_dialect()) {
    key->family += fmt::format("-{}", dialect.format.name);
  }
  finding.shapes.insert(name_for(*key));
  return key;
}

void add_trigger(std::vector<Trigger>& triggers, Trigger trigger) {
  if (trigger.parts.empty()) return;
  const auto same = std::ranges::find_if(triggers, [&](const Trigger& each) { return each.has_shape_of(trigger); });
  if (same == triggers.end()) return triggers.push_back(std::move(trigger));
  for (size_t i = 0; i < trigger.parts.size(); ++i) same->parts[i].passes_as &= trigger.parts[i].passes_as;
  same->is_fragile = same->is_fragile && trigger.is_fragile;
  // The counts may come from a file, and must not overflow.
  same->met = std::min(same->met, (INT64_MAX >> 1) - trigger.met) + trigger.met;
  same->guilty = std::min(same->guilty, (INT64_MAX >> 1) - trigger.guilty) + trigger.guilty;
}

bool is_folder_name(std::string_view name) {
  return !name.empty() && name.size() <= 255 && name.front() != '.' &&
         std::ranges::all_of(name, tosa::is_name_character);
}

std::string unused_name(const std::string& name, const std::function<bool(const std::string&)>& is_taken) {
  std::string unused = name;
  for (int number = 2; is_taken(unused); ++number) unused = fmt::format("{}-{}", name, number);
  return unused;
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
               {"signatures", finding.signatures},
               {"repeat", repeat_command(finding.target)}});
  if (finding.id != 0) json["id"] = finding.id;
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
