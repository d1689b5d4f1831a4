#include "chat/inbox.hpp"

#include <algorithm>

#include "chat/render.hpp"

namespace bida::chat {

using namespace model;
using namespace protocol;

namespace {

constexpr std::size_t events_per_drop = 4096;
constexpr std::size_t usual_event_bytes = 320;

std::uint64_t at_of(Source& source, const std::string& id, const User& user, std::uint64_t pos) {
  if (pos == user.head.pos) return user.head.at;
  if (pos == user.floor.pos) return user.floor.at;
  return source.events(id, pos - 1, 1).at(0).at;
}

}  // namespace

StreamStart find_start(Source& source, const std::string& id, const User& user, const After& after) {
  const std::uint64_t head = user.head.pos;
  if (after.kind == After::Kind::head) return {user.head, head};
  if (after.kind == After::Kind::oldest) return {user.floor, head};
  const Cursor& cursor = after.cursor;
  if (cursor.pos < user.floor.pos) return {user.head, head, Reset::expired};
  if (cursor.pos > head || cursor.at != at_of(source, id, user, cursor.pos)) return {user.head, head, Reset::diverged};
  return {cursor, head};
}

Events read_events(Source& source, const std::string& id, const User& user, const Fetch& fetch) {
  const std::uint64_t count = std::min(fetch.max_events, user.head.pos - fetch.after_pos);
  Events page{.serial = fetch.serial, .head = user.head.pos};
  Buffer frames;
  frames.room(std::min(count * usual_event_bytes, fetch.max_bytes));
  page.sizes.reserve(count);
  EventFrames writer(source);
  source.each_event(id, fetch.after_pos, count, [&](const Event& event) {
    invariant(event.pos == fetch.after_pos + page.sizes.size() + 1, "an inbox has no holes");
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
  invariant(!page.sizes.empty(), "an inbox holds every event up to its head");
  page.frames = frames.view();
  return page;
}

bool has_expired_events(const User& user, std::uint64_t cutoff_ms) {
  return user.floor.pos < user.head.pos && user.oldest_at < cutoff_ms;
}

bool drop_expired_events(State& state, const std::string& id, std::uint64_t cutoff_ms) {
  User& user = state.user(id);
  const std::vector<Event> events = state.committed().events(id, user.floor.pos, events_per_drop);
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
