#include "store/postgres/connection.hpp"

#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <exception>
#include <sstream>

namespace bida::store::postgres {
namespace {

constexpr int binary_format = 1;
constexpr int oldest_server_version = 140000;
/// A statement this large is sent at once, so that the server works on it while the next is put together.
constexpr std::size_t large_statement_bytes = 65536;
constexpr std::string_view deadlock_detected = "40P01";
constexpr std::string_view lock_not_available = "55P03";
constexpr std::string_view data_corrupted = "XX001";
constexpr std::string_view index_corrupted = "XX002";
constexpr std::string_view io_error = "58030";

// Every statement finds its rows by an index, and must go on doing so with a plan that was made while its table was
// empty. The timeouts keep a frozen node from holding locks. `synchronous_commit` may only be stricter than `on`.
constexpr const char* session_settings = R"(
  SELECT set_config(name, value, false) FROM (VALUES
    ('search_path', 'bida'), ('client_min_messages', 'warning'), ('default_transaction_isolation', 'read committed'),
    ('plan_cache_mode', 'force_generic_plan'), ('jit', 'off'), ('max_parallel_workers_per_gather', '0'),
    ('enable_seqscan', 'off'), ('enable_bitmapscan', 'off'), ('enable_sort', 'off'), ('enable_memoize', 'off'),
    ('lock_timeout', '2s'), ('idle_in_transaction_session_timeout', '5s'), ('statement_timeout', '30s'),
    ('idle_session_timeout', '0'), ('tcp_keepalives_idle', '10'), ('tcp_keepalives_interval', '5'),
    ('tcp_keepalives_count', '3'),
    ('synchronous_commit', CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END)
  ) settings (name, value))";

std::string on_one_line(const char* text) {
  std::istringstream words(text);
  std::string line;
  for (std::string word; words >> word;) line.append(line.empty() ? "" : " ").append(word);
  return line;
}

std::string_view error_field(const PGresult* result, int field) {
  const char* value = PQresultErrorField(result, field);
  return value == nullptr ? "" : value;
}

/// Leaves out the error's detail, which may quote a row.
std::string describe_error(const PGresult* result) {
  const char* primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  return "PostgreSQL: " + on_one_line(primary != nullptr ? primary : PQresultErrorMessage(result));
}

/// Whether the error concerns only the page that the statement was reading.
bool is_damage(const PGresult* result) {
  const std::string_view state = error_field(result, PG_DIAG_SQLSTATE);
  const bool unreadable = state == io_error && error_field(result, PG_DIAG_SOURCE_FUNCTION).starts_with("mdread");
  return unreadable || state == data_corrupted || state == index_corrupted;
}

/// The path below PostgreSQL's data folder that a message names, like base/16384/16402. It may name none.
std::string file_named_in(const std::string& message) {
  const std::size_t start = std::min(message.find("base/"), message.find("pg_tblspc/"));
  if (start == std::string::npos) return "";
  return message.substr(start, message.find_first_of("\" :", start) - start);
}

/// Gives the exception for an error that leaves the connection usable and has committed nothing. Throws any other.
std::exception_ptr passing_error(const PGresult* result, bool committing) {
  const std::string_view state = error_field(result, PG_DIAG_SQLSTATE);
  const std::string message = describe_error(result);
  if (state == deadlock_detected || state == lock_not_available) return std::make_exception_ptr(Conflict(message));
  if (is_damage(result) && !committing) return std::make_exception_ptr(Damaged(file_named_in(message), message));
  throw Failure(message);
}

/// libpq's own complaints would quote the URL, or the part of a password that it has taken for something else.
void check_url(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> parsed(PQconninfoParse(url.c_str(), nullptr),
                                                                              PQconninfoFree);
  bool valid = parsed != nullptr;
  for (const PQconninfoOption* option = parsed.get(); valid && option->keyword != nullptr; ++option) {
    const std::string_view keyword = option->keyword;
    const std::string_view value = option->val == nullptr ? "" : option->val;
    // A host that starts with @ is an abstract socket.
    if (keyword == "host") valid = value.find('@', 1) == std::string_view::npos;
    if (keyword == "dbname") valid = value.find('@') == std::string_view::npos;
    if (keyword == "port") valid = value.find_first_not_of("0123456789,") == std::string_view::npos;
  }
  if (valid) return;
  throw Failure(
      "the PostgreSQL URL is not valid; expected postgresql://USER@HOST:PORT/DATABASE. Percent-encode @ and / in its "
      "password, or use PGPASSWORD");
}

// The warning has no error code of its own, and its text depends on the server's language.
void note_unreplicated(void* flag, const PGresult* notice) {
  if (error_field(notice, PG_DIAG_SOURCE_FILE) == "syncrep.c") *static_cast<bool*>(flag) = true;
}

}  // namespace

PGconn* connect_to(const std::string& url, const std::string& name) {
  check_url(url);
  // The URL may change the settings that come before it.
  const auto keys = std::to_array<const char*>({"connect_timeout", "target_session_attrs", "keepalives_idle", "dbname",
                                                "application_name", "client_encoding", nullptr});
  const auto values = std::to_array<const char*>({"5", "read-write", "30", url.c_str(), name.c_str(), "UTF8", nullptr});
  return PQconnectdbParams(keys.data(), values.data(), 1);
}

Connection::Connection(const std::string& url, const std::string& name) : session_(connect_to(url, name), PQfinish) {
  check(static_cast<int>(PQstatus(session_.get()) == CONNECTION_OK));
  PQsetNoticeReceiver(session_.get(), note_unreplicated, &unreplicated_);
  check(static_cast<int>(PQsetnonblocking(session_.get(), 1) == 0));
  check(PQenterPipelineMode(session_.get()));
  configure();
}

