#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>

#include "store/failure.hpp"
#include "store/postgres/values.hpp"

struct pg_conn;

namespace bida::store::postgres {

/// The server gave up waiting for a lock. Nothing of the transaction is committed, and after a ROLLBACK the connection
/// may be used again.
class Conflict : public Failure {
 public:
  using Failure::Failure;
};

/// A plain libpq connection to the primary, for what Connection cannot do. The caller checks its status and ends it.
pg_conn* connect_to(const std::string& url, const std::string& name);

/// One session. Statements are queued, and wait() runs all of them in one round trip. After any Failure but a Conflict
/// or a Damaged it is of no more use.
class Connection {
 public:
  using OnRow = std::function<void(Row&)>;

  /// How long the server may stay silent before it counts as gone.
  static constexpr std::chrono::seconds usual_patience{10};

  /// `url` is anything that libpq takes; `name` shows in pg_stat_activity.
  Connection(const std::string& url, const std::string& name);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() = default;

  /// Queues one statement, which is prepared at its first use. `on_row` is called during wait().
  void send(const std::string& sql, const Arguments& arguments = {}, OnRow on_row = {});
  /// Lets the server start on what is queued. The next wait() collects the results.
  void post();
  /// A commit that a synchronous standby has not confirmed is a Failure, although the server calls it a success.
  void wait();

  /// The first column of the statement's last row, after a wait().
  template <class T>
  T ask(const std::string& sql, const Arguments& arguments = {}) {
    T value{};
    send(sql, arguments, [&](Row& row) { row(value); });
    wait();
    return value;
  }

  /// Runs `work`. If that throws Damaged, it rolls back the open transaction before passing that on.
  void undoing_on_damage(const std::function<void()>& work);

  /// Ends this database's other sessions that meet `condition`, which is SQL about pg_stat_activity with `name` as $1.
  /// It passes over those that this login has no right to end. No transaction may be open.
  void end_sessions(const std::string& condition, const std::string& name);

  void set_patience(std::chrono::seconds patience) { patience_ = patience; }

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  /// A result to come: of a statement, of its preparing, or the end of a round trip.
  struct Expected {
    OnRow on_row;
    std::string prepares;
    bool commits = false;
    bool sync = false;
  };

  void configure();
  const std::string& prepare(const std::string& sql);
  Result next_result();
  void check(int succeeded);

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> session_;
  std::unordered_map<std::string, std::string> prepared_;  ///< names, by statement
  std::size_t names_given_ = 0;
  std::deque<Expected> expected_;
  std::chrono::seconds patience_ = usual_patience;
  bool unreplicated_ = false;
};

}  // namespace bida::store::postgres
