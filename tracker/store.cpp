#include "tracker/store.h"

#include <algorithm>
#include <charconv>

#include "formats/file.h"
#include "formats/json.h"
#include "results/files.h"
#include "triage/bug_report.h"

namespace tosafuzz::tracker {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Row = reports::Database::Row;

/// A writer holds the lock only while it adds a night's results, which takes seconds.
constexpr std::chrono::minutes kLockTimeout{10};

constexpr auto kTables = std::to_array<reports::Database::Sql>({
    "CREATE TABLE tracked (id INTEGER PRIMARY KEY, fault TEXT NOT NULL)",
    "CREATE TABLE seeds (seed TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE builds (place INTEGER PRIMARY KEY, program TEXT NOT NULL, hash TEXT NOT NULL, name TEXT NOT NULL,"
    " target TEXT NOT NULL)",
});

fs::path database_in(const fs::path& folder, Store::Access access) {
  if (folder.empty()) fail(ErrorKind::kBadInput, "the name of the store's folder is empty");
  if (Store::exists(folder)) return folder / kStoreFile;
  if (access == Store::Access::kRead) {
    fail(ErrorKind::kBadInput, "{}: there is no store; 'tosafuzz fuzz --store' begins one", folder.string());
  }
  if (const std::vector<std::string_view> names = results::foreign_files_in(folder); !names.empty()) {
    fail(ErrorKind::kBadInput, "{}: a store would overwrite this; move it, or choose another --store",
         (folder / names.front()).string());
  }
  return folder / kStoreFile;
}

std::string row_of(const Fault& fault, const fs::path& root) {
  Json json{{"name", fault.name},
            {"aliases", fault.aliases},
            {"mark", fault.mark},
            {"news_of", fault.news_of},
            {"as_of", fault.as_of},
            {"was_fixed", fault.was_fixed},
            {"merged_into", fault.merged_into},
            {"triggers", fault.triggers},
            {"cases", Json::array()}};
  for (const results::KnownCase& each : fault.cases) {
    json["cases"].emplace_back(each.state)["folder"] = each.folder.lexically_relative(root).string();
  }
  return formats::compact_text(json);
}

Fault fault_from(int64_t id, const Json& json, const fs::path& root) {
  Fault fault{{json.at("name"), id, json.at("mark"), {}, json.at("triggers")},
              json.at("aliases"),
              json.at("news_of"),
              json.at("as_of"),
              json.at("was_fixed"),
              results::count_at(json, "merged_into")};
  if (id < 1 || id > results::kLargestCount || !triage::is_folder_name(fault.name)) {
    fail(ErrorKind::kBadInput, "fault {} has an illegal id or name", id);
  }
  for (const Json& each : results::list_at(json, "cases")) {
    const fs::path folder = each.at("folder").get<std::string>();
    if (folder.empty() ||
        !std::ranges::all_of(folder, [](const fs::path& part) { return triage::is_folder_name(part.string()); })) {
      fail(ErrorKind::kBadInput, "a case of fault {} lies outside the store", id);
    }
    fault.cases.push_back({{}, root / folder, each});
  }
  return fault;
}

}  // namespace

bool Fault::answers_to(std::string_view some_name) const {
  return name == some_name || std::ranges::count(aliases, some_name) > 0;
}

bool Store::exists(const fs::path& folder) {
  // A writer that died before its first commit leaves an empty file, or one that its journal will empty.
  std::error_code error;
  return fs::file_size(folder / kStoreFile, error) > 0 && !error;
}

Store::Store(fs::path folder, Access access)
    : folder_(std::move(folder)), history_(database_in(folder_, access), kLockTimeout, access) {
  if (history_.is_of_store()) return;
  const reports::Database& database = history_.database();
  if (access == Access::kRead || database.number("SELECT count(*) FROM faults") > 0) {
    database.refuse("it is a plain history; move it away, and add it with 'tosafuzz faults import'");
  }
  for (const reports::Database::Sql statement : kTables) database.run(statement);
}

void Store::load_faults() {
  if (std::exchange(is_loaded_, true)) return;
  history_.database().run("SELECT id, fault FROM tracked", {}, [&](const Row& row) {
    const int64_t id = row.integer(0);
    const std::string& text = saved_[id] = row.text(1);
    faults_[id] = results::reading("fault", [&] { return fault_from(id, formats::parse_json(text), folder_); });
  });
  for (auto& [id, fault] : faults_) {
    // Deleting its folder is how a user drops a case.
    std::erase_if(fault.cases, [](const results::KnownCase& each) { return !formats::path_exists(each.folder); });
    for (results::KnownCase& each : fault.cases) each.finding = triage::load_finding(each.folder);
  }
}

