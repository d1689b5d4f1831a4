#pragma once

#include "model/calls.hpp"
#include "oracle/commit.hpp"
#include "oracle/committed.hpp"
#include "oracle/oracle.hpp"

namespace bida::sim {

/// Watches all that goes into and comes out of one engine, from its start to its crash. It takes from a commit only
/// what the protocol leaves open: the order of the writes, and when receipts, retention and deletions happen.
class EngineReferee {
 public:
  EngineReferee(World& world, Oracle& oracle) : world_(world), oracle_(oracle) {}

  void on_call(const model::Call& call);
  void on_notification(const std::string& user);
  /// The disk has made it durable, whatever the engine is told.
  void on_commit(const store::Changes& rows, std::uint64_t at);
  /// After each step. `store_failed` says that the store threw during it.
  void on_replies(const std::vector<model::Reply>& replies, bool store_failed);
  /// After the replies of an Engine::write() that has taken every waiting call.
  void forget_closed_connections();
  /// After the replies of Engine::read().
  void check_nobody_is_left_waiting();

 private:
  /// A call that gets an Answer.
  struct Asked {
    std::optional<protocol::Request> request;
    std::uint64_t arrival = 0;  ///< orders the requests of all connections
    bool decided = false;
  };

  struct Watched {
    std::string user;
    std::uint64_t token_issued_at = 0;
    protocol::After after;
    std::vector<protocol::StreamStart> right_starts;
    bool opened = false;
    bool closed = false;
    bool notified = false;  ///< since its last Events
    std::deque<Asked> asked;
    model::Fetch fetch;
    bool fetching = false;
    Millis behind_since = no_time;  ///< while its fetch could be answered
  };

  // engine_referee.cpp
  bool is_revoked(const Watched& connection) const;
  void note_right_starts();
  void on_request(const Stream& stream, const Watched& connection, const protocol::Request& request);
  void on_fetch(const Stream& stream, Watched& connection, const model::Fetch& fetch);
  void on_ack(const Stream& stream, const std::string& user, std::uint64_t pos);
  void check(Stream& stream, Watched& connection, const model::Opened& opened);
  void check(Stream& stream, Watched& connection, const model::Answer& answer);
  void check(Stream& stream, Watched& connection, const model::Events& events);
  void check(Stream& stream, Watched& connection, const model::Signal& signal);
  void check_bye(const Watched& connection, const protocol::Bye& bye);

  // engine_referee_commit.cpp
  void follow_receipts(Commit& commit, const Committed& changes);
  void follow_write(Commit& commit, const std::string& user, const chat::StoredResult& result);
  std::pair<model::ConnectionId, Asked*> find_asked(const std::string& user, const chat::StoredResult& result);
  void check_order(const Stream& stream, const std::string& id);
  void check_inbox(const chat::User& user, std::uint64_t at);
  void require_acknowledged(const std::string& user, const std::string& chat, std::uint64_t seq);

  World& world_;
  Oracle& oracle_;
  std::map<model::ConnectionId, Watched> connections_;  ///< until the engine has said `bye`
  std::uint64_t arrivals_ = 0;
};

}  // namespace bida::sim
