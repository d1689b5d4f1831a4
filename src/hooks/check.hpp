#pragma once

// Asking the app's back end about one request, and acting on its answer.

#include <cstdint>
#include <string>

#include "hooks/post.hpp"
#include "protocol/request.hpp"
#include "store/source.hpp"

namespace bida::hooks {

/// Whether this request, made with a user's token, is one that the back end is asked about.
bool needs_check(const protocol::Request& request);

/// The chat of a request that needs_check(). Empty if it is about none.
std::string checked_chat(const protocol::Request& request);

/// Gives a send's files their names for the question. It includes those that the sender cannot use yet, since that may
/// change before the commit.
void look_up_files(store::Source& source, protocol::Request& request);

/// The question about a request that needs_check().
Post check_post(std::uint64_t ticket, const std::string& user, const protocol::Request& request, std::uint64_t unix_ms);

struct Ruling {
  enum class Kind : std::uint8_t {
    allowed,
    rejected,
    bad_rewrite,  ///< it rejects too: the back end did not want the request as it was
    failed,
  };

  Kind kind = Kind::allowed;
  std::string reason;  ///< empty only if it is allowed
};

/// Whether the back end has ruled, whichever way.
bool is_ruling(const Outcome& outcome);

/// Reads the back end's answer. A rewrite changes what `request` does and leaves its canonical form alone, so that a
/// repeat of the original is still a repeat.
Ruling apply_answer(const Outcome& outcome, const protocol::Limits& limits, protocol::Request& request);

}  // namespace bida::hooks
