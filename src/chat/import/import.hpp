#pragma once

#include "chat/state.hpp"

namespace bida::chat {

/// For a message that is dropped, or that loses its author.
inline void forget_import(State& state, const ChatState& chat, const Message& message) {
  if (message.seq > chat.record->imported_seq) return;
  state.erase(chat.key, ImportedId{ImportedId::key_of(message.id, message.from)});
}

}  // namespace bida::chat
