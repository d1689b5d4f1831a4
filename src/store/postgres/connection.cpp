#include "store/postgres/connection.hpp"

#include <libpq-fe.h>
#include <poll.h>

#include <array>
#include <optional>
#include <sstream>

namespace bida::store::postgres {
namespace {

constexpr int binary_format = 1;
constexpr int oldest_server_version = 140000;
constexpr std::string_view deadlock_detected = "40P01";
constexpr std::string_view lock_not_available = "55P03";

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

PGconn* connect_to(const std::string& url, const std::string& name) {
  check_url(url);
  // The URL may change the settings that come before it.
  const auto keys = std::to_array<const char*>({"connect_timeout", "target_session_attrs", "keepalives_idle", "dbname",
                                                "application_name", "client_encoding", nullptr});
  const auto values = std::to_array<const char*>({"5", "read-write", "30", url.c_str(), name.c_str(), "UTF8", nullptr});
  return PQconnectdbParams(keys.data(), values.data(), 1);
}

// The warning has no error code of its own, and its text depends on the server's language.
void note_unreplicated(void* flag, const PGresult* notice) {
  if (error_field(notice, PG_DIAG_SOURCE_FILE) == "syncrep.c") *static_cast<bool*>(flag) = true;
}

}  // namespace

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

void Connection::send(const std::string& sql, Arguments arguments, OnRow on_row) {
  const std::vector<std::string> values = arguments.take();
  std::vector<const char*> starts;
  std::vector<int> sizes;
  for (const std::string& value : values) {
    starts.push_back(value.data());
    sizes.push_back(static_cast<int>(value.size()));
  }
  const std::vector<int> formats(values.size(), binary_format);
  check(PQsendQueryPrepared(session_.get(), prepare(sql).c_str(), static_cast<int>(values.size()), starts.data(),
                            sizes.data(), formats.data(), binary_format));
  expected_.push_back({std::move(on_row)});
}

void Connection::send_rows(const std::string& sql, Arguments arguments, OnRow on_row) {
  if (arguments.has_rows()) send(sql, std::move(arguments), std::move(on_row));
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

void Connection::wait() {
  post();
  std::optional<std::string> conflict;
  for (; !expected_.empty(); expected_.pop_front()) {
    const Expected& expected = expected_.front();
    const Result result = next_result();
    check(static_cast<int>(result != nullptr));
    const ExecStatusType status = PQresultStatus(result.get());
    if (status == PGRES_FATAL_ERROR) {
      const std::string_view state = error_field(result.get(), PG_DIAG_SQLSTATE);
      if (state != deadlock_detected && state != lock_not_available) throw Failure(describe_error(result.get()));
      conflict = describe_error(result.get());
    }
    if (expected.sync) continue;
    // The server skips all that follows an error, up to the end of the round trip.
    if (conflict) prepared_.erase(expected.prepares);
    for (int index = 0; expected.on_row && index < PQntuples(result.get()); ++index) {
      Row row(*result, index);
      expected.on_row(row);
    }
    // A null ends each statement's results.
    check(static_cast<int>(next_result() == nullptr));
  }
  if (unreplicated_) throw Failure("PostgreSQL stopped waiting for its synchronous standby to confirm a commit");
  if (conflict) throw Conflict(*conflict);
}

}  // namespace bida::store::postgres
