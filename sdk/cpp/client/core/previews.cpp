#include "client/core/previews.hpp"

namespace bida::client {

bool is_preview(const OutboxEntry& entry) {
  return (entry.type == "clear" || entry.type == "profile.set") && parse_stored(entry.frame)["as"].is_null();
}

void Previews::settle() {
  while (!waiting_.empty() && loader_.result(waiting_.front().barrier)) {
    outbox_.on_answer(waiting_.front().order, waiting_.front().ok);
    loader_.release(waiting_.front().barrier);
    waiting_.pop_front();
  }
}

void Previews::on_disconnect() {
  for (const Waiting& waiting : waiting_) loader_.release(waiting.barrier);
  waiting_.clear();
}

}  // namespace bida::client
