#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/calls.hpp"

namespace bida::engine {

struct Connection {
  model::ConnectionId id = 0;
  model::Caller caller;
  std::string user;  ///< whose inbox it reads
  bool device = false;
  std::optional<model::Fetch> fetch;  ///< the one that waits for an event
  bool woken = false;
  /// The inbox's head when it was last read, unless another engine may have moved it since.
  std::optional<std::uint64_t> seen_head_pos;
  bool own_news = false;  ///< this engine has committed something about the user since then
};

/// The connections that one engine holds, by id and by user, and the line of those that have been woken to read their
/// inbox.
class Connections {
 public:
  Connection& add(Connection connection);
  void remove(model::ConnectionId id);
  void clear();

  Connection* find(model::ConnectionId id);
  /// Valid until that user's connections change.
  [[nodiscard]] const std::vector<Connection*>& of(const std::string& user) const;
  [[nodiscard]] bool online(const std::string& user) const;
  [[nodiscard]] std::vector<std::string> users() const;

  void wake(Connection& connection);
  /// These two wake it for a commit: perhaps by another engine, or by this one.
  void note_other_commit(Connection& connection);
  void note_own_commit(Connection& connection);
  [[nodiscard]] bool any_woken() const { return !woken_.empty(); }
  /// The one that has waited longest, or null.
  Connection* next_woken();

 private:
  std::unordered_map<model::ConnectionId, Connection> by_id_;
  std::unordered_map<std::string, std::vector<Connection*>> by_user_;
  std::deque<model::ConnectionId> woken_;
  Connection* last_found_ = nullptr;  ///< one connection's calls come in runs
};

}  // namespace bida::engine
