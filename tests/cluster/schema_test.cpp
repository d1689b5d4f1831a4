// How a database comes to have what a release declares.

#include <gtest/gtest.h>

#include "cluster/database.hpp"
#include "store/contract.hpp"
#include "store/notes.hpp"
#include "store/postgres/postgres_store.hpp"
#include "support/process.hpp"

namespace bida::test {
namespace {

template <class Record>
store::Schema schema_with() {
  store::Schema schema = chat::schema();
  schema.push_back(store::layout_of<Record>());
  return schema;
}

class DatabaseSchema : public testing::Test {
 protected:
  DatabaseSchema() { admin_.set_patience(std::chrono::minutes(1)); }

  void run_script(std::string_view statements) {
    admin_.send(protocol::joined("DO $script$ BEGIN ", statements, " END $script$"));
    admin_.wait();
  }

  std::uint64_t count(const std::string& rows) { return admin_.ask<std::uint64_t>("SELECT count(*) FROM " + rows); }

  std::string missing(const store::Schema& schema) { return store::postgres::Tables(schema).missing_from(admin_); }

  store::PostgresStore start(const std::string& node_id, const store::Schema& schema = chat::schema()) {
    const auto log = [this](std::string_view line) { log_.append(line).append("\n"); };
    return store::PostgresStore({.url = url_, .schema = schema, .node_id = node_id, .readers = 1, .log_upgrade = log});
  }

  std::string url_ = new_database();
  store::postgres::Connection admin_{url_, "operator"};
  std::string log_;
};

TEST_F(DatabaseSchema, ANewDatabaseGetsAllThatIsDeclaredAndLogsNoUpgrade) {
  start("a", schema_with<NewNote>());
  EXPECT_EQ(missing(schema_with<NewNote>()), "");
  EXPECT_EQ(log_, "");
}

TEST_F(DatabaseSchema, ADeclaredTableAndColumnAreMadeAndAnOlderNodeKeepsTheColumnsValue) {
  start("a");
  run_script(missing(schema_with<OldNote>()));
  store::PostgresStore older = start("older", schema_with<OldNote>());
  commit_to(older, Commit().insert("al", OldNote{"before", 1}));

  run_script(missing(schema_with<NewNote>()));
  EXPECT_EQ(missing(schema_with<NewNote>()), "");
  store::PostgresStore newer = start("newer", schema_with<NewNote>());
  commit_to(newer, Commit().insert("al", NewNote{"shared", 2, "red", {3, 4}}));
  older.transact([](store::Source& source) {
    OldNote note;
    if (const auto stored = source.get(OldNote::table, "al", "shared")) store::decode(note, "shared", *stored);
    ++note.at;
    return Commit().put("al", note).insert("al", OldNote{"since", 5});
  });

  for (const NewNote& expected : {NewNote{"before", 1}, NewNote{"shared", 3, "red", {3, 4}}, NewNote{"since", 5}}) {
    NewNote found;
    newer.read_once([&](store::Source& source) {
      if (const auto stored = source.get(NewNote::table, "al", expected.title))
        store::decode(found, expected.title, *stored);
    });
    EXPECT_TRUE(found == expected) << expected.title;
  }
}

/// It has more members than four parts of the backfill go through. Each is on al's list, and not on its other member's.
class DatabaseOfVersion1 : public DatabaseSchema {
 protected:
  static constexpr std::uint64_t chats = 10'000;

  DatabaseOfVersion1() {
    run_script(read_file(BIDA_FIXTURES "/schema-1.txt"));
    run_script(R"(
      INSERT INTO chats (key, number) SELECT 'group:' || 100000 + n, n FROM generate_series(1, 10000) n;
      INSERT INTO members
          (joining, joined_pos, first_seq, read_seq, delivered_seq, unread, last_pos, chat, user_id, muted, has_written)
        SELECT 1, 0, 1, 0, 0, 0, number * listed, key, id, false, false
        FROM chats, (VALUES ('al', 1), ('bo', 0)) people (id, listed);)");
  }

