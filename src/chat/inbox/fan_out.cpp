#include "chat/inbox/fan_out.hpp"

#include "protocol/buffer.hpp"

namespace bida::chat {

std::uint64_t tell(State& state, const ChatState& chat, const std::string& user, const Event& event) {
  if (is_group(chat.key)) return state.append_event(user, event, chat.key);
  protocol::Buffer name;
  name.append(protocol::ChatName::direct_prefix, other_user(chat.key, user));
  return state.append_event(user, event, name.view());
}

void tell_members(State& state, ChatState& chat, const Event& event) {
  for (const Member* member : state.members(chat)) tell(state, chat, member->user, event);
}

void tell_viewers(State& state, ChatState& chat, std::uint64_t seq, const Event& event) {
  for (const Member* member : state.members(chat)) {
    if (member->first_seq <= seq) tell(state, chat, member->user, event);
  }
}

}  // namespace bida::chat
