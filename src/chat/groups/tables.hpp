#pragma once

#include "chat/chats/tables.hpp"

namespace bida::chat {

/// Kept apart from Chat, which changes with every message. It is read only under the chat's lock.
struct GroupProfile {
  ChatKey chat;
  std::optional<std::string> name;
  std::optional<std::string> data;
  std::vector<std::string> moderators;  ///< ascending

  bool operator==(const GroupProfile&) const = default;

  static constexpr store::Table table{
      .name = "profiles", .code = 'p', .holds = "its name and data", .untagged_fields = 2, .large_column = "data"};
  static void describe(auto& io, auto& profile) {
    io.key("chat", profile.chat);
    io.field(1, "name", profile.name, store::Optional<store::AnyText>());
    io.field(2, "data", profile.data);
    io.field(3, "moderators", profile.moderators);
  }
};

}  // namespace bida::chat
