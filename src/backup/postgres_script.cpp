#include "backup/postgres_script.hpp"

#include <libpq-fe.h>

#include <array>
#include <stdexcept>
#include <utility>

#include "backup/copying.hpp"
#include "store/postgres/connection.hpp"

namespace bida::backup {

PostgresScript::PostgresScript(const std::string& url, std::stop_token stop)
    : session_(store::postgres::connect_to(url, "bida restore"), PQfinish), stop_(std::move(stop)) {
  if (PQstatus(session_.get()) != CONNECTION_OK) fail(nullptr);
  PQsetNoticeProcessor(
      session_.get(), [](void*, const char*) {}, nullptr);
  checked(PQexec(session_.get(), "BEGIN"));
}

void PostgresScript::add_line(std::string_view line) {
  if (copying_) return add_row(line);
  // These two are commands of psql's, which guard its other commands.
  if (line.starts_with("\\restrict ") || line.starts_with("\\unrestrict ") || sets_unknown_setting(line)) return;
  statements_ += line;
  if (!line.starts_with("COPY ") || !line.ends_with(" FROM stdin;\n")) return;
  run_statements();
  copying_ = true;
}

bool PostgresScript::sets_unknown_setting(std::string_view line) {
  constexpr std::string_view command = "SET ";
  const std::size_t name_end = line.find(" = ");
  if (!line.starts_with(command) || name_end == std::string_view::npos) return false;
  const std::string name(line.substr(command.size(), name_end - command.size()));
  const char* argument = name.c_str();
  const Result value = checked(PQexecParams(session_.get(), "SELECT pg_catalog.current_setting($1, true)", 1, nullptr,
                                            &argument, nullptr, nullptr, 0));
  return PQgetisnull(value.get(), 0, 0) != 0;
}

void PostgresScript::add_row(std::string_view line) {
  if (line != "\\.\n") {
    if (PQputCopyData(session_.get(), line.data(), static_cast<int>(line.size())) != 1) fail(nullptr);
    return;
  }
  if (PQputCopyEnd(session_.get(), nullptr) != 1) fail(nullptr);
  while (PGresult* result = PQgetResult(session_.get())) checked(result);
  copying_ = false;
}

// Making an index can take minutes, so a stop cancels it.
void PostgresScript::run_statements() {
  fail_if_stopped(stop_);
  const std::unique_ptr<PGcancel, void (*)(PGcancel*)> cancel(PQgetCancel(session_.get()), PQfreeCancel);
  const std::stop_callback interrupt(stop_, [&] {
    std::array<char, BUFSIZ> complaint{};
    PQcancel(cancel.get(), complaint.data(), static_cast<int>(complaint.size()));
  });
  checked(PQexec(session_.get(), std::exchange(statements_, {}).c_str()));
}

void PostgresScript::commit() {
  if (copying_) throw std::runtime_error("pg_restore has ended in the middle of a table");
  run_statements();
  checked(PQexec(session_.get(), "COMMIT"));
}

PostgresScript::Result PostgresScript::checked(pg_result* result) {
  Result owned(result, PQclear);
  // An error's detail is left out, since it may quote a row.
  if (PQresultStatus(result) == PGRES_FATAL_ERROR) fail(PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
  return owned;
}

void PostgresScript::fail(const char* message) {
  fail_if_stopped(stop_);
  const std::string text = message != nullptr ? message : PQerrorMessage(session_.get());
  throw std::runtime_error("PostgreSQL: " + text.substr(0, text.find('\n')));
}

}  // namespace bida::backup
