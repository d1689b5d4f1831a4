#include "chat/groups/groups.hpp"

#include <algorithm>

#include "chat/chats/membership.hpp"
#include "chat/inbox/fan_out.hpp"
#include "chat/large_groups/log.hpp"
#include "chat/people/blocks.hpp"
#include "chat/rules.hpp"
#include "chat/webhooks/record.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

using Users = std::vector<std::string>;

Error managers_only() {
  return {ErrorCode::forbidden, "only the group's owner or an admin may do this"};
}

/// Nobody is put into a group, or in charge of one, by a user whom they have blocked.
std::optional<Error> check_not_blocked_by(const Context& context, const std::string& user) {
  if (context.actor.admin || !has_blocked(context.state, user, context.actor.user)) return std::nullopt;
  return Error{ErrorCode::forbidden, "`" + user + "` has blocked you"};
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

std::optional<Error> check_newcomers(const Context& context, ChatState& group, const Users& newcomers) {
  const std::uint64_t limit = context.policy.limits.group_members;
  if (count_with(group, newcomers) > limit) return over_limit("members in a group", limit);
  for (const std::string& user : newcomers) {
    if (context.state.user(user).deleting) return Error{ErrorCode::not_found, "`" + user + "` is being deleted"};
    if (auto refusal = check_not_blocked_by(context, user)) return refusal;
  }
  return context.actor.admin ? std::nullopt : check_room_for_large_group(context, group, newcomers);
}

enum class Move : std::uint8_t { in, out };

std::string members_fields(const Context& context, Move move, const Users& users) {
  const Users none;
  ObjectWriter fields;
  fields.strings("added", move == Move::in ? users : none).strings("removed", move == Move::out ? users : none);
  return fields.string("by", context.actor.user).take_fields();
}

/// Tells of users who have just joined, or are about to leave. If even without them the group has too many members to
/// tell them all, each of those users hears only of themselves, and the actor of them all.
void announce_move(const Context& context, ChatState& chat, Move move, const Users& users) {
  State& state = context.state;
  const std::uint64_t others = chat.record->member_count - users.size();
  const bool tells_all = !is_large(chat) || others <= context.policy.limits.small_group_members;
  Member* actor = tells_all ? nullptr : state.member(chat, context.actor.user);
  if (tells_all || actor != nullptr || context.policy.hooks.has(HookType::members)) {
    const Event event{.type = "members", .body = state.add_body(members_fields(context, move, users))};
    record_hooks(state, context.policy, chat, context.actor.user, event);
    if (tells_all) tell_members(state, chat, event);
    if (actor != nullptr) tell(state, chat, *actor, event);
  }
  for (const std::string& user : users) {
    Member& member = *state.member(chat, user);
    forward(state, chat, member);
    if (!tells_all && user != context.actor.user)
      tell(state, chat, member, {"members", members_fields(context, move, {user})});
    if (move == Move::in) member.last_pos = state.user(user).head.pos;
  }
}

void admit(const Context& context, ChatState& chat, const Users& newcomers) {
  if (newcomers.empty()) return;
  if (becomes_large(context, chat, newcomers)) make_large(context.state, chat);
  for (const std::string& user : newcomers) join(context.state, chat, user);
  announce_move(context, chat, Move::in, newcomers);
}

void announce_details(State& state, ChatState& chat) {
  tell_members(state, chat, {.type = "group", .body = state.add_body(group_fields(state, chat))});
}

std::optional<Error> check_user_may_create(const Context& context, const GroupCreate& create) {
  if (!context.policy.user_groups) {
    return Error{ErrorCode::forbidden, "only admins may create groups, unless the server runs with --user-groups"};
  }
  if (!create.chat.id.starts_with(user_group_mark)) {
    return Error{ErrorCode::invalid, "`group` must start with ~ when a user creates it"};
  }
  if (create.details.owner.value_or(context.actor.user) != context.actor.user) {
    return Error{ErrorCode::forbidden, "the creator owns a new group; hand it over with group.update"};
  }
  return std::nullopt;
}

Users filter_members(State& state, ChatState& chat, Users users, bool keep_members) {
  std::erase_if(users, [&](const std::string& user) { return (state.member(chat, user) != nullptr) != keep_members; });
  return users;
}

GroupProfile profile_of(State& state, const ChatState& chat) {
  return state.find<GroupProfile>("", chat.key).value_or(GroupProfile{chat.key});
}

}  // namespace

std::string group_fields(State& state, const ChatState& chat) {
  const GroupProfile profile = profile_of(state, chat);
  ObjectWriter out;
  if (profile.name) out.string("name", *profile.name);
  if (profile.data) out.json("data", *profile.data);
  if (!chat.record->owner.empty()) out.string("owner", chat.record->owner);
  return out.take_fields();
}

Outcome apply(const Context& context, const GroupCreate& create) {
  if (!context.actor.admin) {
    if (auto refusal = check_user_may_create(context, create)) return *refusal;
  }
  ChatState& chat = context.state.chat(key_of(create.chat, context.actor.user));
  if (chat.record) return Error{ErrorCode::exists, "a group with this id exists already"};
  const std::string owner = context.actor.admin ? create.details.owner.value_or("") : context.actor.user;
  Users founders = create.members;
  if (!owner.empty() && std::find(founders.begin(), founders.end(), owner) == founders.end()) {
    founders.insert(founders.begin(), owner);
  }
  if (auto refusal = check_newcomers(context, chat, founders)) return *refusal;

  chat.record = Chat{.key = chat.key,
                     .number = context.state.committed().next_number(),
                     .owner = owner,
                     .all_history = create.all_history};
  context.state.put("", GroupProfile{chat.key, create.details.name, create.details.data});
  admit(context, chat, founders);
  return ObjectWriter().string("chat", create.chat.str()).take_fields();
}

Outcome apply(const Context& context, const GroupAdd& add) {
  auto access = enter(context.state, context.actor, add.chat);
  if (!access) return access.error();
  if (!may_manage(context.actor, *access)) return managers_only();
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
  if (!may_manage(context.actor, *access) && remove.members != Users{context.actor.user}) return managers_only();
  ChatState& chat = *access->chat;
  const Users leavers = filter_members(state, chat, remove.members, true);
  if (leavers.empty()) return done();

  announce_move(context, chat, Move::out, leavers);
  const std::string old_owner = chat.record->owner;
  for (const std::string& user : leavers) leave(state, chat, user);
  replace_owner_who_left(state, chat);
  if (chat.record->owner != old_owner) announce_details(state, chat);
  return done();
}

Outcome apply(const Context& context, const GroupUpdate& update) {
  State& state = context.state;
  auto access = enter(state, context.actor, update.chat);
  if (!access) return access.error();
  if (!may_manage(context.actor, *access)) return managers_only();
  ChatState& chat = *access->chat;
  const auto& [name, data, owner] = update.details;
  if (owner && state.member(chat, *owner) == nullptr) {
    return Error{ErrorCode::invalid, "`owner` must be a member of the group"};
  }
  if (auto refusal = owner ? check_not_blocked_by(context, *owner) : std::nullopt) return *refusal;
  const GroupProfile before = profile_of(state, chat);
  const GroupProfile after{chat.key, name ? name : before.name, data ? data : before.data};
  if (after == before && owner.value_or(chat.record->owner) == chat.record->owner) return done();

  if (owner) chat.record->owner = *owner;
  state.put("", after);
  announce_details(state, chat);
  return done();
}

}  // namespace bida::chat
