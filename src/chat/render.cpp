#include "chat/render.hpp"

#include <array>
#include <map>

namespace bida::chat {

using namespace model;
using namespace protocol;

namespace {

std::string_view type_name(EventType type) {
  static constexpr auto names =
      std::to_array<std::string_view>({"message", "edited", "recalled", "reacted", "read", "delivered", "members",
                                       "group", "blocked", "muted", "invalidated"});
  return names.at(static_cast<std::size_t>(type));
}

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

}  // namespace

std::string revision_body(const Message& message, std::uint64_t rev, const Content* content) {
  ObjectWriter out;
  out.integer("seq", message.seq);
  if (rev == 0) {
    write_origin(out, message, content != nullptr);
  } else {
    out.integer("rev", rev);
  }
  if (content == nullptr) return out.boolean("recalled", true).take_fields();
  if (content->text) out.string("text", *content->text);
  if (content->data) out.json("data", *content->data);
  return out.take_fields();
}

void EventFrames::append(Buffer& out, const Event& event) {
  if (at_and_chat_.empty() || event.at != at_ || event.chat != chat_) {
    at_ = event.at;
    chat_.assign(event.chat);
    at_and_chat_.cut(0);
    at_and_chat_.append(R"(,"at":)");
    at_and_chat_.append_decimal(event.at);
    if (!event.chat.empty()) {
      at_and_chat_.append(R"(,"chat":)");
      append_quoted(at_and_chat_, event.chat);
    }
  }
  out.append(R"({"type":")", type_name(event.type), R"(","pos":)");
  out.append_decimal(event.pos);
  const std::string_view fields = event.body != 0 ? source_.body(event.body) : event.fields;
  if (fields.empty()) return out.append(at_and_chat_.view(), "}");
  out.append(at_and_chat_.view(), ",", fields, "}");
}

std::string message_json(Source& source, const Message& message) {
  const bool edited = !message.recalled && message.bodies.size() > 1;
  ObjectWriter out;
  out.integer("at", message.at).fields(source.body(edited ? message.bodies.back() : message.bodies.front()));
  if (edited) write_origin(out, message, true);
  if (!message.reactions.empty()) out.json("reactions", reactions_json(message.reactions));
  return out.take();
}

std::string group_fields(State& state, const ChatState& chat) {
  const GroupProfile profile = state.profile(chat);
  ObjectWriter out;
  if (profile.name) out.string("name", *profile.name);
  if (profile.data) out.json("data", *profile.data);
  if (!chat.record->owner.empty()) out.string("owner", chat.record->owner);
  return out.take_fields();
}

}  // namespace bida::chat
