#pragma once

// What the requests of all features have in common. Each feature declares its own in src/chat/FEATURE/requests.hpp,
// which depends on nothing but this, since the C++ SDK checks requests with the same code.
//
// A request is a struct with its `type` and a function that parses it. The order in which that function reads the
// fields is part of the canonical form: keep it, and read a new field last. Braced initializers run from left to right.

#include <cstdint>
#include <optional>
#include <string>

#include "protocol/fields.hpp"

namespace bida::chat {

/// For declaring a request's rule beside it; chat/rules.hpp has the rest. Only the server links the rules.
struct Context;
using Outcome = protocol::Result<std::string>;

}  // namespace bida::chat

namespace bida::protocol {

/// A message named by its `seq`, and by its `at` if the caller wants to be sure that it is the same one.
struct MessageRef {
  std::uint64_t seq = 0;
  std::optional<std::uint64_t> sent_at;
};

inline MessageRef message_field(Fields& in) {
  return {in.required(&Fields::integer, "seq"), in.integer("sentAt")};
}

inline ChatName chat_field(Fields& in) {
  return in.required(&Fields::chat, "chat");
}

inline std::string user_field(Fields& in) {
  return in.required(&Fields::id, "user");
}

inline bool on_field(Fields& in) {
  return in.required(&Fields::boolean, "on");
}

}  // namespace bida::protocol
