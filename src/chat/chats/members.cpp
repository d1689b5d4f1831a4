// The query `members`.

#include <set>

#include "chat/chats/membership.hpp"
#include "chat/groups/groups.hpp"
#include "chat/groups/roles.hpp"
#include "chat/large_groups/log.hpp"
#include "chat/page_room.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

/// A large group's member who has been away since an import has not been given its `seq` yet.
std::string member_json(const Chat& chat, const Member& member, bool whole) {
  ObjectWriter item;
  item.string("user", member.user).integer("readSeq", std::max(member.read_seq, chat.imported_seq));
  item.integer("deliveredSeq", std::max(member.delivered_seq, chat.imported_seq));
  if (whole) item.integer("firstSeq", chat.first_kept(member.first_seq)).flag("muted", member.muted);
  if (member.moderator) item.string("role", protocol::name_of(Role::moderator));
  return item.take();
}

/// All whom a reader may see, above `after_user`.
std::vector<Member> members_for_reader(State& state, ChatState& group, const std::string& reader,
                                       const std::string& after_user) {
  const std::vector<std::string> moderators = profile_of(state, group).moderators;
  std::set<std::string> users(moderators.begin(), moderators.end());
  users.insert({reader, group.record->owner});
  std::vector<Member> members;
  for (auto user = users.upper_bound(after_user); user != users.end(); ++user) {
    if (const Member* member = state.member(group, *user)) members.push_back(*member);
  }
  return members;
}

}  // namespace

Outcome apply(const Context& context, const Members& query) {
  State& state = context.state;
  const Limits& limits = context.policy.limits;
  if (query.whole && !context.actor.admin) return staff_only();
  auto access = enter(state, context.actor, query.chat);
  if (!access) return access.error();
  // A direct chat has its two members before it has a record.
  ChatState& chat = *access->chat;
  std::vector<Member> members;
  std::uint64_t count = 0;
  if (chat.record) {
    count = chat.record->member_count;
  } else {
    for (const std::string& user : std::set{context.actor.user, query.chat.id}) {
      if (user > query.after_user) members.push_back({user});
      ++count;
    }
  }
  const bool is_for_reader =
      !context.actor.admin && access->member != nullptr && is_reader(*chat.record, *access->member);
  const bool is_paged = is_for_reader || query.limit || !query.after_user.empty() ||
                        (is_large(chat) && count > limits.small_group_members);
  const std::uint64_t limit = is_paged ? query.limit.value_or(limits.page_items) : count;
  if (is_for_reader) {
    members = members_for_reader(state, chat, context.actor.user, query.after_user);
  } else if (chat.record) {
    members = members_after(state.committed(), chat.key, query.after_user, limit + 1);
  }

  ObjectWriter out;
  ArrayWriter page;
  PageRoom room(limits);
  const Chat record = chat.record.value_or(Chat());
  for (const Member& member : members) {
    const std::string item = member_json(record, member, query.whole);
    if (is_paged && (page.count() == limit || !room.take(item))) {
      out.string("next", members[page.count() - 1].user);
      break;
    }
    page.add(item);
  }
  if (is_paged) out.integer("memberCount", count);
  return out.json("members", page.take()).take_fields();
}

}  // namespace bida::chat