std::vector<Fault*> Store::faults() {
  load_faults();
  std::vector<Fault*> list;
  for (auto& [id, fault] : faults_) {
    if (fault.merged_into == 0) list.push_back(&fault);
  }
  return list;
}

Fault* Store::with_id(int64_t id) {
  load_faults();
  // The bound keeps a damaged store from leading in a circle.
  for (size_t step = 0; step <= faults_.size() && faults_.contains(id); ++step) {
    if (faults_[id].merged_into == 0) return &faults_[id];
    id = faults_[id].merged_into;
  }
  return nullptr;
}

Fault* Store::with_name(std::string_view name) {
  Fault* former = nullptr;
  for (Fault* fault : faults()) {
    if (fault->name == name) return fault;
    if (fault->answers_to(name)) former = fault;
  }
  return former;
}

Fault& Store::meant_by(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('#') ? 1 : 0);
  int64_t id = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), id);
  Fault* fault = error == std::errc() && end == digits.end() ? with_id(id) : with_name(text);
  if (fault == nullptr) fail(ErrorKind::kBadInput, "{}: there is no fault '{}'", folder_.string(), text);
  return *fault;
}

Fault& Store::add_fault(const std::string& name) {
  load_faults();
  const int64_t id = faults_.empty() ? 1 : faults_.rbegin()->first + 1;
  const std::string unused = triage::unused_name(triage::is_folder_name(name) ? name.substr(0, 240) : "fault",
                                                 [&](const std::string& each) { return with_name(each) != nullptr; });
  Fault& fault = faults_[id] = {{unused, id}};
  if (!triage::is_folder_name(name)) fault.aliases.push_back(name);
  return fault;
}

uint64_t Store::unused_seed() const {
  std::set<std::string> used;
  history_.database().run("SELECT seed FROM seeds", {}, [&](const Row& row) { used.insert(row.text(0)); });
  uint64_t seed = 0;
  while (used.contains(std::to_string(seed))) ++seed;
  return seed;
}

void Store::use_seed(uint64_t seed) {
  history_.database().run("INSERT OR IGNORE INTO seeds VALUES (?)", {std::to_string(seed)});
}

void Store::add_build(const targets::Build& build) {
  const std::string_view program = targets::program_of(build.target);
  history_.database().run("DELETE FROM builds WHERE program = ? AND hash = ? AND name = ?",
                          {program, build.hash, build.name});
  history_.database().run("INSERT INTO builds VALUES (NULL, ?, ?, ?, ?)",
                          {program, build.hash, build.name, build.target});
}

std::optional<targets::Build> Store::build_before(const targets::Build& build) const {
  std::optional<targets::Build> found;
  history_.database().run(
      "SELECT target, name, hash FROM builds WHERE program = ? AND hash != ? ORDER BY place DESC LIMIT 1",
      {targets::program_of(build.target), build.hash},
      [&](const Row& row) { found = {row.text(0), row.text(1), row.text(2)}; });
  return found;
}

reports::FaultRecords Store::records() {
  reports::FaultRecords records;
  for (const Fault* fault : faults()) {
    records[reports::key_for_id(fault->id)] = {
        fault->id,
        fault->is_fixed(),
        fault->name,
        fault->aliases,
        fault->mark,
        fault->cases.empty() ? "" : fault->cases.front().folder.lexically_relative(folder_),
        std::ssize(fault->cases)};
  }
  return records;
}

void Store::commit(bool draws) {
  for (const auto& [id, fault] : faults_) {
    if (const std::string row = row_of(fault, folder_); row != saved_[id]) {
      history_.database().run("INSERT OR REPLACE INTO tracked VALUES (?, ?)", {id, row});
    }
  }
  if (draws) {
    reports::write_page(folder_, reports::dashboard_data(history_, nullptr, records(), folder_), /*has_history=*/true);
  }
  history_.commit();
}

std::vector<results::KnownFault> faults_in(const std::filesystem::path& store) {
  std::vector<results::KnownFault> known;
  Store open(store, Store::Access::kRead);
  for (Fault* fault : open.faults()) {
    if (!fault->cases.empty()) known.push_back(std::move(static_cast<results::KnownFault&>(*fault)));
  }
  return known;
}

}  // namespace tosafuzz::tracker
