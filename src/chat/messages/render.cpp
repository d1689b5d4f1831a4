#include "chat/messages/render.hpp"

#include <map>

namespace bida::chat {

using namespace protocol;

namespace {

void write_origin(ObjectWriter& out, const Message& message, bool with_reply) {
  out.string("from", message.from).string("id", message.id).flag("system", message.system);
  if (with_reply && message.reply_to != 0) out.integer("replyTo", message.reply_to);
}

std::string reactions_json(const std::vector<Reaction>& reactions) {
  std::map<std::string_view, std::vector<std::string>> by_emoji;
  for (const Reaction& reaction : reactions) by_emoji[reaction.emoji].push_back(reaction.user);
  ObjectWriter out;
  for (const auto& [emoji, users] : by_emoji) {
    std::string key;
    append_quoted(key, emoji);
    out.strings(std::string_view(key).substr(1, key.size() - 2), users);
  }
  return out.take();
}

std::string files_json(const BodyReader& body_of, const Message& message) {
  return store::parse_stored_fields(body_of(message.bodies.front()))["files"].dump();
}

}  // namespace

ObjectWriter revision_body(const Message& message, std::size_t place, const Content* content) {
  ObjectWriter out;
  out.integer("seq", message.seq);
  if (place == 0) write_origin(out, message, content != nullptr);
  // The first body also stands for a recalled message, which shows no `rev`, even if it was imported with one.
  if (message.rev_of(place) > 0 && (place > 0 || content != nullptr)) out.integer("rev", message.rev_of(place));
  out.flag("recalled", content == nullptr);
  if (content != nullptr && content->text) out.string("text", *content->text);
  if (content != nullptr && content->data) out.json("data", *content->data);
  if (content != nullptr && !content->mentions.empty()) out.strings("mentions", content->mentions);
  return out;
}

std::string message_json(store::Source& source, const Message& message) {
  return message_json([&](BodyId body) { return read_body(source, body); }, message);
}

std::string message_json(const BodyReader& body_of, const Message& message) {
  const bool edited = !message.recalled && message.bodies.size() > 1;
  ObjectWriter out;
  out.integer("at", message.at).fields(body_of(edited ? message.bodies.back() : message.bodies.front()));
  if (edited) write_origin(out, message, true);
  if (edited && !message.files.empty()) out.json("files", files_json(body_of, message));
  if (!message.recalled) {
    const Streaming streaming = message.streaming;
    out.flag("streaming", streaming == Streaming::open);
    out.flag("interrupted", streaming == Streaming::timed_out || streaming == Streaming::closed_unfinished);
  }
  if (!message.reactions.empty()) out.json("reactions", reactions_json(message.reactions));
  return out.take();
}

}  // namespace bida::chat
