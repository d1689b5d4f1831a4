#pragma once

#include "chat/inbox/event_type.hpp"
#include "chat/people/tables.hpp"

namespace bida::chat {

/// 0 is none.
using BodyId = std::uint64_t;

/// The JSON fields of an event that many inboxes share, stored once. All of users' content is in bodies.
struct Body {
  BodyId id = 0;
  std::string fields;

  static constexpr store::Table table{.name = "bodies",
                                      .code = 'B',
                                      .holds = "the content",
                                      .kind = store::Table::Kind::blobs,
                                      .untagged_fields = 1,
                                      .large_column = "fields"};
  static void describe(auto& io, auto& body) {
    io.key("id", body.id);
    io.field(1, "fields", body.fields, store::WholeRecord());
  }
};

/// All that is left of a body that no record needs any more. An event or a webhook may still name it. Since it is not
/// simply absent, a body that has been lost can never pass for one that was meant to go.
inline constexpr std::string_view gone_body = "-";

/// Valid until the next call of `source`.
inline std::string_view read_body(store::Source& source, BodyId id) {
  const std::optional<std::string_view> fields = source.get(Body::table, "", store::ordered(id));
  if (!fields && !source.has_missed()) store::fail_damaged("a message's body is missing");
  return fields.value_or("");
}

inline store::FirstItems first_inbox_items(store::Source& source) {
  return [&source](std::string_view user) { return store::ordered(read_user(source, user).floor.pos + 1); };
}

/// One event in the inbox of the row's owner. The positions between two of these belong to InboxRange rows.
struct Event {
  EventType type;
  std::string fields;  ///< the JSON fields after `chat`, besides those in `body`
  BodyId body = 0;
  std::uint64_t seq = 0;  ///< of a message
  model::Name from;       ///< of a message
  model::Name chat;       ///< as the inbox's owner names it; empty if the event is about no chat
  std::uint64_t pos = 0;
  std::uint64_t at = 0;

  static constexpr store::Table table{
      .name = "events",
      .code = 'I',
      .holds = "the inbox",
      .kind = store::Table::Kind::log,
      .owner = {"user_id"},
      .untagged_fields = 7,
      .locked_by = &User::table,
      .first_items = first_inbox_items,
      .runs_name = "event_runs",
  };
  // A log stores only what a row does not share with the start of the one before, so what neighbours share comes first.
  static void describe(auto& io, auto& event) {
    io.key("pos", event.pos);
    io.field(1, "type", event.type);
    io.field(2, "chat", event.chat);
    io.field(3, "sender", event.from);
    io.field(4, "at", event.at);
    io.field(5, "fields", event.fields);
    io.field(6, "body", event.body);
    io.field(7, "seq", event.seq);
  }
};

/// An Event that copies no text, for the paths that every message takes several times.
struct EventView {
  EventType type;
  std::string_view fields;
  BodyId body = 0;
  std::uint64_t seq = 0;
  std::string_view from;
  std::string_view chat;
  std::uint64_t pos = 0;
  std::uint64_t at = 0;

  static constexpr const store::Table& table = Event::table;
  static void describe(auto& io, auto& event) { Event::describe(io, event); }
};

/// Consecutive positions of the owner's inbox, whose events are as many consecutive entries of a large group's log.
struct InboxRange {
  std::uint64_t last_pos = 0;
  std::string chat;
  std::uint64_t chat_number = 0;
  std::uint64_t first_seq = 0;  ///< the first message that the owner could see
  std::uint64_t count = 0;
  std::uint64_t last_index = 0;
  std::uint64_t last_at = 0;  ///< the `at` of its last event
  std::uint64_t added_at = 0;

  [[nodiscard]] std::uint64_t after_pos() const { return last_pos - count; }
  [[nodiscard]] std::uint64_t index_at(std::uint64_t pos) const { return last_index - (last_pos - pos); }
  /// Whether `next` goes on where this one ends, in the inbox and in the log.
  [[nodiscard]] bool joins(const InboxRange& next) const {
    return next.after_pos() == last_pos && next.last_index - next.count == last_index &&
           next.chat_number == chat_number && next.first_seq == first_seq;
  }

  static constexpr store::Table table{.name = "inbox_ranges",
                                      .code = 'R',
                                      .holds = "the inbox's events from large groups",
                                      .kind = store::Table::Kind::log,
                                      .owner = {"user_id"},
                                      .untagged_fields = 7,
                                      .locked_by = &User::table,
                                      .first_items = first_inbox_items};
  static void describe(auto& io, auto& range) {
    io.key("last_pos", range.last_pos);
    io.field(1, "chat", range.chat);
    io.field(2, "chat_number", range.chat_number);
    io.field(3, "first_seq", range.first_seq);
    io.field(4, "count", range.count);
    io.field(5, "last_index", range.last_index);
    io.field(6, "last_at", range.last_at);
    io.field(7, "added_at", range.added_at);
  }
};

/// The Event rows of the `count` positions above `after_pos`, which is at or above the user's floor.
inline store::Range events_after(const std::string& user, std::uint64_t after_pos, std::uint64_t count) {
  return {.owner = user,
          .from = store::ordered(after_pos + 1),
          .to = store::ordered(after_pos + count + 1),
          .limit = count};
}

/// The first `count` ranges that end above `after_pos`.
inline store::Range ranges_after(const std::string& user, std::uint64_t after_pos, std::uint64_t count) {
  return {.owner = user, .from = store::ordered(after_pos + 1), .limit = count};
}

}  // namespace bida::chat
