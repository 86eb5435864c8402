#include "cli/night.h"

#include "cli/pages.h"
#include "results/known_folders.h"
#include "tracker/import.h"
#include "tracker/nights.h"

namespace tosafuzz::cli {
namespace {

/// The way from a page to a folder, unless that leads through the root and so would spell out a path of this machine.
std::filesystem::path way_to(const std::filesystem::path& folder, const std::filesystem::path& out) {
  std::error_code error;
  const std::filesystem::path to = std::filesystem::weakly_canonical(folder, error).relative_path();
  const std::filesystem::path from =
      std::filesystem::weakly_canonical(std::filesystem::absolute(out), error).relative_path();
  return !to.empty() && !from.empty() && *to.begin() == *from.begin() ? to.lexically_relative(from) : "";
}

}  // namespace

void check_labels(const Arguments& arguments, size_t count) {
  if (arguments.labels.empty() || arguments.labels.size() == count) return;
  fail(ErrorKind::kBadInput, "--label is given {} times, but there are {} targets", arguments.labels.size(), count);
}

void check_out_is_not_store(const Arguments& arguments, const std::filesystem::path& out) {
  std::error_code error;
  const auto real = [&](const std::filesystem::path& path) {
    return weakly_canonical(absolute(path, error) / "", error) / "";
  };
  if (!arguments.store || real(*arguments.store) != real(out)) return;
  fail(ErrorKind::kBadInput, "{}: --out and --store each need a folder of their own", out.string());
}

void prepare_night(const Arguments& arguments, fuzz::Campaign& campaign) {
  check_labels(arguments, campaign.targets.size());
  for (size_t i = 0; i < campaign.targets.size() && (arguments.store || !arguments.labels.empty()); ++i) {
    campaign.builds.push_back(build_of(*campaign.targets[i], arguments.labels.empty() ? "" : arguments.labels[i]));
  }
  if (!arguments.store) return;
  check_out_is_not_store(arguments, campaign.out);
  campaign.store = *arguments.store;
  // Shards only read the store, so that all of them take the same seed, and may have a copy that they cannot write.
  const bool writes = !arguments.shard || !campaign.known.empty();
  if (!writes && !tracker::Store::exists(campaign.store)) return;
  std::optional<targets::Build> earlier;
  {
    tracker::Store store(campaign.store, writes ? tracker::Store::Access::kWrite : tracker::Store::Access::kRead);
    if (!campaign.known.empty()) import_all(store, campaign.known, campaign.out);
    if (!arguments.settings.contains("seed")) campaign.generator.seed = store.unused_seed();
    earlier = store.build_before(campaign.builds.front());
    if (!arguments.shard) store.use_seed(campaign.generator.seed);
    if (writes) store.commit(/*draws=*/false);
  }
  if (!earlier) return;
  campaign.last_good = target_if_unchanged(*earlier);
  campaign.last_good_name = earlier->name;
}

void finish_night(tracker::Store& store, results::Summary& summary, const std::filesystem::path& out) {
  add_night(store, summary, out);
  write_campaign_pages({}, reports::checks_of(summary), store.folder());
  store.commit();
  results::save_json(out / results::kSummaryFile, summary);
}

reports::FaultRecords records_of(const Arguments& arguments, const results::Summary& summary,
                                 const std::filesystem::path& out) {
  reports::FaultRecords records;
  for (const results::KnownResult& fault : summary.known) {
    reports::FaultRecord& record = records[fault.name] = {.mark = fault.mark};
    if (fault.id != 0 && arguments.store) {
      record.folder = way_to(std::filesystem::absolute(*arguments.store) / "faults" / std::to_string(fault.id), out);
    }
  }
  if (arguments.store) return records;
  // The folders need not be there any more when a campaign is resumed.
  const std::vector<std::filesystem::path> paths(arguments.known.begin(), arguments.known.end());
  for (const results::KnownFault& fault :
       attempt([&] { return results::read_known(paths, out); }).value_or(std::vector<results::KnownFault>())) {
    if (records.contains(fault.name)) {
      records[fault.name].folder = way_to(std::filesystem::absolute(fault.cases.front().folder), out);
    }
  }
  return records;
}

}  // namespace tosafuzz::cli
