#include "fuzz/campaign.h"

#include <malloc.h>

#include "formats/earlier.h"
#include "formats/file.h"
#include "formats/workplace.h"
#include "fuzz/campaign_state.h"
#include "fuzz/case_runner.h"
#include "fuzz/checkpoint.h"
#include "fuzz/retries.h"
#include "results/files.h"
#include "results/known_folders.h"
#include "tracker/store.h"
#include "triage/bug_report.h"

namespace tosafuzz::fuzz {
namespace {

using Clock = std::chrono::steady_clock;
using results::KnownFault;

/// How long reductions may continue past a campaign's time limit.
constexpr std::chrono::seconds kGrace{10};
/// The gap between checkpoints is kCheckpointShare times as long as the last save took, within these limits.
constexpr std::chrono::seconds kLeastCheckpointGap{2};
constexpr std::chrono::seconds kMostCheckpointGap{30};
constexpr int kCheckpointShare = 500;

class Scheduler {
 public:
  Scheduler(const Campaign& campaign, CampaignState& state, const Checkpoints& checkpoints, Clock::time_point start)
      : campaign_(campaign),
        state_(state),
        checkpoints_(checkpoints),
        start_(start),
        runner_(
            campaign, state.earlier_kept(),
            [&state](uint64_t position) -> const Feedback& { return state.feedback_for(position); },
            [this] { return !campaign_.cases && elapsed() > campaign_.time + kGrace; }) {}

  results::Summary run() && {
    // Saving now reveals an unwritable folder early, and keeps a killed campaign from leaving an older one's summary.
    checkpoint();
    run_cases();
    checkpoint();
    results::Summary summary = state_.finish(is_cut_short_);
    if (is_cut_short_ && is_out_of_room()) campaign_.out_of_room();
    save_summary(campaign_.out, summary);
    return summary;
  }

 private:
  std::chrono::duration<double> elapsed() const { return Clock::now() - start_; }
  bool is_out_of_room() const { return state_.findings().stored_bytes() > campaign_.most_disk; }

  double cpu_since_last() {
    const double now = targets::cpu_time().own;
    return now - std::exchange(last_cpu_, now);
  }

  /// Saves the checkpoint and then the user's files, which can be rebuilt from it and so must never be ahead of it.
  void checkpoint() {
    const Clock::time_point start = Clock::now();
    state_.add_campaign_cpu(cpu_since_last());
    checkpoints_.save(state_.pack());
    next_checkpoint_ = Clock::now() + std::clamp<Clock::duration>((Clock::now() - start) * kCheckpointShare,
                                                                  kLeastCheckpointGap, kMostCheckpointGap);
    state_.findings().publish();
    results::save_json(campaign_.out / results::kSummaryFile, state_.summary(/*interrupted=*/true));
    // Return freed memory, or the process would stay as large as its largest finding made it.
    static_cast<void>(malloc_trim(0));
  }

  bool wanted(uint64_t position) const {
    return campaign_.cases ? std::cmp_less(campaign_.shard.number_at(position), *campaign_.cases)
                           : elapsed() < campaign_.time;
  }

  /// Stays true once set. A job scheduler's signal reaches the external tools too, so no later result can be trusted.
  bool must_stop() { return is_cut_short_ = is_cut_short_ || campaign_.interrupted() || is_out_of_room(); }

  void take_reply(uint64_t position, const targets::Reply& reply) {
    const Record record = runner_.record_of(position, reply);
    if (must_stop()) return;
    state_.add(record, elapsed().count());
    const bool has_news = state_.findings().has_news();
    if (has_news || Clock::now() >= next_checkpoint_) checkpoint();
    if (has_news) cpu_since_last();  // Discard the CPU time of storing a finding, which counts as triage.
    campaign_.progress(state_.counts());
  }

  void run_cases() {
    const uint64_t first = state_.counts().cases;
    run_in_workers({.wanted = [&](uint64_t task) { return wanted(first + task); },
                    .work = [&](uint64_t task) { return runner_.run(first + task); },
                    .done = [&](uint64_t task, const targets::Reply& reply) { take_reply(first + task, reply); },
                    .needs = [&](uint64_t task) { return std::max(cases_behind(first + task), first) - first; },
                    .abandoned = [&] { return must_stop(); }},
                   campaign_.jobs, campaign_.limits);
  }

