#include "results/coverage.h"

#include <set>

#include "formats/file.h"
#include "results/stored.h"

namespace tosafuzz::results {
namespace {

Coverage coverage_from(const nlohmann::json& stored) {
  check_format(stored, kSummaryFormat);
  Coverage coverage;
  for (const auto& [program, kinds] : members_at(stored, "coverage")) {
    for (const auto& [kind, json] : members_in(kinds, program)) {
      const Reach& reach = coverage[program][kind] = {count_at(json, "possible"), json.at("never"),
                                                      json.value("all", std::vector<std::string>())};
      if (reach.reached() < 0) fail(ErrorKind::kBadInput, R"("never" lists more than is "possible")");
    }
  }
  return coverage;
}

}  // namespace

std::pair<int64_t, int64_t> total_of(const Reaches& reaches) {
  std::pair<int64_t, int64_t> total;
  for (const auto& [file, reach] : reaches) total = {total.first + reach.reached(), total.second + reach.possible};
  return total;
}

void merge_coverage(Coverage& total, const Coverage& part) {
  for (const auto& [program, reaches] : part) {
    for (const auto& [kind, reach] : reaches) {
      // Of campaigns with different scopes the widest wins: a narrower one's `never` says nothing about the rest.
      Reach& sum = total[program][kind];
      if (reach.possible == sum.possible) {
        const std::set<std::string_view> never(reach.never.begin(), reach.never.end());
        std::erase_if(sum.never, [&](const std::string& name) { return !never.contains(name); });
      } else if (reach.possible > sum.possible) {
        sum = reach;
      }
    }
  }
}

nlohmann::json coverage_json(const Coverage& coverage, bool with_lists) {
  nlohmann::json result = nlohmann::json::object();
  for (const auto& [program, reaches] : coverage) {
    for (const auto& [kind, reach] : reaches) {
      nlohmann::json& json = result[program][kind] = {{"possible", reach.possible}, {"reached", reach.reached()}};
      if (with_lists) json["never"] = reach.never;
      if (with_lists && !reach.all.empty()) json["all"] = reach.all;
    }
  }
  return result;
}

Coverage load_coverage(const std::filesystem::path& file) {
  if (!formats::path_exists(file)) return {};
  const nlohmann::json stored = load_json(file);
  return with_context(file.string(),
                      [&] { return reading("list of coverage", [&] { return coverage_from(stored); }); });
}

}  // namespace tosafuzz::results
