#include "protocol/request.hpp"

#include <algorithm>
#include <array>

#include "protocol/fields.hpp"

namespace bida::protocol {
namespace {

using Action = std::variant<Write, Query>;

constexpr std::uint64_t default_history_page = 50;
constexpr std::uint64_t default_chats_page = 100;

// The order in which each function below reads its fields is part of the canonical form. Keep it, and read a new
// field last. Braced initializers run from left to right.

ChatName any_chat(Fields& in) {
  return in.required(&Fields::chat, "chat");
}

ChatName group_chat(Fields& in) {
  ChatName chat = any_chat(in);
  if (!chat.is_group()) in.refuse(ErrorCode::invalid, "chat", "must be a group, like group:team");
  return chat;
}

Content content(Fields& in) {
  const std::uint64_t limit = in.limits().content_bytes;
  Content read{in.string("text", limit), in.data("data")};
  const std::size_t bytes = (read.text ? read.text->size() : 0) + (read.data ? read.data->size() : 0);
  if (bytes == 0) in.refuse(ErrorCode::invalid, "text", "or `data` is required, and text alone may not be empty");
  if (bytes > limit) {
    in.refuse(ErrorCode::too_large, "text", "plus `data` is over the limit of " + std::to_string(limit) + " bytes");
  }
  return read;
}

MessageRef message_ref(Fields& in) {
  return {in.required(&Fields::integer, "seq"), in.integer("sentAt")};
}

std::optional<MessageRef> reply_ref(Fields& in) {
  const auto seq = in.integer("replyTo");
  const auto sent_at = in.integer("sentAt");
  if (seq) return MessageRef{*seq, sent_at};
  if (sent_at) in.refuse(ErrorCode::invalid, "sentAt", "goes only with `replyTo`");
  return std::nullopt;
}

std::string emoji(Fields& in) {
  std::string read = in.required(&Fields::string, "emoji", in.limits().emoji_bytes);
  if (read.empty() || has_control_character(read)) {
    in.refuse(ErrorCode::invalid, "emoji", "may not be empty or hold control characters");
  }
  return read;
}

bool on(Fields& in) {
  return in.required(&Fields::boolean, "on");
}

std::string user(Fields& in) {
  return in.required(&Fields::id, "user");
}

std::vector<std::string> members(Fields& in) {
  return in.required(&Fields::ids, "members", in.limits().group_members);
}

GroupDetails details(Fields& in) {
  return {in.string("name", in.limits().name_bytes), in.data("data"), in.id("owner")};
}

bool all_history(Fields& in) {
  const std::string history = in.string("history", in.limits().frame_bytes).value_or("joined");
  if (history != "all" && history != "joined") in.refuse(ErrorCode::invalid, "history", R"(must be "all" or "joined")");
  return history == "all";
}

ChatName new_group(Fields& in) {
  return {ChatName::Kind::group, in.required(&Fields::id, "group")};
}

std::optional<std::uint64_t> page(Fields& in) {
  const auto text = in.string("page", in.limits().frame_bytes);
  if (!text) return std::nullopt;
  const auto pos = Json::parse(*text).value_or(Json()).integer();
  if (!pos) in.refuse(ErrorCode::invalid, "page", "must be the `next` of an earlier answer");
  return pos;
}

History history(Fields& in) {
  History read{any_chat(in), in.integer("before"), in.integer("after"), in.page_limit(default_history_page),
               in.integer("around")};
  if (read.around && (read.before || read.after)) {
    in.refuse(ErrorCode::invalid, "around", "does not go with `before` or `after`");
  }
  return read;
}

Trace trace(Fields& in) {
  Trace read{in.required(&Fields::id, "from"), in.id("user"), in.id("page").value_or(""),
             in.page_limit(in.limits().page_items)};
  if (in.raw("id").is_null()) in.refuse(ErrorCode::invalid, "id", "is required: the id that the message was sent with");
  return read;
}

struct RequestType {
  std::string_view name;
  Action (*read)(Fields&);
};

// clang-format off
constexpr auto request_types = std::to_array<RequestType>({
    {"send", [](Fields& in) -> Action {
       return Send{any_chat(in), content(in), reply_ref(in), in.boolean("system").value_or(false)}; }},
    {"edit", [](Fields& in) -> Action {
       return Edit{any_chat(in), message_ref(in), content(in), in.integer("baseRev")}; }},
    {"recall", [](Fields& in) -> Action { return Recall{any_chat(in), message_ref(in)}; }},
    {"react", [](Fields& in) -> Action { return React{any_chat(in), message_ref(in), emoji(in), on(in)}; }},
    {"read", [](Fields& in) -> Action { return Read{any_chat(in), message_ref(in)}; }},
    {"group.create", [](Fields& in) -> Action {
       return GroupCreate{new_group(in), members(in), details(in), all_history(in)}; }},
    {"group.add", [](Fields& in) -> Action { return GroupAdd{group_chat(in), members(in)}; }},
    {"group.remove", [](Fields& in) -> Action { return GroupRemove{group_chat(in), members(in)}; }},
    {"group.update", [](Fields& in) -> Action { return GroupUpdate{group_chat(in), details(in)}; }},
    {"block", [](Fields& in) -> Action { return Block{user(in), on(in)}; }},
    {"mute", [](Fields& in) -> Action { return Mute{any_chat(in), on(in)}; }},
    {"user.ban", [](Fields& in) -> Action { return UserBan{user(in), on(in)}; }},
    {"user.delete", [](Fields& in) -> Action { return UserDelete{user(in)}; }},
    {"history", [](Fields& in) -> Action { return history(in); }},
    {"chats", [](Fields& in) -> Action { return Chats{in.chat("chat"), page(in), in.page_limit(default_chats_page)}; }},
    {"members", [](Fields& in) -> Action { return Members{any_chat(in)}; }},
    {"blocks", [](Fields&) -> Action { return Blocks{}; }},
    {"unread", [](Fields&) -> Action { return Unread{}; }},
    {"trace", [](Fields& in) -> Action { return trace(in); }},
});
// clang-format on

}  // namespace

std::string_view id_of(const Json& frame) {
  const std::string_view id = frame["id"].string();
  return is_valid_id(id) ? id : std::string_view();
}

Result<Request> parse_request(const Json& frame, const Limits& limits) {
  if (!frame["type"].is_string()) return Error{ErrorCode::invalid, "`type` is required, as a string"};
  return parse_request(frame["type"].string(), frame, limits);
}

Result<Request> parse_request(std::string_view type, const Json& body, const Limits& limits) {
  const auto* known = std::find_if(request_types.begin(), request_types.end(),
                                   [&](const RequestType& candidate) { return candidate.name == type; });
  if (known == request_types.end()) return Error{ErrorCode::unknown_type, "unknown request type " + mention(type)};

  Fields in(body, limits);
  if (const Json& named = in.raw("type"); !named.is_null() && named.string() != type) {
    in.refuse(ErrorCode::invalid, "type", "differs from the route");
  }
  std::string as = in.id("as").value_or("");
  in.begin_canonical(type);
  Request request{std::string(id_of(body)), std::move(as), known->read(in), in.take_canonical()};
  const bool id_given = !in.raw("id").is_null();
  if (request.id.empty() && (id_given || std::holds_alternative<Write>(request.action))) {
    in.refuse(ErrorCode::invalid, "id", "is required, as a string of " + std::string(id_rule));
  }
  if (auto error = in.finish()) return std::move(*error);
  return request;
}

bool may_overtake(const Request& request) {
  const auto* write = std::get_if<Write>(&request.action);
  return write == nullptr || std::holds_alternative<Read>(*write) || std::holds_alternative<Recall>(*write) ||
         std::holds_alternative<Block>(*write);
}

}  // namespace bida::protocol
