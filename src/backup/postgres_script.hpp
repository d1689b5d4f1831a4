#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

struct pg_conn;
struct pg_result;

namespace bida::backup {

/// Runs the SQL that pg_restore prints, in one transaction, which is rolled back unless commit() returns.
///
/// pg_restore could run it by itself, but it begins by changing every setting that its own version of PostgreSQL has,
/// and an older server refuses those that it does not know. Here they are passed over.
class PostgresScript {
 public:
  PostgresScript(const std::string& url, std::stop_token stop);

  /// `line` ends with its line break.
  void add_line(std::string_view line);
  void commit();

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  [[nodiscard]] bool sets_unknown_setting(std::string_view line);
  void add_row(std::string_view line);
  void run_statements();
  /// Takes ownership of `result`, and throws its error if it is one.
  Result checked(pg_result* result);
  [[noreturn]] void fail(const char* message);

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> session_;
  std::stop_token stop_;
  std::string statements_;  ///< those that have not been sent yet
  bool copying_ = false;
};

}  // namespace bida::backup
