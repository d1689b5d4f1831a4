#include "client/core/conflicts.hpp"

namespace bida::client {

void Conflicts::add(std::uint64_t order, const Json& refusal) {
  const auto edit = ledger_.read().request(refusal["id"].string());
  if (!edit || edit->type != "edit" || edit->chat.empty()) return outbox_.on_answer(order, refusal);
  if (ledger_.read().message(edit->chat, edit->seq)) {
    // The answered rev is too high if the server has gone back to a backup.
    ledger_.write().put_answered_rev(edit->chat, edit->seq, 0);
    return outbox_.on_answer(order, refusal);
  }
  protocol::ObjectWriter query("history");
  query.string("chat", edit->chat).integer("after", edit->seq - 1).integer("limit", 1);
  waiting_.push_back({order, edit->chat, edit->seq, refusal, loader_.pass_through(parse_stored(query.take()))});
}

void Conflicts::settle() {
  while (!waiting_.empty() && loader_.result(waiting_.front().lookup)) {
    const Waiting& due = waiting_.front();
    const Result<Json>& answer = *loader_.result(due.lookup);
    if (answer && !(*answer)["messages"].items().empty()) {
      const Json& message = (*answer)["messages"].items().front();
      if (number_of(message["seq"]) == due.seq) {
        ledger_.write().put_answered_rev(due.chat, due.seq, number_of(message["rev"]));
      }
    }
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
