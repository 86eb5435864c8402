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

/// A connection to SQLite. Every error is kBadInput, and names the file. A transaction that is open at its end is
/// rolled back.
class Database {
 public:
  using Parameter = std::variant<std::nullptr_t, int64_t, double, std::string_view>;

  /// Only a constant converts to this, so that no value can find its way into a statement.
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
    /// Empty for NULL.
    std::string text(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  /// Without a file it is held in memory. `timeout` is how long it waits for another program's lock.
  Database(const std::optional<std::filesystem::path>& file, std::chrono::milliseconds timeout);

  /// Runs one statement, and calls `each` for its rows. An Error from that is taken as damage to the file.
  void run(Sql sql, std::initializer_list<Parameter> parameters = {},
           const std::function<void(const Row&)>& each = nullptr) const;
  /// The first column of the last row, or 0.
  int64_t number(Sql sql, std::initializer_list<Parameter> parameters = {}) const;

  [[noreturn]] void refuse(std::string_view why) const;

 private:
  void check(int status) const;

  std::string name_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace tosafuzz::reports
