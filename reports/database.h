#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace tosafuzz::reports {

/// A connection to SQLite. Errors are kBadInput and name the file. Destruction rolls back an open transaction.
class Database {
 public:
  using Parameter = std::variant<std::nullptr_t, int64_t, double, std::string_view>;

  /// A statement's text. Only a compile-time constant converts to it, which rules out SQL injection.
  struct Sql {
    // NOLINTNEXTLINE(google-explicit-constructor)
    consteval Sql(const char* statement) : text(statement) {}
    const char* text;
  };

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    int64_t integer(int column) const;
    double real(int column) const;
    /// Returns an empty string for NULL.
    std::string text(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  /// Only a writer creates the file.
  enum class Access : uint8_t { kRead, kWrite };

  /// Without `file`, the database is held in memory. `timeout` is how long to wait for another program's lock.
  Database(const std::optional<std::filesystem::path>& file, std::chrono::milliseconds timeout,
           Access access = Access::kWrite);

  /// Runs one statement, and calls `each` for every row. An Error thrown by `each` is reported as damage to the file.
  void run(Sql sql, std::initializer_list<Parameter> parameters = {},
           const std::function<void(const Row&)>& each = nullptr) const;
  /// Runs a query and returns the first column of its last row, or 0 if it has no rows.
  int64_t number(Sql sql, std::initializer_list<Parameter> parameters = {}) const;

  [[noreturn]] void refuse(std::string_view why) const;

 private:
  void check(int status) const;

  std::string name_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace tosafuzz::reports
