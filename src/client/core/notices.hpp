#pragma once

#include <deque>
#include <optional>
#include <string>
#include <variant>

#include "bida/types.hpp"

namespace bida::client {

struct ResetNotice {
  std::string reason{};
  bool queued = false;  ///< It is in the message handler's queue too.
};

using Notice = std::variant<Connection, Failure, ResetNotice, Event, Typing, Presence>;

/// What the app has yet to be told. It stays bounded: changes merge, and the oldest notices give way.
class Notices {
 public:
  void add(Notice notice);
  void chat_list_changed() { changes().chat_list = true; }
  void blocks_changed() { changes().blocks = true; }
  void outbox_changed() { changes().outbox = true; }
  void messages_changed(const std::string& chat) { mark(changes().messages, chat); }
  void members_changed(const std::string& chat) { mark(changes().members, chat); }
  void everything_changed();
  /// Drops the events that carry the content of those messages.
  void forget_content(std::string_view chat, std::uint64_t first_seq, std::uint64_t last_seq);
  /// Moves all of `later` in behind these.
  void absorb(Notices& later);

  bool empty() const { return queue_.empty() && !changes_; }
  std::optional<Notice> take();
  std::optional<Changes> take_changes();

 private:
  Changes& changes() { return changes_ ? *changes_ : changes_.emplace(); }
  void mark(std::set<std::string>& chats, const std::string& chat);

  std::deque<Notice> queue_;
  std::size_t queue_bytes_ = 0;
  std::optional<Changes> changes_;
};

}  // namespace bida::client
