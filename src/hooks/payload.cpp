#include "hooks/payload.hpp"

#include "model/iso_time.hpp"

namespace bida::hooks {

std::string payload(std::string_view type, std::uint64_t unix_ms, std::string_view data) {
  return protocol::ObjectWriter(type).string("timestamp", model::iso_time(unix_ms)).json("data", data).take();
}

void write_chat(protocol::ObjectWriter& data, const protocol::ChatName& chat, const std::string& user) {
  data.string("chat", chat.str());
  if (!chat.is_group()) data.strings("users", {user, chat.id});
}

}  // namespace bida::hooks
