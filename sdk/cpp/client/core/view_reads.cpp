#include <unordered_set>

#include "client/core/outbox.hpp"
#include "client/core/request_files.hpp"
#include "client/core/stream_ends.hpp"
#include "client/core/view.hpp"

namespace bida::client {
namespace {

Message local_copy(const Ledger& ledger, const OutboxEntry& entry, Now now) {
  const std::string& me = ledger.meta().user;
  Message message = read_message(parse_stored(entry.frame), entry.chat, me);
  message.seq = entry.seq;
  message.at = entry.state == State::sent ? entry.at : entry.queued_at_ms;
  message.from = me;
  message.mine = true;
  message.state = state_of(entry, now);
  message.error = entry.error;
  message.extra.json.erase("sentAt");  // It belongs to the request, and the stored message will not have it.
  if (!entry.files.empty()) describe_files(entry, message);
  if (!message.streaming) return message;
  for (const OutboxEntry& ending : queued_endings(ledger, entry.id)) {
    if (ending.type == "edit") replace_content(message, parse_stored(ending.frame));
  }
  return message;
}

/// Nothing if a clear that is still in the outbox takes the chat off the list.
std::optional<Chat> read_after_clear(const Ledger& ledger, const ChatRecord& record, std::uint64_t cleared_seq) {
  if (cleared_seq == 0) return read_chat(ledger, record);
  if (cleared_seq >= record.last_seq) return std::nullopt;
  return read_chat(ledger, without_cleared(ledger, record, cleared_seq));
}

}  // namespace

std::uint64_t member_count_of(const ChatRecord& chat) {
  return number_of(parse_stored(chat.extra)["memberCount"]);
}

Chat read_chat(const Ledger& ledger, const ChatRecord& record) {
  const Json extra = parse_stored(record.extra);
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
          .member_count = number_of(extra["memberCount"]),
          .moderators = texts_of(extra["moderators"]),
          .writers = read_writers(extra["writers"]),
          .pins = numbers_of(extra["pins"]),
          .mentions = number_of(extra["mentions"]),
          .first_mention = number_of(extra["firstMention"]),
          .keep_ms = number_of(extra["keepMs"])};
}

std::optional<Chat> find_listed_chat(const Ledger& ledger, const std::string& chat) {
  const std::optional<ChatRecord> record = ledger.read().chat(chat);
  if (!record || !record->is_listed()) return std::nullopt;
  return read_after_clear(ledger, *record, pending_clear(ledger, chat));
}

std::uint64_t read_unread_total(const Ledger& ledger) {
  std::uint64_t total = ledger.read().unread_total();
  for (const auto& [chat, seq] : pending_clears(ledger)) {
    const std::optional<ChatRecord> record = ledger.read().chat(chat);
    if (record && !record->muted) total -= record->unread - without_cleared(ledger, *record, seq).unread;
  }
  return total;
}

std::vector<Chat> read_chats(const Ledger& ledger, std::size_t limit, std::size_t offset) {
  std::vector<Chat> chats;
  std::map<std::string, std::uint64_t> clears = pending_clears(ledger);
  if (clears.empty()) {
    for (const ChatRecord& record : ledger.read().chats(limit, offset)) chats.push_back(read_chat(ledger, record));
    return chats;
  }
  // Any of the chats before the page may be hidden, so they are read too.
  const std::uint64_t rows = std::min<std::uint64_t>(limit, protocol::max_integer) +
                             std::min<std::uint64_t>(offset, protocol::max_integer) + clears.size();
  std::size_t skipped = 0;
  for (const ChatRecord& record : ledger.read().chats(rows, 0)) {
    if (chats.size() == limit) break;
    std::optional<Chat> chat = read_after_clear(ledger, record, clears[record.chat]);
    if (!chat) continue;
    if (skipped < offset) {
      ++skipped;
    } else {
      chats.push_back(std::move(*chat));
    }
  }
  return chats;
}

std::vector<Message> read_messages(const Ledger& ledger, Now now, const std::string& chat, const Range& range) {
  const std::uint64_t cleared_seq = pending_clear(ledger, chat);
  Range visible = range;
  if (range.after) visible.after = std::max(*range.after, cleared_seq);
  std::vector<Message> messages = held_messages(ledger, chat, visible);
  const bool more_follow = !messages.empty() && ledger.read().message(chat, messages.back().seq + 1);
  if (range.before == 0 && !more_follow) add_unsettled_sends(ledger, now, chat, range, messages);
  erase_cleared(messages, cleared_seq);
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
    if (!replaced) messages.push_back(local_copy(ledger, entry, now));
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
  if (json["type"].string() == "updated") {
    message.extra = {};
    apply_to_message(message, json);
  }
  message.pos = number_of(json["pos"]);
  message.json = std::move(event.json);
  return message;
}

}  // namespace bida::client
