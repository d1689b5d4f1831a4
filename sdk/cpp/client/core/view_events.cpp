#include <algorithm>
#include <array>

#include "client/core/view.hpp"
#include "protocol/limits.hpp"

namespace bida::client {
namespace {

bool lists_user(const Json& users, std::string_view user) {
  return std::any_of(users.items().begin(), users.items().end(), [&](const Json& u) { return u.string() == user; });
}

/// Applies one event to the chat that it names.
class ChatUpdate {
 public:
  ChatUpdate(Ledger& ledger, const Json& event)
      : ledger_(ledger), event_(event), me_(ledger.meta().user), seq_(number_of(event["seq"])) {
    const std::string name = text_of(event["chat"]);
    auto held = ledger.read().chat(name);
    if (!held) outdated_ = Outdated::chat;
    chat_ = held ? std::move(*held) : ChatRecord{.chat = name, .stale = true};
  }

  /// Runs one of the methods below, and then saves the chat.
  Outdated apply(void (ChatUpdate::*method)()) {
    (this->*method)();
    if (!dropped_) ledger_.write().put_chat(chat_);
    ledger_.notices().chat_list_changed();
    return outdated_;
  }

  void message() {
    const Message message = read_message(event_, chat_.chat, me_);
    chat_.last_pos = number_of(event_["pos"]);
    chat_.used_pos = chat_.last_pos;
    chat_.last_seq = seq_;
    if (!message.mine) ++chat_.unread;
    if (message.recalled) {
      note_early_recall();
      ledger_.purge_after_commit();  // The outbox may have held its content.
    }
    if (ledger_.meta().queues_messages) ledger_.write().enqueue(chat_.chat, seq_, event_.dump());
    hold_message(ledger_, chat_, message);
  }

  void change_message() {
    auto message = held_message(ledger_, chat_.chat, seq_);
    if (message && apply_to_message(*message, event_)) hold_message(ledger_, chat_, *message);
  }

  void edited() {
    if (event_["recalled"].boolean()) {
      note_early_recall();
      ledger_.erase_content(chat_.chat, seq_, seq_);
    }
    change_message();
  }

  void recalled() {
    if (event_["from"].string() != me_ && seq_ > chat_.read_seq && chat_.unread > 0) --chat_.unread;
    ledger_.write().erase_early_recall(chat_.chat, seq_);
    ledger_.erase_content(chat_.chat, seq_, seq_);
    change_message();
  }

  void updated() {
    if (event_["seq"].is_null()) {
      chat_.extra = merge_chat_extra(chat_.extra, event_["set"]);
    } else {
      change_message();
    }
  }

  void read() {
    if (event_["by"].string() == me_) {
      chat_.read_seq = seq_;
      chat_.unread = number_of(event_["unread"]);
    }
    receipt(&Member::read_seq);
  }

  void delivered() { receipt(&Member::delivered_seq); }

  void members() {
    if (lists_user(event_["removed"], me_)) {
      drop();
    } else if (lists_user(event_["added"], me_)) {
      chat_.last_pos = number_of(event_["pos"]);
      start_over();
    } else {
      const std::uint64_t count = member_count_of(chat_);
      if (count > protocol::Limits().small_group_members) {
        // Others may have come and gone untold.
        chat_.stale = true;
      } else if (count > event_["removed"].items().size()) {
        set_member_count(chat_, count + event_["added"].items().size() - event_["removed"].items().size());
      }
      ledger_.write().erase_members(chat_.chat);
      outdated_ = std::max(outdated_, Outdated::members);
    }
  }

  void group() {
    chat_.name = text_of(event_["name"]);
    chat_.data = data_of(event_["data"]);
    chat_.owner = text_of(event_["owner"]);
  }

  void muted() { chat_.muted = event_["on"].boolean(); }

  void invalidated() {
    if (event_["gone"].boolean()) {
      ledger_.erase_content(chat_.chat, 0, protocol::max_integer);
      drop();
    } else {
      // The event does not say whose messages were erased.
      ledger_.doubt_content(chat_.chat, Doubt::recalled);
      start_over();
    }
  }

 private:
  void note_early_recall() { ledger_.write().put_early_recall(chat_.chat, seq_, number_of(event_["pos"])); }

  void receipt(std::uint64_t Member::*mark) {
    if (auto member = ledger_.read().member(chat_.chat, event_["by"].string())) {
      (*member).*mark = std::max((*member).*mark, seq_);
      ledger_.write().put_member(chat_.chat, *member);
      ledger_.notices().members_changed(chat_.chat);
    }
  }

  void drop() {
    drop_chat(ledger_, chat_.chat);
    dropped_ = true;
  }

  void start_over() {
    chat_ = restart_chat(ledger_, chat_);
    outdated_ = Outdated::chat;
  }

  Ledger& ledger_;
  const Json& event_;
  const std::string& me_;
  std::uint64_t seq_;
  ChatRecord chat_;
  Outdated outdated_ = Outdated::nothing;
  bool dropped_ = false;
};

using ChatEventType = std::pair<std::string_view, void (ChatUpdate::*)()>;
constexpr auto chat_event_types = std::to_array<ChatEventType>({
    {"message", &ChatUpdate::message},
    {"edited", &ChatUpdate::edited},
    {"recalled", &ChatUpdate::recalled},
    {"reacted", &ChatUpdate::change_message},
    {"updated", &ChatUpdate::updated},
    {"read", &ChatUpdate::read},
    {"delivered", &ChatUpdate::delivered},
    {"members", &ChatUpdate::members},
    {"group", &ChatUpdate::group},
    {"muted", &ChatUpdate::muted},
    {"invalidated", &ChatUpdate::invalidated},
});

}  // namespace

Outdated apply_event(Ledger& ledger, const Json& event) {
  const std::string_view type = event["type"].string();
  if (type == "blocked") {
    ledger.write().set_block(event["user"].string(), event["on"].boolean());
    ledger.notices().blocks_changed();
  }
  for (const auto& [name, method] : chat_event_types) {
    if (name == type) return ChatUpdate(ledger, event).apply(method);
  }
  return Outdated::nothing;
}

}  // namespace bida::client