  const Campaign& campaign_;
  CampaignState& state_;
  const Checkpoints& checkpoints_;
  Clock::time_point start_;
  CaseRunner runner_;
  Clock::time_point next_checkpoint_;
  double last_cpu_ = targets::cpu_time().own;
  bool is_cut_short_ = false;
};

/// Moves an earlier campaign aside, still resumable, and updates the folders of the known faults that moved with it.
void set_earlier_campaign_aside(const std::filesystem::path& out, std::span<KnownFault> known) {
  namespace fs = std::filesystem;
  std::error_code error;
  std::vector<fs::path*> folders;
  for (KnownFault& fault : known) {
    for (results::KnownCase& each : fault.cases) {
      folders.push_back(&(each.folder = fs::weakly_canonical(each.folder, error)));
    }
  }
  formats::SetAside earlier(out);
  for (const std::string_view name : results::kResultFiles) earlier.move(name);
  earlier.move(formats::kFeedbackFolder);
  for (const char* name : {"checkpoint", "cases", "builds.json"}) {
    earlier.move(fs::path(formats::kPrivateFolder) / name);
  }
  if (!earlier.folder().empty()) earlier.move(settings_file_in({}));
  for (const fs::path subfolder : {results::kFindingsFolder, results::kNewVariantsFolder}) {
    const std::vector<fs::directory_entry> entries(fs::directory_iterator(out / subfolder, error), {});
    for (const fs::directory_entry& entry : entries) {
      if (formats::path_exists(entry.path() / triage::kFindingFile)) earlier.move(subfolder / entry.path().filename());
    }
    fs::remove(out / subfolder, error);  // Succeeds only if the folder is empty.
  }
  for (fs::path* folder : folders) {
    if (!formats::path_exists(*folder)) {
      *folder = earlier.folder() / folder->lexically_relative(fs::weakly_canonical(out, error));
    }
  }
}

std::vector<KnownFault> known_faults_of(const Campaign& campaign) {
  if (campaign.store.empty() || !tracker::Store::exists(campaign.store)) {
    return results::read_known(campaign.known, campaign.out);
  }
  std::vector<KnownFault> known = tracker::faults_in(campaign.store);
  // A store may serve several programs, and a night says nothing of the others.
  std::erase_if(known, [&](const KnownFault& fault) {
    return std::ranges::none_of(
        campaign.targets, [&](const targets::TargetPtr& target) { return target->backend().name == fault.program(); });
  });
  return known;
}

CampaignState begin(const Campaign& campaign, std::vector<KnownFault> known) {
  const Retries retries = retry_known(known, campaign.targets, campaign.jobs, campaign.limits);
  results::save_known_views(campaign.out, retries.views);
  return {campaign, known, retries};
}

std::filesystem::path builds_file_in(const std::filesystem::path& out) {
  return formats::private_folder_in(out) / "builds.json";
}

void save_builds(const Campaign& campaign) {
  nlohmann::json list = nlohmann::json::array();
  for (const auto& [target, name, hash] : campaign.builds) {
    list.push_back({{"target", target}, {"name", name}, {"hash", hash}});
  }
  results::save_json(builds_file_in(campaign.out), list);
}

}  // namespace

std::vector<targets::Build> builds_in(const std::filesystem::path& out) {
  std::vector<targets::Build> builds;
  if (!formats::path_exists(builds_file_in(out))) return builds;
  const nlohmann::json list = results::load_json(builds_file_in(out));
  results::reading("list of builds", [&] {
    for (const nlohmann::json& each : list) builds.push_back({each.at("target"), each.at("name"), each.at("hash")});
  });
  return builds;
}

std::filesystem::path settings_file_in(const std::filesystem::path& out) {
  return formats::private_folder_in(out) / "settings.json";
}

results::Summary run_campaign(const Campaign& campaign) {
  const Checkpoints checkpoints(campaign);
  if (!campaign.resume || !checkpoints.exists()) results::refuse_foreign_files(campaign.out);
  if (campaign.resume && !checkpoints.exists() && formats::path_exists(campaign.out / results::kSummaryFile)) {
    fail(ErrorKind::kBadInput,
         "{}: cannot resume, since the results there have no checkpoint in {}/; without --resume, a new campaign sets "
         "them aside",
         campaign.out.string(), formats::kPrivateFolder);
  }
  const formats::Workplace workplace(campaign.out);
  std::optional<std::string> earlier = campaign.resume ? checkpoints.load() : std::nullopt;
  std::vector<KnownFault> known = earlier ? std::vector<KnownFault>() : known_faults_of(campaign);
  try {
    // Do this before anything slow, so that after an early kill --resume cannot pick up the earlier campaign.
    if (!earlier) set_earlier_campaign_aside(campaign.out, known);
    formats::SetAside foreign(campaign.out);
    for (const std::string_view name : results::foreign_files_in(campaign.out)) foreign.move(name);
    formats::write_file(settings_file_in(campaign.out), as_bytes(campaign.settings));
    save_builds(campaign);
    for (const targets::TargetPtr& target : campaign.targets) target->prepare();
    if (campaign.last_good) campaign.last_good->prepare();

    Clock::time_point start = Clock::now();
    CampaignState state = earlier ? CampaignState(campaign, *earlier) : begin(campaign, std::move(known));
    earlier.reset();
    start -= std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(state.counts().seconds));
    return Scheduler(campaign, state, checkpoints, start).run();
  } catch (const Error& error) {
    if (error.label() != formats::kCannotWrite.label) throw;
    fail(formats::kCannotWrite, "{}; once that is mended, --resume carries on", error.message());
  }
}

}  // namespace tosafuzz::fuzz
