#include "chat/inbox/inbox.hpp"

#include <algorithm>

#include "chat/inbox/parts.hpp"

namespace bida::chat {

using namespace model;
using namespace protocol;

namespace {

constexpr std::size_t events_per_drop = 4096;
constexpr std::size_t usual_event_bytes = 320;

/// Writes the frames of an inbox's events. Neighbours mostly share their time and chat, which it formats once.
class EventFrames {
 public:
  EventFrames(store::Source& source, const std::string& user) : source_(source), user_(user) {}

  void append(protocol::Buffer& out, const EventView& event);

 private:
  store::Source& source_;
  const std::string& user_;
  std::uint64_t at_ = 0;
  model::Name chat_;
  protocol::Buffer at_and_chat_;
};

void EventFrames::append(Buffer& out, const EventView& event) {
  if (at_and_chat_.empty() || event.at != at_ || chat_ != event.chat) {
    at_ = event.at;
    chat_.assign(event.chat);
    at_and_chat_.cut(0);
    at_and_chat_.append(R"(,"at":)");
    at_and_chat_.append_decimal(event.at);
    if (!event.chat.empty()) {
      at_and_chat_.append(R"(,"chat":)");
      append_quoted(at_and_chat_, event.chat);
    }
  }
  const std::string_view body = event.body != 0 ? read_body(source_, event.body) : "";
  const bool is_gone = body == gone_body;
  // A mere `filler` would not do, although the news of the erasure follows in the inbox. A device may stop short of
  // that, and the store may then go back to a copy that still has the message.
  const bool invalidates = is_gone && event.type != "profile";
  out.append(R"({"type":")", invalidates ? "invalidated" : event.type.name(), R"(","pos":)");
  out.append_decimal(event.pos);
  out.append(at_and_chat_.view());
  if (invalidates) return out.append("}");
  if (is_gone) return out.append(",", ObjectWriter().string("user", user_).flag("replaced", true).view_fields(), "}");
  if (!event.fields.empty()) out.append(",", event.fields);
  out.append(std::string_view(",", body.empty() ? 0 : 1), body, "}");
}

/// Nothing if retention has dropped that event from a large group's log.
std::optional<std::uint64_t> at_of(store::Source& source, const User& user, std::uint64_t pos) {
  if (pos == user.head.pos) return user.head.at;
  if (pos == user.floor.pos) return user.floor.at;
  const std::vector<Event> found = find_events(source, user, pos - 1, 1);
  if (!found.empty()) return found.front().at;
  source.expect(pos <= user.last_range.pos && !source.has_missed(), "an inbox holds every event up to its head");
  return std::nullopt;
}

bool is_next_dropped(store::Source& source, const User& user, std::uint64_t after_pos) {
  if (after_pos >= user.last_range.pos) return false;
  const std::optional<InboxRange> range = inbox_parts(source, user, after_pos, after_pos + 1).front().range;
  return range && !group_holding(source, *range, after_pos + 1);
}

}  // namespace

StreamStart find_start(store::Source& source, const User& user, const After& after) {
  const std::uint64_t head = user.head.pos;
  if (after.kind == After::Kind::head) return {user.head, head};
  const Cursor& cursor = after.kind == After::Kind::oldest ? user.floor : after.cursor;
  if (cursor.pos > head) return {user.head, head, Reset::diverged};
  const auto at = cursor.pos < user.floor.pos ? std::nullopt : at_of(source, user, cursor.pos);
  if (at && cursor.at != *at) return {user.head, head, Reset::diverged};
  if (!at || is_next_dropped(source, user, cursor.pos)) return {user.head, head, Reset::expired};
  return {cursor, head};
}

Events read_events(store::Source& source, const User& user, const Fetch& fetch) {
  const std::uint64_t count = std::min(fetch.max_events, user.head.pos - fetch.after_pos);
  Events page{.serial = fetch.serial, .head = user.head.pos};
  Buffer frames;
  frames.room(std::min(count * usual_event_bytes, fetch.max_bytes));
  page.sizes.reserve(count);
  EventFrames writer(source, user.id);
  const auto add = [&](const EventView& event) {
    source.expect(event.pos == fetch.after_pos + page.sizes.size() + 1, "an inbox has no holes");
    const std::size_t size_before = frames.size();
    if (size_before > 0) frames.append(",");
    const std::size_t frame_start = frames.size();
    writer.append(frames, event);
    if (size_before > 0 && frames.size() > fetch.max_bytes) {
      frames.cut(size_before);
      return false;
    }
    page.sizes.push_back(static_cast<std::uint32_t>(frames.size() - frame_start));
    page.last = {event.pos, event.at};
    return true;
  };
  if (fetch.after_pos >= user.last_range.pos) {
    for_each<EventView>(source, events_after(user.id, fetch.after_pos, count), add);
    invariant(!page.sizes.empty() || source.has_missed(), "an inbox holds every event up to its head");
  } else {
    // What a rehearsal has missed leaves holes, and it only needs to ask for the rest.
    std::size_t bytes_asked = 0;
    const auto add_or_ask = [&](const EventView& event) {
      if (!source.has_missed()) return add(event);
      if (event.body != 0) bytes_asked += read_body(source, event.body).size();
      return bytes_asked <= fetch.max_bytes;
    };
    for (const InboxPart& part : inbox_parts(source, user, fetch.after_pos, fetch.after_pos + count)) {
      if (!for_each_event(source, user, part, std::cref(add_or_ask))) break;
    }
  }
  page.frames = frames.view();
  return page;
}

bool has_expired_events(const User& user, std::uint64_t cutoff_ms) {
  return user.floor.pos < user.head.pos && user.oldest_at < cutoff_ms;
}

// A range goes as a whole, and its age counts from when it was added.
bool drop_expired_events(State& state, const std::string& id, std::uint64_t cutoff_ms) {
  User& user = state.user(id);
  store::Source& source = state.committed();
  const auto drop_up_to = [&](Cursor last, std::uint64_t added_at) {
    user.oldest_at = added_at;
    if (added_at < cutoff_ms) user.floor = last;
    return added_at < cutoff_ms;
  };
  const std::vector<Event> events = find_all<Event>(source, events_after(id, user.floor.pos, events_per_drop));
  std::vector<InboxRange> ranges;
  if (user.floor.pos < user.last_range.pos)
    ranges = find_all<InboxRange>(source, ranges_after(id, user.floor.pos, events_per_drop));
  auto event = events.begin();
  auto range = ranges.begin();
  for (;;) {
    if (event != events.end() && event->pos == user.floor.pos + 1) {
      if (!drop_up_to({event->pos, event->at}, event->at)) return true;
      ++event;
    } else if (range != ranges.end() && range->after_pos() <= user.floor.pos) {
      if (!drop_up_to({range->last_pos, range->last_at}, range->added_at)) return true;
      ++range;
    } else {
      break;
    }
  }
  const bool has_dropped_some = event != events.begin() || range != ranges.begin();
  if (has_dropped_some && user.floor.pos < read_user(source, id).head.pos) return false;
  user.oldest_at = state.now_ms();
  return true;
}

}  // namespace bida::chat
