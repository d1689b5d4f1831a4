#include "client/core/view.hpp"

namespace bida::client {
namespace {

void save_loaded_message(Ledger& ledger, const std::string& chat, const Json& entry) {
  const Message message = read_message(entry, chat, ledger.meta().user);
  // A reset or a deleted user can recall a message without a `recalled` event reaching this device.
  if (message.recalled) ledger.erase_content(chat, message.seq, message.seq);
  ledger.write().put_message(chat, message.seq, write_message(message));
  ledger.notices().messages_changed(chat);
}

}  // namespace

void apply_chats(Ledger& ledger, const Json& answer) {
  for (const Json& entry : answer["chats"].items()) {
    const ChatRecord record{.chat = text_of(entry["chat"]),
                            .last_pos = number_of(entry["lastPos"]),
                            .last_seq = number_of(entry["lastSeq"]),
                            .read_seq = number_of(entry["readSeq"]),
                            .unread = number_of(entry["unread"]),
                            .muted = entry["muted"].boolean(),
                            .name = text_of(entry["name"]),
                            .data = data_of(entry["data"]),
                            .owner = text_of(entry["owner"])};
    ledger.write().put_chat(record);
    ledger.notices().chat_list_changed();
    if (entry["last"].is_object()) save_loaded_message(ledger, record.chat, entry["last"]);
  }
}

bool apply_history(Ledger& ledger, const std::string& chat, std::uint64_t before, const Json& answer) {
  const std::uint64_t oldest = ledger.read().oldest_seq(chat);
  if (before != 0 && (oldest == 0 || oldest > before)) return false;
  const auto& page = answer["messages"].items();
  if (page.empty()) return true;
  if (!ledger.read().chat(chat)) {
    ledger.write().put_chat({.chat = chat, .last_seq = number_of(page.back()["seq"]), .stale = true});
  }
  for (const Json& entry : page) save_loaded_message(ledger, chat, entry);
  ledger.notices().chat_list_changed();
  return true;
}

void apply_members(Ledger& ledger, const std::string& chat, const Json& answer) {
  ledger.write().erase_members(chat);
  for (const Json& entry : answer["members"].items()) {
    ledger.write().put_member(chat, {.user = text_of(entry["user"]),
                                     .read_seq = number_of(entry["readSeq"]),
                                     .delivered_seq = number_of(entry["deliveredSeq"])});
  }
  ledger.notices().members_changed(chat);
}

void apply_blocks(Ledger& ledger, const Json& answer) {
  for (const std::string& user : ledger.read().blocks()) ledger.write().set_block(user, false);
  for (const Json& user : answer["users"].items()) ledger.write().set_block(user.string(), true);
  ledger.notices().blocks_changed();
}

void drop_chat(Ledger& ledger, const std::string& chat) {
  if (ledger.read().oldest_seq(chat) != 0) ledger.purge_after_commit();
  ledger.write().erase_chat(chat);
  ledger.notices().chat_list_changed();
  ledger.notices().messages_changed(chat);
  ledger.notices().members_changed(chat);
}

void drop_view(Ledger& ledger) {
  ledger.write().erase_all_chats();
  apply_blocks(ledger, Json());
  ledger.edit_meta().needs_reload = true;
  ledger.purge_after_commit();
  ledger.notices().everything_changed();
}

void announce_reset(Ledger& ledger, const std::string& reason) {
  const bool queued = ledger.meta().queues_messages;
  if (queued) ledger.write().enqueue("", 0, protocol::ObjectWriter("reset").string("reason", reason).take());
  ledger.notices().add(ResetNotice{reason, queued});
}

}  // namespace bida::client
