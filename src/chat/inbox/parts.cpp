#include "chat/inbox/parts.hpp"

#include <algorithm>

#include "chat/access.hpp"
#include "chat/pins/pins.hpp"

namespace bida::chat {

namespace {

/// A LogEntry that copies no text.
struct LogEntryView {
  std::uint64_t index = 0;
  EventType type;
  std::string_view from;
  std::uint64_t at = 0;
  std::string_view fields;
  BodyId body = 0;
  std::uint64_t seq = 0;
  std::uint64_t last_seq = 0;
  std::vector<std::uint64_t> pins;

  static constexpr const store::Table& table = LogEntry::table;
  static void describe(auto& io, auto& entry) { LogEntry::describe(io, entry); }
};

bool for_each_entry(store::Source& source, const InboxPart& part, const EventVisitor& visit) {
  const InboxRange& range = *part.range;
  const std::optional<Chat> group = group_holding(source, range, part.after_pos + 1);
  // A rehearsal goes on, to ask for the entries too.
  if (!group && !source.has_missed()) return false;
  const bool is_deleted = group && group->deleting;
  std::uint64_t pos = part.after_pos;
  bool goes_on = true;
  const store::Range entries = entries_after(range.chat_number, range.index_at(pos), part.count());
  for_each<LogEntryView>(source, entries, [&](const LogEntryView& entry) {
    ++pos;
    source.expect(entry.index == range.index_at(pos), "a group's log has no holes");
    if (const bool is_visible = can_see(range.first_seq, entry.seq); is_deleted || !is_visible) {
      const EventType type = is_visible ? EventType("invalidated") : EventType("filler");
      return goes_on = visit({.type = type, .chat = range.chat, .pos = pos, .at = entry.at});
    }
    EventView event{entry.type, entry.fields, entry.body, entry.seq, entry.from, range.chat, pos, entry.at};
    const bool is_of_pins = entry.type == "updated" && entry.fields.empty() && entry.body == 0;
    if (!is_of_pins) return goes_on = visit(event);
    const std::string fields = pins_update(entry.pins, range.first_seq);
    event.fields = fields;
    return goes_on = visit(event);
  });
  protocol::invariant(!goes_on || pos == part.last_pos || source.has_missed(),
                      "a group's log holds every entry above its floor");
  return goes_on;
}

}  // namespace

std::vector<InboxPart> inbox_parts(store::Source& source, const User& user, std::uint64_t after_pos,
                                   std::uint64_t last_pos) {
  last_pos = std::min(last_pos, user.head.pos);
  std::vector<InboxPart> parts;
  std::uint64_t pos = after_pos;
  const auto add = [&](std::uint64_t end, const InboxRange* range) {
    end = std::min(end, last_pos);
    if (end <= pos) return;
    if (range != nullptr && !parts.empty() && parts.back().range && parts.back().range->joins(*range)) {
      InboxPart& part = parts.back();
      const std::uint64_t count = part.range->count + range->count;
      part = {part.after_pos, end, *range};
      part.range->count = count;
    } else {
      parts.push_back({pos, end, range != nullptr ? std::optional(*range) : std::nullopt});
    }
    pos = end;
  };
  if (pos < std::min(last_pos, user.last_range.pos)) {
    const store::Range rows = ranges_after(user.id, pos, std::min<std::uint64_t>(ranges_per_read, last_pos - pos));
    for_each<InboxRange>(source, rows, [&](const InboxRange& range) {
      add(range.after_pos(), nullptr);
      add(range.last_pos, &range);
      return pos < std::min(last_pos, user.last_range.pos);
    });
    source.expect(!parts.empty(), "an inbox holds every range up to its last");
  }
  if (pos >= user.last_range.pos) add(last_pos, nullptr);
  return parts;
}

std::optional<Chat> group_holding(store::Source& source, const InboxRange& range, std::uint64_t pos) {
  std::optional<Chat> group = find<Chat>(source, "", range.chat);
  if (!group || group->number != range.chat_number) {
    const auto deleted =
        source.has_missed() ? std::nullopt : find<DeletedLog>(source, "", store::ordered(range.chat_number));
    if (!deleted) return std::nullopt;
    group = Chat{.key = range.chat, .number = range.chat_number, .log = deleted->log, .deleting = true};
  }
  return group->log && range.index_at(pos) > group->log->floor ? group : std::nullopt;
}

bool for_each_event(store::Source& source, const User& user, const InboxPart& part, const EventVisitor& visit) {
  if (part.range) return for_each_entry(source, part, visit);
  bool goes_on = true;
  for_each<EventView>(source, events_after(user.id, part.after_pos, part.count()),
                      [&](const EventView& event) { return goes_on = visit(event); });
  return goes_on;
}

std::vector<Event> find_events(store::Source& source, const User& user, std::uint64_t after_pos, std::uint64_t count) {
  std::vector<Event> events;
  const auto keep = [&](const EventView& seen) {
    Event& event = events.emplace_back(Event{seen.type, std::string(seen.fields), seen.body, seen.seq});
    event.from.assign(seen.from);
    event.chat.assign(seen.chat);
    event.pos = seen.pos;
    event.at = seen.at;
    return true;
  };
  for (const InboxPart& part : inbox_parts(source, user, after_pos, after_pos + count)) {
    if (!for_each_event(source, user, part, keep)) break;
  }
  return events;
}

}  // namespace bida::chat
