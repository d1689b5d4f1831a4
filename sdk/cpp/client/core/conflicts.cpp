#include "client/core/conflicts.hpp"

namespace bida::client {
namespace {

/// 0 if the answer to a `history` query lacks that message.
std::uint64_t rev_in(const Result<Json>& answer, std::uint64_t seq) {
  if (!answer) return 0;
  for (const Json& message : (*answer)["messages"].items()) {
    if (number_of(message["seq"]) == seq) return number_of(message["rev"]);
  }
  return 0;
}

}  // namespace

void Conflicts::add(std::uint64_t order, const Json& refusal) {
  const auto edit = ledger_.read().request(refusal["id"].string());
  if (edit && edit->type == "edit" && !edit->chat.empty()) {
    waiting_.push_back({order, edit->chat, edit->seq, refusal, loader_.look_up(edit->chat, edit->seq)});
  } else {
    outbox_.on_answer(order, refusal);
  }
}

void Conflicts::settle() {
  while (!waiting_.empty() && loader_.result(waiting_.front().lookup)) {
    const Waiting& due = waiting_.front();
    // This may also lower the answered rev, which is too high if the server has gone back to a backup.
    ledger_.write().put_answered_rev(due.chat, due.seq, rev_in(*loader_.result(due.lookup), due.seq));
    outbox_.on_answer(due.order, due.refusal);
    loader_.release(due.lookup);
    waiting_.pop_front();
  }
}

void Conflicts::on_disconnect() {
  for (const Waiting& waiting : waiting_) loader_.release(waiting.lookup);
  waiting_.clear();
}

}  // namespace bida::client
