#pragma once

#include <tuple>

#include "chat/chats/tables.hpp"

namespace bida::chat {

/// Names a streamed reply for good: no other message ever has it.
struct StreamId {
  std::uint64_t chat_number = 0;
  std::uint64_t seq = 0;

  bool operator==(const StreamId&) const = default;
  bool operator<(const StreamId& other) const {
    return std::tie(chat_number, seq) < std::tie(other.chat_number, other.seq);
  }
};

/// Says when to see whether a stream has timed out. It stays until then even if the stream has closed.
struct StreamCheck {
  std::uint64_t due_at = 0;
  StreamId stream;
  ChatKey chat;

  static constexpr store::Table table{.name = "stream_checks",
                                      .code = 't',
                                      .holds = "the timeouts of any streamed replies that are under way",
                                      .kind = store::Table::Kind::queue,
                                      .untagged_fields = 1};
  static void describe(auto& io, auto& check) {
    io.key("due_at", check.due_at);
    io.key("chat_number", check.stream.chat_number);
    io.key("seq", check.stream.seq);
    io.field(1, "chat", check.chat);
  }
};

}  // namespace bida::chat
