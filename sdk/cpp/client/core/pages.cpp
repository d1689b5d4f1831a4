#include "client/core/pages.hpp"

#include <algorithm>

#include "client/core/outbox.hpp"
#include "client/core/view.hpp"

namespace bida::client {
namespace {

/// The seqs from `first` up to, and without, `end`.
struct SeqSpan {
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  bool operator==(const SeqSpan&) const = default;
};

/// The page that the server would give if the chat had only the messages in `all`, which is not empty.
SeqSpan span_within(SeqSpan all, const PageRequest& request) {
  const auto ending_at = [&](std::uint64_t end) {
    return SeqSpan{end - std::min<std::uint64_t>(end - all.first, request.limit), end};
  };
  switch (request.kind) {
    case PageRequest::Kind::before:
      return ending_at(std::clamp(request.seq, all.first, all.end));
    case PageRequest::Kind::after: {
      const std::uint64_t first = std::clamp(request.seq + 1, all.first, all.end);
      return {first, std::min(all.end, first + request.limit)};
    }
    case PageRequest::Kind::around: {
      const std::uint64_t middle = std::clamp(request.seq, all.first, all.end - 1);
      const std::uint64_t first = middle - std::min<std::uint64_t>(middle - all.first, request.limit / 2);
      return ending_at(std::min(all.end, first + request.limit));
    }
    case PageRequest::Kind::newest:
      break;
  }
  return ending_at(all.end);
}

/// Whether `held` has the message that the page starts from.
bool holds_place(SeqSpan held, const PageRequest& request) {
  std::uint64_t seq = request.seq;
  if (request.kind == PageRequest::Kind::before) --seq;
  if (request.kind == PageRequest::Kind::after) ++seq;
  return request.kind == PageRequest::Kind::newest || (seq >= held.first && seq < held.end);
}

std::optional<StoredPage> read_stored_page(const Ledger& ledger, const std::string& chat, const PageRequest& request) {
  const std::vector<Message> newest = held_messages(ledger, chat, {.limit = 1});
  if (newest.empty()) return std::nullopt;
  const SeqSpan held{ledger.read().oldest_seq(chat), newest.front().seq + 1};
  const SeqSpan span = span_within(held, request);
  const std::size_t count = span.end - span.first;

  StoredPage stored{{.has_older = span.first > 1, .has_newer = span.end < held.end}};
  stored.page.messages = held_messages(ledger, chat, {.before = span.end, .after = span.first - 1, .limit = count});
  // An admin gets no events from a group that they are not in, so what they have loaded of it may have holes.
  if (count == 0 || stored.page.messages.size() != count) return std::nullopt;
  if (holds_place(held, request)) {
    stored.coverage = span == span_within({1, held.end}, request) ? Coverage::whole : Coverage::partial;
  }
  return stored;
}

}  // namespace

std::optional<StoredPage> stored_page(const Ledger& ledger, const std::string& chat, const PageRequest& request) {
  try {
    return read_stored_page(ledger, chat, request);
  } catch (const StoreError&) {
    return std::nullopt;  // The server has these messages too.
  }
}

Status check_page_request(const std::string& chat, const PageRequest& request, const protocol::Limits& limits) {
  if (request.limit == 0) return Error{"invalid", "`limit` must be at least 1"};
  if (request.seq > protocol::max_integer) return Error{"invalid", "a seq must be below 2^53"};
  const auto checked = check_request(protocol::ObjectWriter("history").string("chat", chat).take(), limits);
  return checked ? Status(Done{}) : checked.error();
}

Json history_query(const std::string& chat, const PageRequest& request) {
  protocol::ObjectWriter frame("history");
  frame.string("chat", chat).integer("limit", request.limit);
  if (request.kind == PageRequest::Kind::around) frame.integer("around", request.seq);
  if (request.kind == PageRequest::Kind::before) frame.integer("before", request.seq);
  if (request.kind == PageRequest::Kind::after) frame.integer("after", request.seq);
  return Json::parse(frame.take()).value_or(Json());
}

bool has_newer(const Json& answer, const PageRequest& request) {
  if (request.kind == PageRequest::Kind::after) return answer["more"].boolean();
  return request.kind == PageRequest::Kind::before || answer["moreAfter"].boolean();
}

Page page_of_answer(const Json& answer, const std::string& chat, const PageRequest& request, std::string_view me) {
  Page page{.has_older = request.kind == PageRequest::Kind::after || answer["more"].boolean(),
            .has_newer = has_newer(answer, request)};
  for (const Json& entry : answer["messages"].items()) page.messages.push_back(read_message(entry, chat, me));
  return page;
}

}  // namespace bida::client
