#include "client/core/message_json.hpp"

#include <algorithm>

#include "client/core/store.hpp"

namespace bida {

std::string_view to_string(State state) {
  switch (state) {
    case State::pending:
      return "pending";
    case State::unconfirmed:
      return "unconfirmed";
    case State::sent:
      return "sent";
    case State::failed:
      break;
  }
  return "failed";
}

namespace client {
namespace {

std::string write_reactions(const Message& message) {
  std::string out;
  for (const auto& [emoji, users] : message.reactions) {
    protocol::append_quoted(out += out.empty() ? '{' : ',', emoji);
    out += ":[";
    for (const std::string& user : users) {
      if (&user != &users.front()) out += ',';
      protocol::append_quoted(out, user);
    }
    out += ']';
  }
  return out + '}';
}

}  // namespace

Json parse_stored(std::string_view text) {
  auto json = Json::parse(text);
  if (!json) throw StoreError("it holds a damaged record");
  return std::move(*json);
}

std::string with_field(const Json& object, std::string_view name, std::string_view value) {
  std::string out = "{";
  for (const Json& field : object.items()) {
    if (field.key() == name) continue;
    protocol::append_quoted(out, field.key());
    out.append(":").append(field.dump()).append(",");
  }
  protocol::append_quoted(out, name);
  return out.append(":").append(value).append("}");
}

Message read_message(const Json& json, std::string_view chat, std::string_view me) {
  Message message{.chat = std::string(chat),
                  .seq = number_of(json["seq"]),
                  .at = static_cast<std::int64_t>(number_of(json["at"])),
                  .from = text_of(json["from"]),
                  .id = text_of(json["id"]),
                  .text = text_of(json["text"]),
                  .data = data_of(json["data"]),
                  .reply_to = number_of(json["replyTo"]),
                  .system = json["system"].boolean(),
                  .mine = json["from"].string() == me,
                  .recalled = json["recalled"].boolean(),
                  .rev = number_of(json["rev"])};
  for (const Json& emoji : json["reactions"].items()) {
    for (const Json& user : emoji.items()) message.reactions[std::string(emoji.key())].push_back(text_of(user));
  }
  return message;
}

void apply_edit(Message& message, const Json& event) {
  message.text = text_of(event["text"]);
  message.data = data_of(event["data"]);
  message.rev = number_of(event["rev"]);
}

void apply_reaction(Message& message, const Json& event) {
  const std::string emoji = text_of(event["emoji"]);
  const std::string user = text_of(event["from"]);
  auto& users = message.reactions[emoji];
  if (!event["on"].boolean()) {
    std::erase(users, user);
  } else if (std::find(users.begin(), users.end(), user) == users.end()) {
    users.push_back(user);
  }
  if (users.empty()) message.reactions.erase(emoji);
}

void apply_recall(Message& message) {
  message = {.chat = message.chat,
             .seq = message.seq,
             .at = message.at,
             .from = message.from,
             .id = message.id,
             .system = message.system,
             .mine = message.mine,
             .recalled = true};
}

std::string write_message(const Message& message) {
  protocol::ObjectWriter out;
  out.integer("seq", message.seq).integer("at", static_cast<std::uint64_t>(message.at));
  out.string("from", message.from).string("id", message.id).flag("system", message.system);
  if (message.recalled) return out.flag("recalled", true).take();
  if (!message.text.empty()) out.string("text", message.text);
  if (!message.data.empty()) out.json("data", message.data);
  if (message.reply_to != 0) out.integer("replyTo", message.reply_to);
  if (message.rev != 0) out.integer("rev", message.rev);
  if (!message.reactions.empty()) out.json("reactions", write_reactions(message));
  return out.take();
}

}  // namespace client
}  // namespace bida
