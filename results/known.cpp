#include "results/known.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "formats/file.h"
#include "results/stored.h"
#include "tosa/case.h"
#include "triage/bug_report.h"

namespace tosafuzz::results {
namespace {

constexpr auto kStatusNames = std::to_array<std::string_view>({"fails", "fixed", "not_checked"});
constexpr auto kNewsNames = std::to_array<std::string_view>({"back", "worse", "fixed", "none"});

size_t index_in(std::span<const std::string_view> names, const nlohmann::json& json, std::string_view what) {
  const std::string name = json;
  const size_t index = std::ranges::find(names, name) - names.begin();
  if (index == names.size()) fail(ErrorKind::kBadInput, "'{:.40}' is no {} of a known fault", name, what);
  return index;
}

void add_triggers(std::vector<triage::Trigger>& list, const std::vector<triage::Trigger>& more) {
  for (const triage::Trigger& trigger : more) add_trigger(list, trigger);
}

/// Unlike add_triggers(), this leaves the counts of the triggers in `list` as they are.
void add_missing_triggers(std::vector<triage::Trigger>& list, const std::vector<triage::Trigger>& more) {
  for (const triage::Trigger& trigger : more) {
    const auto is_same = [&](const triage::Trigger& other) { return other.has_shape_of(trigger); };
    if (std::ranges::none_of(list, is_same)) list.push_back(trigger);
  }
}

/// A group's finding.json has the triggers and signatures of all its cases. This leaves each case with its own.
void hand_to_variants(triage::Finding& head, std::span<KnownCase> variants) {
  const auto is_of_variant = [&](const triage::Trigger& trigger) {
    bool is_found = false;
    for (KnownCase& variant : variants) {
      for (triage::Trigger& own : variant.finding.triggers) {
        if (!own.has_shape_of(trigger)) continue;
        own = trigger;
        is_found = true;
      }
    }
    return is_found && !trigger.has_shape_of(head.minimal);
  };
  std::erase_if(head.triggers, is_of_variant);
  std::erase_if(head.signatures, [&](const triage::Signature& each) {
    return each.kind != head.outcome.kind && std::ranges::any_of(variants, [&](const KnownCase& variant) {
             return accounts_for(variant.finding.signatures, each);
           });
  });
}

}  // namespace

std::string_view name_of(KnownStatus status) { return kStatusNames.at(static_cast<size_t>(status)); }

std::string_view name_of(News news) { return kNewsNames.at(static_cast<size_t>(news)); }

std::string describe(const Mark& mark) {
  std::vector<std::string> parts{mark.status == "open" ? "" : mark.status, mark.ticket, mark.note};
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, ", "));
}

void KnownResult::merge(const KnownResult& other) {
  count += other.count;
  // A case passes only if it does on every shard that ran it.
  for (CaseState& own : cases) {
    const bool is_listed = std::ranges::count(other.cases, own.fingerprint, &CaseState::fingerprint) > 0;
    own.passes = own.passes && (is_listed || other.status != KnownStatus::kFails);
  }
  for (const CaseState& theirs : other.cases) {
    auto own = std::ranges::find(cases, theirs.fingerprint, &CaseState::fingerprint);
    if (own == cases.end()) own = cases.insert(own, {theirs.fingerprint, status != KnownStatus::kFails});
    own->passes = own->passes && theirs.passes;
    add_signatures(own->signatures, theirs.signatures);
  }
  status = std::min(status, other.status);
  if (other.news < news) std::tie(news, detail, is_probable) = std::tie(other.news, other.detail, other.is_probable);
  if (news == News::kFixed && status != KnownStatus::kFixed) news = News::kNone;
  add_triggers(triggers, other.triggers);
}

triage::Signatures KnownCase::signatures() const {
  triage::Signatures all = finding.signatures;
  add_signatures(all, state.signatures);
  return all;
}

triage::Signature KnownCase::latest_signature() const {
  if (!state.signatures.empty()) return state.signatures.back();
  const auto own = std::ranges::find(finding.signatures, finding.outcome.kind, &triage::Signature::kind);
  return own != finding.signatures.end() ? *own : triage::Signature{finding.outcome.kind, finding.outcome.rule};
}

bool KnownFault::is_fixed() const {
  return !cases.empty() && std::ranges::all_of(cases, [](const KnownCase& each) { return each.state.passes; });
}

bool KnownFault::has_case(std::string_view fingerprint) const {
  return std::ranges::any_of(cases, [&](const KnownCase& each) { return each.state.fingerprint == fingerprint; });
}

