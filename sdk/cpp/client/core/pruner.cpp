#include "client/core/pruner.hpp"

#include <algorithm>

namespace bida::client {
namespace {

/// Twice what a full window of events can add, so that pruning keeps up and a step stays short.
constexpr std::uint64_t max_dropped_per_step = 2048;
/// Pruning goes this far below the limit, or 1% if that is less, so that most commits have none to do.
constexpr std::uint64_t max_slack_messages = 256;
/// More than can be followed, so that each round finds the chats that are not.
constexpr std::size_t chats_per_round = 80;
/// The page that follow() loads.
constexpr std::uint64_t kept_when_followed = 50;
constexpr std::int64_t allowance_lifetime_ms = 600'000;
constexpr std::int64_t allowance_check_interval_ms = 10'000;
constexpr std::int64_t failed_step_delay_ms = 10'000;

}  // namespace

void Pruner::add_allowance(Now now, const std::string& chat, std::size_t messages) {
  Allowance& allowance = allowances_[chat];
  allowance.messages += messages;
  allowance.until_ms = now.steady_ms + allowance_lifetime_ms;
  allowed_messages_ += messages;
  allowance_check_ms_ = std::min(allowance_check_ms_, allowance.until_ms);
}

void Pruner::step() {
  if (excess() == 0) return;
  std::uint64_t wanted = std::min(excess() + std::min(limit_ / 100, max_slack_messages), max_dropped_per_step);
  while (wanted > 0) {
    const std::uint64_t dropped = trim_next_chats(wanted);
    if (dropped == 0) return;
    wanted -= dropped;
  }
  if (excess() > 0) step_due_ms_ = 0;
}

std::int64_t Pruner::tick(Now now) {
  if (now.steady_ms >= allowance_check_ms_) {
    std::erase_if(allowances_, [&](const auto& entry) { return entry.second.until_ms <= now.steady_ms; });
    allowed_messages_ = 0;
    for (const auto& [chat, allowance] : allowances_) allowed_messages_ += allowance.messages;
    allowance_check_ms_ = allowances_.empty() ? never : now.steady_ms + allowance_check_interval_ms;
    step_due_ms_ = 0;
  }
  if (now.steady_ms >= step_due_ms_) {
    step_due_ms_ = never;
    if (!ledger_.transact([this] { step(); })) step_due_ms_ = now.steady_ms + failed_step_delay_ms;
  }
  return std::min(std::max(step_due_ms_, now.steady_ms), allowance_check_ms_);
}

std::uint64_t Pruner::excess() const {
  const std::uint64_t held = ledger_.meta().held_messages;
  const std::uint64_t counted = held - std::min(held, allowed_messages_);
  return counted - std::min(counted, limit_);
}

std::uint64_t Pruner::trim_next_chats(std::uint64_t wanted) {
  const std::vector<ChatRecord> chats = ledger_.read().least_used_chats(chats_per_round);
  std::uint64_t dropped = 0;
  for (const ChatRecord& chat : chats) {
    if (!is_followed_(chat.chat)) dropped += trim(chat, wanted - dropped, 1);
  }
  if (dropped > 0) return dropped;
  for (const ChatRecord& chat : chats) dropped += trim(chat, wanted - dropped, kept_when_followed);
  return dropped;
}

std::uint64_t Pruner::trim(ChatRecord chat, std::uint64_t wanted, std::uint64_t kept) {
  if (const auto found = allowances_.find(chat.chat); found != allowances_.end()) kept += found->second.messages;
  const std::uint64_t count = std::min(wanted, chat.held_messages - std::min(chat.held_messages, kept));
  if (count == 0) return 0;
  ledger_.write().erase_oldest_messages(chat.chat, count);
  chat.held_messages -= count;
  ledger_.edit_meta().held_messages -= count;
  ledger_.write().put_chat(chat);
  ledger_.notices().messages_changed(chat.chat);
  return count;
}

}  // namespace bida::client
