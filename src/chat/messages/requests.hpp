#pragma once

#include "protocol/request_parts.hpp"

namespace bida::protocol {

struct Content {
  std::optional<std::string> text;
  std::optional<std::string> data;  ///< a JSON object, compact
};

inline Content content_fields(Fields& in) {
  const std::uint64_t limit = in.limits().content_bytes;
  Content read{in.string("text", limit), in.data("data")};
  const std::size_t bytes = (read.text ? read.text->size() : 0) + (read.data ? read.data->size() : 0);
  if (bytes == 0) in.refuse(ErrorCode::invalid, "text", "or `data` is required, and text alone may not be empty");
  if (bytes > limit) {
    in.refuse(ErrorCode::too_large, "text", "plus `data` is over the limit of " + std::to_string(limit) + " bytes");
  }
  return read;
}

inline std::optional<MessageRef> reply_field(Fields& in) {
  const auto seq = in.integer("replyTo");
  const auto sent_at = in.integer("sentAt");
  if (seq) return MessageRef{*seq, sent_at};
  if (sent_at) in.refuse(ErrorCode::invalid, "sentAt", "goes only with `replyTo`");
  return std::nullopt;
}

inline std::string emoji_field(Fields& in) {
  std::string read = in.required(&Fields::string, "emoji", in.limits().emoji_bytes);
  if (read.empty() || has_control_character(read)) {
    in.refuse(ErrorCode::invalid, "emoji", "may not be empty or hold control characters");
  }
  return read;
}

struct Send {
  ChatName chat;
  Content content;
  std::optional<MessageRef> reply_to;
  bool system = false;

  static constexpr std::string_view type = "send";
  static Send parse(Fields& in) {
    return {chat_field(in), content_fields(in), reply_field(in), in.boolean("system").value_or(false)};
  }
};

struct Edit {
  ChatName chat;
  MessageRef message;
  Content content;
  std::optional<std::uint64_t> base_rev;  ///< the `rev` that the author has changed

  static constexpr std::string_view type = "edit";
  static Edit parse(Fields& in) {
    return {chat_field(in), message_field(in), content_fields(in), in.integer("baseRev")};
  }
};

struct Recall {
  ChatName chat;
  MessageRef message;

  static constexpr std::string_view type = "recall";
  static constexpr bool may_overtake = true;
  static Recall parse(Fields& in) { return {chat_field(in), message_field(in)}; }
};

struct React {
  ChatName chat;
  MessageRef message;
  std::string emoji;
  bool on = true;

  static constexpr std::string_view type = "react";
  static React parse(Fields& in) { return {chat_field(in), message_field(in), emoji_field(in), on_field(in)}; }
};

struct History {
  ChatName chat;
  std::optional<std::uint64_t> before;
  std::optional<std::uint64_t> after;
  std::uint64_t limit = 0;
  std::optional<std::uint64_t> around;  ///< never together with `before` or `after`

  static constexpr std::string_view type = "history";
  static History parse(Fields& in) {
    constexpr std::uint64_t default_limit = 50;
    History read{chat_field(in), in.integer("before"), in.integer("after"), in.page_limit(default_limit),
                 in.integer("around")};
    if (read.around && (read.before || read.after)) {
      in.refuse(ErrorCode::invalid, "around", "does not go with `before` or `after`");
    }
    return read;
  }
};

}  // namespace bida::protocol

namespace bida::chat {

Outcome apply(const Context& context, const protocol::Send& send);
Outcome apply(const Context& context, const protocol::Edit& edit);
Outcome apply(const Context& context, const protocol::Recall& recall);
Outcome apply(const Context& context, const protocol::React& react);
Outcome apply(const Context& context, const protocol::History& query);

}  // namespace bida::chat
