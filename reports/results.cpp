#include "reports/results.h"

#include <algorithm>
#include <charconv>

#include "formats/json.h"
#include "reports/run.h"
#include "reports/stored.h"
#include "tosa/text.h"

namespace tosafuzz::reports {
namespace {

using Json = nlohmann::json;

constexpr size_t kLongestName = 255;

uint64_t seed_at(const Json& owner, const char* key) {
  const Json value = owner.value(key, Json(0U));
  if (!value.is_number_unsigned()) fail(ErrorKind::kBadInput, "\"{}\" must be a whole number, and not negative", key);
  return value;
}

Counts counts_at(const Json& owner, const char* key) {
  Counts counts;
  int64_t room = kLargestCount;
  for (const auto& [name, value] : members_at(owner, key)) room -= counts[name] = count_in(value, key, room);
  return counts;
}

void check_folder_name(const std::string& name) {
  if (name.empty() || name.size() > kLongestName || name.front() == '.' ||
      !std::ranges::all_of(name, tosa::is_name_character)) {
    fail(ErrorKind::kBadInput, "'{:.80}' cannot be the name of a finding's folder", name);
  }
}

StageCounts stage_from(const Json& stored) {
  StageCounts stage{count_at(stored, "cases"), {}, counts_at(stored, "stopped_because")};
  for (const auto& [text, count] : counts_at(stored, "by_operators")) {
    int64_t operators = 0;
    std::from_chars(text.data(), text.data() + text.size(), operators);
    if (operators < 0 || std::to_string(operators) != text) {
      fail(ErrorKind::kBadInput, "\"by_operators\" has the key '{:.40}', which is no number", text);
    }
    stage.by_operators[operators] = count;
  }
  return stage;
}

ShardResult shard_from(const Json& stored) {
  ShardResult shard{stored.at("campaign"),     seed_at(stored, "seed"),
                    count_at(stored, "shard"), count_at(stored, "of", kMostShards),
                    count_at(stored, "cases"), stored.at("digest"),
                    stored.at("interrupted"),  stored.at("targets")};
  shard.releases = stored.value("releases", shard.releases);
  shard.installation = stored.value("installation", "");
  if (shard.count == 0 || shard.index > shard.count) {
    fail(ErrorKind::kBadInput, "there is no shard {} of {}", shard.index, shard.count);
  }
  return shard;
}

Results results_from(const Json& stored) {
  check_format(stored, kSummaryFormat);
  Results results{.targets = stored.at("targets"),
                  .cases = count_at(stored, "cases"),
                  .compared = count_at(stored, "compared", count_at(stored, "cases")),
                  .seconds = figure_at(stored, "seconds"),
                  .skipped = counts_at(stored, "skipped"),
                  .failed = counts_at(stored, "failed"),
                  .missing = stored.value("missing", std::vector<std::string>()),
                  .superseded = stored.value("superseded", std::vector<std::string>()),
                  .is_merged = stored.contains("missing"),
                  .probable_fails = stored.at("fail_on") != "certain"};
  for (const Json& shard : list_at(stored, "shards")) results.shards.push_back(shard_from(shard));
  if (results.shards.empty()) fail(ErrorKind::kBadInput, "\"shards\" is empty");
  for (const auto& [name, stage] : members_at(stored, "stages")) results.stages[name] = stage_from(stage);
  for (const Json& finding : list_at(stored, "findings")) results.findings.push_back(stored_finding(finding));
  for (const Json& known : list_at(stored, "known")) {
    results.known.push_back({known.at("name"), known.at("status"), count_at(known, "count")});
  }
  return results;
}

}  // namespace

int64_t StageCounts::median_operators() const {
  int64_t seen = 0;
  for (const auto& [operators, count] : by_operators) {
    seen += count;
    if (2 * seen >= cases) return operators;
  }
  return 0;
}

Json stages_json(const std::map<std::string, StageCounts>& stages) {
  Json result = Json::object();
  for (const auto& [name, stage] : stages) {
    Counts sizes;
    for (const auto& [operators, count] : stage.by_operators) sizes[std::to_string(operators)] = count;
    result[name] = {{"cases", stage.cases},
                    {"median_operators", stage.median_operators()},
                    {"by_operators", sizes},
                    {"stopped_because", stage.stopped_because}};
  }
  return result;
}

void ShardResult::hide_folders() {
  const std::vector<std::string> whole = targets;
  std::ranges::transform(whole, targets.begin(), targets::without_folders);
  if (targets != whole) installation = fingerprint_of(formats::compact_text(whole));
}

std::vector<std::string> ShardResult::programs() const {
  std::vector<std::string> list = targets;
  if (!installation.empty()) list.push_back(installation);
  return list;
}

void to_json(Json& json, const ShardResult& shard) {
  json = {{"campaign", shard.campaign},
          {"seed", shard.seed},
          {"shard", shard.index},
          {"of", shard.count},
          {"cases", shard.cases},
          {"digest", shard.digest},
          {"interrupted", shard.interrupted},
          {"targets", shard.targets},
          {"releases", shard.releases}};
  if (!shard.installation.empty()) json["installation"] = shard.installation;
}

StoredFinding stored_finding(Json json) {
  return reading("finding", [&] {
    triage::Finding head = triage::parse_finding(formats::json_text(json));
    check_folder_name(head.name);
    if (!head.variant.empty()) check_folder_name(head.variant);
    for (const triage::Variant& variant : head.variants) check_folder_name(variant.name);
    head.count = count_at(json, "count");
    head.operators = count_at(json, "operators");
    head.seed = seed_at(json, "seed");
    head.case_number = seed_at(json, "case");
    head.reduced = json.at("reduced");
    if (!json.at("repeat").is_string()) fail(ErrorKind::kBadInput, "\"repeat\" must be a string");
    head.outcome.detail = json.at("detail");
    head.outcome.assumptions = json.at("rests_on");
    return StoredFinding{std::move(head), std::move(json)};
  });
}

Results parse_results(std::string_view text) {
  const Json stored = formats::parse_json(text);
  return reading("summary", [&] { return results_from(stored); });
}

}  // namespace tosafuzz::reports
