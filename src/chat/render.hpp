#pragma once

// How messages and events look as JSON. A body is a run of fields without braces, spliced into a frame as it is.

#include <string>

#include "chat/state.hpp"
#include "protocol/request.hpp"

namespace bida::chat {

/// The body of the event that makes revision `rev` of a message: `message` for 0, `edited` after that. Without
/// `content` it is what remains of that body after a recall.
std::string revision_body(const model::Message& message, std::uint64_t rev, const protocol::Content* content);

/// Appends the event's frame.
void append_event_frame(protocol::Buffer& out, model::Source& source, const model::Event& event);
/// A message as it is now, as `history` shows it.
std::string message_json(model::Source& source, const model::Message& message);
/// A group's `name`, `data` and `owner`, where it has them.
std::string group_fields(State& state, const ChatState& chat);

}  // namespace bida::chat
