#include "chat/messages/messages.hpp"

#include "chat/chats/membership.hpp"
#include "chat/inbox/fan_out.hpp"
#include "chat/large_groups/log.hpp"
#include "chat/messages/render.hpp"
#include "chat/pins/pins.hpp"
#include "chat/webhooks/record.hpp"

namespace bida::chat {

using namespace protocol;

void note_author(const Context& context, const Access& access) {
  if (access.member == nullptr) {
    context.state.put(context.actor.user, Link{access.chat->key});
  } else if (!access.member->has_written) {
    access.member->has_written = true;
    context.state.note_relations_changed(context.actor.user);
  }
}

Result<Target> target_of(const Context& context, const ChatName& chat, const MessageRef& ref) {
  auto access = enter_to_write(context.state, context.actor, chat);
  if (!access) return access.error();
  auto message = find_message(context.state, *access, ref);
  if (!message) return message.error();
  if (message->recalled) return Error{ErrorCode::not_found, "that message was recalled"};
  return Target{*access, std::move(*message)};
}

Outcome apply(const Context& context, const Send& send) {
  State& state = context.state;
  auto access = enter_to_write(state, context.actor, send.chat);
  if (!access) return access.error();
  if (send.reply_to) {
    if (auto original = find_message(state, *access, *send.reply_to); !original) return original.error();
  }
  begin_direct_chat(state, context.actor, *access);
  note_author(context, *access);

  ChatState& chat = *access->chat;
  const std::uint64_t seq = chat.record->last_seq + 1;
  Message message{.seq = seq,
                  .at = state.now_ms(),
                  .from = context.actor.user,
                  .id = context.id,
                  .reply_to = send.reply_to ? send.reply_to->seq : 0,
                  .system = send.system};
  message.bodies.push_back(state.add_body(revision_body(message, 0, &send.content).view_fields()));
  const Event event{.type = "message", .body = message.bodies[0], .seq = seq, .from = message.from};
  state.add_message(chat, message);
  if (context.policy.hooks.any()) record_hooks(state, context.policy, chat, context.actor.user, event, seq);
  tell_message(state, chat, access->member, event);
  Buffer name;
  name.append(send.chat.is_group() ? ChatName::group_prefix : ChatName::direct_prefix, send.chat.id);
  return ObjectWriter().string("chat", name.view()).integer("seq", seq).integer("at", state.now_ms()).take_fields();
}

Outcome apply(const Context& context, const Edit& edit) {
  auto target = target_of(context, edit.chat, edit.message);
  if (!target) return target.error();
  auto& [access, message] = *target;
  if (message.from != context.actor.user) return Error{ErrorCode::forbidden, "only its author may edit a message"};
  const std::uint64_t rev = message.bodies.size();
  if (edit.base_rev && *edit.base_rev + 1 != rev) {
    return Error{ErrorCode::conflict, "the message is at `rev` " + std::to_string(rev - 1) +
                                          ", which is not the version that this edit was made from"};
  }
  if (rev > context.policy.limits.edits) return over_limit("edits to one message", context.policy.limits.edits);

  message.bodies.push_back(context.state.add_body(revision_body(message, rev, &edit.content).view_fields()));
  const Event event{.type = "edited", .body = message.bodies.back()};
  tell_viewers(context.state, *access.chat, message.seq, event);
  record_hooks(context.state, context.policy, *access.chat, context.actor.user, event, message.seq);
  context.state.change_message(*access.chat, std::move(message));
  return ObjectWriter().integer("rev", rev).take_fields();
}

void erase_content(State& state, const Message& message) {
  for (std::size_t rev = 0; rev < message.bodies.size(); ++rev) {
    state.erase_body(message.bodies[rev], revision_body(message, rev, nullptr).take_fields());
  }
}

void withdraw(State& state, ChatState& chat, Message message) {
  erase_content(state, message);
  if (is_large(chat)) {
    note_recall(state, chat, message);
  } else {
    for (Member* member : state.members(chat)) {
      const bool counted = member->user != message.from && message.seq > member->read_seq;
      if (counted) set_unread(state, *member, member->unread - 1);
    }
  }
  std::erase(chat.record->pins, message.seq);
  message.recalled = true;
  message.reply_to = 0;
  message.reactions.clear();
  state.change_message(chat, std::move(message));
}

Outcome apply(const Context& context, const Recall& recall) {
  auto access = enter(context.state, context.actor, recall.chat);
  if (!access) return access.error();
  auto message = find_message(context.state, *access, recall.message);
  if (!message) return message.error();
  if (message->from != context.actor.user && !may_manage(context.actor, *access)) {
    return Error{ErrorCode::forbidden, "only its author, the group's owner or an admin may recall a message"};
  }
  if (message->recalled) return done();

  ObjectWriter fields;
  fields.integer("seq", message->seq).string("by", context.actor.user).string("from", message->from);
  const Event event{"recalled", fields.take_fields()};
  tell_viewers(context.state, *access->chat, message->seq, event);
  record_hooks(context.state, context.policy, *access->chat, context.actor.user, event, message->seq);
  set_pinned(context.state, *access->chat, message->seq, false);
  withdraw(context.state, *access->chat, std::move(*message));
  return done();
}

}  // namespace bida::chat
