#include "chat/trace/inbox_search.hpp"

#include <algorithm>

#include "chat/inbox/parts.hpp"

namespace bida::chat {

namespace {

constexpr std::uint64_t events_per_search_read = 128;
constexpr std::uint64_t reads_per_search = 256;
static_assert(events_per_search_read <= ranges_per_read);

}  // namespace

InboxSearch::InboxSearch(store::Source& source, Wanted wanted, std::uint64_t after_pos, std::uint64_t last_pos)
    : source_(source), wanted_(std::move(wanted)), after_pos_(after_pos), last_pos_(last_pos) {
  // Most traces are of recent messages.
  if (goes_on()) scan(last_pos_ - 1);
  if (goes_on()) scan(last_pos_ - std::min(last_pos_ - after_pos_, events_per_search_read));
  if (goes_on()) scan(guess_by_time());
  while (goes_on()) {
    const std::uint64_t count = last_pos_ - after_pos_;
    scan(count <= events_per_search_read ? after_pos_ : after_pos_ + count / 2);
  }
}

bool InboxSearch::goes_on() const {
  return !pos_ && after_pos_ < last_pos_ && reads_ < reads_per_search;
}

std::vector<Event> InboxSearch::read(std::uint64_t after_pos, std::uint64_t count) {
  ++reads_;
  std::vector<Event> events = find_events(source_, wanted_.user, after_pos, count);
  if (events.size() == count) return events;
  const bool may_be_dropped = after_pos < wanted_.user.last_range.pos && !source_.has_missed();
  source_.expect(may_be_dropped, "an inbox holds every event up to its head");
  // Retention is about to take them from this inbox too.
  reads_ = reads_per_search;
  events.resize(count);
  return events;
}

std::uint64_t InboxSearch::guess_by_time() {
  std::uint64_t earlier_pos = after_pos_;
  std::uint64_t later_pos = last_pos_;
  while (later_pos - earlier_pos > events_per_search_read) {
    const std::uint64_t middle_pos = earlier_pos + (later_pos - earlier_pos) / 2;
    if (read(middle_pos - 1, 1).front().at < wanted_.at) {
      earlier_pos = middle_pos;
    } else {
      later_pos = middle_pos;
    }
  }
  return earlier_pos;
}

void InboxSearch::scan(std::uint64_t start_pos) {
  for (std::uint64_t pos = start_pos; pos < last_pos_;) {
    if (reads_ >= reads_per_search) return;
    const std::vector<Event> events = read(pos, std::min(last_pos_ - pos, events_per_search_read));
    const auto of_chat = [&](const Event& event) { return event.type == "message" && event.chat == wanted_.chat; };
    const auto reached = std::find_if(events.begin(), events.end(),
                                      [&](const Event& event) { return of_chat(event) && event.seq >= wanted_.seq; });
    const bool passed_earlier = std::any_of(events.begin(), reached, of_chat);
    pos += static_cast<std::uint64_t>(reached - events.begin());
    if (passed_earlier || after_pos_ >= start_pos) after_pos_ = pos;
    if (reached != events.end()) {
      if (reached->seq == wanted_.seq) pos_ = reached->pos;
      break;
    }
    // All events of one commit have the same `at`, and the message's own commit is worth reading to its end.
    if (passed_earlier && events.back().at != wanted_.at) return;
  }
  last_pos_ = start_pos;
}

}  // namespace bida::chat
