#pragma once

#include "protocol/request_parts.hpp"

namespace bida::protocol {

struct Keep {
  ChatName chat;
  std::uint64_t for_ms = 0;  ///< 0 ends it

  static constexpr std::string_view type = "keep";
  static Keep parse(Fields& in) { return {chat_field(in), in.required(&Fields::integer, "forMs")}; }
};

}  // namespace bida::protocol

namespace bida::chat {

Outcome apply(const Context& context, const protocol::Keep& keep);

}  // namespace bida::chat
