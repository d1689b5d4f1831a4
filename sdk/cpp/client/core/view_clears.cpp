// What a `clear` hides, from when it is queued until the server's own counts have been loaded.
#include <algorithm>

#include "client/core/view.hpp"
#include "protocol/limits.hpp"

namespace bida::client {
namespace {

/// Bounds the messages that are read to count what stays unread.
constexpr std::uint64_t max_recounted_messages = 1000;

struct UnreadCounts {
  std::uint64_t messages = 0;
  std::uint64_t mentions = 0;
  std::uint64_t first_mention = 0;
};

/// Counts each message after `seq` as unread, and as a mention, unless it is held and shows otherwise.
UnreadCounts most_unread_after(const Ledger& ledger, const ChatRecord& chat, std::uint64_t seq) {
  const std::uint64_t left = chat.last_seq - std::min(chat.last_seq, seq);
  if (left > max_recounted_messages) return {left, left, seq + 1};
  UnreadCounts counts;
  for (std::uint64_t next = seq + 1; next <= chat.last_seq; ++next) {
    const std::optional<Message> message = held_message(ledger, chat.chat, next);
    if (message && (message->mine || message->recalled)) continue;
    ++counts.messages;
    if (message && std::ranges::count(message->mentions, ledger.meta().user) == 0) continue;
    if (counts.mentions == 0) counts.first_mention = next;
    ++counts.mentions;
  }
  return counts;
}

std::string number_or_null(std::uint64_t number) {
  return number == 0 ? "null" : std::to_string(number);
}

}  // namespace

std::map<std::string, std::uint64_t> pending_clears(const Ledger& ledger) {
  if (ledger.totals().pending == 0) return {};
  return ledger.read().pending_clears();
}

std::uint64_t pending_clear(const Ledger& ledger, const std::string& chat) {
  return pending_clears(ledger)[chat];
}

ChatRecord without_cleared(const Ledger& ledger, ChatRecord chat, std::uint64_t seq) {
  const Json before = parse_stored(chat.extra);
  protocol::ObjectWriter changed;
  changed.integer("firstSeq", std::max(number_of(before["firstSeq"]), seq + 1));
  protocol::ArrayWriter pins;
  for (const std::uint64_t pin : numbers_of(before["pins"])) {
    if (pin > seq) pins.add(std::to_string(pin));
  }
  changed.json("pins", pins.count() == 0 ? "null" : pins.take());

  if (chat.unread > 0 && seq > chat.read_seq) {
    const UnreadCounts most = most_unread_after(ledger, chat, seq);
    chat.unread = std::min(chat.unread, most.messages);
    const std::uint64_t mentions = number_of(before["mentions"]);
    if (mentions > 0 && number_of(before["firstMention"]) <= seq) {
      const std::uint64_t left = std::min(mentions - 1, most.mentions);
      changed.json("mentions", number_or_null(left));
      changed.json("firstMention", number_or_null(left == 0 ? 0 : most.first_mention));
    }
  }
  chat.extra = merge_chat_extra(chat.extra, parse_stored(changed.take()));
  return chat;
}

void erase_cleared(std::vector<Message>& messages, std::uint64_t seq) {
  std::erase_if(messages, [seq](const Message& message) { return message.seq != 0 && message.seq <= seq; });
}

}  // namespace bida::client
