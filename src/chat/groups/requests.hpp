#pragma once

#include "protocol/request_parts.hpp"

namespace bida::protocol {

/// What `group.create` sets and `group.update` changes.
struct GroupDetails {
  std::optional<std::string> name;
  std::optional<std::string> data;
  std::optional<std::string> owner;
};

inline GroupDetails details_fields(Fields& in) {
  return {in.string("name", in.limits().name_bytes), in.data("data"), in.id("owner")};
}

inline ChatName group_field(Fields& in) {
  ChatName chat = chat_field(in);
  if (!chat.is_group()) in.refuse(ErrorCode::invalid, "chat", "must be a group, like group:team");
  return chat;
}

inline std::vector<std::string> members_field(Fields& in) {
  return in.required(&Fields::ids, "members", in.limits().request_members);
}

inline bool history_field(Fields& in) {
  const std::string history = in.string("history", in.limits().frame_bytes).value_or("joined");
  if (history != "all" && history != "joined") in.refuse(ErrorCode::invalid, "history", R"(must be "all" or "joined")");
  return history == "all";
}

struct GroupCreate {
  ChatName chat;
  std::vector<std::string> members;  ///< each once
  GroupDetails details;
  bool all_history = false;

  static constexpr std::string_view type = "group.create";
  static GroupCreate parse(Fields& in) {
    return {{ChatName::Kind::group, in.required(&Fields::id, "group")},
            members_field(in),
            details_fields(in),
            history_field(in)};
  }
};

struct GroupAdd {
  ChatName chat;
  std::vector<std::string> members;

  static constexpr std::string_view type = "group.add";
  static GroupAdd parse(Fields& in) { return {group_field(in), members_field(in)}; }
};

struct GroupRemove {
  ChatName chat;
  std::vector<std::string> members;

  static constexpr std::string_view type = "group.remove";
  static GroupRemove parse(Fields& in) { return {group_field(in), members_field(in)}; }
};

struct GroupUpdate {
  ChatName chat;
  GroupDetails details;

  static constexpr std::string_view type = "group.update";
  static GroupUpdate parse(Fields& in) { return {group_field(in), details_fields(in)}; }
};

}  // namespace bida::protocol

namespace bida::chat {

Outcome apply(const Context& context, const protocol::GroupCreate& create);
Outcome apply(const Context& context, const protocol::GroupAdd& add);
Outcome apply(const Context& context, const protocol::GroupRemove& remove);
Outcome apply(const Context& context, const protocol::GroupUpdate& update);

}  // namespace bida::chat
