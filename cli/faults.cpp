// The faults command: what a store holds, and the changes that a user makes to it.

#include <fmt/ranges.h>
#include "cli/commands.h"
#include "formats/file.h"
#include "formats/zip.h"
#include "reports/fault_status.h"
#include "tracker/cases.h"
#include "tracker/edits.h"
#include "tracker/import.h"
#include "triage/bug_report.h"

namespace tosafuzz::cli {
namespace {

using tracker::Fault;
using tracker::Store;

constexpr size_t kLongestMark = 2000;

void need_words(const Arguments& arguments, size_t least, size_t most, std::string_view form) {
  if (arguments.paths.size() >= least && arguments.paths.size() <= most) return;
  fail(ErrorKind::kBadInput, "the form is 'tosafuzz faults {} {}' (see --help)", arguments.action, form);
}

void check_options(const Arguments& arguments) {
  const std::string& action = arguments.action;
  const char* stray = (arguments.ticket || arguments.note) && action != "mark"   ? "--ticket or --note"
                      : arguments.status && action != "mark" && action != "list" ? "--status"
                      : arguments.out && action != "export"                      ? "--output"
                                                                                 : nullptr;
  if (stray != nullptr) fail(ErrorKind::kBadInput, "'faults {}' takes no {}", action, stray);
  const auto& statuses = results::Mark::kStatuses;
  if (arguments.status && std::ranges::count(statuses, *arguments.status) == 0 &&
      (action == "mark" || arguments.status != "fixed")) {
    fail(ErrorKind::kBadInput,
         "--status needs open, ticketed or wontfix, not '{}'; only a run shows that a fault is fixed",
         *arguments.status);
  }
}

/// Describes faults with what the history says of them.
class Listing {
 public:
  explicit Listing(Store& store)
      : folder_(store.folder()), runs_(store.history().runs()), briefs_(store.history().briefs()) {
    statuses_ = reports::statuses_of(runs_, reports::programs_of(briefs_)).faults;
  }

  nlohmann::json json_of(const Fault& fault) {
    const std::string key = reports::key_for_id(fault.id);
    const auto status = statuses_.find(key);
    nlohmann::json json{{"id", fault.id},
                        {"name", fault.name},
                        {"status", fault.status()},
                        {"news", fault.is_fixed() ? "fixed" : "known"},
                        {"ticket", fault.mark.ticket},
                        {"note", fault.mark.note},
                        {"aliases", fault.aliases},
                        {"kind", briefs_[key]["kind"]},
                        {"first_seen", nullptr},
                        {"last_failed", nullptr},
                        {"cases", nlohmann::json::array()}};
    if (status != statuses_.end()) {
      const reports::FaultStatus& seen = status->second;
      json["first_seen"] = runs_[seen.first_run].ended;
      if (seen.last_failed) json["last_failed"] = runs_[*seen.last_failed].ended;
      if (seen.label == reports::FaultStatus::Label::kNew && !fault.is_fixed()) {
        json["news"] = seen.is_back ? "back" : seen.is_worse ? "worse" : "new";
      }
    }
    for (const results::KnownCase& each : fault.cases) {
      json["cases"].push_back({{"folder", each.folder.lexically_relative(folder_).string()},
                               {"variant", each.finding.variant},
                               {"passes", each.state.passes},
                               {"signatures", each.signatures()}});
    }
    return json;
  }

  /// The runs in which what was seen of the fault changed.
  nlohmann::json history_of(const Fault& fault) const {
    nlohmann::json list = nlohmann::json::array();
    for (const reports::Run& run : runs_) {
      const auto seen = std::ranges::find(run.sightings, reports::key_for_id(fault.id), &reports::Sighting::fault);
      if (seen == run.sightings.end() || (!list.empty() && list.back()["evidence"] == name_of(seen->evidence))) {
        continue;
      }
      list.push_back({{"ended", run.ended},
                      {"evidence", name_of(seen->evidence)},
                      {"failures", seen->failures},
                      {"builds", run.details.value("releases", nlohmann::json::array())}});
    }
    return list;
  }

