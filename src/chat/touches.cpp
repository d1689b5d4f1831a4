#include "chat/touches.hpp"

#include <algorithm>
#include <set>

namespace bida::chat {

using namespace model;
using namespace protocol;

namespace {

constexpr std::uint64_t every_member = UINT64_MAX;
constexpr std::uint64_t direct_chat_members = 2;
constexpr std::uint64_t members_of_a_typing_chat = 200;
constexpr std::uint64_t events_per_acked_range = 4096;
/// A range this long is settled even with no message in it, so that it is not read again and again.
constexpr std::uint64_t long_acked_range = 64;

class Forecast {
 public:
  Forecast(Touches& touches, const Policy& policy, const std::string& actor)
      : touches_(touches), policy_(policy), actor_(actor) {}

  void operator()(const Send& send) {
    ChatKey key = enter_to_write(send.chat);
    if (send.reply_to) touches_.messages.push_back({std::move(key), send.reply_to->seq});
  }
  void operator()(const Edit& edit) { touches_.messages.push_back({enter_to_write(edit.chat), edit.message.seq}); }
  void operator()(const React& react) { touches_.messages.push_back({enter_to_write(react.chat), react.message.seq}); }
  void operator()(const Recall& recall) { touches_.messages.push_back({enter(recall.chat), recall.message.seq}); }
  void operator()(const Read& read) {
    ChatKey key = enter(read.chat, policy_.limits.receipt_members);
    if (read.message.sent_at) touches_.messages.push_back({std::move(key), read.message.seq});
  }
  void operator()(const Mute& mute) { enter(mute.chat, direct_chat_members); }
  void operator()(const GroupCreate& create) {
    admit(create.chat, create.members);
    if (create.details.owner) touches_.users.push_back(*create.details.owner);
  }
  void operator()(const GroupAdd& add) { admit(add.chat, add.members); }
  void operator()(const GroupRemove& remove) { enter(remove.chat); }
  void operator()(const GroupUpdate& update) { enter(update.chat); }
  void operator()(const Block& block) { touches_.blocks.emplace_back(actor_, block.user); }
  void operator()(const UserBan& ban) { touches_.users.push_back(ban.user); }
  void operator()(const UserDelete& request) { touches_.users.push_back(request.user); }

 private:
  ChatKey enter(const ChatName& chat, std::uint64_t max_members = every_member) {
    ChatKey key = key_of(chat, actor_);
    touches_.chats.push_back({key, max_members});
    if (!chat.is_group()) {
      touches_.users.push_back(chat.id);
    } else if (max_members != every_member) {
      touches_.members.emplace_back(key, actor_);
    }
    return key;
  }

  ChatKey enter_to_write(const ChatName& chat) {
    if (!chat.is_group()) touches_.blocks.emplace_back(chat.id, actor_);
    return enter(chat);
  }

  void admit(const ChatName& group, const std::vector<std::string>& newcomers) {
    enter(group);
    for (const std::string& user : newcomers) {
      touches_.users.push_back(user);
      touches_.blocks.emplace_back(user, actor_);
    }
  }

  Touches& touches_;
  const Policy& policy_;
  const std::string& actor_;
};

}  // namespace

void add_touches(Touches& touches, const Policy& policy, const Caller& caller, const Request& request) {
  touches.users.push_back(caller.user);
  const auto actor = actor_of(caller, request.as);
  if (!actor) return;
  if (actor->user != caller.user) touches.users.push_back(actor->user);
  touches.verdicts.emplace_back(actor->user, request.id);
  std::visit(Forecast(touches, policy, actor->user), std::get<Write>(request.action));
}

void add_typing_touches(Touches& touches, const std::string& typist, const ChatName& chat) {
  touches.chats.push_back({key_of(chat, typist), members_of_a_typing_chat});
}

void add_presence_touches(Touches& touches, const std::string& watcher, const std::string& watched) {
  touches.chats.push_back({key_of({ChatName::Kind::direct, watched}, watcher), direct_chat_members});
  for (const std::string* user : {&watcher, &watched}) {
    touches.users.push_back(*user);
    touches.chat_lists.push_back(*user);
  }
}

bool AckedRange::worth_settling() const {
  return !messages.empty() || inbox.count >= long_acked_range;
}

AckedRange find_acked_range(Source& source, const std::string& user, std::uint64_t pos) {
  const User record = source.user(user);
  const std::uint64_t after_pos = std::max(record.acked_pos, record.floor.pos);
  if (pos <= after_pos) return {};
  AckedRange range{{user, after_pos, std::min(pos - after_pos, events_per_acked_range)}};
  const std::vector<Event> events = source.events(user, after_pos, range.inbox.count);
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const Event& event : events) {
    if (event.type != EventType::message || event.from == user || !seen.emplace(event.chat, event.from).second)
      continue;
    range.messages.emplace_back(key_of(*ChatName::parse(event.chat), user), event.from);
  }
  return range;
}

void add_touches(Touches& touches, const AckedRange& range) {
  touches.users.push_back(range.inbox.user);
  touches.inboxes.push_back(range.inbox);
  for (const auto& [chat, sender] : range.messages) {
    touches.chats.push_back({chat, direct_chat_members});
    touches.users.push_back(sender);
    touches.members.emplace_back(chat, range.inbox.user);
    touches.members.emplace_back(chat, sender);
  }
}

}  // namespace bida::chat
