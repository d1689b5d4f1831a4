#include "chat/groups/roles.hpp"

#include <algorithm>

#include "chat/groups/groups.hpp"
#include "chat/inbox/fan_out.hpp"
#include "chat/retention/spent_bodies.hpp"
#include "chat/webhooks/record.hpp"

namespace bida::chat {

using namespace protocol;

bool may_manage(const Actor& actor, const Access& access) {
  return actor.admin || (access.chat->record && access.chat->record->owner == actor.user);
}

bool may_moderate(const Actor& actor, const Access& access) {
  return may_manage(actor, access) || (access.member != nullptr && access.member->moderator);
}

std::optional<Error> check_is_writer(const Actor& actor, const Access& access) {
  const Writers writers = access.chat->record ? access.chat->record->writers : Writers::all;
  if (writers == Writers::all || actor.admin) return std::nullopt;
  if (writers == Writers::none) return Error{ErrorCode::forbidden, "no member may write in this group"};
  if (may_moderate(actor, access)) return std::nullopt;
  return Error{ErrorCode::forbidden, "only the owner and the moderators may write in this group"};
}

void set_moderator(State& state, const ChatState& group, Member& member, bool on) {
  member.moderator = on;
  GroupProfile profile = profile_of(state, group);
  if (on) {
    profile.moderators.insert(std::ranges::lower_bound(profile.moderators, member.user), member.user);
  } else {
    std::erase(profile.moderators, member.user);
  }
  state.put("", profile);
  state.note_relations_changed(member.user);
}

void announce_moderators(State& state, ChatState& group) {
  const std::vector<std::string> moderators = profile_of(state, group).moderators;
  ObjectWriter set;
  if (moderators.empty()) {
    set.json("moderators", "null");
  } else {
    set.strings("moderators", moderators);
  }
  tell_members(state, group, {.type = "updated", .body = add_group_body(state, group, update_fields(set))});
}

Outcome apply(const Context& context, const GroupRole& request) {
  State& state = context.state;
  auto access = enter(state, context.actor, request.chat);
  if (!access) return access.error();
  if (!may_manage(context.actor, *access)) return managers_only();
  ChatState& group = *access->chat;
  Member* member = state.member(group, request.user);
  if (member == nullptr) return Error{ErrorCode::invalid, "`user` must be a member of the group"};
  const bool on = request.role == Role::moderator;
  if (member->moderator == on) return done();
  if (on) {
    if (auto refusal = check_not_blocked_by(context, request.user)) return *refusal;
    const std::uint64_t limit = context.policy.limits.moderators;
    if (profile_of(state, group).moderators.size() >= limit) return over_limit("moderators in a group", limit);
  }

  set_moderator(state, group, *member, on);
  announce_moderators(state, group);
  ObjectWriter fields;
  fields.string("user", request.user).string("role", protocol::name_of(request.role)).string("by", context.actor.user);
  record_change(state, context.policy, HookType::role, group, context.actor.user, fields.take_fields());
  return done();
}

}  // namespace bida::chat
