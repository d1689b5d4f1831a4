#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "model/time.hpp"

namespace bida::hooks {

/// Tells a back end that cannot check one chat's requests from one that is down. In an outage every request must wait.
/// But a request that can never be checked must be rejected, or it holds up all that its sender does after it.
///
/// The difference shows in whether other checks are answered meanwhile. What is known is kept for each user and chat,
/// so it outlasts a reconnect, and applies to that user's next request in the chat too.
class FailingChats {
 public:
  /// What else was asked just before a check that failed. A control is the check of a request that waits behind it.
  enum class Evidence : std::uint8_t {
    none,
    control_answered,
    control_failed,
    other_connections,  ///< only requests without checks wait behind it, so other connections' checks must tell
  };

  struct Advice {
    bool reject = false;
    /// The rest is for a request that is not rejected.
    model::Duration pause{};
    bool ask_control = false;
  };

  /// `key` names a user and a chat.
  void note_answer(const std::string& key);
  Advice note_failure(const std::string& key, Evidence evidence, bool first_attempt, model::Instant now);

 private:
  struct Record {
    std::uint64_t failures = 0;
    model::Instant failed_at;
    /// The failures in a row at which the back end was seen to answer other checks, and when they began.
    std::uint64_t lone_failures = 0;
    model::Instant alone_since;
    /// The two counters below, as of the last failure.
    std::uint64_t answers_seen = 0;
    std::uint64_t chats_failed_seen = 0;
  };

  Record& record_of(const std::string& key, model::Instant now);

  std::unordered_map<std::string, Record> records_;
  std::uint64_t answers_ = 0;
  std::uint64_t chats_failed_ = 0;
  model::Instant sweep_due_;
};

}  // namespace bida::hooks
