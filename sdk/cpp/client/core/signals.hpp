#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "client/core/message_json.hpp"
#include "client/core/notices.hpp"
#include "client/core/time.hpp"
#include "protocol/limits.hpp"

namespace bida::client {

/// Typing and presence, which live only as long as a connection.
class Signals {
 public:
  Signals(const protocol::Limits& limits, Notices& notices) : limits_(limits), notices_(notices) {}

  void type(Now now, const std::string& chat, bool on);
  Status watch(const std::vector<std::string>& users);

  void on_welcome();
  void on_typing(Now now, const Json& frame);
  /// A message ends its author's typing.
  void on_message(const Json& event, std::string_view me);

  /// Ends the typing that has not been renewed. Returns when to call again.
  std::int64_t tick(Now now);
  /// The frames to send on a connection that is online.
  std::vector<std::string> take_frames();

 private:
  using Typist = std::pair<std::string, std::string>;  // chat, user

  void end_typing(const Typist& typist);

  const protocol::Limits& limits_;
  Notices& notices_;
  std::map<std::string, std::int64_t> announced_at_ms_;  // By chat: when this user's typing was last told.
  std::map<std::string, bool> unsent_typing_;
  std::map<Typist, std::int64_t> typing_until_ms_;
  std::vector<std::string> watched_;
  bool watch_unsent_ = false;
};

}  // namespace bida::client
