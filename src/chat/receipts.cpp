#include "chat/receipts.hpp"

#include <algorithm>
#include <map>

#include "chat/fan_out.hpp"
#include "chat/membership.hpp"
#include "chat/rules.hpp"

namespace bida::chat {

using namespace model;
using namespace protocol;

namespace {

constexpr std::uint64_t events_per_settling = 4096;
/// An acknowledgement of fewer events than this, none of them a message, is not worth a commit of its own.
constexpr std::uint64_t events_worth_skipping = 64;
constexpr std::uint64_t messages_per_count = 256;

bool receipts_on(const Policy& policy, const ChatState& chat) {
  return chat.record->member_count <= policy.limits.receipt_members;
}

ObjectWriter receipt(std::uint64_t seq, const std::string& by) {
  ObjectWriter fields;
  fields.integer("seq", seq).string("by", by);
  return fields;
}

std::uint64_t count_unread(State& state, const ChatState& chat, const std::string& reader, std::uint64_t after_seq,
                           std::uint64_t last_seq) {
  std::uint64_t count = 0;
  for (; after_seq < last_seq; after_seq += messages_per_count) {
    const std::uint64_t page_end = std::min(last_seq, after_seq + messages_per_count);
    for (const Message& message : state.messages(chat, after_seq + 1, page_end)) {
      if (message.from != reader && !message.recalled) ++count;
    }
  }
  return count;
}

/// Counts whichever side of `seq` is shorter, so reading to the end of a chat reads no messages.
std::uint64_t unread_after(State& state, const ChatState& chat, const Member& member, std::uint64_t seq) {
  const std::uint64_t last_seq = chat.record->last_seq;
  if (last_seq - seq <= seq - member.read_seq) return count_unread(state, chat, member.user, seq, last_seq);
  return member.unread - count_unread(state, chat, member.user, member.read_seq, seq);
}

Error members_only() {
  return {ErrorCode::forbidden, "only a member has a read position or a mute in a group; use `as`"};
}

/// The last acknowledged message of one sender in one chat.
struct Acknowledged {
  std::uint64_t pos = 0;
  std::uint64_t seq = 0;
};
using ChatAndSender = std::pair<std::string, std::string>;

void note_delivered(State& state, const Policy& policy, const std::string& user, const ChatAndSender& origin,
                    const Acknowledged& latest) {
  ChatState& chat = state.chat(key_of(*ChatName::parse(origin.first), user));
  Member* recipient = state.member(chat, user);
  if (recipient == nullptr || latest.pos <= recipient->joined_pos) return;
  recipient->delivered_seq = std::max(recipient->delivered_seq, latest.seq);
  if (!receipts_on(policy, chat)) return;
  const Member* sender = state.member(chat, origin.second);
  if (sender == nullptr || latest.seq < sender->first_seq) return;
  tell(state, chat, sender->user, {EventType::delivered, receipt(latest.seq, user).take_fields()});
}

}  // namespace

Outcome apply(const Context& context, const Read& read) {
  State& state = context.state;
  auto access = enter(state, context.actor, read.chat);
  if (!access) return access.error();
  if (read.chat.is_group() && access->member == nullptr) return members_only();
  const std::uint64_t seq = read.message.seq;
  if (seq > access->last_seq()) return Error{ErrorCode::invalid, "`seq` is past the chat's last message"};
  if (read.message.sent_at) {
    if (auto message = find_message(state, *access, read.message); !message) return message.error();
  }
  if (access->member == nullptr || seq <= access->member->read_seq) return done();

  ChatState& chat = *access->chat;
  Member& reader = *access->member;
  set_unread(state, reader, unread_after(state, chat, reader, seq));
  reader.read_seq = seq;
  tell(state, chat, reader.user,
       {EventType::read, receipt(seq, reader.user).integer("unread", reader.unread).take_fields()});
  if (!receipts_on(context.policy, chat)) return done();
  const Event event{EventType::read, receipt(seq, reader.user).take_fields()};
  for (const Member* member : state.members(chat)) {
    if (member != &reader) tell(state, chat, member->user, event);
  }
  return done();
}

Outcome apply(const Context& context, const Mute& mute) {
  auto access = enter(context.state, context.actor, mute.chat);
  if (!access) return access.error();
  if (mute.chat.is_group() && access->member == nullptr) return members_only();
  if (mute.on == (access->member != nullptr && access->member->muted)) return done();

  begin_direct_chat(context.state, context.actor, *access);
  set_muted(context.state, *access->member, mute.on);
  tell(context.state, *access->chat, context.actor.user,
       {EventType::muted, ObjectWriter().boolean("on", mute.on).take_fields()});
  return done();
}

bool settle_ack(State& state, const Policy& policy, const std::string& user, std::uint64_t pos) {
  User& record = state.user(user);
  const std::uint64_t after_pos = std::max(record.acked_pos, record.floor.pos);
  if (pos <= after_pos) return true;

  std::map<ChatAndSender, Acknowledged> latest;
  auto run = latest.end();
  std::uint64_t last_pos = after_pos;
  const std::uint64_t count = std::min(pos - after_pos, events_per_settling);
  state.committed().each_event(user, after_pos, count, [&](const Event& event) {
    last_pos = event.pos;
    if (event.type != EventType::message || event.from == user) return true;
    if (run == latest.end() || event.from != run->first.second || event.chat != run->first.first) {
      run = latest.try_emplace({event.chat.str(), event.from.str()}).first;
    }
    run->second = {event.pos, event.seq};
    return true;
  });
  if (latest.empty() && last_pos - after_pos < events_worth_skipping) return true;
  for (const auto& [origin, message] : latest) note_delivered(state, policy, user, origin, message);
  record.acked_pos = last_pos;
  return record.acked_pos >= pos;
}

}  // namespace bida::chat
