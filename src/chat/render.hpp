#pragma once

// How messages and events look as JSON. A body is a run of fields without braces, spliced into a frame as it is.

#include <string>

#include "chat/state.hpp"
#include "protocol/request.hpp"

namespace bida::chat {

/// The body of the event that makes revision `rev` of a message: `message` for 0, `edited` after that. Without
/// `content` it is what remains of that body after a recall.
std::string revision_body(const model::Message& message, std::uint64_t rev, const protocol::Content* content);

/// Writes the frames of an inbox's events. Neighbours mostly share their time and chat, which it formats once.
class EventFrames {
 public:
  explicit EventFrames(model::Source& source) : source_(source) {}

  void append(protocol::Buffer& out, const model::Event& event);

 private:
  model::Source& source_;
  std::uint64_t at_ = 0;
  model::Name chat_;
  protocol::Buffer at_and_chat_;
};

/// A message as it is now, as `history` shows it.
std::string message_json(model::Source& source, const model::Message& message);
/// A group's `name`, `data` and `owner`, where it has them.
std::string group_fields(State& state, const ChatState& chat);

}  // namespace bida::chat
