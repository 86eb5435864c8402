#include "reports/history.h"

#include <algorithm>

#include "formats/json.h"

namespace tosafuzz::reports {
namespace {

using Json = nlohmann::json;
using Row = Database::Row;

/// "TFUZ" in ASCII, which marks an SQLite file as tosafuzz's.
constexpr int64_t kApplicationId = 0x5446555A;

// A PRAGMA takes no parameters, so the statements repeat these constants as literals.
static_assert(kApplicationId == 1413895514 && kHistoryFormat == 2);
constexpr auto kSchema = std::to_array<Database::Sql>({
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE, campaigns TEXT NOT NULL,"
    " ended TEXT NOT NULL, cases INTEGER NOT NULL, compared INTEGER NOT NULL, seconds REAL NOT NULL,"
    " complete INTEGER NOT NULL, programs TEXT NOT NULL, details TEXT NOT NULL, coverage TEXT NOT NULL)",
    "CREATE TABLE sightings (run INTEGER NOT NULL REFERENCES runs, fault TEXT NOT NULL, evidence TEXT NOT NULL,"
    " failures INTEGER NOT NULL, PRIMARY KEY (run, fault)) WITHOUT ROWID",
    "CREATE TABLE faults (name TEXT PRIMARY KEY, as_of TEXT NOT NULL, brief TEXT NOT NULL, portrait TEXT)",
    "CREATE TABLE coverage (program TEXT PRIMARY KEY, as_of TEXT NOT NULL, lists TEXT NOT NULL)",
    "CREATE TABLE benches (id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE, started TEXT NOT NULL,"
    " bench TEXT NOT NULL)",
    "PRAGMA application_id = 1413895514",
    "PRAGMA user_version = 2",
});

Json object_in(const Row& row, int column) {
  Json value = formats::parse_json(row.text(column));
  if (!value.is_object()) fail(ErrorKind::kBadInput, "{} stands where a JSON object should", value.type_name());
  return value;
}

std::vector<std::string> names_in(const Row& row, int column) {
  const Json list = formats::parse_json(row.text(column));
  if (!list.is_array() || !std::ranges::all_of(list, &Json::is_string)) {
    fail(ErrorKind::kBadInput, "a run's programs are not a list of names");
  }
  return list;
}

}  // namespace

History::History(const std::optional<std::filesystem::path>& file, std::chrono::milliseconds timeout,
                 Database::Access access)
    : database_(file, timeout, access) {
  const bool writes = access == Database::Access::kWrite;
  writes ? database_.run("BEGIN IMMEDIATE") : database_.run("BEGIN");
  const int64_t owner = database_.number("PRAGMA application_id");
  const int64_t format = database_.number("PRAGMA user_version");
  if (owner == 0 && format == 0 && database_.number("SELECT count(*) FROM sqlite_master") == 0) {
    if (!writes) database_.refuse("it is empty");
    for (const Database::Sql statement : kSchema) database_.run(statement);
    return;
  }
  if (owner != kApplicationId) database_.refuse("it is another program's database");
  if (format < 1 || format > kHistoryFormat) {
    database_.refuse(fmt::format("it has format {}, but this release reads only up to {}", format, kHistoryFormat));
  }
  if (writes && format < kHistoryFormat) database_.run("PRAGMA user_version = 2");
}

bool History::is_of_store() const {
  return database_.number("SELECT count(*) FROM sqlite_master WHERE name = 'tracked'") > 0;
}

void History::check() const {
  database_.run("PRAGMA quick_check(1)", {}, [](const Row& row) {
    if (row.text(0) != "ok") fail(ErrorKind::kBadInput, "{:.200}", row.text(0));
  });
}

bool History::add(const FullRun& full) {
  const Run& run = full.run;
  if (database_.number("SELECT count(*) FROM runs WHERE fingerprint = ?", {run.fingerprint}) > 0) return false;
  if (!run.is_complete && database_.number("SELECT count(*) FROM runs WHERE campaigns = ? AND cases > ? AND ended >= ?",
                                           {run.campaigns, run.cases, run.ended}) > 0) {
    return false;
  }
  const int64_t unfinished =
      database_.number("SELECT id FROM runs WHERE campaigns = ? AND cases <= ? AND NOT complete ORDER BY id",
                       {run.campaigns, run.cases});
  database_.run("DELETE FROM runs WHERE id = ?", {unfinished});
  database_.run("DELETE FROM sightings WHERE run NOT IN (SELECT id FROM runs)");

  database_.run(
      "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {run.fingerprint, run.campaigns, run.ended, run.cases, run.compared, run.seconds, int64_t{run.is_complete},
       formats::compact_text(run.programs), formats::compact_text(run.details), formats::compact_text(run.coverage)});
  add_faults(full, database_.number("SELECT last_insert_rowid()"));
  for (const auto& [program, lists] : full.coverage_lists.items()) {
    database_.run(
        "INSERT INTO coverage VALUES (?1, ?2, ?3) ON CONFLICT (program) DO UPDATE SET as_of = ?2, lists = ?3"
        " WHERE as_of <= ?2",
        {program, run.ended, formats::compact_text(lists)});
  }
  return true;
}

