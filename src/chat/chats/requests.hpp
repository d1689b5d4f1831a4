#pragma once

#include "protocol/request_parts.hpp"

namespace bida::protocol {

struct Mute {
  ChatName chat;
  bool on = true;

  static constexpr std::string_view type = "mute";
  static Mute parse(Fields& in) { return {chat_field(in), on_field(in)}; }
};

struct Clear {
  ChatName chat;
  MessageRef message;

  static constexpr std::string_view type = "clear";
  static Clear parse(Fields& in) { return {chat_field(in), message_field(in)}; }
};

inline std::optional<std::uint64_t> page_field(Fields& in) {
  const auto text = in.string("page", in.limits().frame_bytes);
  if (!text) return std::nullopt;
  const auto pos = Json::parse(*text).value_or(Json()).integer();
  if (!pos) refuse_page(in);
  return pos;
}

struct Chats {
  std::optional<ChatName> only;
  std::optional<std::uint64_t> before_pos;  ///< what `page` stands for
  std::uint64_t limit = 0;
  bool unlisted = false;  ///< `only` is wanted even if it is not on the list

  static constexpr std::string_view type = "chats";
  static Chats parse(Fields& in) {
    constexpr std::uint64_t default_limit = 100;
    Chats read{in.chat("chat"), page_field(in), in.page_limit(default_limit), in.boolean("unlisted").value_or(false)};
    if (read.unlisted && !read.only) in.refuse(ErrorCode::invalid, "unlisted", "goes only with `chat`");
    return read;
  }
};

struct Members {
  ChatName chat;
  std::string after_user;  ///< what `page` stands for
  std::optional<std::uint64_t> limit;
  bool whole = false;  ///< it also shows what is each member's own affair

  static constexpr std::string_view type = "members";
  static Members parse(Fields& in) {
    Members read{chat_field(in), in.id("page").value_or("")};
    if (!in.raw("limit").is_null()) read.limit = in.page_limit(0);
    read.whole = in.boolean("whole").value_or(false);
    return read;
  }
};

struct Unread {
  static constexpr std::string_view type = "unread";
  static Unread parse(Fields& /*in*/) { return {}; }
};

}  // namespace bida::protocol

namespace bida::chat {

Outcome apply(const Context& context, const protocol::Mute& mute);
Outcome apply(const Context& context, const protocol::Clear& clear);
Outcome apply(const Context& context, const protocol::Chats& query);
Outcome apply(const Context& context, const protocol::Members& query);
Outcome apply(const Context& context, const protocol::Unread& query);

}  // namespace bida::chat