 private:
  std::filesystem::path folder_;
  std::vector<reports::Run> runs_;
  std::map<std::string, nlohmann::json> briefs_;
  std::map<std::string, reports::FaultStatus> statuses_;
};

std::string text_in(const nlohmann::json& value) {
  return printable(value.is_string() ? value.get<std::string>() : value.is_null() ? "-" : value.dump());
}

std::string row_text(const nlohmann::json& fault) {
  const std::string ticket = text_in(fault["ticket"]);
  return fmt::format("{:>4}  {:<8}  {:<5}  {:<14}  {:<10.10}  {}{}{}\n", text_in(fault["id"]), text_in(fault["status"]),
                     text_in(fault["news"]), text_in(fault["kind"]), text_in(fault["last_failed"]),
                     text_in(fault["name"]), ticket.empty() ? "" : "  ", ticket);
}

Report list_faults(Store& store, const std::vector<Fault*>& faults) {
  Listing listing(store);
  Report report{.text = "  id  status    news   kind            failed      name\n",
                .json = {{"faults", nlohmann::json::array()}}};
  for (const Fault* fault : faults) {
    report.text += row_text(report.json["faults"].emplace_back(listing.json_of(*fault)));
  }
  if (faults.empty()) report.text = "no faults\n";
  return report;
}

Report show_fault(Store& store, const Fault& fault) {
  Listing listing(store);
  nlohmann::json json = listing.json_of(fault);
  json["history"] = listing.history_of(fault);
  std::string text = fmt::format("{}: {}, {}\n", printable(results::with_id(fault.id, fault.name)), fault.status(),
                                 text_in(json["news"]));
  const auto line = [&](std::string_view heading, const std::string& value) {
    if (!value.empty()) text += fmt::format("  {:<8} {}\n", heading, printable(value));
  };
  line("ticket", fault.mark.ticket);
  line("note", fault.mark.note);
  line("aliases", fmt::to_string(fmt::join(fault.aliases, ", ")));
  if (!fault.cases.empty()) {
    const triage::Finding& first = fault.cases.front().finding;
    line("target", first.target);
    line("origin", origin_of(first));
    line("repeats", first.outcome.repeats.is_flaky() ? describe(first.outcome.repeats) : "");
  }
  for (const results::KnownCase& each : fault.cases) {
    line("case",
         fmt::format("{}: {}", each.folder.string(), each.state.passes ? "agrees" : describe(each.latest_signature())));
  }
  for (const nlohmann::json& run : json["history"]) {
    std::vector<std::string> builds;
    for (const nlohmann::json& build : run["builds"]) builds.push_back(text_in(build));
    line("run", fmt::format("{} on {}: {}", text_in(run["ended"]), fmt::join(builds, ", "), text_in(run["evidence"])));
  }
  return {.text = text, .json = {{"faults", {json}}}};
}

void mark_fault(const Arguments& arguments, results::Mark& mark) {
  if (!arguments.status && !arguments.ticket && !arguments.note) {
    fail(ErrorKind::kBadInput, "'faults mark' needs --status, --ticket or --note");
  }
  mark.ticket = arguments.ticket.value_or(mark.ticket);
  mark.note = arguments.note.value_or(mark.note);
  if (std::max(mark.ticket.size(), mark.note.size()) > kLongestMark) {
    fail(ErrorKind::kBadInput, "--ticket and --note take at most {} bytes each", kLongestMark);
  }
  const bool gets_ticket = !arguments.ticket.value_or("").empty() && mark.status == "open";
  mark.status = arguments.status.value_or(gets_ticket ? "ticketed" : mark.status);
}

Report export_fault(const Arguments& arguments) {
  need_words(arguments, 1, 1, "ID|FOLDER");
  results::KnownFault fault;
  if (arguments.store) {
    Store store(*arguments.store, Store::Access::kRead);
    fault = static_cast<const results::KnownFault&>(store.meant_by(arguments.paths.front()));
    if (fault.cases.empty()) fail(ErrorKind::kBadInput, "fault {} has no case", fault.id);
  } else {
    fault.cases = results::load_known_cases(arguments.paths.front());
    fault.name =
        triage::is_folder_name(fault.cases.front().finding.name) ? fault.cases.front().finding.name : "finding";
  }
  const std::string file = arguments.out.value_or(fault.name + ".zip");
  if (formats::path_exists(file) && !formats::is_zip(formats::read_file(file))) {
    fail(ErrorKind::kBadInput, "{}: this is no archive, and would be overwritten; name another file", file);
  }
  formats::write_file(file, tracker::archive_of(fault.name, fault.cases));
  return {.text = fmt::format("archive: {}\n", printable(file)),
          .json = {{"archive", file}, {"cases", fault.cases.size()}}};
}

/// Makes the change, and returns the faults that it concerns.
std::vector<Fault*> edit_faults(const Arguments& arguments, Store& store,
                                std::vector<std::filesystem::path>& obsolete) {
  const std::vector<std::string>& words = arguments.paths;
  if (arguments.action == "import") {
    need_words(arguments, 1, SIZE_MAX, "PATH...");
    import_all(store, std::vector<std::filesystem::path>(words.begin(), words.end()));
    return store.faults();
  }
  if (arguments.action == "mark") {
    need_words(arguments, 1, SIZE_MAX, "ID...");
    std::vector<Fault*> marked;
    for (const std::string& word : words) mark_fault(arguments, marked.emplace_back(&store.meant_by(word))->mark);
    return marked;
  }
  if (arguments.action == "rename") {
    need_words(arguments, 2, 2, "ID NAME");
    Fault& fault = store.meant_by(words[0]);
    rename_fault(store, fault, words[1]);
    return {&fault};
  }
  need_words(arguments, 2, SIZE_MAX, arguments.action == "merge" ? "ID ID..." : "ID VARIANT...");
  Fault& fault = store.meant_by(words.front());
  if (arguments.action == "split") return {&fault, &split_fault(store, fault, std::span(words).subspan(1), obsolete)};
  for (const std::string& word : std::span(words).subspan(1)) merge_faults(store, fault, store.meant_by(word));
  return {&fault};
}

}  // namespace

Report faults_command(const Arguments& arguments) {
  check_options(arguments);
  if (arguments.action == "export") return export_fault(arguments);
  if (!arguments.store) fail(ErrorKind::kBadInput, "--store is required (see --help)");
  // Only an import begins a store, so every other action first opens it as a reader does.
  if (arguments.action != "import") {
    Store store(*arguments.store, Store::Access::kRead);
    if (arguments.action == "show") {
      need_words(arguments, 1, 1, "ID");
      return show_fault(store, store.meant_by(arguments.paths.front()));
    }
    if (arguments.action == "list") {
      need_words(arguments, 0, 0, "[--status S]");
      std::vector<Fault*> faults = store.faults();
      std::erase_if(faults,
                    [&](const Fault* fault) { return fault->status() != arguments.status.value_or(fault->status()); });
      return list_faults(store, faults);
    }
  }
  Store store(*arguments.store, Store::Access::kWrite);
  std::vector<std::filesystem::path> obsolete;
  Report report = list_faults(store, edit_faults(arguments, store, obsolete));
  store.commit();
  std::error_code ignored;
  for (const std::filesystem::path& folder : obsolete) std::filesystem::remove_all(folder, ignored);
  return report;
}

}  // namespace tosafuzz::cli
