// Where a connection's stream starts, and the events that follow.

#include <algorithm>
#include <atomic>
#include <utility>

#include "chat/inbox/inbox.hpp"
#include "engine/engine.hpp"

namespace bida::engine {

using namespace model;
using namespace protocol;
using namespace std::chrono_literals;
using chat::User;

namespace {

/// These keep a crowd of devices that are catching up from holding back the next commit.
constexpr std::size_t bytes_per_read = 4 * mib;
constexpr std::size_t inboxes_per_read = 8192;
/// What a commit has just added comes on top, or writers to large groups would outrun their readers.
constexpr std::size_t bytes_per_fresh_event = 512;
constexpr std::size_t most_bytes_per_read = 24 * mib;
constexpr auto head_check_period = 5s;
/// Forgetting one costs its device one more connection.
constexpr std::size_t most_damaged_inboxes = 100'000;

/// Whether the device holds the data of a new account under a deleted user's id, which an old token must not wipe. A
/// finished deletion leaves every cursor of the old account below the floor.
bool is_of_later_account(const After& after, const User& user) {
  return after.kind == After::Kind::cursor && !user.deleting && after.cursor.pos >= user.floor.pos &&
         after.cursor.at >= user.revoked_at;
}

/// For an admin who reads `as` that user.
Error inbox_is_banned() {
  return {ErrorCode::forbidden, "this user is banned"};
}

}  // namespace

void Engine::open_all(std::vector<Opening>& openings, Now now) {
  const auto open = [&](store::Source& source, std::size_t index) { find_start(source, openings[index]); };
  read_each({openings.size(), open}, [&](std::size_t index) { open_past_damage(openings[index]); });
  for (Opening& opening : openings) finish_opening(opening, now);
}

void Engine::find_start(store::Source& source, Opening& opening) const {
  auto& [connection, call, outcome, acked_pos] = opening;
  const auto actor = chat::actor_of(call.caller, call.as);
  const User caller = chat::read_user(source, call.caller.user);
  const User user = call.as.empty() ? caller : chat::read_user(source, connection->user);
  if (auto bye = chat::shut_out(call.caller, caller)) {
    if (call.as.empty() && is_of_later_account(call.after, caller)) bye->wipe = false;
    outcome = std::move(*bye);
  } else if (!actor || user.banned) {
    outcome = actor ? inbox_is_banned() : actor.error();
  } else {
    const StreamStart start = chat::find_start(source, connection->user, user, call.after);
    outcome = start;
    acked_pos = user.acked_pos;
    // This throws if the stream would only end at the same event again.
    if (start.cursor.pos < start.head && damaged_inboxes_.contains(connection->user)) {
      chat::read_events(source, connection->user, user, {.after_pos = start.cursor.pos, .max_events = 1});
    }
  }
}

// To a device, an event that cannot be read is like one that has expired: it learns that it has missed some, loads
// what it needs, and goes on from the head. If it is the user's own record that cannot be read, a device keeps trying,
// and so keeps its outbox until a repair.
void Engine::open_past_damage(Opening& opening) {
  opening.call.after = {.kind = After::Kind::head};
  const auto turn_away = [&](std::size_t) {
    if (opening.call.device) {
      opening.outcome = damaged_bye();
    } else {
      opening.outcome = damaged_error();
    }
  };
  read_each({.run = [&](store::Source& source, std::size_t) { find_start(source, opening); }}, turn_away);
  if (auto* start = std::get_if<StreamStart>(&opening.outcome)) start->reset = Reset::expired;
}

void Engine::finish_opening(Opening& opening, Now now) {
  const Connection& connection = *opening.connection;
  if (auto* bye = std::get_if<Bye>(&opening.outcome)) return end(connection, std::move(*bye));
  if (const auto* error = std::get_if<Error>(&opening.outcome)) return refuse(connection, *error);
  const StreamStart& start = std::get<StreamStart>(opening.outcome);
  const bool acknowledges = opening.call.after.kind == After::Kind::cursor && !start.reset && opening.call.as.empty();
  if (acknowledges && start.cursor.pos > opening.acked_pos) receipts_.note_ack(connection.user, start.cursor.pos, now);
  if (connection.device) presence_.came_or_went(connection.user);
  replies_.push_back({connection.id, Opened{start}});
}

void Engine::wake(const std::string& user) {
  for (Connection* connection : connections_.of(user)) connections_.note_other_commit(*connection);
}

// Makes up for lost notices, and for an engine that died in the middle of a deletion.
void Engine::check_heads(Now now) {
  for (const std::string& user : connections_.users()) wake(user);
  jobs_.wake_all();
  head_check_due_ = now.steady + head_check_period;
}

// Live push and catch-up are this one path.
void Engine::serve_woken() {
  std::vector<InboxRead> reads;
  while (reads.size() < inboxes_per_read) {
    Connection* connection = connections_.next_woken();
    if (connection == nullptr) break;
    reads.push_back({connection});
  }
  const auto has_only_own_news = [&](std::size_t index) {
    const Connection& connection = *reads[index].connection;
    return connection.own_news && connection.seen_head_pos;
  };
  const std::size_t budget = std::min(bytes_per_read + fresh_events_ * bytes_per_fresh_event, most_bytes_per_read);
  fresh_events_ = 0;
  std::atomic<std::size_t> bytes = 0;
  const auto read_inbox = [&](store::Source& source, std::size_t index) {
    auto& [connection, head_pos, found] = reads[index];
    if (head_pos) {
      // The last run was a rehearsal, or another inbox of it has met damage.
      if (const auto* events = std::get_if<Events>(&found)) bytes -= events->frames.size();
      reads[index] = {connection};
    }
    if (bytes >= (connection->own_news ? budget : bytes_per_read)) return;
    const User user = chat::read_user(source, connection->user);
    const std::optional<Fetch>& fetch = connection->fetch;
    head_pos = user.head.pos;
    const bool own_inbox = connection->user == connection->caller.user;
    if (auto bye = own_inbox ? chat::shut_out(connection->caller, user) : std::nullopt) {
      found = std::move(*bye);
    } else if (user.banned) {
      found = inbox_is_banned();
    } else if (fetch && fetch->after_pos < user.floor.pos) {
      found = Bye{ByeCode::unavailable, "events that this device has not saved have expired; connect again"};
    } else if (fetch && fetch->after_pos < user.head.pos) {
      Events events = chat::read_events(source, connection->user, user, *fetch);
      bytes += events.frames.size();
      found = std::move(events);
    }
  };
  read_each({.count = reads.size(), .run = read_inbox, .latest_commit_will_do = has_only_own_news},
            [&](std::size_t index) { narrow_inbox_read(reads[index]); });
  for (InboxRead& inbox : reads) finish_inbox_read(inbox);
}

// A connection gets every event before the one that cannot be read, and only then ends.
void Engine::narrow_inbox_read(InboxRead& inbox) {
  Connection& connection = *inbox.connection;
  if (connection.fetch && connection.fetch->max_events > 1) {
    connection.fetch->max_events /= 2;
    inbox = {&connection};
    return;
  }
  if (damaged_inboxes_.size() == most_damaged_inboxes) damaged_inboxes_.clear();
  damaged_inboxes_.insert(connection.user);
  inbox = {&connection, 0, damaged_bye()};
}

void Engine::finish_inbox_read(InboxRead& inbox) {
  Connection& connection = *inbox.connection;
  if (!inbox.head_pos) return connections_.wake(connection);
  if (auto* bye = std::get_if<Bye>(&inbox.found)) return end(connection, std::move(*bye));
  if (const auto* error = std::get_if<Error>(&inbox.found)) return refuse(connection, *error);
  connection.seen_head_pos = inbox.head_pos;
  connection.own_news = false;
  if (auto* events = std::get_if<Events>(&inbox.found)) {
    connection.fetch.reset();
    replies_.push_back({connection.id, std::move(*events)});
  }
}

}  // namespace bida::engine
