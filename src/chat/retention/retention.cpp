#include "chat/retention/retention.hpp"

#include <algorithm>

#include "chat/chats/membership.hpp"
#include "chat/files/holders.hpp"
#include "chat/groups/deletion.hpp"
#include "chat/groups/roles.hpp"
#include "chat/import/ids.hpp"
#include "chat/inbox/fan_out.hpp"
#include "chat/large_groups/log.hpp"
#include "chat/mentions/mentions.hpp"
#include "chat/streams/streams.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

constexpr std::uint64_t shortest_gathering_ms = 250;
constexpr std::uint64_t longest_gathering_ms = 1'200'000;
constexpr std::uint64_t gatherings_per_keep_time = 3;
/// A chore reads its messages in parts, since mostly only a few have expired.
constexpr std::uint64_t messages_per_look = 128;
constexpr std::uint64_t weight_per_chore = mib;
/// A message has a body for each edit.
constexpr std::size_t bodies_per_chore = 4096;

/// Each expiry is an event for every member. So the oldest message waits a little longer, for others to go with it.
std::uint64_t expiry_time(std::uint64_t at, std::uint64_t keep_ms) {
  const std::uint64_t gathering_ms =
      std::clamp(keep_ms / gatherings_per_keep_time, shortest_gathering_ms, longest_gathering_ms);
  return std::min(at + keep_ms + gathering_ms, max_integer);
}

void uncount(State& state, ChatState& chat, const std::vector<Message>& messages) {
  for (const Message& message : messages) {
    drop_mentions_in(state, chat, message);
    if (is_large(chat)) note_expiry(state, chat, message);
  }
  if (is_large(chat)) return;
  for (Member* member : state.members(chat)) {
    if (member->unread == 0 || member->unread_after() >= messages.back().seq) continue;
    const auto counted = std::ranges::count_if(messages, [&](const Message& message) {
      return message.seq > member->unread_after() && !message.recalled && message.from != member->user;
    });
    set_unread(state, *member, member->unread - static_cast<std::uint64_t>(counted));
  }
}

/// Gives when the chat's next chore is due, or 0. Only a run from the oldest on expires, since `seq` has no holes.
std::uint64_t expire_some(State& state, ChatState& chat, std::uint64_t keep_ms, std::size_t most) {
  const std::uint64_t now_ms = state.now_ms();
  std::uint64_t due_at = 0;
  const std::vector<Message> expired = oldest_messages(state, chat, most, [&](const Message& message) {
    if (message.at + keep_ms > now_ms) due_at = expiry_time(message.at, keep_ms);
    return due_at == 0;
  });
  if (!expired.empty()) {
    uncount(state, chat, expired);
    drop_oldest(state, chat, expired);
  }
  if (due_at != 0 || chat.record->floor == chat.record->last_seq) return due_at;
  // A direct chat has no messages at its old end while `user.delete` is going through it.
  return expired.empty() ? now_ms + longest_gathering_ms : now_ms;
}

// It is an event that every release of the SDKs acts on, so the messages leave all devices.
void announce_floor(State& state, ChatState& chat) {
  const std::uint64_t floor = chat.record->floor;
  if (std::exchange(chat.record->announced_floor, floor) == floor) return;
  tell_viewers(state, chat, floor, {"invalidated", ObjectWriter().integer("expired", floor).take_fields()});
}

}  // namespace

std::uint64_t keep_ms_of(const Policy& policy, const Chat& chat) {
  const auto [shorter, longer] = std::minmax(policy.message_retention_ms, chat.keep_ms);
  return shorter != 0 ? shorter : longer;
}

void plan_expiry(State& state, const Policy& policy, ChatState& chat, std::uint64_t at) {
  const std::uint64_t keep_ms = keep_ms_of(policy, *chat.record);
  if (keep_ms == 0 || chat.record->chore_at != 0) return;
  const bool is_oldest = chat.record->last_seq == chat.record->floor + 1;
  plan_chore(state, policy, chat, is_oldest ? std::max(expiry_time(at, keep_ms), state.now_ms()) : state.now_ms());
}

