#include "reports/database.h"

#include <sqlite3.h>

#include "formats/on_demand.h"

#include "formats/file.h"

#define SQLITE(name) TOSAFUZZ_ON_DEMAND("libsqlite3.so.0", name)

namespace tosafuzz::reports {
namespace {

constexpr std::string_view kNoDatabase = "it is not an SQLite database";
constexpr uintmax_t kSmallestPage = 512;

int bind_parameter(sqlite3_stmt* statement, int place, const Database::Parameter& parameter) {
  if (const auto* number = std::get_if<int64_t>(&parameter)) {
    return SQLITE(sqlite3_bind_int64)(statement, place, *number);
  }
  if (const auto* number = std::get_if<double>(&parameter)) {
    return SQLITE(sqlite3_bind_double)(statement, place, *number);
  }
  if (const auto* text = std::get_if<std::string_view>(&parameter)) {
    return SQLITE(sqlite3_bind_text64)(statement, place, text->empty() ? "" : text->data(), text->size(), SQLITE_STATIC,
                                       SQLITE_UTF8);
  }
  return SQLITE(sqlite3_bind_null)(statement, place);
}

}  // namespace

int64_t Database::Row::integer(int column) const { return SQLITE(sqlite3_column_int64)(statement_, column); }
double Database::Row::real(int column) const { return SQLITE(sqlite3_column_double)(statement_, column); }

std::string Database::Row::text(int column) const {
  const auto* first = reinterpret_cast<const char*>(SQLITE(sqlite3_column_text)(statement_, column));
  return first == nullptr ? std::string() : std::string(first, SQLITE(sqlite3_column_bytes)(statement_, column));
}

Database::Database(const std::optional<std::filesystem::path>& file, std::chrono::milliseconds timeout, Access access)
    : name_(file ? file->string() : "the history in memory"), connection_(nullptr, SQLITE(sqlite3_close)) {
  std::string place = ":memory:";
  if (file) {
    if (file->empty()) fail(ErrorKind::kBadInput, "the name of the history's file is empty");
    // Use an absolute path, since SQLite treats some relative names, such as ":memory:", specially.
    const std::filesystem::path path = std::filesystem::absolute(*file);
    if (formats::path_exists(path)) {
      std::error_code error;
      if (!std::filesystem::is_regular_file(path, error)) refuse("it is not a file");
      // SQLite would take a file of one byte for an empty one.
      if (const uintmax_t size = std::filesystem::file_size(path, error); size > 0 && size < kSmallestPage) {
        refuse(kNoDatabase);
      }
    }
    if (access == Access::kWrite) formats::make_folder(path.parent_path());
    place = path;
  }
  sqlite3* opened = nullptr;
  // A reader may have to roll back what a killed writer left. SQLite opens a write-protected file for reading alone.
  const int flags = SQLITE_OPEN_READWRITE | (access == Access::kWrite ? SQLITE_OPEN_CREATE : 0);
  const int status = SQLITE(sqlite3_open_v2)(place.c_str(), &opened, flags, nullptr);
  connection_.reset(opened);
  check(status);
  check(SQLITE(sqlite3_busy_timeout)(opened, static_cast<int>(timeout.count())));
  // The file is untrusted, so disable the features that would run SQL stored in it.
  for (const int feature :
       {SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_TRUSTED_SCHEMA}) {
    check(SQLITE(sqlite3_db_config)(opened, feature, 0, nullptr));
  }
}

void Database::run(Sql sql, std::initializer_list<Parameter> parameters,
                   const std::function<void(const Row&)>& each) const {
  sqlite3_stmt* prepared = nullptr;
  check(SQLITE(sqlite3_prepare_v2)(connection_.get(), sql.text, -1, &prepared, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, SQLITE(sqlite3_finalize));
  int place = 0;
  for (const Parameter& parameter : parameters) check(bind_parameter(prepared, ++place, parameter));
  for (int status = SQLITE(sqlite3_step)(prepared); status != SQLITE_DONE; status = SQLITE(sqlite3_step)(prepared)) {
    if (status != SQLITE_ROW) check(status);
    if (!each) continue;
    const Result<void> read = attempt([&] { each(Row(prepared)); });
    if (!read) refuse(fmt::format("it is damaged ({})", read.error().message()));
  }
}

int64_t Database::number(Sql sql, std::initializer_list<Parameter> parameters) const {
  int64_t result = 0;
  run(sql, parameters, [&](const Row& row) { result = row.integer(0); });
  return result;
}

void Database::refuse(std::string_view why) const {
  fail(ErrorKind::kBadInput, "{}: cannot keep the history there: {}", name_, why);
}

void Database::check(int status) const {
  switch (status) {
    case SQLITE_OK: return;
    case SQLITE_BUSY: refuse("another program has it locked");
    case SQLITE_NOTADB: refuse(kNoDatabase);
    // The statements are constants, so SQLITE_ERROR and SQLITE_CONSTRAINT mean that the tables were altered.
    case SQLITE_CORRUPT:
    case SQLITE_ERROR:
    case SQLITE_CONSTRAINT: refuse(fmt::format("it is damaged ({})", SQLITE(sqlite3_errmsg)(connection_.get())));
    default: refuse(SQLITE(sqlite3_errmsg)(connection_.get()));
  }
}

}  // namespace tosafuzz::reports
