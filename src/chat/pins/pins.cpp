#include <algorithm>

#include "chat/inbox/fan_out.hpp"
#include "chat/messages/messages.hpp"
#include "chat/pins/pins.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

bool is_pinned(const Chat& chat, std::uint64_t seq) {
  return std::ranges::count(chat.pins, seq) > 0;
}

}  // namespace

std::optional<std::string> pins_json(const Chat& chat, const Member& member) {
  ArrayWriter visible;
  for (const std::uint64_t seq : chat.pins) {
    if (seq >= member.first_seq) visible.add(std::to_string(seq));
  }
  return visible.count() == 0 ? std::nullopt : std::optional(visible.take());
}

void set_pinned(State& state, ChatState& chat, std::uint64_t seq, bool on) {
  if (is_pinned(*chat.record, seq) == on) return;
  if (on) {
    chat.record->pins.push_back(seq);
  } else {
    std::erase(chat.record->pins, seq);
  }
  for (const Member* member : state.members(chat)) {
    if (seq < member->first_seq) continue;
    const std::string set = ObjectWriter().json("pins", pins_json(*chat.record, *member).value_or("null")).take();
    tell(state, chat, member->user, {"updated", ObjectWriter().json("set", set).take_fields()});
  }
}

Outcome apply(const Context& context, const Pin& pin) {
  auto target = target_of(context, pin.chat, pin.message);
  if (!target) return target.error();
  if (pin.chat.is_group() && !may_manage(context.actor, target->access)) {
    return Error{ErrorCode::forbidden, "only the group's owner or an admin may pin a message"};
  }
  ChatState& chat = *target->access.chat;
  const std::uint64_t limit = context.policy.limits.pins;
  if (pin.on && !is_pinned(*chat.record, pin.message.seq) && chat.record->pins.size() >= limit) {
    return over_limit("pinned messages in a chat", limit);
  }
  set_pinned(context.state, chat, pin.message.seq, pin.on);
  return done();
}

}  // namespace bida::chat