  void expect_each_chat_listed_once(store::Store& upgraded) {
    EXPECT_EQ(count("chat_lists"), chats);
    const auto listed =
        read_from(upgraded, [](store::Source& source) { return chat::find_all<chat::SortedChat>(source, {"al"}); });
    ASSERT_EQ(listed.size(), chats);
    for (std::uint64_t place = 0; place < chats; ++place) {
      ASSERT_EQ(~listed[place].rank, chats - place);
      ASSERT_EQ(listed[place].chat, "group:" + std::to_string(100'000 + chats - place));
    }
    EXPECT_EQ(count("versions WHERE backfill IS NOT NULL"), 0U);
    EXPECT_EQ(missing(chat::schema()), "");
  }
};

TEST_F(DatabaseOfVersion1, TheUpgradeFillsTheChatListsAndLogsIt) {
  store::PostgresStore upgraded = start("a");
  expect_each_chat_listed_once(upgraded);
  EXPECT_NE(log_.find(": starting\n"), std::string::npos) << log_;
  EXPECT_TRUE(log_.ends_with(": 20000 rows, done\n")) << log_;

  log_.clear();
  start("b");
  EXPECT_EQ(log_, "");
}

TEST_F(DatabaseOfVersion1, ItsEventsAreNotRewrittenAndThoseWhoReadThemSeeTheSame) {
  run_script(R"(
    INSERT INTO events VALUES (1, 2, 3, 4, 'al', 'message', 'user:bo', 'bo', '');
    CREATE ROLE "An analyst";
    GRANT SELECT ON events TO "An analyst";)");
  const auto file_of = [&](const std::string& table) {
    return admin_.ask<std::string>("SELECT pg_relation_filepath('" + table + "')");
  };
  const std::string file = file_of("events");

  store::PostgresStore upgraded = start("a");
  EXPECT_EQ(file_of("event_runs"), file);
  EXPECT_EQ(
      admin_.ask<std::string>("SELECT to_json(events)::text FROM events"),
      R"({"pos":1,"at":2,"seq":3,"body":4,"user_id":"al","type":"message","chat":"user:bo","sender":"bo","fields":""})");
  EXPECT_TRUE(admin_.ask<bool>("SELECT has_table_privilege('An analyst', 'events', 'SELECT')"));
  const auto inbox =
      read_from(upgraded, [](store::Source& source) { return chat::find_all<chat::Event>(source, {"al"}); });
  ASSERT_EQ(inbox.size(), 1U);
  EXPECT_EQ(inbox[0].seq, 3U);
}

TEST_F(DatabaseOfVersion1, AnUpgradeWhoseSessionIsKilledGoesOnFromWhereItWas) {
  // The table is made ahead of the upgrade, so that a trigger can end the session at one row.
  run_script(missing({store::layout_of<chat::SortedChat>()}) + R"(
    CREATE FUNCTION end_own_session() RETURNS trigger LANGUAGE plpgsql AS
      'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); PERFORM pg_sleep(60); RETURN NEW; END';
    CREATE TRIGGER midway BEFORE INSERT ON chat_lists FOR EACH ROW WHEN (NEW.chat = 'group:109000')
      EXECUTE FUNCTION end_own_session();)");
  EXPECT_THROW(start("a"), store::Failure);
  const std::uint64_t done = count("chat_lists");
  EXPECT_GT(done, 0U);
  EXPECT_LT(done, chats);

  run_script("DROP TRIGGER midway ON chat_lists;");
  log_.clear();
  store::PostgresStore upgraded = start("b");
  expect_each_chat_listed_once(upgraded);
  EXPECT_NE(log_.find(": going on from where it was interrupted\n"), std::string::npos) << log_;
  EXPECT_TRUE(log_.ends_with(": " + std::to_string(2 * (chats - done)) + " rows, done\n")) << log_;
}

}  // namespace
}  // namespace bida::test
