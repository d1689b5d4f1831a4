#include "chat/groups/groups.hpp"

#include <algorithm>
#include <utility>

#include "chat/groups/moves.hpp"
#include "chat/groups/roles.hpp"
#include "chat/inbox/fan_out.hpp"
#include "chat/large_groups/log.hpp"
#include "chat/people/blocks.hpp"
#include "chat/retention/spent_bodies.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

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

/// In a large group, a watcher's right to see someone is looked at again only when that user next comes or goes.
void set_writers(State& state, ChatState& group, Writers writers) {
  if (std::exchange(group.record->writers, writers) == writers || is_large(group)) return;
  for (const Member* member : state.members(group)) state.note_relations_changed(member->user);
}

void set_owner(State& state, ChatState& group, const std::string& owner) {
  if (!group.record->owner.empty()) state.note_relations_changed(group.record->owner);
  state.note_relations_changed(owner);
  group.record->owner = owner;
}

}  // namespace

Error managers_only() {
  return {ErrorCode::forbidden, "only the group's owner or an admin may do this"};
}

std::optional<Error> check_not_blocked_by(const Context& context, const std::string& user) {
  if (context.actor.admin || !has_blocked(context.state, user, context.actor.user)) return std::nullopt;
  return Error{ErrorCode::forbidden, "`" + user + "` has blocked you"};
}

GroupProfile profile_of(State& state, const ChatState& group) {
  return state.find<GroupProfile>("", group.key).value_or(GroupProfile{group.key});
}

std::string group_fields(const Chat& group, const GroupProfile& profile) {
  ObjectWriter out;
  if (profile.name) out.string("name", *profile.name);
  if (profile.data) out.json("data", *profile.data);
  if (!group.owner.empty()) out.string("owner", group.owner);
  if (group.writers != Writers::all) out.string("writers", protocol::name_of(group.writers));
  return out.take_fields();
}

void announce_details(State& state, ChatState& group) {
  const BodyId body = add_group_body(state, group, group_fields(*group.record, profile_of(state, group)));
  tell_members(state, group, {.type = "group", .body = body});
}

Outcome apply(const Context& context, const GroupCreate& create) {
  if (!context.actor.admin) {
    if (auto refusal = check_user_may_create(context, create)) return *refusal;
  }
  ChatState& chat = context.state.chat(key_of(create.chat, context.actor.user));
  if (chat.record) {
    return Error{ErrorCode::exists, chat.record->deleting ? "a group with this id is still being deleted"
                                                          : "a group with this id exists already"};
  }
  const std::string owner = context.actor.admin ? create.details.owner.value_or("") : context.actor.user;
  std::vector<std::string> founders = create.members;
  if (!owner.empty() && std::find(founders.begin(), founders.end(), owner) == founders.end()) {
    founders.insert(founders.begin(), owner);
  }
  if (auto refusal = check_newcomers(context, chat, founders)) return *refusal;

  chat.record = Chat{.key = chat.key,
                     .number = context.state.committed().next_number(),
                     .owner = owner,
                     .all_history = create.all_history,
                     .writers = create.writers.value_or(Writers::all)};
  context.state.put("", GroupProfile{chat.key, create.details.name, create.details.data});
  admit(context, chat, founders);
  return ObjectWriter().string("chat", create.chat.str()).take_fields();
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
  const GroupProfile after{chat.key, name ? name : before.name, data ? data : before.data, before.moderators};
  const bool changes_owner = owner && *owner != chat.record->owner;
  const Writers writers = update.writers.value_or(chat.record->writers);
  if (after == before && !changes_owner && writers == chat.record->writers) return done();

  if (changes_owner) set_owner(state, chat, *owner);
  set_writers(state, chat, writers);
  state.put("", after);
  announce_details(state, chat);
  return done();
}

}  // namespace bida::chat
