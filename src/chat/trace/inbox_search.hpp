#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "chat/tables.hpp"

namespace bida::chat {

/// Finds a message's event in one inbox, to which no index leads.
///
/// One chat's `seq` ascends with `pos`, so each of that chat's messages says for certain on which side to go on. `at`
/// only suggests where to look: a clock that has jumped costs reads, and never gives a wrong answer.
class InboxSearch {
 public:
  struct Wanted {
    const User& user;
    std::string chat;  ///< as `user` names it
    std::uint64_t seq = 0;
    std::uint64_t at = 0;
  };

  /// Searches the events above `after_pos`, up to `last_pos`. The inbox must hold them all.
  InboxSearch(store::Source& source, Wanted wanted, std::uint64_t after_pos, std::uint64_t last_pos);

  [[nodiscard]] std::optional<std::uint64_t> pos() const { return pos_; }
  /// Whether it reached its bound on reads, so that the event may be there after all.
  [[nodiscard]] bool gave_up() const { return !pos_ && after_pos_ < last_pos_; }
  [[nodiscard]] std::uint64_t reads() const { return reads_; }

 private:
  [[nodiscard]] bool goes_on() const;
  std::vector<Event> read(std::uint64_t after_pos, std::uint64_t count);
  /// A position shortly before the message, if the clock has only gone forwards.
  std::uint64_t guess_by_time();
  /// Reads on from `start_pos` until it can rule out all that lies on one side of it.
  void scan(std::uint64_t start_pos);

  store::Source& source_;
  Wanted wanted_;
  std::uint64_t after_pos_;
  std::uint64_t last_pos_;
  std::optional<std::uint64_t> pos_;
  std::uint64_t reads_ = 0;
};

}  // namespace bida::chat
