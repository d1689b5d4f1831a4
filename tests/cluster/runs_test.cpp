// Inbox events that share a row, as the store and the view `events` show them.

#include "store/postgres/runs.hpp"

#include "cluster/database.hpp"
#include "store/contract.hpp"
#include "store/postgres/postgres_store.hpp"

namespace bida::test {
namespace {

using chat::Event;
using store::ordered;
using store::postgres::longest_run;

/// An event as a later release might declare it.
struct StarredEvent : Event {
  bool starred = false;

  static void describe(auto& io, auto& event) {
    Event::describe(io, event);
    io.field(8, "starred", event.starred);
  }
};

class Runs : public testing::Test {
 protected:
  using Positions = std::vector<std::uint64_t>;

  static Event event_at(std::uint64_t pos, std::string fields = "") {
    return {"message", std::move(fields), 100 + pos, 200 + pos, "bo", "user:bo", pos, 300 + pos};
  }

  static Positions positions(std::uint64_t first, std::uint64_t end) {
    Positions all;
    for (std::uint64_t pos = first; pos < end; ++pos) all.push_back(pos);
    return all;
  }

  /// In one commit.
  void append(std::uint64_t count) {
    Commit changes;
    for (; count > 0; --count) changes.insert("al", event_at(++head_));
    commit_to(store_, changes);
  }

  static Positions scanned(store::Source& source, const store::Range& range) {
    Positions found;
    for (const Event& event : chat::find_all<Event>(source, range)) {
      EXPECT_EQ(event.body, 100 + event.pos);
      found.push_back(event.pos);
    }
    return found;
  }

  Positions scanned(const store::Range& range) {
    return read_from(store_, [&](store::Source& source) { return scanned(source, range); });
  }

  void run(const std::string& sql) {
    admin_.send(sql);
    admin_.wait();
  }

  std::uint64_t count(const std::string& rows) { return admin_.ask<std::uint64_t>("SELECT count(*) FROM " + rows); }

  std::string shown(const std::string& column) {
    return admin_.ask<std::string>("SELECT coalesce(string_agg(" + column +
                                   "::text, ' ' ORDER BY pos), '') FROM events");
  }

