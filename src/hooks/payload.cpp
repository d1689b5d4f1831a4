#include "hooks/payload.hpp"

#include <ctime>
#include <iomanip>
#include <sstream>

namespace bida::hooks {
namespace {

std::string iso_time(std::uint64_t unix_ms) {
  constexpr std::uint64_t ms_per_second = 1000;
  const auto seconds = static_cast<std::time_t>(unix_ms / ms_per_second);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::ostringstream text;
  text << std::put_time(&parts, "%FT%T.") << std::setfill('0') << std::setw(3) << unix_ms % ms_per_second << 'Z';
  return text.str();
}

}  // namespace

std::string payload(std::string_view type, std::uint64_t unix_ms, std::string_view data) {
  return protocol::ObjectWriter(type).string("timestamp", iso_time(unix_ms)).json("data", data).take();
}

void write_chat(protocol::ObjectWriter& data, const protocol::ChatName& chat, const std::string& user) {
  data.string("chat", chat.str());
  if (!chat.is_group()) data.strings("users", {user, chat.id});
}

}  // namespace bida::hooks
