#pragma once

#include "protocol/request_parts.hpp"

namespace bida::protocol {

struct UserBan {
  std::string user;
  bool on = true;

  static constexpr std::string_view type = "user.ban";
  static UserBan parse(Fields& in) { return {user_field(in), on_field(in)}; }
};

struct UserDelete {
  std::string user;

  static constexpr std::string_view type = "user.delete";
  static UserDelete parse(Fields& in) { return {user_field(in)}; }
};

}  // namespace bida::protocol

namespace bida::chat {

Outcome apply(const Context& context, const protocol::UserBan& ban);
Outcome apply(const Context& context, const protocol::UserDelete& request);

}  // namespace bida::chat
