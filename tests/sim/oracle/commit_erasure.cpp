// Retention and `group.delete`.

#include <algorithm>
#include <utility>

#include "oracle/commit.hpp"

namespace bida::sim {

using protocol::ObjectWriter;

std::optional<Commit::Code> Commit::bars_erasing(const protocol::ChatName& name) const {
  if (const auto refusal = known_.bars(name, actor_)) return refusal;
  if (!name.is_group()) return actor_.has_admin_token ? std::nullopt : std::optional(Code::forbidden);
  if (!actor_.admin && !name.id.starts_with('~')) return Code::forbidden;
  return bars_managing(name);
}

KnownVerdict Commit::apply(const protocol::Keep& keep) {
  if (const auto refusal = bars_erasing(keep.chat)) return {refusal};
  const KnownChat* known = known_.chat(keep.chat.str(), me_);
  if (keep.for_ms == (known != nullptr ? known->keep_ms : 0)) return {};
  KnownChat& chat = open(keep.chat);
  chat.keep_ms = keep.for_ms;
  if (chat.group.empty() && chat.messages.empty()) return {};
  const std::string value = keep.for_ms == 0 ? "null" : std::to_string(keep.for_ms);
  tell_members(chat, {"updated", R"("set":{"keepMs":)" + value + "}"});
  return {};
}

KnownVerdict Commit::apply(const protocol::GroupDelete& request) {
  if (const auto refusal = bars_erasing(request.chat)) return {refusal};
  open(request.chat).deleting = true;
  return {};
}

void Commit::erase_messages(KnownChat& chat, std::uint64_t last_seq) {
  std::map<std::string, std::uint64_t> unread_before;
  for (const auto& [user, member] : chat.members) unread_before[user] = known_.unread(chat, user);
  for (; chat.erased_seq < last_seq; ++chat.erased_seq) {
    KnownMessage& message = known_.messages[chat.messages.at(chat.erased_seq)];
    if (message.is_streaming()) world_.reach(Path::stream_erased);
    if (message.recalled && chat.is_large && !chat.deleting) world_.reach(Path::recalled_expired_in_large_group);
    if (message.seq <= chat.imported_seq) world_.reach(Path::imported_message_erased);
    if (std::erase(chat.pins, message.seq) > 0) world_.reach(Path::pinned_message_erased);
    if (chat.deleting) chat.involved.erase(message.author());
    message.erased = true;
    chat.latest_erased_at = std::max(chat.latest_erased_at, message.at);
  }
  for (const auto& [user, member] : chat.members) {
    const std::size_t mentions_before = member.mentions.size();
    drop_old_mentions(chat, user);
    if (member.mentions.size() < mentions_before) world_.reach(Path::mention_expired);
    if (known_.unread(chat, user) == unread_before[user]) continue;
    world_.reach(chat.is_large ? Path::unread_expired_in_large_group : Path::unread_expired);
    if (chat.owes(user)) world_.reach(Path::expired_before_forwarding);
  }
}

void Commit::announce_expiry(KnownChat& chat) {
  chat.announced_seq = chat.erased_seq;
  tell_viewers(chat, chat.erased_seq,
               {"invalidated", ObjectWriter().integer("expired", chat.erased_seq).take_fields()});
}

// What a large group's log still holds for the member is not forwarded.
void Commit::dismiss(KnownChat& group, const std::string& user) {
  if (group.owes(user)) world_.reach(Path::dismissed_before_forwarding);
  append(user, {.type = "invalidated", .fields = R"("gone":true)", .chat = group.group, .life = group.life});
  group.members.erase(user);
  group.involved.erase(user);
  group.authors.erase(user);
}

void Commit::forget_group(const std::string& name) {
  KnownChat group = std::move(known_.chats.extract(name).mapped());
  world_.reach(group.is_large ? Path::large_group_erased : Path::group_erased);
  const std::uint64_t life = group.life;
  known_.deleted_groups.emplace(life, std::move(group));
}

}  // namespace bida::sim
