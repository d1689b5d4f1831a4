#pragma once

// What is stored of a streamed reply between its `send` and its closing `edit`: only that its writer is still there.

#include <optional>

#include "chat/decide.hpp"

namespace bida::chat {

/// A piece is noted in the store only if the last one that was is this old.
inline std::uint64_t stream_renewal_ms(const protocol::Limits& limits) {
  return limits.stream_timeout_ms / 4;
}

/// For a message that is about to be added.
void open_stream(State& state, const Policy& policy, const ChatState& chat, Message& message);
/// For a message that is about to be changed or recalled. Does nothing unless its stream is open.
void note_stream_ended(State& state, const ChatState& chat, const Message& message);

/// Whether the actor can see that message, and it is still streaming.
bool may_follow(State& state, const Actor& actor, const protocol::ChatName& chat, StreamId stream);

/// Notes that the stream has just had a piece.
void renew_stream(State& state, const ChatKey& chat, StreamId stream);
/// Acts on a check that is due: it interrupts the stream, or puts the check off and gives its new time.
std::optional<std::uint64_t> check_stream(State& state, const Policy& policy, const StreamCheck& check);

}  // namespace bida::chat
