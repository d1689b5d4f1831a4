#pragma once

// These two are queries, since they store nothing. Their rules only say whether they are allowed, and the engine then
// acts on them in memory.

#include "protocol/request_parts.hpp"

namespace bida::protocol {

/// A piece of a streamed reply.
struct Stream {
  ChatName chat;
  MessageRef message;
  std::string text;  ///< all of it so far
  /// Of the text as its writer sent it, before any rewrite. It puts a stream's pieces in order.
  std::uint64_t written_bytes = 0;

  static constexpr std::string_view type = "stream";
  /// It is content, and must not get past its check.
  static constexpr bool may_overtake = false;
  static Stream parse(Fields& in) {
    Stream read{chat_field(in), message_field(in), in.required(&Fields::string, "text", in.limits().content_bytes)};
    read.written_bytes = read.text.size();
    return read;
  }
};

struct StreamFollow {
  ChatName chat;
  MessageRef message;

  static constexpr std::string_view type = "stream.follow";
  static StreamFollow parse(Fields& in) { return {chat_field(in), message_field(in)}; }
};

}  // namespace bida::protocol

namespace bida::chat {

Outcome apply(const Context& context, const protocol::Stream& piece);
Outcome apply(const Context& context, const protocol::StreamFollow& follow);

}  // namespace bida::chat
