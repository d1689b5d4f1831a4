#pragma once

#include "protocol/request_parts.hpp"

namespace bida::protocol {

struct Pin {
  ChatName chat;
  MessageRef message;
  bool on = true;

  static constexpr std::string_view type = "pin";
  static Pin parse(Fields& in) { return {chat_field(in), message_field(in), on_field(in)}; }
};

}  // namespace bida::protocol

namespace bida::chat {

Outcome apply(const Context& context, const protocol::Pin& pin);

}  // namespace bida::chat
