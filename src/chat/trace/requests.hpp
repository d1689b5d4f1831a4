#pragma once

#include "protocol/request_parts.hpp"

namespace bida::protocol {

/// Where a message is. The request's own `id` is the one that `from` sent it under.
struct Trace {
  std::string from;
  std::optional<std::string> only;
  std::string after_user;  ///< what `page` stands for
  std::uint64_t limit = 0;
  bool times = false;  ///< it says when each recipient's receipts came

  static constexpr std::string_view type = "trace";
  static Trace parse(Fields& in) {
    Trace read{in.required(&Fields::id, "from"), in.id("user"), in.id("page").value_or(""),
               in.page_limit(in.limits().page_items), in.boolean("times").value_or(false)};
    if (in.raw("id").is_null())
      in.refuse(ErrorCode::invalid, "id", "is required: the id that the message was sent with");
    return read;
  }
};

}  // namespace bida::protocol

namespace bida::chat {

Outcome apply(const Context& context, const protocol::Trace& query);

}  // namespace bida::chat
