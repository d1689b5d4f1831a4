#include <algorithm>

#include "chat/rules.hpp"

namespace bida::chat {

using namespace model;
using namespace protocol;

namespace {

Error admins_only() {
  return {ErrorCode::forbidden, "this needs an admin token, without `as`"};
}

}  // namespace

Outcome apply(const Context& context, const Block& block) {
  State& state = context.state;
  const std::string& blocker = context.actor.user;
  if (block.user == blocker) return Error{ErrorCode::invalid, "`user` is yourself"};
  if (state.blocks(blocker, block.user) == block.on) return done();
  const std::uint64_t limit = context.policy.limits.blocked_users;
  if (block.on && state.user(blocker).blocks >= limit) return over_limit("blocked users", limit);

  state.set_block(blocker, block.user, block.on);
  state.append_event(
      blocker, {EventType::blocked, ObjectWriter().string("user", block.user).boolean("on", block.on).take_fields()});
  return done();
}

Outcome apply(const Context& context, const UserBan& ban) {
  if (!context.actor.admin) return admins_only();
  if (ban.on && ban.user == context.actor.user) return Error{ErrorCode::invalid, "`user` is this token's own user"};
  context.state.user(ban.user).banned = ban.on;
  return done();
}

Outcome apply(const Context& context, const UserDelete& request) {
  if (!context.actor.admin) return admins_only();
  User& user = context.state.user(request.user);
  user.revoked_at = std::max(user.revoked_at, context.state.now_ms());
  user.deleting = true;
  // A repeat starts again, since the deletion before it may have had to leave something out.
  context.state.set_deletion(request.user, Deletion{.user = request.user});
  return done();
}

}  // namespace bida::chat
