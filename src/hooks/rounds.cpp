#include "hooks/rounds.hpp"

#include <algorithm>
#include <utility>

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
                                .start_at = now_ms + patience_ms,
                                .is_for_all = true,
                                .for_all_at = now_ms};
  NotificationRound& round = rounds_.try_emplace(reminder.chat, fresh).first->second;
  if (round.is_done) {
    // A reminder that was put off may come after a round for later messages.
    if (reminder.seq <= round.last_seq) return;
    const NotificationRound previous = std::exchange(round, fresh);
    round.first_seq = previous.last_seq + 1;
    round.is_for_all = now_ms >= previous.for_all_at + repeat_after_ms;
    if (!round.is_for_all) round.for_all_at = previous.for_all_at;
  }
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

std::size_t Rounds::expire(std::uint64_t now_ms, std::uint64_t cutoff_ms) {
  std::size_t given_up = 0;
  std::erase_if(rounds_, [&](const auto& entry) {
    const NotificationRound& round = entry.second;
    const bool goes = round.is_done ? now_ms >= round.for_all_at + repeat_after_ms : round.at <= cutoff_ms;
    if (goes) changed_.insert(round.chat);
    if (goes && !round.is_done) ++given_up;
    return goes;
  });
  return given_up;
}

std::optional<NotificationRound> Rounds::next(std::uint64_t now_ms) const {
  const auto has_started = [&](const auto& entry) {
    const NotificationRound& round = entry.second;
    return !round.is_done && (round.last_seq >= round.awaited_seq || now_ms >= round.start_at);
  };
  auto found = std::find_if(rounds_.upper_bound(last_turn_), rounds_.end(), has_started);
  if (found == rounds_.end()) found = std::ranges::find_if(rounds_, has_started);
  return found == rounds_.end() ? std::nullopt : std::optional(found->second);
}

Rounds::Page Rounds::read_page(store::Source& source, const NotificationRound& round) {
  Page page{members_after(source, round.chat, round.after_user, members_per_page)};
  if (round.has_wrapped)
    std::erase_if(page.members, [&](const Member& member) { return member.user > round.last_user; });
  if (round.is_for_all) return page;
  const store::Range previous = messages_between(round.chat_number, round.first_seq - 1, round.first_seq - 1);
  for (Message& message : find_all<Message>(source, previous)) page.previous = std::move(message);
  return page;
}

std::vector<Hook> Rounds::pass(const ChatKey& group, const Page& page) {
  const auto has_notification = [&](const Member& member) {
    const std::optional<Message>& previous = page.previous;
    return previous && !previous->recalled && previous->from != member.user && member.read_seq < previous->seq;
  };
  NotificationRound& round = rounds_.at(group);
  changed_.insert(group);
  last_turn_ = group;
  std::vector<Hook> hooks;
  for (const Member& member : page.members) {
    round.after_user = member.user;
    if (!should_hear_of(member, round.last_seq) || has_notification(member)) continue;
    hooks.push_back({.type = HookType::unread,
                     .at = round.at,
                     .chat = group,
                     .chat_number = round.chat_number,
                     .seq = round.last_seq,
                     .user = member.user,
                     .fields = std::string(sender),
                     .earlier_messages = round.last_seq - round.first_seq});
  }
  if (page.members.size() == members_per_page) return hooks;
  if (round.has_wrapped || round.last_user.empty()) {
    round.is_done = true;
  } else {
    round.has_wrapped = true;
    round.is_for_all = false;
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
