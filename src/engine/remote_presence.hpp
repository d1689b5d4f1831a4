#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bus/bus.hpp"
#include "engine/connections.hpp"
#include "model/time.hpp"

namespace bida::engine {

/// Presence across engines. Each says who is online with it when that changes, when it is asked, and again every few
/// seconds. Its word holds for a lease, so the users of an engine that has died go offline with nobody saying so.
class RemotePresence {
 public:
  explicit RemotePresence(bus::Bus& bus) : bus_(bus) {}

  /// These are counted: there is one for each connection that watches.
  void watch(const std::string& user, model::Instant now);
  void unwatch(const std::string& user);
  /// Whether a watched user is online elsewhere. Nothing in the moment that the others have to answer.
  [[nodiscard]] std::optional<bool> online(const std::string& user) const;

  /// Has the watchers told how things stand with `user` on this engine.
  void announce(const std::string& user) { to_announce_.insert(user); }
  /// Takes an `ask` or a `presence`. True if online() may have changed for its user.
  bool hear(const bus::Notice& notice, model::Instant now);
  /// Says what is due, and gives the users for whom online() may have changed.
  std::vector<std::string> handle_time(const Connections& connections, model::Instant now);
  [[nodiscard]] model::Instant deadline() const;
  /// All of this engine's connections have ended.
  void clear();

 private:
  struct Watched {
    std::size_t watchers = 0;
    model::Instant answers_due = model::never;     ///< never, once it is known
    std::map<std::string, model::Instant> leases;  ///< by engine, until when
  };

  void say(const std::string& user, bool online);
  void expire_leases(model::Instant now, std::vector<std::string>& changed);

  bus::Bus& bus_;
  std::map<std::string, Watched> watched_;
  std::deque<std::pair<model::Instant, std::string>> asked_;
  std::set<std::string> to_announce_;
  std::set<std::string> said_online_;
  model::Instant renewal_due_;
  model::Instant expiry_due_;
};

}  // namespace bida::engine