  std::string url_ = new_database();
  store::PostgresStore store_{{.url = url_, .schema = chat::schema(), .node_id = "a", .readers = 1}};
  store::postgres::Connection admin_{url_, "operator"};
  std::uint64_t head_ = 0;
};

TEST_F(Runs, EachUsersEventsOfOneCommitShareARowAndTheViewShowsThemAll) {
  commit_to(store_, Commit()
                        .insert("al", Event{"read", R"("by":"é\t")", 0, 0, "", "group:g", 1, 7})
                        .insert("al", event_at(2))
                        .insert("al", event_at(3))
                        .insert("bo", event_at(4)));
  EXPECT_EQ(count("event_runs"), 2U);
  EXPECT_EQ(shown("events"), R"((1,7,0,0,al,read,group:g,"","""by"":""é\\t""") )"
                             R"((2,302,202,102,al,message,user:bo,bo,"") (3,303,203,103,al,message,user:bo,bo,"") )"
                             R"((4,304,204,104,bo,message,user:bo,bo,""))");
}

TEST_F(Runs, AnEventThatDoesNotFitInALineEndsItsRun) {
  const std::vector<std::string> fields = {"", "a\tb", "", "a\nb", "", std::string(5000, 'x'), ""};
  Commit changes;
  for (const std::string& text : fields) changes.insert("al", event_at(++head_, text));
  commit_to(store_, changes);
  std::vector<std::string> found;
  for (Event& event : read_from(store_, [](store::Source& source) { return chat::find_all<Event>(source, {"al"}); })) {
    found.push_back(std::move(event.fields));
  }
  EXPECT_EQ(found, fields);
  EXPECT_EQ(count("event_runs"), 4U);
  EXPECT_EQ(shown("length(fields)"), "0 3 0 3 0 5000 0");
}

TEST_F(Runs, AReadMayStartAndEndAnywhereInThem) {
  for (const std::uint64_t count : {std::uint64_t{1}, 2 * longest_run + 3, std::uint64_t{1}, std::uint64_t{2}}) {
    append(count);
  }
  ASSERT_EQ(count("event_runs"), 6U);
  for (std::uint64_t from = 1; from <= head_ + 1; ++from) {
    for (const std::uint64_t length : {std::uint64_t{1}, std::uint64_t{2}, longest_run + 1}) {
      const Positions expected = positions(from, std::min(from + length, head_ + 1));
      ASSERT_EQ(scanned({"al", ordered(from), "", length}), expected);
      ASSERT_EQ(scanned({"al", ordered(from), ordered(from + length)}), expected);
    }
    const auto one =
        read_from(store_, [&](store::Source& source) { return chat::find<Event>(source, "al", ordered(from)); });
    ASSERT_EQ(one ? one->seq : 0, from <= head_ ? 200 + from : 0);
  }
}

TEST_F(Runs, ATrimInTheMiddleOfOneLeavesNothingOfTheDroppedEvents) {
  append(4);
  append(3);
  std::uint64_t floor = 0;
  for (const auto& [last, left] : {std::pair{1U, "202 203 204 205 206 207"}, std::pair{3U, "204 205 206 207"},
                                   std::pair{5U, "206 207"}, std::pair{7U, ""}}) {
    commit_to(store_, Commit().trim<Event>("al", floor, last));
    floor = last;
    EXPECT_EQ(shown("seq"), left);
    EXPECT_EQ(scanned({"al"}), positions(floor + 1, head_ + 1));
  }
}

TEST_F(Runs, ReadingsThatAskForMoreThanOneRehearsalFetchesGetAllOfIt) {
  constexpr std::uint64_t page = 7001;
  std::vector<Positions> found(4);
  append(found.size() * page);
  const auto read_page = [&](store::Source& source, std::size_t index) {
    found[index] = scanned(source, chat::events_after("al", index * page, page));
  };
  store_.read({.count = found.size(), .run = read_page});
  for (std::size_t index = 0; index < found.size(); ++index) {
    EXPECT_TRUE(found[index] == positions(index * page + 1, (index + 1) * page + 1)) << index;
  }
}

TEST_F(Runs, NodesOfTwoReleasesReadEachOthersAndTheViewGainsTheNewField) {
  append(2);
  store::Schema later_schema = chat::schema();
  *std::ranges::find(later_schema, &Event::table, &store::Layout::table) = store::layout_of<StarredEvent>();
  run("DO $script$ BEGIN " + store::postgres::Tables(later_schema).missing_from(admin_) + " END $script$");
  store::PostgresStore later({.url = url_, .schema = later_schema, .node_id = "later", .readers = 1});
  commit_to(later,
            Commit().insert("al", StarredEvent{event_at(3), true}).insert("al", StarredEvent{event_at(4), true}));

  EXPECT_EQ(scanned({"al"}), positions(1, 5));
  const auto stars = read_from(later, [](store::Source& source) {
    std::vector<bool> found;
    for (const StarredEvent& event : chat::find_all<StarredEvent>(source, {"al"})) found.push_back(event.starred);
    return found;
  });
  EXPECT_EQ(stars, (std::vector{false, false, true, true}));
  EXPECT_EQ(shown("starred"), "false false true true");
}

TEST_F(Runs, OneThatWasSpoiledCountsAsDamageAndTheNextCanBeRead) {
  append(2);
  append(2);
  run("UPDATE event_runs SET earlier = replace(earlier, '301', '3o1')");
  EXPECT_THROW(scanned({"al"}), store::Damaged);
  EXPECT_EQ(scanned({"al", ordered(3)}), positions(3, 5));
}

}  // namespace
}  // namespace bida::test
