#include "chat/groups/deletion.hpp"

#include <algorithm>

#include "chat/chats/membership.hpp"
#include "chat/groups/roles.hpp"
#include "chat/inbox/fan_out.hpp"
#include "chat/large_groups/log.hpp"
#include "chat/retention/retention.hpp"
#include "chat/retention/spent_bodies.hpp"
#include "chat/webhooks/record.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

/// Dismissing a member changes about so many times as many rows as erasing a message.
constexpr std::size_t cost_of_a_member = 4;

// Each of these says whether it has finished.

bool dismiss_members(State& state, ChatState& group, std::size_t most) {
  if (group.record->member_count == 0) return true;
  const Event gone{"invalidated", ObjectWriter().boolean("gone", true).take_fields()};
  for (const Member& listed : members_after(state.committed(), group.key, group.record->dismissed_to, most)) {
    group.record->dismissed_to = listed.user;
    Member* member = state.member(group, listed.user);
    if (member == nullptr) continue;
    // What a large group's member has not been given yet need not go through their inbox any more.
    state.append_event(listed.user, gone, group.key);
    member->has_written = false;
    leave(state, group, listed.user);
    state.erase(listed.user, Link{group.key});
  }
  return group.record->member_count == 0;
}

bool drop_group_messages(State& state, ChatState& group, std::size_t most) {
  const std::vector<Message> messages = oldest_messages(state, group, most, [](const Message&) { return true; });
  for (const Message& message : messages) state.erase(message.from, Link{group.key});
  drop_oldest(state, group, messages);
  return group.record->floor == group.record->last_seq;
}

bool drop_recall_counts(State& state, const ChatState& group, std::size_t most) {
  const std::vector<RecallCount> counts = state.find_all<RecallCount>(group.key, "", most);
  for (const RecallCount& count : counts) state.erase(group.key, count);
  return counts.size() < most;
}

}  // namespace

bool may_erase_group(const Actor& actor, const Access& access) {
  return actor.admin || (has_successors(access.chat->key) && may_manage(actor, access));
}

Error erasers_only() {
  return {ErrorCode::forbidden, "only an admin, or the owner of a group whose id starts with ~, may do this"};
}

// Members go first, so that no count of theirs needs correcting for the messages.
bool continue_group_deletion(State& state, ChatState& group, std::size_t most) {
  return dismiss_members(state, group, std::max<std::size_t>(most / cost_of_a_member, 1)) &&
         drop_group_messages(state, group, most) && erase_group_bodies(state, group, most) &&
         drop_recall_counts(state, group, most);
}

void finish_group_deletion(State& state, const Policy& policy, ChatState& group) {
  record_news(state, policy, HookType::group_deleted, group, "");
  if (is_large(group)) {
    state.erase("", LargeGroup{group.key});
    state.put("", DeletedLog{group.record->number, group.record->log});
  }
  state.erase("", GroupProfile{group.key});
  group.record.reset();
}

Outcome apply(const Context& context, const GroupDelete& request) {
  auto access = look_into(context.state, context.actor, request.chat);
  if (!access) return access.error();
  if (!may_erase_group(context.actor, *access)) return erasers_only();
  access->chat->record->deleting = true;
  plan_chore(context.state, context.policy, *access->chat, context.state.now_ms());
  return done();
}

}  // namespace bida::chat
