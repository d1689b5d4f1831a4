// Finding the newest matches in any number of chats. Each chat is read from its end, and the one whose unread part
// could hold the newest match goes first. So a common word is settled by a few pages, and a rare one costs each chat a
// look-up or a few pages. Both stores run this same code, and so give the same results.

#include <algorithm>
#include <queue>
#include <set>

#include "protocol/limits.hpp"
#include "search/index.hpp"

namespace bida::search {
namespace {

using protocol::kib;
using protocol::mib;

// Work is counted in bytes of pages, or in what takes about as long as reading so many.
constexpr std::uint64_t work_for_any_search = 128 * mib;
/// The next page starts afresh in every chat. So a search must get some way into each, or paging would never end.
constexpr std::uint64_t work_for_each_chat = 96 * kib;
constexpr std::uint64_t work_per_round = 256 * kib;
constexpr std::uint64_t work_per_stretch = 2 * kib;
constexpr std::uint64_t work_per_key = 8 * kib;
constexpr std::uint64_t work_per_page = kib;
/// Matching so many parts of a query against a page takes about as long as reading it.
constexpr std::uint64_t parts_per_reading = 8;

// A round is one call of the index. The first is small, since it often settles the search.
constexpr std::size_t first_round_chats = 8;
constexpr std::size_t most_round_chats = 512;
constexpr std::size_t round_growth = 4;
constexpr std::uint64_t round_pages_per_chat = 4;
constexpr std::uint64_t most_round_bytes = 16 * mib;
/// Reading the pages of so many messages is quicker than looking their keys up.
constexpr std::uint64_t seqs_worth_keys = 256;

struct Place {
  std::uint64_t time = 0;
  std::string_view chat;
  std::uint64_t seq = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the comparisons with 0 that the compiler writes for pointers.
  auto operator<=>(const Place&) const = default;
  [[nodiscard]] chat::ResultPlace owned() const { return {time, std::string(chat), seq}; }
};

/// What is still unread of one chat.
struct Remainder {
  Place bound;                  ///< no message of it is above this
  std::uint64_t top_seq = 0;    ///< no page of it starts above this
  std::uint64_t first_seq = 0;  ///< the first message that the searcher may see
  std::uint64_t plain_seq = 0;  ///< the page that holds this message, and any above it, are read whatever their keys

  bool operator<(const Remainder& other) const { return bound < other.bound; }
};

class Lookup {
 public:
  Lookup(Pages& pages, const chat::Question& question)
      : pages_(pages),
        question_(question),
        grams_(telling_grams(question.text, question.from)),
        work_per_byte_(1 + question.text.parts().size() / parts_per_reading) {}

  chat::Candidates run() {
    begin();
    const std::uint64_t most_work = work_for_any_search + question_.chats.size() * work_for_each_chat;
    for (std::size_t chats = first_round_chats; has_more() && found_.work < most_work;
         chats = std::min(chats * round_growth, most_round_chats)) {
      read_round(chats);
    }
    std::optional<Place> next;
    if (hits_.size() > question_.limit) next = *hits_.rbegin();
    if (has_more()) next = unread_.top().bound;
    for (const Place& hit : hits_) {
      if (!next || hit > *next) found_.places.push_back(hit.owned());
    }
    if (next) found_.next = next->owned();
    return std::move(found_);
  }

 private:
  /// The highest place in a chat that is not above the question's start. Nothing if there is none.
  [[nodiscard]] std::optional<Place> highest_place(std::string_view chat) const {
    const auto& start = question_.start;
    if (!start) return Place{INT64_MAX, chat, INT64_MAX};
    if (chat <= start->chat) return Place{start->time, chat, chat == start->chat ? start->seq : INT64_MAX};
    return start->time > 0 ? std::optional(Place{start->time - 1, chat, INT64_MAX}) : std::nullopt;
  }

  void begin() {
    std::vector<std::string_view> keys;
    for (const chat::SearchedChat& chat : question_.chats) keys.emplace_back(chat.key);
    std::vector<std::uint64_t> indexed_seqs(keys.size());
    bool lacks_edits = false;
    // Those whose last page lies above the start.
    std::vector<Remainder> later;
    std::vector<std::string_view> later_keys;
    std::vector<std::uint64_t> later_times;
    const auto see_last_page = [&](std::size_t index, const Page& last) {
      const chat::SearchedChat& chat = question_.chats[index];
      if (last.chat_number != chat.number) return;
      indexed_seqs[index] = last.last_seq;
      lacks_edits |= last.edits < chat.edits;
      const std::optional<Place> highest = highest_place(chat.key);
      if (!highest) return;
      const Remainder whole{*highest, 0, chat.first_seq, last.first_seq};
      if (last.first_time <= highest->time) return start_at(whole, last);
      later.push_back(whole);
      later_keys.emplace_back(chat.key);
      later_times.push_back(highest->time);
    };
    pages_.last_pages(keys, std::vector<std::uint64_t>(keys.size(), INT64_MAX), see_last_page);
    if (!later.empty()) {
      pages_.last_pages(later_keys, later_times,
                        [&](std::size_t index, const Page& page) { start_at(later.at(index), page); });
    }
    for (std::size_t index = 0; index < keys.size() && !lacks_edits; ++index) {
      const chat::SearchedChat& chat = question_.chats[index];
      const std::uint64_t seq = std::max(indexed_seqs[index] + 1, chat.first_seq);
      if (seq <= chat.last_seq) found_.missing.push_back({chat.number, seq});
    }
    found_.is_behind = lacks_edits || !found_.missing.empty();
    found_.work = (keys.size() + later.size()) * work_per_stretch;
  }

