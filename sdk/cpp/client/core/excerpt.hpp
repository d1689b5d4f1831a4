#pragma once

#include <deque>
#include <vector>

#include "client/core/message_json.hpp"

namespace bida::client {

/// Consecutive messages of a chat, oldest first, and whether the chat goes on beyond them.
struct Page {
  std::vector<Message> messages{};
  bool has_older = false;
  bool has_newer = false;
};

/// A bounded, unbroken run of messages from anywhere in a chat, in memory. It is the server's state at the cursor, as
/// long as it is given every event of its chat and only pages that were true at the cursor.
class Excerpt {
 public:
  static constexpr std::size_t max_messages = 1000;

  explicit Excerpt(Page page);

  const std::deque<Message>& messages() const { return messages_; }
  bool has_older() const { return has_older_; }
  bool has_newer() const { return has_newer_; }
  /// Both are 0 when it is empty, which it is only in a chat with nothing to see.
  std::uint64_t first_seq() const { return messages_.empty() ? 0 : messages_.front().seq; }
  std::uint64_t last_seq() const { return messages_.empty() ? 0 : messages_.back().seq; }
  const Message* find(std::uint64_t seq) const;

  /// The page ends just before first_seq(). Messages at the other end make way for it.
  void add_older(Page page);
  /// The page starts just after last_seq().
  void add_newer(Page page);
  /// Whether the event would leave it without messages while the chat has later ones. It must then be loaded anew.
  bool is_stranded_by(const Json& event) const;
  /// Returns whether the event has changed anything.
  bool apply(const Json& event, std::string_view me);

 private:
  bool drop_through(std::uint64_t seq);
  bool add_message(const Json& event, std::string_view me);

  std::deque<Message> messages_;
  bool has_older_;
  bool has_newer_;
};

}  // namespace bida::client
