#include "chat/groups/groups.hpp"

#include <algorithm>

#include "chat/chats/membership.hpp"
#include "chat/inbox/fan_out.hpp"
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

std::optional<Error> check_newcomers(const Context& context, std::uint64_t member_count, const Users& newcomers) {
  const std::uint64_t limit = context.policy.limits.group_members;
  if (member_count + newcomers.size() > limit) return over_limit("members in a group", limit);
  for (const std::string& user : newcomers) {
    if (context.state.user(user).deleting) return Error{ErrorCode::not_found, "`" + user + "` is being deleted"};
    if (auto refusal = check_not_blocked_by(context, user)) return refusal;
  }
  return std::nullopt;
}

Event members_event(const Context& context, const Users& added, const Users& removed) {
  ObjectWriter fields;
  fields.strings("added", added).strings("removed", removed).string("by", context.actor.user);
  return {.type = "members", .body = context.state.add_body(fields.take_fields())};
}

void admit(const Context& context, ChatState& chat, const Users& newcomers) {
  if (newcomers.empty()) return;
  for (const std::string& user : newcomers) join(context.state, chat, user);
  const Event event = members_event(context, newcomers, {});
  record_hooks(context.state, context.policy, chat, context.actor.user, event);
  for (Member* member : context.state.members(chat)) {
    const std::uint64_t pos = tell(context.state, chat, member->user, event);
    if (member->last_pos == 0) member->last_pos = pos;
  }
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
  if (auto refusal = check_newcomers(context, 0, founders)) return *refusal;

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
  if (auto refusal = check_newcomers(context, chat.record->member_count, newcomers)) return *refusal;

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

  const Event event = members_event(context, {}, leavers);
  tell_members(state, chat, event);
  record_hooks(state, context.policy, chat, context.actor.user, event);
  const std::string old_owner = chat.record->owner;
  for (const std::string& user : leavers) leave(state, chat, user);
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