void Connection::configure() {
  if (PQserverVersion(session_.get()) < oldest_server_version) throw Failure("PostgreSQL must be version 14 or newer");
  const char* encoding = PQparameterStatus(session_.get(), "server_encoding");
  if (encoding == nullptr || (std::string_view(encoding) != "UTF8" && std::string_view(encoding) != "SQL_ASCII")) {
    throw Failure("the database's encoding must be UTF8; make it with `createdb --encoding UTF8 --template template0`");
  }
  send(session_settings);
  wait();
}

void Connection::check(int succeeded) {
  if (succeeded == 0) throw Failure("PostgreSQL: " + on_one_line(PQerrorMessage(session_.get())));
}

const std::string& Connection::prepare(const std::string& sql) {
  const auto [statement, fresh] = prepared_.try_emplace(sql);
  if (fresh) {
    statement->second = "s" + std::to_string(++names_given_);
    check(PQsendPrepare(session_.get(), statement->second.c_str(), sql.c_str(), 0, nullptr));
    expected_.push_back({.prepares = sql});
  }
  return statement->second;
}

void Connection::send(const std::string& sql, const Arguments& arguments, OnRow on_row) {
  std::vector<const char*> starts;
  std::vector<int> sizes;
  std::size_t bytes = 0;
  for (const std::string& value : arguments) {
    starts.push_back(value.data());
    sizes.push_back(static_cast<int>(value.size()));
    bytes += value.size();
  }
  const std::vector<int> formats(arguments.size(), binary_format);
  check(PQsendQueryPrepared(session_.get(), prepare(sql).c_str(), static_cast<int>(arguments.size()), starts.data(),
                            sizes.data(), formats.data(), binary_format));
  expected_.push_back({.on_row = std::move(on_row), .commits = sql == "COMMIT"});
  if (bytes >= large_statement_bytes) check(static_cast<int>(PQflush(session_.get()) >= 0));
}

// After `ALTER ROLE … SET role`, the current role may have no rights over its own login's sessions, and cannot even see
// what they do. Or it may be the one that has the rights over other logins. So both try.
void Connection::end_sessions(const std::string& condition, const std::string& name) {
  const std::string sql = R"(
      SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN pg_roles login ON login.oid = usesysid
      WHERE datname = current_database() AND pid <> pg_backend_pid()
      AND (pg_has_role(usesysid, 'USAGE') OR pg_has_role('pg_signal_backend', 'USAGE'))
      AND (NOT login.rolsuper OR current_setting('is_superuser') = 'on') AND )" +
                          condition;
  send("BEGIN");
  send(sql, {name});
  send("SET LOCAL ROLE NONE");
  send(sql, {name});
  send("COMMIT");
  wait();
}

void Connection::post() {
  if (expected_.empty() || expected_.back().sync) return;
  check(PQpipelineSync(session_.get()));
  expected_.push_back({.sync = true});
}

Connection::Result Connection::next_result() {
  while (PQisBusy(session_.get()) != 0) {
    const int unsent = PQflush(session_.get());
    check(static_cast<int>(unsent >= 0));
    // Flushing reads too.
    if (PQisBusy(session_.get()) == 0) break;
    pollfd socket{PQsocket(session_.get()), static_cast<short>(unsent > 0 ? POLLIN | POLLOUT : POLLIN), 0};
    if (::poll(&socket, 1, static_cast<int>(std::chrono::milliseconds(patience_).count())) == 0) {
      throw Failure("PostgreSQL has not answered for " + std::to_string(patience_.count()) +
                    " s; it may be waiting for a synchronous standby");
    }
    check(PQconsumeInput(session_.get()));
  }
  return {PQgetResult(session_.get()), PQclear};
}

// After a Conflict or a Damaged the rest of the round trip is still taken in, so that the connection stays usable.
void Connection::wait() {
  post();
  std::exception_ptr trouble;
  for (; !expected_.empty(); expected_.pop_front()) {
    const Expected& expected = expected_.front();
    const Result result = next_result();
    check(static_cast<int>(result != nullptr));
    const ExecStatusType status = PQresultStatus(result.get());
    if (status == PGRES_FATAL_ERROR) trouble = passing_error(result.get(), expected.commits || expected.sync);
    if (expected.sync) continue;
    // The server skips all that follows an error, up to the end of the round trip.
    if (status == PGRES_FATAL_ERROR || status == PGRES_PIPELINE_ABORTED) prepared_.erase(expected.prepares);
    try {
      for (int index = 0; expected.on_row && !trouble && index < PQntuples(result.get()); ++index) {
        Row row(*result, index);
        expected.on_row(row);
      }
    } catch (const Damaged& damage) {
      // Unlike the server's errors, this one has not kept a COMMIT from running.
      if (std::ranges::any_of(expected_, &Expected::commits)) throw Failure(damage.what());
      trouble = std::current_exception();
    }
    // A null ends each statement's results.
    check(static_cast<int>(next_result() == nullptr));
  }
  if (unreplicated_) throw Failure("PostgreSQL stopped waiting for its synchronous standby to confirm a commit");
  if (trouble) std::rethrow_exception(trouble);
}

void Connection::undoing_on_damage(const std::function<void()>& work) {
  try {
    work();
  } catch (const Damaged&) {
    send("ROLLBACK");
    wait();
    throw;
  }
}

}  // namespace bida::store::postgres