  void start_at(Remainder rest, const Page& page) {
    rest.bound.time = std::min(rest.bound.time, page.last_time);
    rest.bound.seq = std::min(rest.bound.seq, page.last_seq);
    rest.top_seq = std::min(rest.bound.seq, page.first_seq);
    keep(rest);
  }

  void keep(const Remainder& rest) {
    if (rest.top_seq > 0 && rest.bound.seq >= rest.first_seq) unread_.push(rest);
  }

  /// One more hit than the limit is kept, to be where the next page starts.
  [[nodiscard]] bool is_wanted(const Place& place) const {
    return hits_.size() <= question_.limit || place > *hits_.rbegin();
  }
  [[nodiscard]] bool has_more() const { return !unread_.empty() && is_wanted(unread_.top().bound); }

  // A page that starts with messages from before the searcher's time is never reached by its keys, since those
  // messages' words would then decide how much work there is.
  [[nodiscard]] Stretch next_stretch(const Remainder& rest) const {
    const std::string_view chat = rest.bound.chat;
    const std::uint64_t keyed_from = std::max(rest.first_seq, first_keyed_seq);
    if (grams_.empty() || rest.top_seq < keyed_from + seqs_worth_keys) return {chat, rest.first_seq, rest.top_seq};
    if (rest.top_seq >= rest.plain_seq) return {chat, rest.plain_seq, rest.top_seq};
    return {chat, std::max(keyed_from, start_of_slice(rest.top_seq)), rest.top_seq,
            keys_in_slice(chat, rest.top_seq, grams_)};
  }

  void read_round(std::size_t most_chats) {
    std::vector<Remainder> rests;
    std::vector<Stretch> stretches;
    for (; rests.size() < most_chats && has_more(); unread_.pop()) {
      stretches.push_back(next_stretch(rests.emplace_back(unread_.top())));
      found_.work += work_per_stretch + stretches.back().keys.size() * work_per_key;
    }
    const PageLimits limits{round_pages_per_chat * most_chats / rests.size(), most_round_bytes / work_per_byte_,
                            question_.text.parts().front()};
    std::vector<std::uint64_t> counts(rests.size());
    std::uint64_t bytes = 0;
    std::size_t whole_stretches = rests.size();
    pages_.read(stretches, limits, [&](std::size_t index, const Page& page) {
      Remainder& rest = rests.at(index);
      // What the searcher may not see must not decide the cost.
      const bool is_costly =
          work_per_byte_ > 1 && (page.first_seq < rest.first_seq || chat::holds(page.entries, limits.needed_text));
      match(page, rest);
      rest.top_seq = page.first_seq - 1;
      rest.bound = {std::min(rest.bound.time, page.first_time), rest.bound.chat, rest.top_seq};
      ++counts[index];
      bytes += page.bytes;
      if (bytes >= limits.bytes) whole_stretches = index;
      found_.work += work_per_page + page.bytes * (is_costly ? work_per_byte_ : 1);
    });
    found_.work += work_per_round;
    for (std::size_t index = 0; index < rests.size(); ++index) {
      if (index < whole_stretches && counts[index] < limits.per_stretch) pass(rests[index], stretches[index]);
      keep(rests[index]);
    }
  }

  /// For when the stretch has no further page.
  static void pass(Remainder& rest, const Stretch& stretch) {
    rest.top_seq = std::min(rest.top_seq, stretch.low_seq - 1);
    if (stretch.keys.empty()) {
      rest.bound.seq = std::min(rest.bound.seq, rest.top_seq);
      return;
    }
    // The next page may reach into the stretch. Reading it in any case also tells how far back in time the chat has
    // come.
    rest.bound.seq = std::min(rest.bound.seq, rest.top_seq + most_page_messages - 1);
    rest.plain_seq = rest.top_seq;
  }

  void match(const Page& page, const Remainder& rest) {
    const std::string_view chat = rest.bound.chat;
    if (!is_wanted({page.last_time, chat, page.last_seq}) || !question_.text.matches(page.entries)) return;
    const std::vector<Entry> entries = entries_of(page);
    for (std::uint64_t seq = page.last_seq; seq >= std::max(page.first_seq, rest.first_seq); --seq) {
      const Entry& entry = entries[seq - page.first_seq];
      const Place place{entry.time, chat, seq};
      if (!is_wanted(place)) return;
      if (seq > rest.bound.seq || entry.time > rest.bound.time) continue;
      if ((question_.from && entry.from != *question_.from) || !question_.text.matches(entry.folded)) continue;
      hits_.insert(place);
      if (hits_.size() > question_.limit + 1) hits_.erase(std::prev(hits_.end()));
    }
  }

  Pages& pages_;
  const chat::Question& question_;
  std::vector<Gram> grams_;
  std::uint64_t work_per_byte_;
  std::priority_queue<Remainder> unread_;
  std::set<Place, std::greater<>> hits_;
  chat::Candidates found_;
};

}  // namespace

chat::Candidates Index::find(store::Source& snapshot, const chat::Question& question) {
  chat::Candidates found{.is_behind = true};
  if (is_damaged()) return found;
  try {
    read_beside(snapshot, [&](Pages& pages) { found = Lookup(pages, question).run(); });
  } catch (const BrokenIndex&) {
    note_damage();
  } catch (const store::Damaged&) {
    // The snapshot has failed with it. The engine tries the search again, on another.
    note_damage();
    throw;
  }
  return found;
}

}  // namespace bida::search
