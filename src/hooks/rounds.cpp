#include "hooks/rounds.hpp"

#include <algorithm>

#include "chat/chats/membership.hpp"
#include "hooks/webhook.hpp"

namespace bida::hooks {

using namespace chat;

void Rounds::load(store::Source& source) {
  rounds_.clear();
  for (const NotificationRound& round : find_all<NotificationRound>(source, {})) rounds_.emplace(round.chat, round);
}

void Rounds::add(const Hook& reminder, std::uint64_t last_seq, std::uint64_t now_ms, std::uint64_t patience_ms) {
  const NotificationRound fresh{.chat = reminder.chat,
                                .chat_number = reminder.chat_number,
                                .first_seq = reminder.seq,
                                .awaited_seq = last_seq,
                                .start_at = now_ms + patience_ms};
  NotificationRound& round = rounds_.try_emplace(reminder.chat, fresh).first->second;
  changed_.insert(reminder.chat);
  round.first_seq = std::min(round.first_seq, reminder.seq);
  if (reminder.seq <= round.last_seq) return;
  round.last_seq = reminder.seq;
  round.at = reminder.at;
  if (round.after_user.empty() && !round.has_wrapped) return;
  if (round.joined_seq == 0) round.joined_seq = reminder.seq;
  round.last_user = round.after_user;
  round.has_wrapped = false;
}

std::size_t Rounds::expire(std::uint64_t cutoff_ms) {
  return std::erase_if(rounds_, [&](const auto& entry) {
    if (entry.second.at <= cutoff_ms) changed_.insert(entry.first);
    return entry.second.at <= cutoff_ms;
  });
}

std::optional<NotificationRound> Rounds::next(std::uint64_t now_ms) const {
  const auto has_started = [&](const auto& entry) {
    return entry.second.last_seq >= entry.second.awaited_seq || now_ms >= entry.second.start_at;
  };
  auto found = std::find_if(rounds_.upper_bound(last_turn_), rounds_.end(), has_started);
  if (found == rounds_.end()) found = std::ranges::find_if(rounds_, has_started);
  return found == rounds_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<Member> Rounds::read_page(store::Source& source, const NotificationRound& round) {
  std::vector<Member> page = members_after(source, round.chat, round.after_user, members_per_page);
  if (round.has_wrapped) std::erase_if(page, [&](const Member& member) { return member.user > round.last_user; });
  return page;
}

std::vector<Hook> Rounds::pass(const ChatKey& group, const std::vector<Member>& page) {
  NotificationRound& round = rounds_.at(group);
  changed_.insert(group);
  last_turn_ = group;
  std::vector<Hook> hooks;
  for (const Member& member : page) {
    round.after_user = member.user;
    if (!should_hear_of(member, round.last_seq)) continue;
    hooks.push_back({.type = HookType::unread,
                     .at = round.at,
                     .chat = group,
                     .chat_number = round.chat_number,
                     .seq = round.last_seq,
                     .user = member.user,
                     .fields = std::string(sender),
                     .earlier_messages = round.last_seq - round.first_seq});
  }
  if (page.size() == members_per_page) return hooks;
  if (round.has_wrapped || round.last_user.empty()) {
    rounds_.erase(group);
  } else {
    round.has_wrapped = true;
    round.after_user.clear();
    round.first_seq = std::exchange(round.joined_seq, 0);
  }
  return hooks;
}

void Rounds::save(State& state) const {
  for (const ChatKey& group : changed_) {
    if (const auto round = rounds_.find(group); round != rounds_.end()) {
      state.put("", round->second);
    } else {
      state.erase("", NotificationRound{group});
    }
  }
}

}  // namespace bida::hooks
