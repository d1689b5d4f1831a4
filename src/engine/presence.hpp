#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/connections.hpp"
#include "engine/remote_presence.hpp"

namespace bida::engine {

/// Who watches whom, and what each watcher was last told. The right to see is checked each time there is something to
/// tell, so it follows blocks and changes of members.
class Presence {
 public:
  struct Check {
    std::string user;
    bool is_online = false;
    bool may_see = false;
  };

  /// `bus` is null unless users may be online on other engines.
  explicit Presence(bus::Bus* bus);

  /// Replaces a connection's list. It is told about everyone on it afresh.
  void watch(model::ConnectionId watcher, const std::vector<std::string>& users, model::Instant now);
  void stop_watching(model::ConnectionId watcher);
  /// A device of `user` has come to this engine, or is about to go.
  void came_or_went(const std::string& user);
  /// Takes another engine's `ask` or `presence`.
  void hear(const bus::Notice& notice, model::Instant now);
  /// What `user` may see, or show, may have changed.
  void relations_changed(const std::string& user, const Connections& connections);
  void clear();

  void handle_time(const Connections& connections, model::Instant now);
  [[nodiscard]] model::Instant deadline() const;
  [[nodiscard]] bool has_checks() const { return !to_check_.empty(); }
  /// A bounded number of the watches that the calls above have touched, by watcher. The watchers take turns.
  std::map<model::ConnectionId, std::vector<Check>> take_checks(const Connections& connections);
  /// Whether the watcher is to be told that the user is online, or offline, once `may_see` has been filled in. Nothing
  /// if it knows already.
  std::optional<bool> news(model::ConnectionId watcher, const Check& check);

 private:
  using Watch = std::pair<model::ConnectionId, std::string>;
  struct Told {
    bool online = false;
    bool is_owed = true;  ///< nothing has been said since the last `watch`
  };

  void status_changed(const std::string& user);
  [[nodiscard]] std::optional<bool> is_online(const std::string& user, const Connections& connections) const;

  std::optional<RemotePresence> remote_;
  std::map<Watch, Told> told_;
  std::set<std::pair<std::string, model::ConnectionId>> watchers_;
  std::set<Watch> to_check_;
  model::ConnectionId next_watcher_ = 0;
};

}  // namespace bida::engine