void History::add_faults(const FullRun& full, int64_t id) {
  for (const auto& [name, evidence, failures] : full.run.sightings) {
    database_.run("INSERT INTO sightings VALUES (?, ?, ?, ?)", {id, name, name_of(evidence), failures});
    const auto view = full.views.find(name);
    const bool is_drawn = view != full.views.end();
    const std::string text = is_drawn ? formats::compact_text(view->second) : "";
    const auto brief = full.briefs.find(name);
    // A fault is shown as it last failed, even once it is fixed.
    const bool is_fresh = evidence == Evidence::kFound || (evidence <= Evidence::kFails && is_drawn);
    database_.run(
        "INSERT INTO faults VALUES (?1, ?2, ?3, ?4) ON CONFLICT (name) DO UPDATE SET as_of = ?2, brief = ?3,"
        " portrait = coalesce(?4, portrait) WHERE (?5 AND as_of <= ?2) OR (portrait IS NULL AND ?4 IS NOT NULL)",
        {name, full.run.ended, brief == full.briefs.end() ? "{}" : formats::compact_text(brief->second),
         is_drawn ? Database::Parameter(text) : nullptr, int64_t{is_fresh}});
  }
}

bool History::add(const BenchRun& bench) {
  const std::string text = formats::compact_text(bench_json(bench));
  database_.run("INSERT INTO benches VALUES (NULL, ?, ?, ?) ON CONFLICT (fingerprint) DO NOTHING",
                {results::fingerprint_of(text), bench.started, text});
  return database_.number("SELECT changes()") > 0;
}

void History::describe(const std::string& fault, const Json& brief, const Json& view) {
  const std::string text = formats::compact_text(view);
  database_.run(
      "INSERT INTO faults VALUES (?1, '', ?2, ?3) ON CONFLICT (name) DO UPDATE SET brief = ?2, portrait = ?3"
      " WHERE portrait IS NULL",
      {fault, formats::compact_text(brief), view.is_null() ? nullptr : Database::Parameter(text)});
}

void History::merge_faults(const std::string& from, const std::string& into) {
  std::vector<std::tuple<int64_t, Evidence, int64_t>> rows;
  database_.run("SELECT run, evidence, failures FROM sightings WHERE fault IN (?, ?) ORDER BY run", {from, into},
                [&](const Row& row) {
                  if (rows.empty() || std::get<0>(rows.back()) != row.integer(0)) {
                    rows.emplace_back(row.integer(0), Evidence::kNotChecked, 0);
                  }
                  auto& [run, evidence, failures] = rows.back();
                  evidence = std::min(evidence, evidence_named(row.text(1)));
                  failures = std::clamp<int64_t>(row.integer(2), 0, results::kLargestCount) + failures;
                });
  database_.run("DELETE FROM sightings WHERE fault IN (?, ?)", {from, into});
  database_.run("DELETE FROM faults WHERE name = ?", {from});
  for (const auto& [run, evidence, failures] : rows) {
    database_.run("INSERT INTO sightings VALUES (?, ?, ?, ?)", {run, into, name_of(evidence), failures});
  }
}

void History::commit() { database_.run("COMMIT"); }

std::vector<Run> History::runs() const {
  std::vector<Run> runs;
  std::map<int64_t, size_t> place_of;
  database_.run(
      "SELECT id, fingerprint, campaigns, ended, cases, compared, seconds, complete, programs, details, coverage"
      " FROM runs ORDER BY ended, id",
      {}, [&](const Row& row) {
        place_of[row.integer(0)] = runs.size();
        runs.push_back({row.text(1), row.text(2), row.text(3), row.integer(4), row.integer(5), row.real(6),
                        row.integer(7) != 0, names_in(row, 8), object_in(row, 9), object_in(row, 10)});
      });
  database_.run("SELECT run, fault, evidence, failures FROM sightings", {}, [&](const Row& row) {
    // A user may have deleted a run.
    if (const auto place = place_of.find(row.integer(0)); place != place_of.end()) {
      runs[place->second].sightings.push_back({row.text(1), evidence_named(row.text(2)), row.integer(3)});
    }
  });
  return runs;
}

std::vector<BenchRun> History::benches(int64_t most) const {
  std::vector<BenchRun> benches;
  database_.run("SELECT bench FROM benches ORDER BY started DESC, id DESC LIMIT ?", {most},
                [&](const Row& row) { benches.push_back(parse_bench(row.text(0))); });
  std::ranges::reverse(benches);
  return benches;
}

std::map<std::string, Json> History::briefs() const {
  std::map<std::string, Json> briefs;
  database_.run("SELECT name, brief FROM faults", {}, [&](const Row& row) { briefs[row.text(0)] = object_in(row, 1); });
  return briefs;
}

Json History::view(const std::string& fault) const {
  Json view;
  database_.run("SELECT portrait FROM faults WHERE name = ? AND portrait IS NOT NULL", {fault},
                [&](const Row& row) { view = object_in(row, 0); });
  return view;
}

Json History::coverage_lists() const {
  Json lists = Json::object();
  database_.run("SELECT program, lists FROM coverage", {},
                [&](const Row& row) { lists[row.text(0)] = object_in(row, 1); });
  return lists;
}

}  // namespace tosafuzz::reports
