#pragma once

#include <map>

#include "chat/chats/tables.hpp"
#include "chat/inbox/tables.hpp"

namespace bida::chat {

/// Takes the place of a deleted user as the author of their messages in groups.
inline constexpr std::string_view deleted_author = "~deleted";

struct Reaction {
  std::string emoji;
  std::string user;

  bool operator==(const Reaction&) const = default;
};

/// How a message's reactions are stored. Their cell is a JSON array.
struct StoredReactions {
  static constexpr auto type = store::Column::Type::text;
  static void write(protocol::Buffer& out, const std::vector<Reaction>& reactions) {
    store::append_varint(out, reactions.size());
    for (const auto& [emoji, user] : reactions) {
      store::append_sized(out, emoji);
      store::append_sized(out, user);
    }
  }
  static void read(store::Decoder& in, std::vector<Reaction>& reactions) {
    reactions.clear();
    for (std::uint64_t count = in.varint(); count > 0; --count) {
      reactions.push_back({std::string(in.sized()), std::string(in.sized())});
    }
  }
  static void to_cell(store::CellWriter& out, const std::vector<Reaction>& reactions) {
    protocol::ArrayWriter list;
    for (const auto& [emoji, user] : reactions) {
      list.add(protocol::ObjectWriter().string("emoji", emoji).string("user", user).take());
    }
    out.text(list.take());
  }
  static void from_cell(store::CellReader& in, std::vector<Reaction>& reactions) {
    const protocol::Json list = store::parse_stored_json(in.text());
    for (const protocol::Json& reaction : list.items()) {
      reactions.push_back({std::string(reaction["emoji"].string()), std::string(reaction["user"].string())});
    }
  }
};

/// Where a streamed reply stands. Stores keep these numbers.
enum class Streaming : std::uint8_t {
  no,  ///< it was sent whole
  open,
  timed_out,  ///< it can still get its closing edit
  closed,
  closed_unfinished,
};

/// No index leads from a chat's number to its floor, so it goes through all chats once.
inline store::FirstItems first_message_items(store::Source& source) {
  std::map<std::string, std::uint64_t, std::less<>> floors;
  Chat chat;
  source.scan(Chat::table, {}, [&](std::string_view item, std::string_view value) {
    store::decode(chat, item, value);
    if (chat.floor > 0) floors.emplace(store::ordered(chat.number), chat.floor);
    return true;
  });
  return [floors = std::move(floors)](std::string_view chat_number) {
    const auto found = floors.find(chat_number);
    return store::ordered(found == floors.end() ? 0 : found->second + 1);
  };
}

/// Its owner is its chat's number. That is learned from the chat's record, whose lock therefore covers it too.
struct Message {
  std::uint64_t seq = 0;
  std::uint64_t at = 0;
  model::Name from;
  model::Name id;
  std::uint64_t reply_to = 0;
  bool system = false;
  bool recalled = false;
  std::vector<BodyId> bodies;  ///< as sent, then one for each edit
  std::vector<Reaction> reactions;
  std::vector<std::string> mentions;  ///< as in its last body
  Streaming streaming = Streaming::no;
  std::uint64_t heard_at = 0;  ///< while its stream is open: when it was sent, or got a piece not long before the last
  std::vector<std::string> files;  ///< those that it holds, previews included; its first body describes them
  std::uint64_t first_rev = 0;     ///< how often it had been edited before it was imported

  [[nodiscard]] bool awaits_closing() const {
    return streaming == Streaming::open || streaming == Streaming::timed_out;
  }
  /// The `rev` of the body at that place. A stream's closing edit does not count as a revision.
  [[nodiscard]] std::uint64_t rev_of(std::size_t body) const {
    return first_rev + (body > 0 && streaming != Streaming::no ? body - 1 : body);
  }

  static constexpr store::Table table{.name = "messages",
                                      .code = 'M',
                                      .holds = "its messages",
                                      .kind = store::Table::Kind::log,
                                      .owner = {"chat_number", store::Column::Type::number},
                                      .untagged_fields = 8,
                                      .put_code = 'x',
                                      .first_items = first_message_items};
  static void describe(auto& io, auto& message) {
    io.key("seq", message.seq);
    io.field(1, "sender", message.from);
    io.field(2, "system", message.system);
    io.field(3, "recalled", message.recalled);
    io.field(4, "reactions", message.reactions, StoredReactions());
    io.field(5, "reply_to", message.reply_to);
    io.field(6, "at", message.at);
    io.field(7, "request_id", message.id);
    io.field(8, "bodies", message.bodies);
    io.field(9, "mentions", message.mentions);
    io.field(10, "streaming", message.streaming, store::NumberedValue<Streaming::no, Streaming::closed_unfinished>());
    io.field(11, "heard_at", message.heard_at);
    io.field(12, "files", message.files);
    io.field(13, "first_rev", message.first_rev);
  }
};

/// The messages from `first_seq` to `last_seq`.
inline store::Range messages_between(std::uint64_t chat_number, std::uint64_t first_seq, std::uint64_t last_seq) {
  return {store::ordered(chat_number), store::ordered(first_seq), store::ordered(last_seq + 1),
          last_seq + 1 - first_seq};
}

}  // namespace bida::chat
