#include "chat/receipts/receipts.hpp"

#include <algorithm>
#include <map>

#include "chat/chats/membership.hpp"
#include "chat/inbox/fan_out.hpp"
#include "chat/rules.hpp"

namespace bida::chat {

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

void note_delivered(State& state, const Policy& policy, const std::string& user, const AckedRange::Latest& latest) {
  ChatState& chat = state.chat(key_of(*ChatName::parse(latest.chat), user));
  Member* recipient = state.member(chat, user);
  if (recipient == nullptr || latest.pos <= recipient->joined_pos) return;
  recipient->delivered_seq = std::max(recipient->delivered_seq, latest.seq);
  if (!receipts_on(policy, chat)) return;
  const Member* sender = state.member(chat, latest.sender);
  if (sender == nullptr || latest.seq < sender->first_seq) return;
  tell(state, chat, sender->user, {"delivered", receipt(latest.seq, user).take_fields()});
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
  tell(state, chat, reader.user, {"read", receipt(seq, reader.user).integer("unread", reader.unread).take_fields()});
  if (!receipts_on(context.policy, chat)) return done();
  const Event event{"read", receipt(seq, reader.user).take_fields()};
  for (const Member* member : state.members(chat)) {
    if (member != &reader) tell(state, chat, member->user, event);
  }
  return done();
}

bool AckedRange::is_worth_settling() const {
  return !messages.empty() || last_pos - after_pos >= events_worth_skipping;
}

AckedRange find_acked_range(store::Source& source, const std::string& user, std::uint64_t pos) {
  const User record = read_user(source, user);
  const std::uint64_t after_pos = std::max(record.acked_pos, record.floor.pos);
  AckedRange range{after_pos, after_pos};
  if (std::min(pos, record.head.pos) <= after_pos) return range;

  std::map<std::pair<std::string, std::string>, AckedRange::Latest> by_chat_and_sender;
  AckedRange::Latest* latest = nullptr;
  const std::uint64_t count = std::min(pos - after_pos, events_per_settling);
  for_each<EventView>(source, events_after(user, after_pos, count), [&](const EventView& event) {
    range.last_pos = event.pos;
    if (event.type != "message" || event.from == user) return true;
    if (latest == nullptr || event.from != latest->sender || event.chat != latest->chat) {
      AckedRange::Latest origin{std::string(event.chat), std::string(event.from)};
      latest = &by_chat_and_sender.try_emplace({origin.chat, origin.sender}, origin).first->second;
    }
    latest->pos = event.pos;
    latest->seq = event.seq;
    return true;
  });
  for (auto& [origin, message] : by_chat_and_sender) range.messages.push_back(std::move(message));
  return range;
}

void settle_ack(State& state, const Policy& policy, const std::string& user, const AckedRange& range) {
  User& record = state.user(user);
  // Another engine may have settled some of it since it was read.
  const std::uint64_t settled_pos = std::max(record.acked_pos, record.floor.pos);
  for (const AckedRange::Latest& latest : range.messages) {
    if (latest.pos > settled_pos) note_delivered(state, policy, user, latest);
  }
  record.acked_pos = std::max(record.acked_pos, range.last_pos);
}

}  // namespace bida::chat
