#pragma once

#include <functional>
#include <map>
#include <string>

#include "client/core/ledger.hpp"
#include "client/core/time.hpp"

namespace bida::client {

/// Keeps the number of messages in the store within a limit. It drops the oldest messages of the least recently used
/// chat, so what is held of each chat stays an unbroken run up to its last message.
class Pruner {
 public:
  using IsFollowed = std::function<bool(const std::string& chat)>;

  Pruner(Ledger& ledger, std::size_t limit, IsFollowed is_followed)
      : ledger_(ledger), limit_(limit), is_followed_(std::move(is_followed)) {}

  /// For a while, raises the limit and what that chat keeps by the older messages that the app has loaded. Otherwise a
  /// full store would drop each page as it arrived, and a chat longer than the limit could never be read to its start.
  void add_allowance(Now now, const std::string& chat, std::size_t messages);
  /// Inside a transaction: drops a bounded number of messages, if there are too many.
  void step();
  /// Takes a step in a transaction of its own if earlier steps have left work. Returns when to call again.
  std::int64_t tick(Now now);

 private:
  struct Allowance {
    std::uint64_t messages = 0;
    std::int64_t until_ms = 0;
  };

  std::uint64_t excess() const;
  /// Drops up to `wanted` messages from the next few chats, and returns how many it dropped.
  std::uint64_t trim_next_chats(std::uint64_t wanted);
  std::uint64_t trim(ChatRecord chat, std::uint64_t wanted, std::uint64_t kept);

  Ledger& ledger_;
  std::uint64_t limit_;
  IsFollowed is_followed_;
  std::map<std::string, Allowance> allowances_;  // By chat.
  std::uint64_t allowed_messages_ = 0;           // Their sum.
  std::int64_t allowance_check_ms_ = never;
  std::int64_t step_due_ms_ = 0;  // The limit may be lower than in the last run.
};

}  // namespace bida::client
