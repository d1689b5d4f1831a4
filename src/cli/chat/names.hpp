#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "bida/client.hpp"

namespace bida::cli {

/// The id of a user or a chat, with a backslash before whatever could pass for the quotes around a name.
std::string shown_id(const std::string& id);

/// What `bida chat` calls users.
///
/// Users may choose their own names, so a name is always in double quotes, where it cannot pass for an id. It stands
/// alone only once a message has shown it beside its id, and while nobody else has been seen with a name like it.
class Names {
 public:
  Names(Client& client, std::stop_token stop) : client_(client), stop_(std::move(stop)) {}

  /// Asks the server about those whom this run has no answer for, and waits a moment for it.
  void load(const std::vector<std::string>& users);
  /// ` "Ms Chen"`, to go behind an id, or nothing for a user without a name.
  std::string suffix(const std::string& user);
  /// `17 "Ms Chen"`.
  std::string with_id(const std::string& user) { return shown_id(user) + suffix(user); }
  /// `"Ms Chen"` where that is enough, and otherwise as with_id().
  std::string label(const std::string& user);
  /// label(), for the author of a message that is being printed.
  std::string introduce(const std::string& user);
  /// "a, b, c", with a count in place of all but the first few. There may be more in all than are in `users`.
  std::string list(const std::vector<std::string>& users, std::size_t in_all = 0);
  /// Each name will be shown beside its id again.
  void forget_introductions() { introduced_.clear(); }

 private:
  std::string name_of(const std::string& user);

  Client& client_;
  std::stop_token stop_;
  std::set<std::string> asked_;
  std::map<std::string, std::set<std::string>> bearers_;  // By how a name looks: the users who were seen with it.
  std::map<std::string, std::string> introduced_;         // By user: the name that was shown beside the id.
};

}  // namespace bida::cli
