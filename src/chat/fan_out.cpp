#include "chat/fan_out.hpp"

namespace bida::chat {

using namespace model;

std::uint64_t tell(State& state, const ChatState& chat, const std::string& user, Event event) {
  event.chat = is_group(chat.key) ? chat.key : name_of(chat.key, user).str();
  return state.append_event(user, std::move(event));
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
