#include "chat/groups/moves.hpp"

#include <algorithm>
#include <set>

#include "chat/chats/membership.hpp"
#include "chat/groups/groups.hpp"
#include "chat/groups/roles.hpp"
#include "chat/inbox/fan_out.hpp"
#include "chat/large_groups/log.hpp"
#include "chat/retention/spent_bodies.hpp"
#include "chat/webhooks/record.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

using Users = std::vector<std::string>;

Error moderators_only() {
  return {ErrorCode::forbidden, "only the group's owner, its moderators or an admin may do this"};
}

std::uint64_t count_with(const ChatState& group, const Users& newcomers) {
  return (group.record ? group.record->member_count : 0) + newcomers.size();
}

bool becomes_large(const Context& context, const ChatState& group, const Users& newcomers) {
  return !is_large(group) && count_with(group, newcomers) > context.policy.limits.small_group_members;
}

/// Each of a user's large groups is looked at whenever they connect, so other users must not put them into any number.
std::optional<Error> check_room_for_large_group(const Context& context, ChatState& group, Users users) {
  if (becomes_large(context, group, users)) {
    for (const Member* member : context.state.members(group)) users.push_back(member->user);
  } else if (!is_large(group)) {
    return std::nullopt;
  }
  const std::uint64_t limit = context.policy.limits.large_groups;
  for (const std::string& user : users) {
    if (context.state.user(user).large_groups >= limit)
      return over_limit("large groups that `" + user + "` is in", limit);
  }
  return std::nullopt;
}

enum class Move : std::uint8_t { in, out };

std::string members_fields(const Context& context, Move move, const Users& users) {
  const Users none;
  ObjectWriter fields;
  fields.strings("added", move == Move::in ? users : none).strings("removed", move == Move::out ? users : none);
  return fields.string("by", context.actor.user).take_fields();
}

/// Readers who stay learn only how many members there are now. Those who move are told by announce_move().
void tell_all_but_readers(State& state, ChatState& group, Move move, const Users& users, const Event& event) {
  const std::set<std::string_view> moving(users.begin(), users.end());
  const std::uint64_t count = group.record->member_count - (move == Move::out ? users.size() : 0);
  const Event for_readers{"updated", update_fields(ObjectWriter().integer("memberCount", count))};
  for (Member* member : state.members(group)) {
    if (!is_reader(*group.record, *member)) {
      tell(state, group, *member, event);
    } else if (!moving.contains(member->user)) {
      tell(state, group, *member, for_readers);
    }
  }
}

/// Tells of users who have just joined, or are about to leave. If even without them the group has too many members to
/// tell them all, each of those users hears only of themselves, and the actor of them all.
void announce_move(const Context& context, ChatState& group, Move move, const Users& users) {
  State& state = context.state;
  const std::uint64_t others = group.record->member_count - users.size();
  const bool tells_all = !is_large(group) || others <= context.policy.limits.small_group_members;
  const bool has_readers = group.record->writers != Writers::all;
  Member* actor = tells_all ? nullptr : state.member(group, context.actor.user);
  if (tells_all || actor != nullptr || context.policy.hooks.has(HookType::members)) {
    const Event event{.type = "members", .body = add_group_body(state, group, members_fields(context, move, users))};
    record_hook(state, context.policy, group, context.actor.user, event);
    if (tells_all && has_readers) tell_all_but_readers(state, group, move, users, event);
    if (tells_all && !has_readers) tell_members(state, group, event);
    if (actor != nullptr) tell(state, group, *actor, event);
  }
  for (const std::string& user : users) {
    Member& member = *state.member(group, user);
    forward(state, group, member);
    const bool was_told = tells_all ? !is_reader(*group.record, member) : &member == actor;
    if (!was_told) tell(state, group, member, {"members", members_fields(context, move, {user})});
    if (move == Move::in) member.last_pos = state.user(user).head.pos;
  }
}

Users filter_members(State& state, ChatState& chat, Users users, bool keep_members) {
  std::erase_if(users, [&](const std::string& user) { return (state.member(chat, user) != nullptr) != keep_members; });
  return users;
}

std::optional<Error> check_may_remove(const Context& context, const Access& access, const Users& users) {
  if (may_manage(context.actor, access) || users == Users{context.actor.user}) return std::nullopt;
  if (!may_moderate(context.actor, access)) return moderators_only();
  for (const std::string& user : users) {
    const Member* member = context.state.member(*access.chat, user);
    if (member != nullptr && member != access.member && (member->moderator || user == access.chat->record->owner)) {
      return Error{ErrorCode::forbidden, "a moderator may not remove the owner or another moderator"};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Error> check_newcomers(const Context& context, ChatState& group, const Users& newcomers) {
  const std::uint64_t limit = context.policy.limits.group_members;
  if (count_with(group, newcomers) > limit) return over_limit("members in a group", limit);
  for (const std::string& user : newcomers) {
    if (context.state.user(user).deleting) return Error{ErrorCode::not_found, "`" + user + "` is being deleted"};
    if (auto refusal = check_not_blocked_by(context, user)) return refusal;
  }
  return context.actor.admin ? std::nullopt : check_room_for_large_group(context, group, newcomers);
}

void admit(const Context& context, ChatState& group, const Users& newcomers) {
  if (newcomers.empty()) return;
  if (becomes_large(context, group, newcomers)) make_large(context.state, group);
  for (const std::string& user : newcomers) join(context.state, group, user);
  announce_move(context, group, Move::in, newcomers);
}

Outcome apply(const Context& context, const GroupAdd& add) {
  auto access = enter(context.state, context.actor, add.chat);
  if (!access) return access.error();
  if (!may_moderate(context.actor, *access)) return moderators_only();
  ChatState& chat = *access->chat;
  const Users newcomers = filter_members(context.state, chat, add.members, false);
  if (auto refusal = check_newcomers(context, chat, newcomers)) return *refusal;

  admit(context, chat, newcomers);
  return done();
}

Outcome apply(const Context& context, const GroupRemove& remove) {
  State& state = context.state;
  auto access = enter(state, context.actor, remove.chat);
  if (!access) return access.error();
  if (auto refusal = check_may_remove(context, *access, remove.members)) return *refusal;
  ChatState& chat = *access->chat;
  const Users leavers = filter_members(state, chat, remove.members, true);
  if (leavers.empty()) return done();

  announce_move(context, chat, Move::out, leavers);
  const std::string old_owner = chat.record->owner;
  const bool loses_moderator =
      std::ranges::any_of(leavers, [&](const std::string& user) { return state.member(chat, user)->moderator; });
  for (const std::string& user : leavers) leave(state, chat, user);
  replace_owner_who_left(state, chat);
  if (chat.record->owner != old_owner) announce_details(state, chat);
  if (loses_moderator) announce_moderators(state, chat);
  return done();
}

}  // namespace bida::chat
