#include <algorithm>

#include "chat/groups/roles.hpp"
#include "chat/inbox/fan_out.hpp"
#include "chat/large_groups/log.hpp"
#include "chat/messages/messages.hpp"
#include "chat/pins/pins.hpp"
#include "chat/webhooks/record.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

bool is_pinned(const Chat& chat, std::uint64_t seq) {
  return std::ranges::count(chat.pins, seq) > 0;
}

/// The oldest pin that the actor has hidden with `clear`, and so cannot take off by its `seq`.
std::optional<std::uint64_t> oldest_cleared_pin(const Access& access) {
  if (access.member == nullptr || access.member->cleared_from == 0) return std::nullopt;
  for (const std::uint64_t seq : access.chat->record->pins) {
    if (seq >= access.member->cleared_from && seq < access.member->first_seq) return seq;
  }
  return std::nullopt;
}

void change_pin(const Context& context, ChatState& chat, std::uint64_t seq, bool on) {
  set_pinned(context.state, chat, seq, on);
  ObjectWriter fields;
  fields.integer("seq", seq).boolean("on", on).string("by", context.actor.user);
  record_change(context.state, context.policy, HookType::pinned, chat, context.actor.user, fields.take_fields());
}

}  // namespace

std::optional<std::string> pins_json(const std::vector<std::uint64_t>& pins, std::uint64_t first_seq) {
  ArrayWriter visible;
  for (const std::uint64_t seq : pins) {
    if (seq >= first_seq) visible.add(std::to_string(seq));
  }
  return visible.count() == 0 ? std::nullopt : std::optional(visible.take());
}

std::string pins_update(const std::vector<std::uint64_t>& pins, std::uint64_t first_seq) {
  return update_fields(ObjectWriter().json("pins", pins_json(pins, first_seq).value_or("null")));
}

void set_pinned(State& state, ChatState& chat, std::uint64_t seq, bool on) {
  if (is_pinned(*chat.record, seq) == on) return;
  if (on) {
    chat.record->pins.push_back(seq);
  } else {
    std::erase(chat.record->pins, seq);
  }
  const std::vector<std::uint64_t>& pins = chat.record->pins;
  if (is_large(chat)) return state.add_entry(chat, {.type = "updated", .seq = seq, .pins = pins});
  for (Member* member : state.members(chat)) {
    if (seq >= member->first_seq) tell(state, chat, *member, {"updated", pins_update(pins, member->first_seq)});
  }
}

Outcome apply(const Context& context, const Pin& pin) {
  auto target = target_of(context, pin.chat, pin.message);
  if (!target) return target.error();
  if (pin.chat.is_group() && !may_moderate(context.actor, target->access)) {
    return Error{ErrorCode::forbidden, "only the group's owner, its moderators or an admin may pin a message"};
  }
  ChatState& chat = *target->access.chat;
  const std::uint64_t limit = context.policy.limits.pins;
  if (is_pinned(*chat.record, pin.message.seq) == pin.on) return done();
  if (pin.on && chat.record->pins.size() >= limit) {
    const std::optional<std::uint64_t> cleared = oldest_cleared_pin(target->access);
    if (!cleared) return over_limit("pinned messages in a chat", limit);
    change_pin(context, chat, *cleared, false);
  }
  change_pin(context, chat, pin.message.seq, pin.on);
  return done();
}

}  // namespace bida::chat
