#pragma once

#include <string>

#include "chat/access.hpp"

namespace bida::chat {

/// enter(), for reading or clearing up to `seq`. In a group that takes a member, and `seq` must not be past the end.
protocol::Result<Access> enter_up_to(State& state, const Actor& actor, const protocol::ChatName& chat,
                                     std::uint64_t seq);
/// How many of the member's unread messages lie above `seq`.
std::uint64_t unread_above(State& state, const ChatState& chat, const Member& member, std::uint64_t seq);

/// The events that an acknowledgement covers for the first time, or a bounded part of them.
struct AckedRange {
  /// The last of one sender's messages in one chat.
  struct Latest {
    std::string chat;    ///< as the acknowledging user names it
    std::string sender;  ///< empty if it stands for all of them, who get no receipt
    std::uint64_t pos = 0;
    std::uint64_t seq = 0;
  };

  std::uint64_t after_pos = 0;
  std::uint64_t last_pos = 0;
  std::vector<Latest> messages;
  std::uint64_t reads = 0;  ///< how many events it took to find

  [[nodiscard]] bool is_worth_settling() const;
};

/// Events never change, so this needs no lock, and may be read before the commit that settles it.
AckedRange find_acked_range(store::Source& source, const Policy& policy, const std::string& user, std::uint64_t pos);

/// Turns the range into `delivered` receipts: one for each chat and sender, however many messages it covers.
///
/// User::acked_pos moves in the same commit as the receipts. So an acknowledgement that a crash loses is made up for
/// by the next one, or by the cursor in the device's next `hello`.
void settle_ack(State& state, const Policy& policy, const std::string& user, const AckedRange& range);

}  // namespace bida::chat
