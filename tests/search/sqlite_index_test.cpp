// What the tests of the whole server cannot reach in their time: chats of several slices, searches that run out of
// work, and the inside of the file.

#include "search/sqlite_index.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <map>
#include <random>

#include "files/folders.hpp"

namespace bida::search {
namespace {

using Found = std::vector<std::tuple<std::uint64_t, std::string, std::uint64_t>>;

/// A SqliteIndex reads nothing of the store.
struct NoSource final : store::Source {
  std::optional<std::string_view> get(const store::Table& /*table*/, std::string_view /*owner*/,
                                      std::string_view /*item*/) override {
    return std::nullopt;
  }
  void scan(const store::Table& /*table*/, const store::Range& /*range*/, const store::Visitor& /*visit*/) override {}
  std::uint64_t next_number() override { return 0; }
  std::string_view hash_key() override { return ""; }
};

class SqliteIndexTest : public testing::Test {
 protected:
  SqliteIndexTest() { index.clear({}); }

  /// Gives the chat's pages. Many messages share a time, also across chats.
  std::vector<Page> add_chat(const std::string& key, std::uint64_t count, std::uint64_t first_seq,
                             const std::function<std::string(std::uint64_t seq)>& text_at) {
    std::vector<Entry>& entries = messages[key];
    for (std::uint64_t seq = 1, time = 0; seq <= count; ++seq) {
      time += random() % 64 == 0 ? 1 : 0;
      entries.push_back({time, "ann", texts.emplace_back(text_at(seq))});
    }
    const Update update{.written = pack({.chat = key, .first_seq = 1, .chat_number = 1}, entries)};
    index.write(update);
    chats.push_back({key, 1, first_seq, count});
    return update.written;
  }

  chat::Candidates ask(const chat::SearchText& text, const std::optional<chat::ResultPlace>& start, std::size_t limit) {
    NoSource none;
    return index.find(none, {text, std::nullopt, chats, start, limit});
  }

  /// Gives the number of requests that it took.
  std::size_t expect_same_as_scan(std::string_view typed, std::size_t limit) {
    const chat::SearchText text(typed);
    Found expected;
    for (const chat::SearchedChat& chat : chats) {
      for (std::uint64_t seq = chat.first_seq; seq <= chat.last_seq; ++seq) {
        const Entry& entry = messages[chat.key][seq - 1];
        if (text.matches(entry.folded)) expected.emplace_back(entry.time, chat.key, seq);
      }
    }
    std::ranges::sort(expected, std::greater());
    Found found;
    std::size_t requests = 0;
    std::optional<chat::ResultPlace> start;
    do {
      const chat::Candidates page = ask(text, start, limit);
      EXPECT_FALSE(page.is_behind);
      for (const auto& [time, chat, seq] : page.places) found.emplace_back(time, chat, seq);
      start = page.next;
    } while (++requests < 1000 && start);
    EXPECT_FALSE(expected.empty()) << typed;
    EXPECT_EQ(found, expected) << typed;
    return requests;
  }

