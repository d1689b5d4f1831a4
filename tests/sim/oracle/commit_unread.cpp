#include <algorithm>

#include "oracle/commit.hpp"

namespace bida::sim {

using protocol::ObjectWriter;

void Commit::drop_old_mentions(KnownChat& chat, const std::string& user) const {
  KnownMember& member = chat.members.at(user);
  std::erase_if(member.mentions, [&](std::uint64_t seq) {
    return !member.has_yet_to_read(seq) || !known_.message(chat, seq).mentions(user);
  });
}

void Commit::follow_mentions(KnownChat& chat, std::uint64_t seq, const Users& added) {
  for (auto& [user, member] : chat.members) {
    const std::set<std::uint64_t> before = member.mentions;
    if (user != me_ && std::ranges::count(added, user) > 0) {
      if (known_.user(user).blocks.contains(me_)) {
        world_.reach(Path::mention_by_blocked_user);
      } else {
        member.mentions.insert(seq);
      }
    }
    drop_old_mentions(chat, user);
    if (member.mentions.size() > policy_.limits.unread_mentions) {
      member.mentions.erase(member.mentions.begin());
      world_.reach(Path::mention_over_limit);
    }
    if (member.mentions == before) continue;

    ObjectWriter set;
    if (member.mentions.empty()) {
      set.json("mentions", "null").json("firstMention", "null");
    } else {
      set.integer("mentions", member.mentions.size()).integer("firstMention", *member.mentions.begin());
    }
    tell(user, &chat, {"updated", ObjectWriter().json("set", set.take()).take_fields()});
    world_.reach(member.mentions.size() < before.size() ? Path::mention_dropped : Path::mention_counted);
    if (chat.is_large) world_.reach(Path::mention_in_large_group);
  }
}

KnownVerdict Commit::apply(const protocol::Read& read) {
  if (const auto refusal = known_.bars(read.chat, actor_)) return {refusal};
  const KnownChat* known = known_.chat(read.chat.str(), me_);
  const std::uint64_t seq = read.message.seq;
  if (known != nullptr && !known->members.contains(me_)) return {Code::forbidden};
  if (seq > (known != nullptr ? known->messages.size() : 0)) return {Code::invalid};
  // Another device may have cleared the message since this one showed it.
  const bool is_cleared =
      known != nullptr && known->members.at(me_).has_cleared() && seq < known->members.at(me_).first_seq;
  const bool has_expired = known != nullptr && known->has_expired(seq);
  if (has_expired) world_.reach(Path::expired_message_named);
  if (read.message.sent_at && !is_cleared && !has_expired && find(read.chat, read.message) == nullptr)
    return {Code::not_found};
  if (known == nullptr || seq <= known->members.at(me_).read_seq) return {};

  KnownChat& chat = open(read.chat);
  chat.members.at(me_).read_seq = seq;
  for (const auto& [user, member] : chat.members) {
    if (user != me_ && chat.members.size() > policy_.limits.receipt_members) continue;
    if (!chat.lets_see(user, me_)) {
      world_.reach(Path::receipt_hidden_from_reader);
      continue;
    }
    ObjectWriter fields;
    fields.integer("seq", seq).string("by", me_);
    if (user == me_) fields.integer("unread", known_.unread(chat, me_));
    tell(user, &chat, {"read", fields.take_fields()});
  }
  follow_mentions(chat);
  return {};
}

KnownVerdict Commit::apply(const protocol::Clear& clear) {
  if (const auto refusal = known_.bars(clear.chat, actor_)) return {refusal};
  const KnownChat* known = known_.chat(clear.chat.str(), me_);
  const std::uint64_t seq = clear.message.seq;
  if (known != nullptr && !known->members.contains(me_)) return {Code::forbidden};
  if (seq > (known != nullptr ? known->messages.size() : 0)) return {Code::invalid};
  if (known == nullptr) return {};

  KnownChat& chat = open(clear.chat);
  KnownMember& member = chat.members.at(me_);
  // What a large group's log still holds is shown as it was before the clearing, and may put the chat on the list.
  require_up_to_date(me_, chat);
  const bool hides = seq >= member.first_seq;
  const bool leaves_list = seq == chat.messages.size() && member.last_pos > 0;
  if (hides && !chat.has_expired(seq) && find(clear.chat, clear.message) == nullptr) return {Code::not_found};
  if (!hides && !leaves_list) return {};

  const std::uint64_t unread_before = known_.unread(chat, me_);
  const std::size_t mentions_before = member.mentions.size();
  member.first_seq = std::max(member.first_seq, seq + 1);
  if (leaves_list) member.last_pos = 0;
  drop_old_mentions(chat, me_);
  tell(me_, &chat, {"invalidated", ObjectWriter().integer("cleared", seq).flag("gone", leaves_list).take_fields()});
  if (known_.unread(chat, me_) < unread_before) world_.reach(Path::unread_cleared);
  if (member.mentions.size() < mentions_before) world_.reach(Path::mention_cleared);
  if (leaves_list) world_.reach(chat.is_large ? Path::large_group_left_list : Path::chat_left_list);
  return {};
}

}  // namespace bida::sim
