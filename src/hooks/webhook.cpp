#include "hooks/webhook.hpp"

#include "chat/access.hpp"
#include "chat/messages/render.hpp"
#include "hooks/payload.hpp"
#include "hooks/signing.hpp"

namespace bida::hooks {

using namespace chat;
using protocol::ObjectWriter;

namespace {

/// On a single machine this work holds back the next commit.
constexpr std::size_t members_per_reminding = 4096;

std::string_view type_name(const Hook& hook) {
  return webhook_types.at(static_cast<std::size_t>(hook.type));
}

/// False once the chat has been deleted, even if another has its name now.
bool chat_remains(store::Source& source, const Hook& hook) {
  const std::optional<Chat> chat = find<Chat>(source, "", hook.chat);
  return chat && chat->number == hook.chat_number;
}

/// Who joins later starts with everything read.
bool should_hear_of(const Member& member, std::uint64_t seq) {
  return !member.muted && member.read_seq < seq;
}

std::string event_data(store::Source& source, const Hook& hook) {
  ObjectWriter data;
  if (hook.type == HookType::user_deleted) return data.string("user", hook.user).integer("at", hook.at).take();
  write_chat(data, chat::name_of(hook.chat, hook.user), hook.user);
  data.integer("at", hook.at).fields(hook.body != 0 ? read_body(source, hook.body) : hook.fields);
  if (hook.type == HookType::edited) data.string("from", hook.user);
  return data.take();
}

std::optional<std::string> unread_data(store::Source& source, const Hook& hook) {
  if (!chat_remains(source, hook)) return std::nullopt;
  const std::optional<Member> member = find<Member>(source, hook.chat, hook.user);
  if (!member || !should_hear_of(*member, hook.seq)) return std::nullopt;
  const User user = read_user(source, hook.user);
  std::vector<Message> found = find_all<Message>(source, messages_between(hook.chat_number, hook.seq, hook.seq));
  if (user.banned || user.deleting || found.empty() || found[0].recalled) return std::nullopt;
  if (user.blocks > 0 && find<BlockedUser>(source, hook.user, found[0].from)) return std::nullopt;

  ObjectWriter data;
  write_chat(data, chat::name_of(hook.chat, hook.user), hook.user);
  data.string("user", hook.user).integer("badge", user.unread).integer("unread", member->unread);
  if (chat::is_group(hook.chat)) {
    if (const auto name = find<GroupProfile>(source, "", hook.chat).value_or(GroupProfile()).name)
      data.string("name", *name);
  }
  found[0].reactions.clear();
  const std::string message = chat::message_json(source, found[0]);
  return data.fields(std::string_view(message).substr(1, message.size() - 2)).take();
}

}  // namespace

// A store that has gone back to an older copy gives out the same numbers again, but not at the same time.
std::string webhook_id(const Hook& hook) {
  ObjectWriter identity(type_name(hook));
  identity.integer("at", hook.at).integer("chat", hook.chat_number).integer("seq", hook.seq);
  return call_id(identity.integer("body", hook.body).string("user", hook.user).take());
}

std::vector<std::optional<std::string>> webhook_data(store::Source& source, std::span<const Hook> hooks) {
  std::vector<std::optional<std::string>> data;
  for (const Hook& hook : hooks) {
    data.push_back(hook.type == HookType::unread ? unread_data(source, hook) : event_data(source, hook));
  }
  return data;
}

std::string webhook_body(const Hook& hook, std::string_view data) {
  return payload(type_name(hook), hook.at, data);
}

Reminded find_unread(store::Source& source, std::span<const Hook> reminders) {
  Reminded reminded;
  for (std::size_t members = 0; reminded.size() < reminders.size() && members < members_per_reminding;) {
    const Hook& reminder = reminders[reminded.size()];
    std::vector<std::string>& users = reminded.emplace_back();
    if (!chat_remains(source, reminder)) continue;
    for (const Member& member : find_all<Member>(source, {reminder.chat})) {
      ++members;
      if (member.user != reminder.user && should_hear_of(member, reminder.seq)) users.push_back(member.user);
    }
  }
  return reminded;
}

}  // namespace bida::hooks
