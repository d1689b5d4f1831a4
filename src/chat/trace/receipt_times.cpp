#include "chat/trace/receipt_times.hpp"

#include "chat/inbox/parts.hpp"
#include "chat/trace/inbox_search.hpp"

namespace bida::chat {

namespace {

constexpr std::uint64_t events_searched_for_receipts = 4096;

}  // namespace

ReceiptTimes::ReceiptTimes(State& state, const ChatState& chat, const Message& message) {
  const User& sender = state.user(message.from.str());
  const std::string name = name_of(chat.key, sender.id).str();
  const InboxSearch search(state.committed(), {sender, name, message.seq, message.at}, sender.floor.pos,
                           sender.head.pos);
  if (!search.pos()) return;
  for (const Event& event : find_events(state.committed(), sender, *search.pos(), events_searched_for_receipts)) {
    if ((event.type != "delivered" && event.type != "read") || event.chat != name) continue;
    const protocol::Json receipt = store::parse_stored_fields(event.fields);
    if (receipt["seq"].integer() < message.seq) continue;
    (event.type == "read" ? read_at_ : delivered_at_).emplace(receipt["by"].string(), event.at);
  }
}

void ReceiptTimes::write(protocol::ObjectWriter& out, const std::string& recipient) const {
  if (const auto found = delivered_at_.find(recipient); found != delivered_at_.end())
    out.integer("deliveredAt", found->second);
  if (const auto found = read_at_.find(recipient); found != read_at_.end()) out.integer("readAt", found->second);
}

}  // namespace bida::chat
