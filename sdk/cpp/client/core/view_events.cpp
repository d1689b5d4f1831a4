#include <algorithm>
#include <array>

#include "client/core/view.hpp"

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

  Outdated outdated() const { return outdated_; }

  void message() {
    Message message = read_message(event_, chat_.chat, me_);
    chat_.last_pos = number_of(event_["pos"]);
    chat_.used_pos = chat_.last_pos;
    chat_.last_seq = seq_;
    if (!message.mine) ++chat_.unread;
    if (message.recalled) {
      note_early_recall();
      ledger_.purge_after_commit();  // The outbox may have held its content.
    }
    if (ledger_.meta().queues_messages) ledger_.write().enqueue(chat_.chat, seq_, event_.dump());
    save(message);
    save_chat();
  }

  void edited() {
    if (event_["recalled"].boolean()) {
      note_early_recall();
      erase_message();
    } else if (auto message = held_message(ledger_, chat_.chat, seq_)) {
      apply_edit(*message, event_);
      save(*message);
    }
    save_chat();
  }

  void recalled() {
    if (event_["from"].string() != me_ && seq_ > chat_.read_seq && chat_.unread > 0) --chat_.unread;
    ledger_.write().erase_early_recall(chat_.chat, seq_);
    erase_message();
    save_chat();
  }

  void reacted() {
    if (auto message = held_message(ledger_, chat_.chat, seq_)) {
      apply_reaction(*message, event_);
      save(*message);
    }
    save_chat();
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
    if (lists_user(event_["removed"], me_)) return drop_chat(ledger_, chat_.chat);
    if (lists_user(event_["added"], me_)) {
      chat_.last_pos = number_of(event_["pos"]);
      return start_over();
    }
    ledger_.write().erase_members(chat_.chat);
    outdated_ = std::max(outdated_, Outdated::members);
    save_chat();
  }

  void group() {
    chat_.name = text_of(event_["name"]);
    chat_.data = data_of(event_["data"]);
    chat_.owner = text_of(event_["owner"]);
    save_chat();
  }

  void muted() {
    chat_.muted = event_["on"].boolean();
    save_chat();
  }

  void invalidated() {
    if (event_["gone"].boolean()) {
      ledger_.erase_content(chat_.chat, 0, protocol::max_integer);
      drop_chat(ledger_, chat_.chat);
    } else {
      // The event does not say whose messages were erased.
      ledger_.doubt_content(chat_.chat, Doubt::recalled);
      start_over();
    }
  }

 private:
  void save(const Message& message) { hold_message(ledger_, chat_, message); }

  void note_early_recall() { ledger_.write().put_early_recall(chat_.chat, seq_, number_of(event_["pos"])); }

  void save_chat() {
    ledger_.write().put_chat(chat_);
    ledger_.notices().chat_list_changed();
  }

  void erase_message() {
    ledger_.erase_content(chat_.chat, seq_, seq_);
    if (auto message = held_message(ledger_, chat_.chat, seq_)) {
      apply_recall(*message);
      save(*message);
    }
  }

  void receipt(std::uint64_t Member::*mark) {
    if (auto member = ledger_.read().member(chat_.chat, event_["by"].string())) {
      (*member).*mark = std::max((*member).*mark, seq_);
      ledger_.write().put_member(chat_.chat, *member);
      ledger_.notices().members_changed(chat_.chat);
    }
    save_chat();
  }

  void start_over() {
    restart_chat(ledger_, chat_);
    outdated_ = Outdated::chat;
  }

  Ledger& ledger_;
  const Json& event_;
  const std::string& me_;
  std::uint64_t seq_;
  ChatRecord chat_;
  Outdated outdated_ = Outdated::nothing;
};

struct ChatEventType {
  std::string_view name;
  void (ChatUpdate::*apply)();
};

constexpr auto chat_event_types = std::to_array<ChatEventType>({
    {"message", &ChatUpdate::message},
    {"edited", &ChatUpdate::edited},
    {"recalled", &ChatUpdate::recalled},
    {"reacted", &ChatUpdate::reacted},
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
  for (const ChatEventType& known : chat_event_types) {
    if (known.name != type) continue;
    ChatUpdate update(ledger, event);
    (update.*known.apply)();
    return update.outdated();
  }
  return Outdated::nothing;
}

}  // namespace bida::client
