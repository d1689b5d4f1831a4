#pragma once

#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "client/core/loader.hpp"
#include "protocol/limits.hpp"

namespace bida::client {

/// Keeps the profiles that the app has asked for lately up to date.
///
/// A connection follows each user whom the server has given it, until it is told of a change. So a user is asked about
/// once on each connection, and again after such a notice. The server tells nothing of a user whom it has left out, so
/// those are asked about again after an event that may have made them known. One batch is under way at a time.
class ProfileLoader {
 public:
  ProfileLoader(Ledger& ledger, Loader& loader, const protocol::Limits& limits)
      : ledger_(ledger), loader_(loader), limits_(limits) {}

  // ---- From the app

  /// What the store has of that user, whose profile is wanted from now on. Throws StoreError.
  Result<std::optional<Profile>> show(const std::string& user);
  /// Has these users asked about at once, even if they have been before.
  Status load(const std::vector<std::string>& users);
  /// Nothing while any of them has yet to be answered.
  std::optional<Status> outcome(const std::vector<std::string>& users) const;
  bool has_new_interests() const { return has_new_interests_; }

  // ---- From the core

  /// Takes a `profiles` frame.
  void on_changed(const Json& frame);
  void on_event(const Json& event, Outdated outdated);
  /// Users may have been deleted without an event that names them. Erases the profiles that the app is not showing, and
  /// asks about the others again. Call it inside a transaction.
  void doubt_all();
  void on_disconnect();
  /// Gives the loader the next batch.
  void advance(Now now, bool online);
  /// When to call advance() again, while online.
  std::int64_t deadline_ms() const { return outdated_.empty() ? never : next_refresh_ms_; }

 private:
  struct Interest {
    std::list<std::string>::iterator place{};  // In by_age_.
    bool given = false;                        // The last answer had this user.
    Error refusal{};                           // Of the last query.
  };

  Interest& want(const std::string& user);
  void outdate(const std::string& user);
  void outdate_if_left_out(const std::string& user);
  /// Keeps this user's own. Returns whether any other is left.
  bool drop_unwanted();
  void take_answer(const Json& answer);
  void end_batch();

  Ledger& ledger_;
  Loader& loader_;
  const protocol::Limits& limits_;
  std::map<std::string, Interest> wanted_;  // By user. The next four hold only these users, but for the batch.
  std::list<std::string> by_age_;           // The one that the app asked for longest ago is first.
  std::set<std::string> due_;
  std::set<std::string> outdated_;  // These become due at the next refresh.
  std::set<std::string> left_out_;
  std::set<std::string> batch_;
  Ticket ticket_ = 0;  // The batch's.
  std::int64_t next_refresh_ms_ = 0;
  bool has_asked_ = false;  // On this connection.
  bool has_new_interests_ = false;
};

}  // namespace bida::client
