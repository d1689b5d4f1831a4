#pragma once

#include <string>

#include "chat/access.hpp"

namespace bida::chat {

/// How much the next step of a deletion takes on. It stays as it starts unless the store has damaged data.
///
/// A deletion that has left anything out ends incomplete: the user stays marked as being deleted, the back end is not
/// told that it is done, and another `user.delete` goes through what is left.
struct DeletionCourse {
  static constexpr std::size_t messages_per_page = 128;

  /// Each of these reads less than the one before.
  enum class Omit : std::uint8_t {
    nothing,
    members,  ///< the next message's content is erased, but no unread count is corrected
    message,
    chat,
    rest,      ///< the deletion ends here
    the_user,  ///< the same, but the user's record stays as it is
  };

  /// Below messages_per_page, a step is one page of this size, or the leaving of one chat.
  std::size_t messages = messages_per_page;
  Omit omit = Omit::nothing;

  std::string user;  ///< of the last step, if it has got as far as knowing that
};

/// Takes one bounded step of a `user.delete`, and says whether there was one under way. The step commits with its own
/// progress, so a restart goes on where it stopped. It reads ranges of what is committed: it must come first in its
/// batch.
bool continue_deletion(State& state, const Policy& policy, DeletionCourse& course);

}  // namespace bida::chat
