#include "results/summary.h"

#include <algorithm>
#include <charconv>

#include "formats/file.h"
#include "formats/noise.h"

namespace tosafuzz::results {
namespace {

using Json = nlohmann::json;

void add(int64_t& total, int64_t part) { total += part; }
void add(StageCounts& total, const StageCounts& part);
template <class Key, class Count>
void add(std::map<Key, Count>& total, const std::map<Key, Count>& part) {
  for (const auto& [key, count] : part) add(total[key], count);
}
void add(StageCounts& total, const StageCounts& part) {
  add(total.cases, part.cases);
  add(total.by_operators, part.by_operators);
  add(total.stopped_because, part.stopped_because);
}

void read_count(const Json& owner, const char* key, int64_t& count) { count = count_at(owner, key); }

void read_count(const Json& owner, const char* key, NamedCounts& counts) {
  int64_t room = kLargestCount;
  for (const auto& [name, value] : members_at(owner, key)) room -= counts[name] = count_in(value, key, room);
}

void read_count(const Json& owner, const char* key, std::map<std::string, StageCounts>& stages) {
  for (const auto& [name, stored] : members_at(owner, key)) {
    StageCounts& stage = stages[name];
    NamedCounts sizes;
    read_count(stored, "cases", stage.cases);
    read_count(stored, "stopped_because", stage.stopped_because);
    read_count(stored, "by_operators", sizes);
    for (const auto& [text, count] : sizes) {
      int64_t operators = 0;
      std::from_chars(text.data(), text.data() + text.size(), operators);
      if (operators < 0 || std::to_string(operators) != text) {
        fail(ErrorKind::kBadInput, "\"by_operators\" has the key '{:.40}', which is no number", text);
      }
      stage.by_operators[operators] = count;
    }
  }
}

void check_folder_name(const std::string& name) {
  if (!triage::is_folder_name(name)) {
    fail(ErrorKind::kBadInput, "'{:.80}' cannot be the name of a finding's folder", name);
  }
}

Shard shard_from(const Json& stored) {
  Shard shard{stored.at("campaign"),     seed_at(stored, "seed"),
              count_at(stored, "shard"), count_at(stored, "of", kMostShards),
              count_at(stored, "cases"), stored.at("digest"),
              stored.at("interrupted"),  stored.at("targets")};
  shard.releases = stored.value("releases", shard.releases);
  shard.builds = stored.value("builds", shard.builds);
  shard.installation = stored.value("installation", "");
  if (shard.count == 0 || shard.index > shard.count) {
    fail(ErrorKind::kBadInput, "there is no shard {} of {}", shard.index, shard.count);
  }
  return shard;
}

Summary summary_from(const Json& stored) {
  check_format(stored, kSummaryFormat);
  Summary summary{{}, {}, stored.at("targets"), figure_at(stored, "seconds"), stored.at("fail_on") != "certain"};
  // A summary that an earlier release wrote lacks the counts that were added since.
  const auto read_if_there = [&](const char* key, auto& count) {
    if (stored.contains(key)) read_count(stored, key, count);
  };
  for_each_count(read_if_there, summary);
  count_at(stored, "compared", count_at(stored, "cases"));
  summary.is_merged = stored.contains("missing");
  summary.missing = stored.value("missing", summary.missing);
  summary.superseded = stored.value("superseded", summary.superseded);
  for (const Json& shard : list_at(stored, "shards")) summary.shards.push_back(shard_from(shard));
  if (summary.shards.empty()) fail(ErrorKind::kBadInput, "\"shards\" is empty");
  for (const Json& finding : list_at(stored, "findings")) summary.findings.push_back(stored_finding(finding));
  for (const Json& known : list_at(stored, "known")) summary.known.push_back(known);
  if (stored.contains("new_variants")) {
    for (const Json& each : list_at(stored, "new_variants")) summary.new_variants.push_back(stored_finding(each));
  }
  return summary;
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

// NOLINTNEXTLINE(misc-use-internal-linkage): the JSON library finds it by the type's namespace.
void to_json(Json& json, const StageCounts& stage) {
  NamedCounts sizes;
  for (const auto& [operators, count] : stage.by_operators) sizes[std::to_string(operators)] = count;
  json = {{"cases", stage.cases},
          {"median_operators", stage.median_operators()},
          {"by_operators", sizes},
          {"stopped_because", stage.stopped_because}};
}

int64_t Counts::failures() const {
  int64_t total = 0;
  for (const auto& [kind, count] : failed) total += count;
  return total;
}

void Shard::hide_folders() {
  const std::vector<std::string> whole = targets;
  std::ranges::transform(whole, targets.begin(), targets::without_folders);
  if (targets != whole) installation = fingerprint_of(formats::compact_text(whole));
}

std::vector<std::string> Shard::programs() const {
  std::vector<std::string> list = targets;
  if (!installation.empty()) list.push_back(installation);
  return list;
}

void Summary::merge(const Summary& other) {
  const bool is_total_known = (shards.empty() || timing.total > 0) && other.timing.total > 0;
  timing = {std::max(timing.ended, other.timing.ended), is_total_known ? timing.total + other.timing.total : 0};
  for_each_count([](const char* /*key*/, auto& total, const auto& part) { add(total, part); }, *this, other);
  shards.insert(shards.end(), other.shards.begin(), other.shards.end());
  for (const std::string& target : other.targets) {
    if (std::ranges::count(targets, target) == 0) targets.push_back(target);
  }
  seconds = std::max(seconds, other.seconds);
  probable_fails = probable_fails || other.probable_fails;
  is_merged = true;
  merge_coverage(coverage, other.coverage);
  std::map<std::string, size_t> places;
  for (size_t i = 0; i < known.size(); ++i) places.emplace(known[i].name, i);
  for (const KnownResult& fault : other.known) {
    const auto [place, is_new] = places.emplace(fault.name, known.size());
    is_new ? known.push_back(fault) : known[place->second].merge(fault);
  }
}

bool Summary::interrupted() const { return std::ranges::any_of(shards, &Shard::interrupted); }

uint64_t Summary::seed() const { return std::ranges::min_element(shards, {}, &Shard::seed)->seed; }

std::string Summary::digest() const {
  if (shards.size() == 1) return shards.front().digest;
  uint64_t hash = 0;
  for (const Shard& shard : shards) hash = formats::derive_seed(hash, std::strtoull(shard.digest.c_str(), nullptr, 16));
  return fmt::format("{:016x}", hash);
}

void to_json(Json& json, const Summary& summary) {
  json = {{"format", kSummaryFormat},
          {"seed", summary.seed()},
          {"targets", summary.targets},
          {"seconds", summary.seconds},
          {"interrupted", summary.interrupted()},
          {"digest", summary.digest()},
          {"fail_on", summary.probable_fails ? "probable" : "certain"},
          {"coverage", coverage_json(summary.coverage, /*with_lists=*/false)},
          {"findings", summary.findings},
          {"new_variants", summary.new_variants},
          {"known", summary.known}};
  for_each_count([&](const char* key, const auto& count) { json[key] = count; }, summary);
  if (summary.is_merged) json.update({{"missing", summary.missing}, {"superseded", summary.superseded}});
  for (const Shard& shard : summary.shards) {
    Json& entry = json["shards"].emplace_back(Json{{"campaign", shard.campaign},
                                                   {"seed", shard.seed},
                                                   {"shard", shard.index},
                                                   {"of", shard.count},
                                                   {"cases", shard.cases},
                                                   {"digest", shard.digest},
                                                   {"interrupted", shard.interrupted},
                                                   {"targets", shard.targets},
                                                   {"releases", shard.releases}});
    if (!shard.builds.empty()) entry["builds"] = shard.builds;
    if (!shard.installation.empty()) entry["installation"] = shard.installation;
  }
}

triage::Finding stored_finding(const Json& json) {
  return reading("finding", [&] {
    const std::string text = formats::compact_text(json);
    triage::Finding finding = triage::parse_finding(text);
    finding.stored = text;
    check_folder_name(finding.name);
    if (!finding.variant.empty()) check_folder_name(finding.variant);
    for (const triage::Variant& variant : finding.variants) check_folder_name(variant.name);
    finding.count = count_at(json, "count");
    if (json.contains("id")) finding.id = count_at(json, "id");
    finding.operators = count_at(json, "operators");
    finding.seed = seed_at(json, "seed");
    finding.case_number = seed_at(json, "case");
    finding.reduced = json.at("reduced");
    if (!json.at("repeat").is_string()) fail(ErrorKind::kBadInput, "\"repeat\" must be a string");
    finding.outcome.detail = json.at("detail");
    finding.outcome.assumptions = json.at("rests_on");
    return finding;
  });
}

Summary parse_summary(std::string_view text) {
  const Json stored = formats::parse_json(text);
  return reading("summary", [&] { return summary_from(stored); });
}

Summary load_summary(const std::filesystem::path& folder) {
  const Bytes text = formats::read_file(folder / kSummaryFile);
  return with_context((folder / kSummaryFile).string(), [&] { return parse_summary(as_text(text)); });
}

void save_summary(const std::filesystem::path& out, const Summary& summary) {
  save_json(out / "coverage.json",
            {{"format", kSummaryFormat}, {"coverage", coverage_json(summary.coverage, /*with_lists=*/true)}});
  save_timing(out, summary.timing, summary.is_merged);
  save_json(out / kSummaryFile, summary);
}

}  // namespace tosafuzz::results