triage::Finding KnownFault::as_group(bool with_fixed) const {
  triage::Finding group{.name = name, .id = id, .count = 0};
  for (const KnownCase& each : cases) {
    if (each.state.passes && !with_fixed) continue;
    const triage::Finding& finding = each.finding;
    if (group.target.empty()) {
      std::tie(group.key, group.target, group.outcome, group.last_good, group.diagnosis) =
          std::tie(finding.key, finding.target, finding.outcome, finding.last_good, finding.diagnosis);
    }
    group.variants.push_back({finding.variant, finding.outcome.kind});
    group.npus.insert(finding.npus.begin(), finding.npus.end());
    group.shapes.insert(finding.shapes.begin(), finding.shapes.end());
    add_signatures(group.signatures, each.signatures());
    add_missing_triggers(group.triggers, finding.triggers);
  }
  // The learnt triggers may be those of a case that has been fixed.
  if (with_fixed || (!cases.empty() && !cases.front().state.passes)) add_triggers(group.triggers, triggers);
  return group;
}

void KnownFault::apply(const KnownResult& result) {
  // A summary of the first release gives only the status of the whole fault.
  const bool has_flipped = result.status == (is_fixed() ? KnownStatus::kFails : KnownStatus::kFixed);
  for (KnownCase& each : cases) {
    const auto state = std::ranges::find(result.cases, each.state.fingerprint, &CaseState::fingerprint);
    if (state != result.cases.end()) {
      each.state.passes = state->passes;
      add_signatures(each.state.signatures, state->signatures);
    } else if (result.cases.empty() && has_flipped) {
      each.state.passes = result.status == KnownStatus::kFixed;
    }
  }
  add_missing_triggers(triggers, result.triggers);
}

std::string case_fingerprint(const std::filesystem::path& folder, std::string_view variant) {
  std::string text(variant);
  for (const std::filesystem::path& file : tosa::files_of_model(folder)) {
    // The description and the expected outputs follow from the rest, and a user may have edited the former.
    if (file.extension() == ".json" || file.filename().string().starts_with("expected")) continue;
    if (formats::path_exists(file)) text += fingerprint_of(as_text(formats::read_file(file)));
  }
  return fingerprint_of(text);
}

std::vector<KnownCase> load_known_cases(const std::filesystem::path& folder) {
  std::vector<KnownCase> cases;
  const auto load = [&](const std::filesystem::path& place) {
    triage::Finding finding = triage::load_finding(place);
    const std::string fingerprint = case_fingerprint(place, finding.variant);
    cases.push_back({std::move(finding), place, {fingerprint}});
  };
  load(folder);
  if (formats::is_folder(folder / triage::kVariantsFolder)) {
    std::ranges::for_each(tosa::find_cases(folder / triage::kVariantsFolder), load);
  }
  hand_to_variants(cases.front().finding, std::span(cases).subspan(1));
  return cases;
}

void to_json(nlohmann::json& json, const CaseState& state) {
  json = {{"case", state.fingerprint}, {"passes", state.passes}};
  if (!state.signatures.empty()) json["signatures"] = state.signatures;
}

void from_json(const nlohmann::json& json, CaseState& state) {
  state = {json.at("case"), json.at("passes"), json.value("signatures", triage::Signatures())};
}

void to_json(nlohmann::json& json, const Mark& mark) {
  json = {{"status", mark.status}, {"ticket", mark.ticket}, {"note", mark.note}};
}

void from_json(const nlohmann::json& json, Mark& mark) {
  mark = {std::string(Mark::kStatuses.at(index_in(Mark::kStatuses, json.at("status"), "mark"))), json.at("ticket"),
          json.at("note")};
}

void to_json(nlohmann::json& json, const KnownResult& result) {
  json = {{"name", result.name},
          {"status", name_of(result.status)},
          {"count", result.count},
          {"news", name_of(result.news)}};
  if (result.id != 0) json["id"] = result.id;
  if (result.is_bad_news()) {
    json.update({{"detail", result.detail}, {"certainty", result.is_probable ? "probable" : "certain"}});
  }
  if (result.mark != Mark()) json["mark"] = result.mark;
  if (!result.cases.empty()) json["cases"] = result.cases;
  if (!result.triggers.empty()) json["triggers"] = result.triggers;
}

void from_json(const nlohmann::json& json, KnownResult& result) {
  const auto status = static_cast<KnownStatus>(index_in(kStatusNames, json.at("status"), "status"));
  const nlohmann::json news = json.value("news", nlohmann::json(status == KnownStatus::kFixed ? "fixed" : "none"));
  result = {json.at("name"),
            status,
            count_at(json, "count"),
            json.contains("id") ? count_at(json, "id") : 0,
            static_cast<News>(index_in(kNewsNames, news, "news")),
            json.value("detail", ""),
            json.value("certainty", "") == "probable",
            json.value("mark", Mark()),
            json.value("cases", std::vector<CaseState>()),
            json.value("triggers", std::vector<triage::Trigger>())};
}

}  // namespace tosafuzz::results
