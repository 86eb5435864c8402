#pragma once

// Known faults are those of earlier campaigns, which come from a store or from the folders that --known names.

#include <nlohmann/json_fwd.hpp>

#include "triage/finding.h"

namespace tosafuzz::results {

/// The result of running a known fault's cases again. When shards disagree, the earliest enumerator wins.
enum class KnownStatus : uint8_t {
  kFails,
  kFixed,
  kNotChecked,  // No target runs the fault's program, or the target now refuses its cases.
};

/// What a run has changed about a known fault. When shards disagree, the earliest enumerator wins.
enum class News : uint8_t {
  kBack,   // A case that had been fixed fails again.
  kWorse,  // A case fails in a way that it has not failed before.
  kFixed,  // The last case that failed now agrees.
  kNone,
};

std::string_view name_of(KnownStatus status);
std::string_view name_of(News news);

/// What a user has noted about a fault in a store.
struct Mark {
  static constexpr auto kStatuses = std::to_array<std::string_view>({"open", "ticketed", "wontfix"});

  std::string status = "open";
  std::string ticket;
  std::string note;

  bool operator==(const Mark&) const = default;
  void serialize(auto& archive) { archive(status, ticket, note); }
};

/// Such as "ticketed, https://example.org/7, since the last merge". It is empty for a fault that nobody has marked.
std::string describe(const Mark& mark);

/// What runs have shown of one of a fault's cases.
struct CaseState {
  /// A hash of the case's graph and inputs, which identifies it wherever its folder is.
  std::string fingerprint;
  bool passes = false;
  /// The ways in which it has failed, besides those of its finding.json.
  triage::Signatures signatures;

  void serialize(auto& archive) { archive(fingerprint, passes, signatures); }
};

/// A known fault as a summary lists it.
struct KnownResult {
  std::string name;
  KnownStatus status = KnownStatus::kNotChecked;
  int64_t count = 0;  // The campaign's failures that counted for this fault.
  int64_t id = 0;     // The fault's id in the store, or 0.
  News news = News::kNone;
  /// For a fault that is back or worse: what was seen, and whether that is only probable.
  std::string detail;
  bool is_probable = false;
  Mark mark;
  /// The cases that pass, or whose state has changed.
  std::vector<CaseState> cases;
  /// The triggers that the campaign has learnt.
  std::vector<triage::Trigger> triggers;

  bool is_bad_news() const { return news == News::kBack || news == News::kWorse; }
  /// Adds another shard's result for the same fault.
  void merge(const KnownResult& other);
  void serialize(auto& archive) { archive(name, status, count, id, news, detail, is_probable, mark, cases, triggers); }
};

struct KnownCase {
  /// Its triggers and signatures are its own, and not those of its variants.
  triage::Finding finding;
  std::filesystem::path folder;
  CaseState state;

  triage::Signatures signatures() const;
  /// The way in which the case itself has most recently begun to fail.
  triage::Signature latest_signature() const;
};

struct KnownFault {
  std::string name;
  int64_t id = 0;
  Mark mark;
  /// The first case represents the fault. A fault of which only a history tells has none.
  std::vector<KnownCase> cases;
  /// Triggers without a case of their own, whose cases reduced to one of the others.
  std::vector<triage::Trigger> triggers;

  /// The program that fails. The fault must have a case.
  std::string_view program() const { return targets::program_of(cases.front().finding.target); }
  bool is_fixed() const;
  bool has_case(std::string_view fingerprint) const;
  /// The fault as a campaign matches failures against it. Cases that pass are left out, unless `with_fixed`.
  triage::Finding as_group(bool with_fixed = false) const;
  /// Takes over what a campaign has shown.
  void apply(const KnownResult& result);
};

/// Reads a finding's folder. Its variants follow its own case. Throws kBadInput.
std::vector<KnownCase> load_known_cases(const std::filesystem::path& folder);

/// The fingerprint of the case in a folder, whose finding has this variant name.
std::string case_fingerprint(const std::filesystem::path& folder, std::string_view variant);

// The from_json() functions throw kBadInput, or the JSON library's exceptions.
void to_json(nlohmann::json& json, const CaseState& state);
void from_json(const nlohmann::json& json, CaseState& state);
void to_json(nlohmann::json& json, const Mark& mark);
void from_json(const nlohmann::json& json, Mark& mark);
void to_json(nlohmann::json& json, const KnownResult& result);
void from_json(const nlohmann::json& json, KnownResult& result);

}  // namespace tosafuzz::results
