#pragma once

#include "chat/messages/requests.hpp"

namespace bida::protocol {

/// The users who have reacted with one emoji, in their order.
struct ImportedReaction {
  std::string emoji;
  std::vector<std::string> users;
};

inline std::vector<ImportedReaction> reactions_field(Fields& in) {
  std::vector<ImportedReaction> reactions;
  const Json* by_emoji = in.map("reactions");
  if (by_emoji == nullptr) return reactions;
  std::uint64_t count = 0;
  for (const Json& users : by_emoji->items()) {
    ImportedReaction& reaction = reactions.emplace_back(ImportedReaction{std::string(users.key())});
    if (reaction.emoji.size() > in.limits().emoji_bytes) {
      in.refuse(ErrorCode::too_large, "reactions",
                "has an emoji of over " + std::to_string(in.limits().emoji_bytes) + " bytes");
    } else if (reaction.emoji.empty() || has_control_character(reaction.emoji)) {
      in.refuse(ErrorCode::invalid, "reactions", "has an emoji that is empty or holds control characters");
    }
    bool is_valid = users.is_array();
    for (const Json& user : users.items()) {
      reaction.users.push_back(id_from(user).value_or(""));
      is_valid = is_valid && !reaction.users.back().empty();
    }
    if (!is_valid) in.refuse(ErrorCode::invalid, "reactions", "must give an array of user ids for each emoji");
    count += reaction.users.size();
  }
  if (count > in.limits().reactions) {
    in.refuse(ErrorCode::too_large, "reactions", "is over the limit of " + std::to_string(in.limits().reactions));
  }
  return reactions;
}

struct ImportedMessage {
  std::string id;
  std::string from;
  std::uint64_t at = 0;
  std::optional<std::uint64_t> seq;
  Content content;
  std::vector<Attachment> files;
  std::optional<std::uint64_t> reply_to;
  std::optional<std::string> reply_to_id;
  bool system = false;
  bool recalled = false;
  bool interrupted = false;
  std::uint64_t rev = 0;
  std::vector<ImportedReaction> reactions;

  [[nodiscard]] bool may_be_empty() const { return recalled || interrupted || !files.empty(); }

  static ImportedMessage parse(Fields& in) {
    const auto flag = [&](std::string_view name) { return in.boolean(name).value_or(false); };
    ImportedMessage read{in.required(&Fields::id, "id"),
                         in.required(&Fields::id, "from"),
                         in.required(&Fields::integer, "at"),
                         in.integer("seq"),
                         content_fields(in),
                         files_field(in),
                         in.integer("replyTo"),
                         in.id("replyToId"),
                         flag("system"),
                         flag("recalled"),
                         flag("interrupted"),
                         in.integer("rev").value_or(0),
                         reactions_field(in)};
    read.content.mentions = mentions_field(in);
    check_content(in, read);
    // That leaves a chat room for more messages than it can ever get.
    if (read.seq && (*read.seq == 0 || *read.seq > max_integer / 2)) {
      in.refuse(ErrorCode::invalid, "seq", "must be from 1 to 2^52 - 1");
    }
    if (read.reply_to && read.reply_to_id) in.refuse(ErrorCode::invalid, "replyToId", "does not go with `replyTo`");
    if (read.rev > 0 && read.interrupted) in.refuse(ErrorCode::invalid, "rev", "does not go with `interrupted`");
    if (read.rev > in.limits().edits) {
      in.refuse(ErrorCode::too_large, "rev", "is over the limit of " + std::to_string(in.limits().edits) + " edits");
    }
    return read;
  }
};

/// From which message on a member may see an imported history.
struct ImportedMember {
  std::string user;
  std::uint64_t first_seq = 0;
};

struct Import {
  ChatName chat;
  std::vector<ImportedMessage> messages;
  std::vector<ImportedMember> members;

  static constexpr std::string_view type = "import";
  static Import parse(Fields& in) {
    Import read{chat_field(in)};
    if (in.raw("messages").is_null()) in.refuse(ErrorCode::invalid, "messages", "is required");
    in.objects("messages", in.limits().import_messages,
               [&](Fields& entry) { read.messages.push_back(ImportedMessage::parse(entry)); });
    in.objects("members", in.limits().request_members, [&](Fields& entry) {
      read.members.push_back({user_field(entry), entry.required(&Fields::integer, "firstSeq")});
    });
    return read;
  }
};

}  // namespace bida::protocol

namespace bida::chat {

Outcome apply(const Context& context, const protocol::Import& request);

}  // namespace bida::chat
