#include <algorithm>
#include <array>

#include "client/core/view.hpp"
#include "protocol/limits.hpp"

namespace bida::client {
namespace {

bool lists_user(const Json& users, std::string_view user) {
  return std::any_of(users.items().begin(), users.items().end(), [&](const Json& u) { return u.string() == user; });
}

std::vector<std::string> moderators_of(const ChatRecord& chat) {
  return texts_of(parse_stored(chat.extra)["moderators"]);
}

/// The other members whom a reader may see: the owner, and then the moderators. Nothing for a user who sees all.
std::optional<std::vector<std::string>> readers_sight(const ChatRecord& chat, const std::string& user) {
  if (read_writers(parse_stored(chat.extra)["writers"]) == Writers::all) return std::nullopt;
  std::vector<std::string> seen = moderators_of(chat);
  seen.insert(seen.begin(), chat.owner);
  if (std::ranges::count(seen, user) > 0) return std::nullopt;
  return seen;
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
    if (!event_["seq"].is_null()) return change_message();
    const ChatRecord before = chat_;
    chat_.extra = merge_chat_extra(chat_.extra, event_["set"]);
    const auto is_about_roles = [](const Json& field) { return field.key() == "moderators"; };
    if (std::ranges::none_of(event_["set"].items(), is_about_roles)) return;
    set_roles(moderators_of(before), Role::member);
    set_roles(moderators_of(chat_), Role::moderator);
    follow_sight(before);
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
      outdate_members();
    }
  }

  void group() {
    const ChatRecord before = chat_;
    chat_.name = text_of(event_["name"]);
    chat_.data = data_of(event_["data"]);
    chat_.owner = text_of(event_["owner"]);
    const std::string writers = protocol::ObjectWriter().json("writers", event_["writers"].dump()).take();
    chat_.extra = merge_chat_extra(chat_.extra, parse_stored(writers));
    follow_sight(before);
  }

  void muted() { chat_.muted = event_["on"].boolean(); }

  void invalidated() {
    if (const auto seq = event_["cleared"].integer()) {
      cleared(*seq);
    } else if (event_["gone"].boolean()) {
      ledger_.erase_content(chat_.chat, 0, protocol::max_integer);
      const std::string_view direct_prefix = "user:";
      if (chat_.chat.starts_with(direct_prefix)) drop_profile(ledger_, chat_.chat.substr(direct_prefix.size()));
      drop();
    } else if (const auto last_expired = event_["expired"].integer()) {
      expired(*last_expired);
    } else {
      // The event does not say whose messages were erased.
      ledger_.doubt_content(chat_.chat, Doubt::recalled);
      start_over();
    }
  }

 private:
  void note_early_recall() { ledger_.write().put_early_recall(chat_.chat, seq_, number_of(event_["pos"])); }

  // No event will tell of a recall of these messages, so their content goes now. A chat that is gone returns with its
  // next message.
  void cleared(std::uint64_t seq) {
    ledger_.erase_content(chat_.chat, 0, seq);
    if (event_["gone"].boolean()) {
      drop();
      outdated_ = Outdated::chat;
    } else {
      chat_ = without_cleared(ledger_, chat_, seq);
      start_over();
    }
  }

  // The later messages stay. `seq` may be past the last one known here, whose successors had no events left.
  void expired(std::uint64_t seq) {
    ledger_.erase_content(chat_.chat, 0, seq);
    drop_messages_through(ledger_, chat_, seq);
    chat_.last_seq = std::max(chat_.last_seq, seq);
    chat_ = without_cleared(ledger_, chat_, seq);
    chat_.stale = true;
    outdated_ = std::max(outdated_, Outdated::entry);
  }

  void set_roles(const std::vector<std::string>& users, Role role) {
    for (const std::string& user : users) {
      auto member = ledger_.read().member(chat_.chat, user);
      if (!member) continue;
      member->role = role;
      ledger_.write().put_member(chat_.chat, *member);
      ledger_.notices().members_changed(chat_.chat);
    }
  }

  // A stale entry may not say who could be seen before.
  void follow_sight(const ChatRecord& before) {
    if (before.stale || readers_sight(before, me_) != readers_sight(chat_, me_)) outdate_members();
  }

  void outdate_members() {
    ledger_.write().erase_members(chat_.chat);
    ledger_.notices().members_changed(chat_.chat);
    outdated_ = std::max(outdated_, Outdated::members);
  }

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
  // The event of the profile that has replaced this one follows.
  if (type == "profile" && !event["replaced"].boolean()) save_profile(ledger, event);
  for (const auto& [name, method] : chat_event_types) {
    if (name == type) return ChatUpdate(ledger, event).apply(method);
  }
  return Outdated::nothing;
}

void queue_if_stream_end(Ledger& ledger, const Json& event) {
  const std::string_view type = event["type"].string();
  const bool closes = type == "edited" && number_of(event["rev"]) == 0 && !event["recalled"].boolean();
  const bool times_out = type == "updated" && event["set"]["interrupted"].boolean();
  if (!closes && !times_out) return;
  const std::string_view chat = event["chat"].string();
  const std::uint64_t seq = number_of(event["seq"]);
  std::string json = event.dump();
  if (const auto message = held_message(ledger, chat, seq)) {
    json =
        with_field(parse_stored(with_field(event, "from", json_string(message->from))), "id", json_string(message->id));
  }
  ledger.write().enqueue(chat, seq, json);
}

}  // namespace bida::client
