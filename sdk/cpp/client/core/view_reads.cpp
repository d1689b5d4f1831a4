#include <unordered_set>

#include "client/core/outbox.hpp"
#include "client/core/view.hpp"

namespace bida::client {
namespace {

Message local_copy(const OutboxEntry& entry, const std::string& me, Now now) {
  Message message = read_message(parse_stored(entry.frame), entry.chat, me);
  message.seq = entry.seq;
  message.at = entry.state == State::sent ? entry.at : entry.queued_at_ms;
  message.from = me;
  message.mine = true;
  message.state = state_of(entry, now);
  message.error = entry.error;
  message.extra.json.erase("sentAt");  // It belongs to the request, and the stored message will not have it.
  return message;
}

}  // namespace

std::uint64_t member_count_of(const ChatRecord& chat) {
  return number_of(parse_stored(chat.extra)["memberCount"]);
}

Chat read_chat(const Ledger& ledger, const ChatRecord& record) {
  return {.chat = record.chat,
          .last_seq = record.last_seq,
          .read_seq = record.read_seq,
          .unread = record.unread,
          .last = held_message(ledger, record.chat, record.last_seq),
          .muted = record.muted,
          .name = record.name,
          .data = record.data,
          .owner = record.owner,
          .loading = record.stale,
          .extra = read_chat_extra(record.extra),
          .member_count = member_count_of(record)};
}

std::vector<Chat> read_chats(const Ledger& ledger, std::size_t limit, std::size_t offset) {
  std::vector<Chat> chats;
  for (const ChatRecord& record : ledger.read().chats(limit, offset)) chats.push_back(read_chat(ledger, record));
  return chats;
}

std::vector<Message> read_messages(const Ledger& ledger, Now now, const std::string& chat, const Range& range) {
  std::vector<Message> messages = held_messages(ledger, chat, range);
  const bool more_follow = !messages.empty() && ledger.read().message(chat, messages.back().seq + 1);
  if (range.before == 0 && !more_follow) add_unsettled_sends(ledger, now, chat, range, messages);
  return messages;
}

void add_unsettled_sends(const Ledger& ledger, Now now, const std::string& chat, const Range& range,
                         std::vector<Message>& messages) {
  std::unordered_set<std::string> own_ids;
  for (const Message& message : messages) {
    if (message.mine) own_ids.insert(message.id);
  }
  for (const OutboxEntry& entry : ledger.read().sends(chat, range.limit)) {
    // A rewritten message can come ahead of its `ok`, and a sent copy whose event never comes stays for a while.
    const bool replaced = entry.state == State::sent
                              ? entry.seq <= range.after.value_or(0) || has_moved_past(ledger, entry)
                              : entry.state == State::pending && own_ids.contains(entry.id);
    if (!replaced) messages.push_back(local_copy(entry, ledger.meta().user, now));
  }
}

std::vector<Message> held_messages(const Ledger& ledger, std::string_view chat, const Range& range) {
  std::vector<Message> messages;
  for (const std::string& json : ledger.read().messages(chat, range)) {
    messages.push_back(read_message(parse_stored(json), chat, ledger.meta().user));
  }
  return messages;
}

std::optional<Message> held_message(const Ledger& ledger, std::string_view chat, std::uint64_t seq) {
  const auto json = ledger.read().message(chat, seq);
  if (!json) return std::nullopt;
  return read_message(parse_stored(*json), chat, ledger.meta().user);
}

std::optional<Message> known_message(const Ledger& ledger, std::string_view chat, std::uint64_t seq) {
  if (auto held = held_message(ledger, chat, seq)) return held;
  const Message* copy = ledger.cache() != nullptr ? ledger.cache()->find(chat, seq) : nullptr;
  return copy != nullptr ? std::optional(*copy) : std::nullopt;
}

bool is_message_of(const Message& message, const OutboxEntry& send) {
  return message.mine && message.id == send.id;
}

bool has_moved_past(const Ledger& ledger, const OutboxEntry& send) {
  const std::uint64_t last_seq = ledger.read().chat(send.chat).value_or(ChatRecord{}).last_seq;
  if (last_seq < send.seq) return false;
  if (const auto held = held_message(ledger, send.chat, send.seq)) return is_message_of(*held, send);
  const auto last = held_message(ledger, send.chat, last_seq);
  return !last || last->at >= send.at;
}

bool is_reset(const QueuedEvent& event) {
  return event.json.starts_with(R"({"type":"reset")");
}

std::string reason_of_reset(const QueuedEvent& reset) {
  return text_of(parse_stored(reset.json)["reason"]);
}

Message read_queued(QueuedEvent event, std::string_view me) {
  const Json json = parse_stored(event.json);
  Message message = read_message(json, json["chat"].string(), me);
  message.pos = number_of(json["pos"]);
  message.json = std::move(event.json);
  return message;
}

}  // namespace bida::client
