#include "bench/device.hpp"

#include <fmt/format.h>

#include "protocol/json.hpp"

namespace bida::bench {

void Device::ask(std::string_view fields, Histogram* waits, Clock::time_point due) {
  unanswered_.push_back({waits, due});
  request(fields);
}

void Device::on_confirmed(std::size_t /*user*/) {
  if (unanswered_.empty()) throw std::runtime_error("a request was answered twice");
  const Asked asked = unanswered_.front();
  unanswered_.pop_front();
  if (asked.waits != nullptr) asked.waits->add(Clock::now() - asked.due);
  handle_answer();
}

std::string send_request(std::string_view chat, std::string_view text) {
  return fmt::format(R"("type":"send","chat":"{}","text":"{}")", chat, text);
}

std::string as_user(std::string_view user, std::string_view fields) {
  return fmt::format(R"("as":"{}",{})", user, fields);
}

std::string create_group_request(std::string_view group, const std::vector<std::string>& members) {
  return protocol::ObjectWriter("group.create").string("group", group).strings("members", members).take_fields();
}

}  // namespace bida::bench
