#include "chat/receipts/receipts.hpp"

#include <algorithm>
#include <map>

#include "chat/chats/membership.hpp"
#include "chat/groups/roles.hpp"
#include "chat/inbox/fan_out.hpp"
#include "chat/inbox/parts.hpp"
#include "chat/large_groups/log.hpp"
#include "chat/mentions/mentions.hpp"
#include "chat/rules.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

constexpr std::uint64_t events_per_settling = 4096;
/// An acknowledgement of fewer events than this, none of them a message, is not worth a commit of its own.
constexpr std::uint64_t events_worth_skipping = 64;
constexpr std::uint64_t messages_per_count = 256;

bool receipts_on(const Policy& policy, const Chat& chat) {
  return chat.member_count <= policy.limits.receipt_members;
}

ObjectWriter receipt(std::uint64_t seq, const std::string& by) {
  ObjectWriter fields;
  fields.integer("seq", seq).string("by", by);
  return fields;
}

std::uint64_t count_unread(State& state, const ChatState& chat, const std::string& reader, std::uint64_t after_seq,
                           std::uint64_t last_seq) {
  std::uint64_t count = 0;
  for (after_seq = std::max(after_seq, chat.record->floor); after_seq < last_seq; after_seq += messages_per_count) {
    const std::uint64_t page_end = std::min(last_seq, after_seq + messages_per_count);
    for (const Message& message : state.messages(chat, after_seq + 1, page_end)) {
      if (message.from != reader && !message.recalled) ++count;
    }
  }
  return count;
}

void note_delivered(State& state, const Policy& policy, const std::string& user, const AckedRange::Latest& latest) {
  ChatState& chat = state.chat(key_of(*ChatName::parse(latest.chat), user));
  Member* recipient = state.member(chat, user);
  if (recipient == nullptr || latest.pos <= recipient->joined_pos) return;
  recipient->delivered_seq = std::max(recipient->delivered_seq, latest.seq);
  if (!receipts_on(policy, *chat.record)) return;
  Member* sender = state.member(chat, latest.sender);
  if (sender == nullptr || latest.seq < sender->first_seq || !may_see_member(*chat.record, *sender, *recipient)) return;
  tell(state, chat, *sender, {"delivered", receipt(latest.seq, user).take_fields()});
}

/// Gathers the last message of each chat and sender.
class LatestMessages {
 public:
  void add(std::string_view chat, std::string_view sender, std::uint64_t pos, std::uint64_t seq) {
    if (latest_ == nullptr || sender != latest_->sender || chat != latest_->chat) {
      AckedRange::Latest origin{std::string(chat), std::string(sender)};
      latest_ = &by_chat_and_sender_.try_emplace({origin.chat, origin.sender}, origin).first->second;
    }
    latest_->pos = pos;
    latest_->seq = seq;
  }

  std::vector<AckedRange::Latest> take() {
    std::vector<AckedRange::Latest> all;
    for (auto& [origin, message] : by_chat_and_sender_) all.push_back(std::move(message));
    return all;
  }

 private:
  std::map<std::pair<std::string, std::string>, AckedRange::Latest> by_chat_and_sender_;
  AckedRange::Latest* latest_ = nullptr;
};

/// Where no sender gets a receipt, a range's last entry says all that there is to know. False if it must be read whole.
bool add_without_senders(store::Source& source, const Policy& policy, const InboxPart& part, LatestMessages& latest) {
  if (!part.range) return false;
  const InboxRange& range = *part.range;
  const auto last = find_all<LogEntry>(source, entries_after(range.chat_number, range.index_at(part.last_pos) - 1, 1));
  const std::optional<Chat> group = group_holding(source, range, part.after_pos + 1);
  if (group && receipts_on(policy, *group)) return false;
  if (!last.empty() && last.front().last_seq > 0) latest.add(range.chat, "", part.last_pos, last.front().last_seq);
  return true;
}

}  // namespace

Result<Access> enter_up_to(State& state, const Actor& actor, const ChatName& chat, std::uint64_t seq) {
  auto access = enter(state, actor, chat);
  if (!access) return access;
  if (chat.is_group() && access->member == nullptr) return members_only();
  if (seq > access->last_seq()) return Error{ErrorCode::invalid, "`seq` is past the chat's last message"};
  return access;
}

// It counts whichever side of `seq` is shorter, so reading to the end of a chat reads no messages.
std::uint64_t unread_above(State& state, const ChatState& chat, const Member& member, std::uint64_t seq) {
  const std::uint64_t last_seq = chat.record->last_seq;
  const std::uint64_t after_seq = member.unread_after();
  if (seq <= after_seq) return member.unread;
  if (last_seq - seq <= seq - after_seq) return count_unread(state, chat, member.user, seq, last_seq);
  return member.unread - count_unread(state, chat, member.user, after_seq, seq);
}

Outcome apply(const Context& context, const Read& read) {
  State& state = context.state;
  const std::uint64_t seq = read.message.seq;
  auto access = enter_up_to(state, context.actor, read.chat, seq);
  if (!access) return access.error();
  // Another device may have cleared the message since this one showed it.
  const bool is_cleared = access->member != nullptr && access->member->cleared_from != 0 && seq < access->first_seq();
  if (read.message.sent_at && !is_cleared && !access->has_expired(seq)) {
    if (auto message = find_message(state, *access, read.message); !message) return message.error();
  }
  if (access->member == nullptr || seq <= access->member->read_seq) return done();

  ChatState& chat = *access->chat;
  Member& reader = *access->member;
  set_unread(state, reader, unread_above(state, chat, reader, seq));
  reader.read_seq = seq;
  note_read(state, chat, reader);
  tell(state, chat, reader, {"read", receipt(seq, reader.user).integer("unread", reader.unread).take_fields()});
  if (drop_mentions_up_to(state, chat, reader, seq)) announce_mentions(state, chat, reader);
  if (!receipts_on(context.policy, *chat.record)) return done();
  const Event event{"read", receipt(seq, reader.user).take_fields()};
  for (Member* member : state.members(chat)) {
    if (member != &reader && may_see_member(*chat.record, *member, reader)) tell(state, chat, *member, event);
  }
  return done();
}

bool AckedRange::is_worth_settling() const {
  return !messages.empty() || last_pos - after_pos >= events_worth_skipping;
}

AckedRange find_acked_range(store::Source& source, const Policy& policy, const std::string& user, std::uint64_t pos) {
  const User record = read_user(source, user);
  const std::uint64_t after_pos = std::max(record.acked_pos, record.floor.pos);
  AckedRange range{after_pos, after_pos};
  LatestMessages latest;
  const auto note = [&](const EventView& event) {
    if (event.type == "message" && event.from != user) latest.add(event.chat, event.from, event.pos, event.seq);
    return true;
  };
  for (InboxPart& part : inbox_parts(source, record, after_pos, pos)) {
    if (range.reads == events_per_settling) break;
    if (add_without_senders(source, policy, part, latest)) {
      ++range.reads;
      range.last_pos = part.last_pos;
      continue;
    }
    const std::uint64_t count = std::min(part.count(), events_per_settling - range.reads);
    range.reads += count;
    range.last_pos = part.last_pos = part.after_pos + count;
    for_each_event(source, record, part, std::cref(note));
  }
  range.messages = latest.take();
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
