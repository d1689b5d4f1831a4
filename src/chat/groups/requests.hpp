#pragma once

#include "protocol/request_parts.hpp"

namespace bida::protocol {

/// Which members of a group may write. Stores keep these numbers.
enum class Writers : std::uint8_t { all, moderators, none };
inline constexpr auto writers_names = std::to_array<std::string_view>({"all", "moderators", "none"});

enum class Role : std::uint8_t { member, moderator };
inline constexpr auto role_names = std::to_array<std::string_view>({"member", "moderator"});

inline std::string_view name_of(Writers writers) {
  return writers_names.at(static_cast<std::size_t>(writers));
}

inline std::string_view name_of(Role role) {
  return role_names.at(static_cast<std::size_t>(role));
}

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
  enum class Shown : std::uint8_t { all, joined };
  return choice_field<Shown>(in, "history", std::to_array<std::string_view>({"all", "joined"})) == Shown::all;
}

inline std::optional<Writers> writers_field(Fields& in) {
  return choice_field<Writers>(in, "writers", writers_names);
}

inline Role role_field(Fields& in) {
  const std::optional<Role> role = choice_field<Role>(in, "role", role_names);
  if (!role) in.refuse(ErrorCode::invalid, "role", "is required");
  return role.value_or(Role::member);
}

struct GroupCreate {
  ChatName chat;
  std::vector<std::string> members;  ///< each once
  GroupDetails details;
  bool all_history = false;
  std::optional<Writers> writers;

  static constexpr std::string_view type = "group.create";
  static GroupCreate parse(Fields& in) {
    return {{ChatName::Kind::group, in.required(&Fields::id, "group")},
            members_field(in),
            details_fields(in),
            history_field(in),
            writers_field(in)};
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
  std::optional<Writers> writers;

  static constexpr std::string_view type = "group.update";
  static GroupUpdate parse(Fields& in) { return {group_field(in), details_fields(in), writers_field(in)}; }
};

struct GroupRole {
  ChatName chat;
  std::string user;
  Role role = Role::member;

  static constexpr std::string_view type = "group.role";
  static GroupRole parse(Fields& in) { return {group_field(in), user_field(in), role_field(in)}; }
};

struct GroupDelete {
  ChatName chat;

  static constexpr std::string_view type = "group.delete";
  static GroupDelete parse(Fields& in) { return {group_field(in)}; }
};

}  // namespace bida::protocol

namespace bida::chat {

Outcome apply(const Context& context, const protocol::GroupCreate& create);
Outcome apply(const Context& context, const protocol::GroupAdd& add);
Outcome apply(const Context& context, const protocol::GroupRemove& remove);
Outcome apply(const Context& context, const protocol::GroupUpdate& update);
Outcome apply(const Context& context, const protocol::GroupRole& request);
Outcome apply(const Context& context, const protocol::GroupDelete& request);

}  // namespace bida::chat
