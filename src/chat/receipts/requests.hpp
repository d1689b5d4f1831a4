#pragma once

#include "protocol/request_parts.hpp"

namespace bida::protocol {

struct Read {
  ChatName chat;
  MessageRef message;

  static constexpr std::string_view type = "read";
  static constexpr bool may_overtake = true;
  static Read parse(Fields& in) { return {chat_field(in), message_field(in)}; }
};

}  // namespace bida::protocol

namespace bida::chat {

Outcome apply(const Context& context, const protocol::Read& read);

}  // namespace bida::chat
