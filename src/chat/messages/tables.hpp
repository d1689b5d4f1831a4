#pragma once

#include "chat/inbox/tables.hpp"

namespace bida::chat {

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

inline std::string first_message_item(store::Source& source, std::string_view chat_number);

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
                                      .first_item = first_message_item};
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

// No index leads from a number to its chat's floor. But the messages up to that have lost their bodies.
inline std::string first_message_item(store::Source& source, std::string_view chat_number) {
  // A scan reads all that it may give before it gives any.
  constexpr std::size_t messages_per_scan = 16;
  Message message;
  for (bool goes_on = true; goes_on;) {
    goes_on = false;
    const store::Range range{std::string(chat_number), store::ordered(message.seq + 1), {}, messages_per_scan};
    std::uint64_t last_gone = message.seq;
    source.scan(Message::table, range, [&](std::string_view item, std::string_view value) {
      store::decode(message, item, value);
      goes_on = !message.bodies.empty() && read_body(source, message.bodies.front()) == gone_body;
      if (goes_on) last_gone = message.seq;
      return goes_on;
    });
    message.seq = last_gone;
  }
  return store::ordered(message.seq + 1);
}

/// The messages from `first_seq` to `last_seq`.
inline store::Range messages_between(std::uint64_t chat_number, std::uint64_t first_seq, std::uint64_t last_seq) {
  return {store::ordered(chat_number), store::ordered(first_seq), store::ordered(last_seq + 1),
          last_seq + 1 - first_seq};
}

}  // namespace bida::chat
