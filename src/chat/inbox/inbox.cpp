#include "chat/inbox/inbox.hpp"

#include <algorithm>

namespace bida::chat {

using namespace model;
using namespace protocol;

namespace {

constexpr std::size_t events_per_drop = 4096;
constexpr std::size_t usual_event_bytes = 320;

/// Writes the frames of an inbox's events. Neighbours mostly share their time and chat, which it formats once.
class EventFrames {
 public:
  explicit EventFrames(store::Source& source) : source_(source) {}

  void append(protocol::Buffer& out, const EventView& event);

 private:
  store::Source& source_;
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
  out.append(R"({"type":")", event.type.name(), R"(","pos":)");
  out.append_decimal(event.pos);
  const std::string_view fields = event.body != 0 ? read_body(source_, event.body) : event.fields;
  out.append(at_and_chat_.view(), std::string_view(",", fields.empty() ? 0 : 1), fields, "}");
}

std::uint64_t at_of(store::Source& source, const std::string& id, const User& user, std::uint64_t pos) {
  if (pos == user.head.pos) return user.head.at;
  if (pos == user.floor.pos) return user.floor.at;
  const std::vector<Event> found = find_all<Event>(source, events_after(id, pos - 1, 1));
  source.expect(!found.empty(), "an inbox holds every event up to its head");
  return found.front().at;
}

}  // namespace

StreamStart find_start(store::Source& source, const std::string& id, const User& user, const After& after) {
  const std::uint64_t head = user.head.pos;
  if (after.kind == After::Kind::head) return {user.head, head};
  if (after.kind == After::Kind::oldest) return {user.floor, head};
  const Cursor& cursor = after.cursor;
  if (cursor.pos < user.floor.pos) return {user.head, head, Reset::expired};
  if (cursor.pos > head || cursor.at != at_of(source, id, user, cursor.pos)) return {user.head, head, Reset::diverged};
  return {cursor, head};
}

Events read_events(store::Source& source, const std::string& id, const User& user, const Fetch& fetch) {
  const std::uint64_t count = std::min(fetch.max_events, user.head.pos - fetch.after_pos);
  Events page{.serial = fetch.serial, .head = user.head.pos};
  Buffer frames;
  frames.room(std::min(count * usual_event_bytes, fetch.max_bytes));
  page.sizes.reserve(count);
  EventFrames writer(source);
  for_each<EventView>(source, events_after(id, fetch.after_pos, count), [&](const EventView& event) {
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
  });
  invariant(!page.sizes.empty() || source.has_missed(), "an inbox holds every event up to its head");
  page.frames = frames.view();
  return page;
}

bool has_expired_events(const User& user, std::uint64_t cutoff_ms) {
  return user.floor.pos < user.head.pos && user.oldest_at < cutoff_ms;
}

bool drop_expired_events(State& state, const std::string& id, std::uint64_t cutoff_ms) {
  User& user = state.user(id);
  const std::vector<Event> events =
      find_all<Event>(state.committed(), events_after(id, user.floor.pos, events_per_drop));
  for (const Event& event : events) {
    user.oldest_at = event.at;
    if (event.at >= cutoff_ms) return true;
    user.floor = {event.pos, event.at};
  }
  if (events.size() == events_per_drop) return false;
  user.oldest_at = state.now_ms();
  return true;
}

}  // namespace bida::chat
