#pragma once

// How messages look as JSON. A body is a run of fields without braces, spliced into a frame as it is.

#include <functional>
#include <string>

#include "chat/state.hpp"
#include "protocol/request.hpp"

namespace bida::chat {

/// The message's body at `place` in Message::bodies: that of its `message` event for 0, and of an `edited` after that.
/// Without `content` it is what remains of that body after a recall.
///
/// `history` shows the last body as it is. So a body lacks what only its event says: `streaming`, `interrupted`, and a
/// `rev` of 0.
protocol::ObjectWriter revision_body(const Message& message, std::size_t place, const protocol::Content* content);

/// A message as it is now, as `history` shows it.
std::string message_json(store::Source& source, const Message& message);

/// The same for a write, to which the bodies of its own batch are not in the source yet.
using BodyReader = std::function<std::string_view(BodyId)>;
std::string message_json(const BodyReader& body_of, const Message& message);

}  // namespace bida::chat
