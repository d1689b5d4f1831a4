#pragma once

#include "protocol/request_parts.hpp"

namespace bida::protocol {

/// Who may send the first message of a direct chat.
enum class DirectChats : std::uint8_t { any, shared, none };
inline constexpr auto direct_chats_names = std::to_array<std::string_view>({"any", "shared", "none"});

inline std::string_view name_of(DirectChats who) {
  return direct_chats_names.at(static_cast<std::size_t>(who));
}

struct Block {
  std::string user;
  bool on = true;

  static constexpr std::string_view type = "block";
  static constexpr bool may_overtake = true;
  static Block parse(Fields& in) { return {user_field(in), on_field(in)}; }
};

struct Blocks {
  static constexpr std::string_view type = "blocks";
  static Blocks parse(Fields& /*in*/) { return {}; }
};

}  // namespace bida::protocol

namespace bida::chat {

Outcome apply(const Context& context, const protocol::Block& block);
Outcome apply(const Context& context, const protocol::Blocks& query);

}  // namespace bida::chat
