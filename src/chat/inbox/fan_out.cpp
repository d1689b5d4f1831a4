#include "chat/inbox/fan_out.hpp"

#include "chat/chats/membership.hpp"
#include "chat/large_groups/log.hpp"
#include "protocol/buffer.hpp"

namespace bida::chat {

std::uint64_t tell(State& state, ChatState& chat, Member& member, const Event& event) {
  if (member.place) {
    forward(state, chat, member);
    return member.place->inbox_pos = state.append_event(member.user, event, chat.key);
  }
  if (is_group(chat.key)) return state.append_event(member.user, event, chat.key);
  protocol::Buffer name;
  name.append(protocol::ChatName::direct_prefix, other_user(chat.key, member.user));
  return state.append_event(member.user, event, name.view());
}

void tell_members(State& state, ChatState& chat, const Event& event) {
  tell_viewers(state, chat, 0, event);
}

void tell_viewers(State& state, ChatState& chat, std::uint64_t seq, const Event& event) {
  if (is_large(chat)) {
    return state.add_entry(
        chat, {.type = event.type, .from = event.from, .fields = event.fields, .body = event.body, .seq = seq});
  }
  for (Member* member : state.members(chat)) {
    if (can_see(member->first_seq, seq)) tell(state, chat, *member, event);
  }
}

void tell_message(State& state, ChatState& chat, Member* sender, const Event& event) {
  if (is_large(chat)) {
    tell_viewers(state, chat, event.seq, event);
    if (sender == nullptr || !sender->place) return;
    // So it does not count as unread.
    ++sender->place->seq;
    return forward(state, chat, *sender);
  }
  for (Member* member : state.members(chat)) {
    member->last_pos = tell(state, chat, *member, event);
    if (member != sender) set_unread(state, *member, member->unread + 1);
  }
}

std::string update_fields(const protocol::ObjectWriter& set, std::uint64_t seq) {
  protocol::ObjectWriter fields;
  if (seq != 0) fields.integer("seq", seq);
  return fields.json("set", protocol::joined("{", set.view_fields(), "}")).take_fields();
}

}  // namespace bida::chat
