// An entry is how much its time is above the one before, its author and its folded text.

#include "search/page.hpp"

#include "store/encoding.hpp"

namespace bida::search {
namespace {

/// With its key, such a page fits one of SQLite's, and two fit one of PostgreSQL's. Only a single message exceeds it.
constexpr std::size_t most_page_bytes = 3800;

}  // namespace

std::vector<Entry> entries_of(const Page& page) {
  std::vector<Entry> entries;
  entries.reserve(most_page_messages);
  std::uint64_t time = page.first_time;
  for (store::Decoder in(page.entries); !in.done();) {
    time += in.varint();
    entries.push_back({time, in.sized(), in.sized()});
  }
  if (entries.size() != page.last_seq + 1 - page.first_seq)
    store::fail_damaged("a page of the search index is cut short");
  return entries;
}

std::vector<Page> pack(const Page& first, std::span<const Entry> entries) {
  std::vector<Page> pages;
  protocol::Buffer bytes;
  for (std::uint64_t seq = first.first_seq; !entries.empty();) {
    Page page{first.chat, seq, seq, entries[0].time, entries[0].time, first.chat_number, first.edits};
    bytes.cut(0);
    for (; !entries.empty() && seq < page.first_seq + most_page_messages; entries = entries.subspan(1), ++seq) {
      const auto& [time, from, folded] = entries[0];
      if (!bytes.empty() && bytes.size() + from.size() + folded.size() > most_page_bytes) break;
      store::append_varint(bytes, time - page.last_time);
      store::append_sized(bytes, folded.empty() ? "" : from);
      store::append_sized(bytes, folded);
      page.last_seq = seq;
      page.last_time = time;
    }
    page.is_closed = first.is_closed || !entries.empty();
    page.bytes = bytes.size();
    page.entries = bytes.view();
    pages.push_back(std::move(page));
  }
  return pages;
}

}  // namespace bida::search