bool needs_new_plan(const Policy& policy, const Chat& chat) {
  return !chat.deleting && chat.floor < chat.last_seq && chat.chore_keep_ms != keep_ms_of(policy, chat);
}

void plan_chore(State& state, const Policy& policy, ChatState& chat, std::uint64_t due_at) {
  Chat& record = *chat.record;
  if (record.chore_at != 0) state.erase("", ChatChore{record.chore_at, chat.key});
  record.chore_at = due_at;
  record.chore_keep_ms = due_at == 0 ? 0 : keep_ms_of(policy, record);
  if (due_at != 0) state.put("", ChatChore{due_at, chat.key});
}

std::size_t do_chore(State& state, const Policy& policy, const ChatChore& chore, std::size_t most) {
  state.erase("", chore);
  ChatState& chat = state.chat(chore.chat);
  if (!chat.record) return 0;
  if (chat.record->deleting) {
    plan_chore(state, policy, chat, continue_group_deletion(state, chat, most) ? 0 : state.now_ms());
    if (chat.record->chore_at == 0) finish_group_deletion(state, policy, chat);
    return most;
  }
  const std::uint64_t old_floor = chat.record->floor;
  const std::uint64_t keep_ms = keep_ms_of(policy, *chat.record);
  const std::uint64_t due_at = keep_ms == 0 ? 0 : expire_some(state, chat, keep_ms, most);
  plan_chore(state, policy, chat, due_at);
  if (due_at != state.now_ms()) announce_floor(state, chat);
  return chat.record->floor - old_floor;
}

std::vector<Message> oldest_messages(State& state, const ChatState& chat, std::size_t most,
                                     const std::function<bool(const Message&)>& may_go) {
  const std::uint64_t last_weight = state.weight() + weight_per_chore;
  const std::uint64_t last_seq = std::min(chat.record->last_seq, chat.record->floor + most);
  std::vector<Message> oldest;
  std::size_t bodies = 0;
  for (std::uint64_t seq = chat.record->floor; seq < last_seq && state.weight() < last_weight;
       seq += messages_per_look) {
    for (Message& message : state.messages(chat, seq + 1, std::min(last_seq, seq + messages_per_look))) {
      if (bodies >= bodies_per_chore || !may_go(message)) return oldest;
      bodies += message.bodies.size();
      oldest.push_back(std::move(message));
    }
  }
  return oldest;
}

void drop_oldest(State& state, ChatState& chat, const std::vector<Message>& messages) {
  if (messages.empty()) return;
  Chat& record = *chat.record;
  const std::uint64_t last_seq = messages.back().seq;
  for (const Message& message : messages) {
    State::note_reworded(chat, message.seq);
    note_stream_ended(state, chat, message);
    release_files(state, chat, message);
    forget_import(state, chat, message);
    for (const BodyId body : message.bodies) state.drop_body(body);
    record.floor_at = std::max(record.floor_at, message.at);
  }
  std::erase_if(record.pins, [&](std::uint64_t seq) { return seq <= last_seq; });
  state.drop_messages(chat, std::exchange(record.floor, last_seq), last_seq);
}

Outcome apply(const Context& context, const Keep& keep) {
  State& state = context.state;
  auto access = enter(state, context.actor, keep.chat);
  if (!access) return access.error();
  const bool may_keep = keep.chat.is_group() ? may_erase_group(context.actor, *access) : context.actor.has_admin_token;
  if (!may_keep) return erasers_only();
  ChatState& chat = *access->chat;
  if (keep.for_ms == (chat.record ? chat.record->keep_ms : 0)) return done();

  begin_direct_chat(state, context.actor, *access);
  chat.record->keep_ms = keep.for_ms;
  plan_chore(state, context.policy, chat, state.now_ms());
  // Nobody has a direct chat before its first message.
  if (!keep.chat.is_group() && chat.record->last_seq == 0) return done();
  const std::string value = keep.for_ms == 0 ? "null" : std::to_string(keep.for_ms);
  tell_members(state, chat, {"updated", update_fields(ObjectWriter().json("keepMs", value))});
  return done();
}

}  // namespace bida::chat
