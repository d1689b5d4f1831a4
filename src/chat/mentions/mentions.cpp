#include "chat/mentions/mentions.hpp"

#include <algorithm>

#include "chat/inbox/fan_out.hpp"
#include "chat/people/blocks.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

using Seqs = std::vector<std::uint64_t>;

Seqs unread_mentions(State& state, const ChatState& chat, const Member& member) {
  if (!member.has_mentions) return {};
  return state.find<UnreadMentions>(chat.key, member.user).value_or(UnreadMentions()).seqs;
}

void set_unread_mentions(State& state, const ChatState& chat, Member& member, Seqs seqs) {
  member.has_mentions = !seqs.empty();
  if (member.has_mentions) {
    state.put(chat.key, UnreadMentions{member.user, std::move(seqs)});
  } else {
    state.erase(chat.key, UnreadMentions{member.user});
  }
}

bool drop_mentions_between(State& state, const ChatState& chat, Member& member, std::uint64_t first_seq,
                           std::uint64_t last_seq) {
  Seqs seqs = unread_mentions(state, chat, member);
  if (std::erase_if(seqs, [&](std::uint64_t seq) { return seq >= first_seq && seq <= last_seq; }) == 0) return false;
  set_unread_mentions(state, chat, member, std::move(seqs));
  return true;
}

/// False if it does not count.
bool add_mention(State& state, const Policy& policy, const ChatState& chat, Member& member, const Message& message) {
  if (message.from == member.user || message.seq <= member.unread_after()) return false;
  // A large group's member who has been away since an import has not been given its `seq` as `read_seq` yet.
  if (message.seq <= chat.record->imported_seq) return false;
  if (has_blocked(state, member.user, message.from.str())) return false;
  Seqs seqs = unread_mentions(state, chat, member);
  seqs.insert(std::ranges::lower_bound(seqs, message.seq), message.seq);
  if (seqs.size() > policy.limits.unread_mentions) {
    if (seqs.front() == message.seq) return false;
    seqs.erase(seqs.begin());
  }
  set_unread_mentions(state, chat, member, std::move(seqs));
  return true;
}

}  // namespace

void write_mentions(ObjectWriter& entry, State& state, const ChatState& chat, const Member& member) {
  const Seqs seqs = unread_mentions(state, chat, member);
  if (!seqs.empty()) entry.integer("mentions", seqs.size()).integer("firstMention", seqs.front());
}

void announce_mentions(State& state, ChatState& chat, Member& member) {
  ObjectWriter set;
  write_mentions(set, state, chat, member);
  if (!member.has_mentions) set.json("mentions", "null").json("firstMention", "null");
  tell(state, chat, member, {"updated", update_fields(set)});
}

std::vector<std::string> follow_mentions(State& state, const Policy& policy, ChatState& chat, const Message& message,
                                         const std::vector<std::string>& before) {
  for (const std::string& user : before) {
    Member* member = std::ranges::count(message.mentions, user) == 0 ? state.member(chat, user) : nullptr;
    if (member != nullptr && drop_mentions_between(state, chat, *member, message.seq, message.seq)) {
      announce_mentions(state, chat, *member);
    }
  }
  std::vector<std::string> added;
  for (const std::string& user : message.mentions) {
    Member* member = std::ranges::count(before, user) == 0 ? state.member(chat, user) : nullptr;
    if (member == nullptr || !add_mention(state, policy, chat, *member, message)) continue;
    announce_mentions(state, chat, *member);
    added.push_back(user);
  }
  return added;
}

std::vector<Member*> drop_mentions_in(State& state, ChatState& chat, const Message& message) {
  std::vector<Member*> changed;
  for (const std::string& user : message.mentions) {
    Member* member = state.member(chat, user);
    if (member != nullptr && drop_mentions_between(state, chat, *member, message.seq, message.seq)) {
      changed.push_back(member);
    }
  }
  return changed;
}

bool drop_mentions_up_to(State& state, const ChatState& chat, Member& member, std::uint64_t seq) {
  return drop_mentions_between(state, chat, member, 0, seq);
}

}  // namespace bida::chat
