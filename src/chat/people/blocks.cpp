#include "chat/people/blocks.hpp"
#include "chat/rules.hpp"

namespace bida::chat {

using namespace protocol;

bool has_blocked(State& state, const std::string& blocker, const std::string& user) {
  return state.user(blocker).blocks > 0 && state.find<BlockedUser>(blocker, user);
}

void set_block(State& state, const std::string& blocker, const std::string& user, bool on) {
  if (on) {
    state.put(blocker, BlockedUser{user});
    ++state.user(blocker).blocks;
  } else {
    state.erase(blocker, BlockedUser{user});
    --state.user(blocker).blocks;
  }
  state.note_relations_changed(blocker);
}

std::vector<std::string> blocked_users(State& state, const std::string& blocker) {
  std::vector<std::string> users;
  for (BlockedUser& block : find_all<BlockedUser>(state.committed(), {blocker})) users.push_back(std::move(block.user));
  return users;
}

Outcome apply(const Context& context, const Block& block) {
  State& state = context.state;
  const std::string& blocker = context.actor.user;
  if (block.user == blocker) return Error{ErrorCode::invalid, "`user` is yourself"};
  if (has_blocked(state, blocker, block.user) == block.on) return done();
  const std::uint64_t limit = context.policy.limits.blocked_users;
  if (block.on && state.user(blocker).blocks >= limit) return over_limit("blocked users", limit);

  set_block(state, blocker, block.user, block.on);
  state.append_event(blocker,
                     {"blocked", ObjectWriter().string("user", block.user).boolean("on", block.on).take_fields()});
  return done();
}

Outcome apply(const Context& context, const Blocks& /*query*/) {
  return ObjectWriter().strings("users", blocked_users(context.state, context.actor.user)).take_fields();
}

}  // namespace bida::chat
