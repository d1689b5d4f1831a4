#pragma once

#include "chat/files/requests.hpp"

namespace bida::protocol {

struct Content {
  std::optional<std::string> text;
  std::optional<std::string> data;    ///< a JSON object, compact
  std::vector<std::string> mentions;  ///< each once

  [[nodiscard]] std::size_t bytes() const { return (text ? text->size() : 0) + (data ? data->size() : 0); }
};

/// All but `mentions`, which come later in the canonical form.
inline Content content_fields(Fields& in) {
  return {in.string("text", in.limits().content_bytes), in.data("data")};
}

inline std::vector<std::string> mentions_field(Fields& in) {
  return in.ids("mentions", in.limits().mentions).value_or(std::vector<std::string>());
}

/// For a Send or an Edit.
inline void check_content(Fields& in, const auto& write) {
  const std::uint64_t limit = in.limits().content_bytes;
  if (write.content.bytes() == 0 && !write.may_be_empty()) {
    in.refuse(ErrorCode::invalid, "text", "or `data` is required, and text alone may not be empty");
  }
  if (write.content.bytes() > limit) {
    in.refuse(ErrorCode::too_large, "text", "plus `data` is over the limit of " + std::to_string(limit) + " bytes");
  }
}

inline std::optional<MessageRef> reply_field(Fields& in) {
  const auto seq = in.integer("replyTo");
  const auto sent_at = in.integer("sentAt");
  if (seq) return MessageRef{*seq, sent_at};
  if (sent_at) in.refuse(ErrorCode::invalid, "sentAt", "goes only with `replyTo`");
  return std::nullopt;
}

inline std::string emoji_field(Fields& in) {
  std::optional<std::string> read = label_field(in, "emoji", in.limits().emoji_bytes);
  if (!read) in.refuse(ErrorCode::invalid, "emoji", "is required");
  return read.value_or("");
}

struct Send {
  ChatName chat;
  Content content;
  std::optional<MessageRef> reply_to;
  bool system = false;
  bool streaming = false;
  std::vector<Attachment> files;

  [[nodiscard]] bool may_be_empty() const { return streaming || !files.empty(); }

  static constexpr std::string_view type = "send";
  static Send parse(Fields& in) {
    Send read{chat_field(in), content_fields(in), reply_field(in), in.boolean("system").value_or(false),
              in.boolean("streaming").value_or(false)};
    read.content.mentions = mentions_field(in);
    read.files = files_field(in);
    check_content(in, read);
    return read;
  }
};

struct Edit {
  ChatName chat;
  MessageRef message;
  Content content;
  std::optional<std::uint64_t> base_rev;  ///< the `rev` that the author has changed
  bool interrupted = false;               ///< it closes a stream that was not finished

  [[nodiscard]] bool may_be_empty() const { return interrupted; }

  static constexpr std::string_view type = "edit";
  static Edit parse(Fields& in) {
    Edit read{chat_field(in), message_field(in), content_fields(in), in.integer("baseRev"),
              in.boolean("interrupted").value_or(false)};
    read.content.mentions = mentions_field(in);
    check_content(in, read);
    return read;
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
  bool whole = false;                   ///< it also shows what the actor has cleared, or has joined too late for

  static constexpr std::string_view type = "history";
  static History parse(Fields& in) {
    constexpr std::uint64_t default_limit = 50;
    History read{chat_field(in),       in.integer("before"),
                 in.integer("after"),  in.page_limit(default_limit),
                 in.integer("around"), in.boolean("whole").value_or(false)};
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
