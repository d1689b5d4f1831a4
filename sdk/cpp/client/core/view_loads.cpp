#include <algorithm>

#include "client/core/view.hpp"

namespace bida::client {
namespace {

/// Bounds the work for one answer. If more are in doubt, the loader asks again.
constexpr std::size_t max_verified_at_once = 1024;
/// Bounds the expired messages that are in memory while they are counted.
constexpr std::size_t max_dropped_at_once = 256;
/// Whom `history` names as the author of a deleted user's messages in groups.
constexpr std::string_view author_once_deleted = "~deleted";

void save_loaded_message(Ledger& ledger, ChatRecord& chat, const Json& entry) {
  const Message message = read_message(entry, chat.chat, ledger.meta().user);
  // A reset or a deleted user can recall a message without a `recalled` event reaching this device.
  if (message.recalled) ledger.erase_content(chat.chat, message.seq, message.seq);
  hold_message(ledger, chat, message);
}

/// Whether a `history` answer that covers a queued message shows that it has been erased.
bool was_erased(const QueuedEvent& queued, const Json& answer) {
  // A refusal for another reason, such as damaged data, says nothing about the message.
  if (is_refusal(answer) && answer["code"].string() != "not_found") return false;
  const std::span<const Json> page = answer["messages"].items();
  const Json event = parse_stored(queued.json);
  const auto entry = std::partition_point(page.begin(), page.end(),
                                          [&](const Json& other) { return number_of(other["seq"]) < queued.seq; });
  const auto is_same_message = [&](const Json& other) {
    // The end of a stream may not name its author.
    if (event["id"].is_null()) return number_of(other["seq"]) == queued.seq;
    const std::string_view author = other["from"].string();
    return other["id"].string() == event["id"].string() &&
           (author == event["from"].string() || author == author_once_deleted);
  };
  if (entry != page.end() && is_same_message(*entry)) return (*entry)["recalled"].boolean();
  // A group hides its messages from a user who has left. Only a deletion takes them from a direct chat.
  return queued.doubt == Doubt::recalled_or_deleted && queued.chat.starts_with("user:");
}

}  // namespace

void hold_message(Ledger& ledger, ChatRecord& chat, const Message& message) {
  if (ledger.write().put_message(chat.chat, message.seq, write_message(message))) {
    ++chat.held_messages;
    ++ledger.edit_meta().held_messages;
  }
  ledger.notices().messages_changed(chat.chat);
}

// The messages are counted by reading them, since a load may have left out those that had expired.
void drop_messages_through(Ledger& ledger, ChatRecord& chat, std::uint64_t seq) {
  const Range batch{.before = seq + 1, .limit = max_dropped_at_once};
  while (const std::size_t count = ledger.read().messages(chat.chat, batch).size()) {
    ledger.write().erase_oldest_messages(chat.chat, count);
    chat.held_messages -= count;
    ledger.edit_meta().held_messages -= count;
    ledger.notices().messages_changed(chat.chat);
  }
}

std::vector<std::string> apply_chats(Ledger& ledger, const Json& answer) {
  std::vector<std::string> restarted;
  for (const Json& entry : answer["chats"].items()) {
    ChatRecord before = ledger.read().chat(entry["chat"].string()).value_or(ChatRecord{});
    if (before.lacks_fields) {
      before = restart_chat(ledger, before);
      restarted.push_back(before.chat);
    }
    ChatRecord record{.chat = text_of(entry["chat"]),
                      .last_pos = number_of(entry["lastPos"]),
                      .last_seq = number_of(entry["lastSeq"]),
                      .read_seq = number_of(entry["readSeq"]),
                      .unread = number_of(entry["unread"]),
                      .muted = entry["muted"].boolean(),
                      .name = text_of(entry["name"]),
                      .data = data_of(entry["data"]),
                      .owner = text_of(entry["owner"]),
                      .held_messages = before.held_messages,
                      .used_pos = std::max(before.used_pos, number_of(entry["lastPos"])),
                      .extra = merge_chat_extra("{}", entry)};
    if (entry["last"].is_object()) save_loaded_message(ledger, record, entry["last"]);
    ledger.write().put_chat(record);
    ledger.notices().chat_list_changed();
  }
  return restarted;
}

bool apply_history(Ledger& ledger, const std::string& chat, std::uint64_t before, const Json& answer) {
  const std::uint64_t oldest = ledger.read().oldest_seq(chat);
  if (before != 0 && (oldest == 0 || oldest > before)) return false;
  const std::span<const Json> page = answer["messages"].items();
  if (page.empty()) return true;
  const ChatRecord unlisted{.chat = chat, .last_seq = number_of(page.back()["seq"]), .stale = true};
  ChatRecord record = ledger.read().chat(chat).value_or(unlisted);
  record.used_pos = ledger.pos();
  for (const Json& entry : page) save_loaded_message(ledger, record, entry);
  ledger.write().put_chat(record);
  ledger.notices().chat_list_changed();
  return true;
}

void apply_history_if_it_joins(Ledger& ledger, const std::string& chat, bool reaches_end, const Json& answer) {
  const std::span<const Json> page = answer["messages"].items();
  if (page.empty() || !ledger.read().chat(chat)) return;
  apply_history(ledger, chat, reaches_end ? 0 : number_of(page.back()["seq"]) + 1, answer);
}

void apply_verification(Ledger& ledger, const std::string& chat, std::uint64_t first_seq, const Json& answer) {
  const std::span<const Json> page = answer["messages"].items();
  const bool more = answer["more"].boolean() && !page.empty();
  const std::uint64_t last_seq = more ? std::max(first_seq, number_of(page.back()["seq"])) : protocol::max_integer;
  for (const QueuedEvent& queued : ledger.read().doubted(chat, first_seq, last_seq, max_verified_at_once)) {
    const bool erased = was_erased(queued, answer);
    ledger.write().end_doubt(queued.number, erased);
    if (erased) ledger.purge_after_commit();
  }
}

void apply_members(Ledger& ledger, const std::string& chat, const Json& answer) {
  ledger.write().erase_members(chat);
  for (const Json& entry : answer["members"].items()) {
    ledger.write().put_member(chat, {.user = text_of(entry["user"]),
                                     .read_seq = number_of(entry["readSeq"]),
                                     .delivered_seq = number_of(entry["deliveredSeq"]),
                                     .role = entry["role"].string() == "moderator" ? Role::moderator : Role::member});
  }
  ledger.notices().members_changed(chat);
  std::optional<ChatRecord> record = chat.starts_with("group:") ? ledger.read().chat(chat) : std::nullopt;
  const std::uint64_t count = answer["memberCount"].integer().value_or(answer["members"].items().size());
  if (!record || member_count_of(*record) == count) return;
  set_member_count(*record, count);
  ledger.write().put_chat(*record);
  ledger.notices().chat_list_changed();
}

void set_member_count(ChatRecord& chat, std::uint64_t count) {
  chat.extra =
      merge_chat_extra(chat.extra, parse_stored(protocol::ObjectWriter().integer("memberCount", count).take()));
}

void apply_blocks(Ledger& ledger, const Json& answer) {
  for (const std::string& user : ledger.read().blocks()) ledger.write().set_block(user, false);
  for (const Json& user : answer["users"].items()) ledger.write().set_block(user.string(), true);
  ledger.notices().blocks_changed();
}

void drop_chat(Ledger& ledger, const std::string& chat) {
  const std::uint64_t held_messages = ledger.read().chat(chat).value_or(ChatRecord{}).held_messages;
  if (held_messages > 0) ledger.purge_after_commit();
  ledger.edit_meta().held_messages -= held_messages;
  ledger.write().erase_chat(chat);
  if (MessageCache* cache = ledger.cache()) cache->on_dropped(chat);
  ledger.notices().chat_list_changed();
  ledger.notices().messages_changed(chat);
  ledger.notices().members_changed(chat);
}

ChatRecord restart_chat(Ledger& ledger, ChatRecord chat) {
  drop_chat(ledger, chat.chat);
  chat.stale = true;
  chat.lacks_fields = false;
  chat.held_messages = 0;
  ledger.write().put_chat(chat);
  return chat;
}

void drop_view(Ledger& ledger) {
  ledger.write().erase_all_chats();
  if (MessageCache* cache = ledger.cache()) cache->on_dropped("");
  ledger.edit_meta().held_messages = 0;
  apply_blocks(ledger, Json());
  ledger.edit_meta().needs_reload = true;
  ledger.purge_after_commit();
  ledger.notices().everything_changed();
}

void announce_reset(Ledger& ledger, const std::string& reason) {
  const bool queued = ledger.meta().queues_messages;
  if (queued) {
    // The missed events may have erased messages that still wait. A restore loses messages without erasing them.
    ledger.doubt_content("", reason == "expired" ? Doubt::recalled_or_deleted : Doubt::recalled);
    ledger.write().enqueue("", 0, protocol::ObjectWriter("reset").string("reason", reason).take());
  }
  ledger.notices().add(ResetNotice{reason, queued});
}

}  // namespace bida::client
