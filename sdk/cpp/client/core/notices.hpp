#pragma once

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "bida/types.hpp"

namespace bida::client {

struct ResetNotice {
  std::string reason{};
  bool queued = false;  ///< It is in the message handler's queue too.
};

using Notice = std::variant<Connection, Failure, ResetNotice, Event, Typing, Presence, UploadProgress>;

struct NumberedNotice {
  std::uint64_t number = 0;  ///< Counts up, in the order that notices were added.
  Notice notice{};
};

/// What the app has yet to be told. It stays bounded: changes merge, and the oldest notices give way to later ones of
/// their own kind. So a flood of events does not push out a failure or a reset.
class Notices {
 public:
  void add(Notice notice);
  void chat_list_changed() { changes().chat_list = true; }
  void blocks_changed() { changes().blocks = true; }
  void outbox_changed() { changes().outbox = true; }
  void messages_changed(const std::string& chat) { mark(changes().messages, chat); }
  void members_changed(const std::string& chat) { mark(changes().members, chat); }
  void profile_changed(const std::string& user) { mark(changes().profiles, user); }
  void rights_changed() { changes().rights = true; }
  void everything_changed();
  /// Drops the events that carry the content of those messages. An empty `chat` stands for all.
  void forget_content(std::string_view chat, std::uint64_t first_seq, std::uint64_t last_seq);
  /// Drops every event and failure, since any of them may hold content.
  void forget_all_content();
  /// Moves all of `later` in behind these.
  void absorb(Notices& later);

  std::optional<Notice> take();
  /// Copies the oldest notices, which stay here until drop_through(), so that erasing can still reach them.
  std::vector<NumberedNotice> peek(std::size_t limit) const;
  void drop_through(std::uint64_t number);
  std::optional<Changes> take_changes();

 private:
  struct Queue {
    std::deque<NumberedNotice> notices{};
    std::size_t bytes = 0;

    Notice pop();
  };

  template <typename Kind>
  Queue& queue_of() {
    return queues_[Notice(Kind{}).index()];
  }
  Changes& changes() { return changes_ ? *changes_ : changes_.emplace(); }
  void mark(std::set<std::string>& names, const std::string& name);

  std::array<Queue, std::variant_size_v<Notice>> queues_;  // One for each kind of notice.
  std::uint64_t last_number_ = 0;
  std::optional<Changes> changes_;
};

}  // namespace bida::client
