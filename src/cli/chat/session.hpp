#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bida/client.hpp"
#include "cli/chat/console.hpp"
#include "cli/chat/transcript.hpp"

namespace bida::cli {

/// What `bida chat` has on screen: the open chat's messages as they come, what happens in the other chats, and the
/// status rows. The local store is the truth; this only remembers what was shown. Hold the console's mutex to call it.
class Session {
 public:
  Session(Client& client, Console& console, const Stop& stop, bool admin);

  [[nodiscard]] Client& client() const { return client_; }
  [[nodiscard]] Console& console() const { return console_; }
  [[nodiscard]] Transcript& transcript() { return transcript_; }
  [[nodiscard]] Names& names() { return names_; }
  [[nodiscard]] bool admin() const { return admin_; }
  /// How long a command may hold the prompt while it waits for the server.
  [[nodiscard]] const Wait& patience() const { return patience_; }

  /// Empty when none is open.
  [[nodiscard]] const std::string& open_chat() const { return transcript_.chat(); }
  /// Nothing for users who are not watched, or who share no chat with this one.
  [[nodiscard]] std::optional<bool> is_online(const std::string& user) const;

  /// Why this user may not write in the open chat. Empty if they may.
  [[nodiscard]] std::string why_read_only();

  /// Brings the local store up to date if the server can be reached. Returns whether it did.
  bool catch_up();
  void open(const std::string& chat);
  void close();
  /// Says when these users come and go, in place of the ones named before.
  void watch(const std::vector<std::string>& users);

  /// Shows what is new in the local store.
  void refresh();
  /// Tells the user that what they typed was not done.
  void refuse(const std::string& problem);
  [[nodiscard]] bool any_refused() const { return any_refused_; }

  void on_event(const Event& event);
  void on_reset(const std::string& reason);
  void on_typing(const Typing& typing);
  void on_presence(const Presence& presence);

 private:
  void announce(const Presence& presence);
  void report_failures();
  void update_watched(const std::vector<Member>& members);
  [[nodiscard]] std::vector<std::string> status_rows(const std::vector<Member>& members);

  Client& client_;
  Console& console_;
  Wait patience_;
  bool admin_;
  bool outbox_held_ = false;  ///< The last wait for the outbox ran out, so the next would too.
  Names names_;
  Transcript transcript_;
  std::set<std::string> typists_;
  std::vector<std::string> announced_;  // Watched at the user's request.
  std::vector<std::string> watched_;    // Those, and the open chat's members.
  std::map<std::string, bool> online_;
  std::set<std::string> reported_failures_;
  bool any_refused_ = false;
};

}  // namespace bida::cli
