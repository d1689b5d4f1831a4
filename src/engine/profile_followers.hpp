#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "bus/bus.hpp"
#include "model/calls.hpp"
#include "model/time.hpp"

namespace bida::engine {

/// Tells connections that profiles which they were given have changed. A connection hears of each user once, and
/// follows them again by asking again, which is also when its right to know is checked.
///
/// Connections follow many users and profiles seldom change. So following costs only a hash in the connection's list,
/// and there is no index by user: the changes are gathered, and a **sweep** then takes them past every connection, in
/// steps.
class ProfileFollowers {
 public:
  using Frames = std::vector<std::pair<model::ConnectionId, std::string>>;

  /// `bus` is null unless other engines share the store.
  ProfileFollowers(bus::Bus* bus, std::size_t most_per_connection);

  /// These two go around the reading of a `profiles` query, which may miss the changes that come in between.
  void begin_query(model::ConnectionId connection);
  Frames end_query(model::ConnectionId connection, const std::vector<std::string>& given);
  void forget(model::ConnectionId connection) { followers_.erase(connection); }
  void clear() { followers_.clear(); }

  /// This engine has committed a change to that user's profile.
  void announce(const std::string& user);
  /// Takes another engine's `profile`.
  void hear(const bus::Notice& notice) { note_change(notice.from); }
  /// Notices may have been lost, in either direction.
  void note_lost_notices();

  [[nodiscard]] model::Instant deadline() const;
  /// Takes a bounded step, if one is due.
  Frames sweep(model::Instant now);

 private:
  using Hash = std::size_t;
  struct Changes {
    std::unordered_map<Hash, std::string> users;
    bool is_all = false;

    [[nodiscard]] bool empty() const { return users.empty() && !is_all; }
  };
  struct Follower {
    std::vector<Hash> users;  ///< ascending
    bool is_asking = false;
    std::vector<std::shared_ptr<const Changes>> missed;  ///< the sweeps that have come by meanwhile
  };

  /// An empty `user` stands for all.
  void note_change(const std::string& user);
  /// The frame for a follower whom the changes concern, who then follows those users no longer.
  static std::optional<std::string> take_news(Follower& follower, const Changes& changes);

  bus::Bus* bus_;
  std::size_t most_per_connection_;
  std::map<model::ConnectionId, Follower> followers_;
  Changes gathered_;
  std::shared_ptr<const Changes> sweeping_;  ///< null between sweeps
  model::ConnectionId next_follower_ = 0;
  model::Instant next_sweep_at_;
  bool has_announced_ = false;  ///< since notices were last known to be lost
};

}  // namespace bida::engine