  files::TemporaryFolder folder{std::filesystem::temp_directory_path() / "bida-search"};
  SqliteIndex index{folder.path() / "search"};
  std::mt19937 random{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::deque<std::string> texts;
  std::map<std::string, std::vector<Entry>> messages;
  std::vector<chat::SearchedChat> chats;
};

TEST_F(SqliteIndexTest, FindsWhatAScanDoesAcrossSlicesAndFromAnyFirstMessage) {
  const auto text_at = [&](std::uint64_t seq) -> std::string {
    const bool is_near_an_edge = (seq + 2) % slice_seqs < 4;
    if (is_near_an_edge || random() % 1500 == 0) return " a rare 北京 ";
    return random() % 40 == 0 ? " a usual word " : " something else that fills the page ";
  };
  add_chat("group:whole", 2 * slice_seqs + 700, 1, text_at);
  add_chat("group:joined-at-an-edge", slice_seqs + 900, slice_seqs, text_at);
  add_chat("group:joined-before-one", slice_seqs + 900, slice_seqs - 1000, text_at);
  for (std::uint64_t small = 1; small <= 20; ++small)
    add_chat("group:" + std::to_string(small), small * 40, small, text_at);
  expect_same_as_scan("rare", 1);
  expect_same_as_scan("京", 7);
  expect_same_as_scan("usu", 100);
  expect_same_as_scan("r", 5);
}

TEST_F(SqliteIndexTest, ASearchThatRunsOutOfWorkGoesOnWhereItHasStopped) {
  // Single letters have no keys, and each part of a query adds to the work on a page that has the first.
  std::string letters;
  for (const char letter : std::string_view("abcdefghijklmnopqrstuvwxyz0123456789")) letters += {' ', letter};
  const auto text_at = [&](std::uint64_t seq) {
    return seq % 499 == 1 ? letters + ' ' : ' ' + std::string(30'000, 'x') + " a ";
  };
  for (const char* key : {"group:a", "group:b", "group:c"}) add_chat(key, 600, 1, text_at);
  EXPECT_GT(expect_same_as_scan(letters, 100), 1U);
}

TEST_F(SqliteIndexTest, PagingComesToAnEndInThousandsOfChatsThatAllSpanTheSameTime) {
  add_chat("group:old", 1, 1, [](std::uint64_t /*seq*/) { return " three rare words "; });
  std::vector<Entry> silence(first_keyed_seq + 4 * most_page_messages);
  for (std::size_t place = 0; place < silence.size(); ++place) silence[place].time = 1000 * (place + 1);
  const std::vector<Page> pages = pack({.first_seq = 1, .chat_number = 1}, silence);
  Update update;
  for (std::size_t number = 0; number < 6000; ++number) {
    chats.push_back({"group:" + std::to_string(number), 1, 1, silence.size()});
    for (const Page& page : pages) update.written.emplace_back(page).chat = chats.back().key;
  }
  index.write(update);
  const chat::Candidates found = ask(chat::SearchText("three rare words"), std::nullopt, 20);
  ASSERT_EQ(found.places.size(), 1U);
  EXPECT_EQ(found.places[0].chat, "group:old");
}

TEST_F(SqliteIndexTest, TheWorkOfASearchDoesNotDependOnWhatTheSearcherCannotSee) {
  add_chat("group:others", 3000, 1, [](std::uint64_t /*seq*/) { return " secret "; });
  chats.clear();
  add_chat("group:joined", 3000, 1500, [](std::uint64_t seq) { return seq < 1500 ? " secret " : " public "; });
  const chat::Candidates hidden = ask(chat::SearchText("secret"), std::nullopt, 20);
  EXPECT_TRUE(hidden.places.empty());
  EXPECT_EQ(hidden.work, ask(chat::SearchText("absent"), std::nullopt, 20).work);
}

TEST_F(SqliteIndexTest, APurgeTakesTheKeysOfRemovedPagesOutOfTheFile) {
  const auto bytes_of_keys = [&] {
    sqlite::Database file(folder.path() / "search/index.db",
                          [](int /*status*/, const char* message) { throw std::runtime_error(message); });
    sqlite::Rows table = file.select("SELECT name FROM sqlite_schema WHERE name GLOB 'keys_*_data'");
    EXPECT_TRUE(table.next());
    const std::string sum = "SELECT sum(length(block)) FROM " + table.text(0);
    sqlite::Rows bytes = file.select(sum.c_str());
    return bytes.next() ? bytes.count(0) : 0;
  };
  index.write({.removed = add_chat("group:a", 1000, 1,
                                   [&](std::uint64_t /*seq*/) { return " w" + std::to_string(random()) + ' '; })});
  EXPECT_GT(bytes_of_keys(), 10'000U);
  while (index.purge()) continue;
  EXPECT_LT(bytes_of_keys(), 100U);
}

}  // namespace
}  // namespace bida::search
