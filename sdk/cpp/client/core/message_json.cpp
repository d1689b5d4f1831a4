#include "client/core/message_json.hpp"

#include <algorithm>
#include <array>

#include "client/core/store.hpp"

namespace bida::client {
namespace {

// The names that the core interprets, which are never extra fields. A new field is not added here.
constexpr auto message_field_names =
    std::to_array<std::string_view>({"type", "pos", "chat", "seq", "at", "from", "id", "text", "data", "replyTo",
                                     "system", "recalled", "rev", "reactions", "mentions", "streaming", "interrupted"});
constexpr auto chat_field_names = std::to_array<std::string_view>(
    {"chat", "lastPos", "lastSeq", "readSeq", "unread", "last", "muted", "name", "data", "owner"});
constexpr auto writers_names = std::to_array<std::string_view>({"all", "moderators", "none"});
constexpr auto direct_chats_names = std::to_array<std::string_view>({"any", "shared", "none"});

/// The enum's values are in the order of their names, from the one that allows most to the one that allows least.
template <typename Enum>
Enum read_permission(const Json& value, std::span<const std::string_view> names) {
  if (value.is_null()) return Enum{};
  return static_cast<Enum>(std::find(names.begin(), names.end() - 1, value.string()) - names.begin());
}

/// Each value replaces its field whole, and null removes it.
void merge_extra(Fields& extra, const Json& object, std::span<const std::string_view> interpreted) {
  if (!object.is_object()) return;
  for (const Json& field : object.items()) {
    if (std::ranges::find(interpreted, field.key()) != interpreted.end()) continue;
    extra.json.erase(std::string(field.key()));
    if (!field.is_null()) extra.json.emplace(field.key(), field.dump());
  }
}

/// For ObjectWriter::fields(). These names come from the server, so unlike the writer's own they need escaping.
std::string write_fields(const Fields& fields) {
  std::string out;
  for (const auto& [name, value] : fields.json) out += (out.empty() ? "" : ",") + json_string(name) + ':' + value;
  return out;
}

Json parse_field(const Fields& fields, const std::string& name) {
  const auto found = fields.json.find(name);
  return found == fields.json.end() ? Json() : Json::parse(found->second).value_or(Json());
}

/// `files` is kept among the extra fields, so that whatever a newer server adds to its entries is kept too.
void merge_message_extra(Message& message, const Json& object) {
  merge_extra(message.extra, object, message_field_names);
  if (message.extra.json.empty() && message.files.empty()) return;
  message.files.clear();
  const Json files = parse_field(message.extra, "files");
  for (const Json& file : files.items()) {
    message.files.push_back({.id = text_of(file["file"]),
                             .name = text_of(file["name"]),
                             .type = text_of(file["type"]),
                             .size = number_of(file["size"]),
                             .preview = text_of(file["preview"]),
                             .width = number_of(file["width"]),
                             .height = number_of(file["height"])});
  }
}

std::string write_reactions(const Message& message) {
  Fields by_emoji;
  for (const auto& [emoji, users] : message.reactions) {
    protocol::ArrayWriter array;
    for (const std::string& user : users) array.add(json_string(user));
    by_emoji.json[emoji] = array.take();
  }
  return '{' + write_fields(by_emoji) + '}';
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

void apply_update(Message& message, const Json& set) {
  for (const Json& field : set.items()) {
    if (field.key() == "streaming") message.streaming = field.boolean();
    if (field.key() == "interrupted") message.interrupted = field.boolean();
    if (field.key() == "mentions") message.mentions = texts_of(field);
  }
  merge_message_extra(message, set);
}

/// Leaves only what `history` shows of a recalled message.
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

}  // namespace

std::vector<std::string> texts_of(const Json& array) {
  std::vector<std::string> texts;
  if (!array.is_array()) return texts;
  for (const Json& item : array.items()) texts.push_back(text_of(item));
  return texts;
}

std::vector<std::uint64_t> numbers_of(const Json& array) {
  std::vector<std::uint64_t> numbers;
  if (!array.is_array()) return numbers;
  for (const Json& item : array.items()) numbers.push_back(number_of(item));
  return numbers;
}

Json parse_stored(std::string_view text) {
  auto json = Json::parse(text);
  if (!json) throw StoreError("it holds a damaged record");
  return std::move(*json);
}

std::string json_string(std::string_view text) {
  std::string quoted;
  protocol::append_quoted(quoted, text);
  return quoted;
}

std::string with_field(const Json& object, std::string_view name, std::string_view value) {
  std::string out = "{";
  for (const Json& field : object.items()) {
    if (field.key() != name) out += json_string(field.key()) + ':' + field.dump() + ',';
  }
  return out + json_string(name) + ':' + std::string(value) + '}';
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
                  .rev = number_of(json["rev"]),
                  .mentions = texts_of(json["mentions"]),
                  .streaming = json["streaming"].boolean(),
                  .interrupted = json["interrupted"].boolean()};
  for (const Json& emoji : json["reactions"].items()) {
    for (const Json& user : emoji.items()) message.reactions[std::string(emoji.key())].push_back(text_of(user));
  }
  merge_message_extra(message, json);
  if (json["recalled"].boolean()) apply_recall(message);
  return message;
}

bool apply_to_message(Message& message, const Json& event) {
  // A message can replay as recalled ahead of the events that changed it before its recall.
  if (message.recalled) return false;
  const std::string_view type = event["type"].string();
  if (type == "recalled" || (type == "edited" && event["recalled"].boolean())) {
    apply_recall(message);
  } else if (type == "edited") {
    replace_content(message, event);
    message.rev = number_of(event["rev"]);
    merge_message_extra(message, event);
  } else if (type == "reacted") {
    apply_reaction(message, event);
  } else if (type == "updated") {
    apply_update(message, event["set"]);
  } else {
    return false;
  }
  return true;
}

void replace_content(Message& message, const Json& edit) {
  message.text = text_of(edit["text"]);
  message.data = data_of(edit["data"]);
  message.mentions = texts_of(edit["mentions"]);
  message.interrupted = edit["interrupted"].boolean();
  message.streaming = false;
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
  if (!message.mentions.empty()) out.strings("mentions", message.mentions);
  out.flag("streaming", message.streaming).flag("interrupted", message.interrupted);
  return out.fields(write_fields(message.extra)).take();
}

Fields read_chat_extra(std::string_view stored) {
  Fields extra;
  merge_extra(extra, parse_stored(stored), chat_field_names);
  return extra;
}

std::string merge_chat_extra(std::string_view stored, const Json& object) {
  Fields extra = read_chat_extra(stored);
  merge_extra(extra, object, chat_field_names);
  return '{' + write_fields(extra) + '}';
}

Writers read_writers(const Json& value) {
  return read_permission<Writers>(value, writers_names);
}

Rights read_rights(const Json& json) {
  return {.can_create_groups = json["canCreateGroups"].boolean(),
          .can_set_profile = json["canSetProfile"].boolean(),
          .direct_chats = read_permission<DirectChats>(json["directChats"], direct_chats_names)};
}

std::string write_rights(const Rights& rights) {
  protocol::ObjectWriter out;
  out.flag("canCreateGroups", rights.can_create_groups).flag("canSetProfile", rights.can_set_profile);
  return out.string("directChats", direct_chats_names.at(static_cast<std::size_t>(rights.direct_chats))).take();
}

}  // namespace bida::client

namespace bida {

bool Fields::flag(const std::string& name) const {
  return client::parse_field(*this, name).boolean();
}

std::uint64_t Fields::number(const std::string& name) const {
  return client::number_of(client::parse_field(*this, name));
}

std::string Fields::text(const std::string& name) const {
  return client::text_of(client::parse_field(*this, name));
}

std::vector<std::uint64_t> Fields::numbers(const std::string& name) const {
  return client::numbers_of(client::parse_field(*this, name));
}

std::string_view to_string(State state) {
  constexpr auto names = std::to_array<std::string_view>({"pending", "unconfirmed", "sent", "failed"});
  return names.at(static_cast<std::size_t>(state));
}

std::string_view to_string(Writers writers) {
  return client::writers_names.at(static_cast<std::size_t>(writers));
}

bool may_write(const Chat& chat, const std::string& user) {
  if (chat.writers != Writers::moderators) return chat.writers == Writers::all;
  return user == chat.owner || std::ranges::count(chat.moderators, user) > 0;
}

}  // namespace bida
