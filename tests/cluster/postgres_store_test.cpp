#include "store/postgres/postgres_store.hpp"

#include <future>
#include <mutex>
#include <set>

#include "cluster/database.hpp"
#include "store/contract.hpp"
#include "support/process.hpp"

namespace bida::test {
namespace {

using namespace model;
using store::PostgresStore;
using store::Want;

class DatabaseHome final : public StoreHome {
 public:
  std::unique_ptr<store::Store> open() override {
    return std::make_unique<PostgresStore>(PostgresStore::Options{.url = url_, .node_id = "a", .readers = 1});
  }

 private:
  std::string url_ = new_database();
};

/// Two nodes' stores, and an operator's session.
class SharedStore : public testing::Test {
 protected:
  void run(const std::string& sql) {
    admin_.send(sql);
    admin_.wait();
  }

  std::uint64_t count(const std::string& rows) { return admin_.ask<std::uint64_t>("SELECT count(*) FROM " + rows); }

  std::string url_ = new_database();
  PostgresStore a_{{.url = url_, .node_id = "a"}};
  PostgresStore b_{{.url = url_, .node_id = "b"}};
  store::postgres::Connection admin_{url_, "operator"};
};

/// Adds one to each user's `unread`, reading them in this order.
Changes count_up(Source& source, const std::vector<std::string>& ids) {
  Changes changes;
  for (const std::string& id : ids) ++changes.users.emplace_back(Changes::OfUser{id, source.user(id)}).record.unread;
  return changes;
}

Want a_query(std::size_t /*index*/) {
  return {Want::Kind::query};
}

TEST_F(SharedStore, NoUpdateIsLostWhateverWasForecastAndInWhateverOrderRowsAreRead) {
  constexpr std::uint64_t rounds = 40;
  const auto work = [](PostgresStore& store, const std::vector<std::string>& order) {
    for (std::uint64_t round = 0; round < rounds; ++round) {
      const Touches forecast{.users = {order.begin(), order.begin() + static_cast<std::ptrdiff_t>(round % 4)}};
      store.transact(forecast, [&](Source& source) { return count_up(source, order); });
    }
  };
  auto other = std::async(std::launch::async, [&] { work(b_, {"z", "y", "x"}); });
  work(a_, {"x", "y", "z"});
  other.get();
  for (const char* id : {"x", "y", "z"}) EXPECT_EQ(a_.user(id).unread, 2 * rounds) << id;
}

TEST_F(SharedStore, ALockOutOfOrderThatIsHeldLeadsToAnotherAttempt) {
  a_.commit({.users = {{"x", User{.unread = 1}}}});
  run("BEGIN");
  run("UPDATE users SET unread = 10 WHERE id = 'x'");
  std::atomic<int> attempts = 0;
  auto batch = std::async(std::launch::async, [&] {
    a_.transact({.users = {"y"}}, [&](Source& source) { return ++attempts, count_up(source, {"y", "x"}); });
  });
  // The second attempt waits for `x` before it takes `y`, and before it decides anything.
  store::postgres::Connection watcher(url_, "watcher");
  EXPECT_TRUE(eventually([&] {
    return watcher.ask<bool>(
        "SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query_start < now() - interval "
        "'0.5 s'");
  }));
  run("INSERT INTO users (id, unread) VALUES ('y', 20)");
  run("COMMIT");
  batch.get();
  EXPECT_EQ(attempts, 2);
  EXPECT_EQ(a_.user("x").unread, 11U);
  EXPECT_EQ(a_.user("y").unread, 21U);
}

TEST_F(SharedStore, RowsThatWereOnlyLockedAreNotKept) {
  a_.transact({.chats = {{"group:none", 2}}, .users = {"nobody", "x"}}, [](Source& source) {
    EXPECT_FALSE(source.chat("group:none"));
    return count_up(source, {"x"});
  });
  EXPECT_EQ(count("users"), 1U);
  EXPECT_EQ(count("chats"), 0U);
}

TEST_F(SharedStore, AReadingSeesOneMoment) {
  a_.read(1, a_query, [&](Source& source, std::size_t) {
    EXPECT_EQ(source.user("x").unread, 0U);
    b_.transact({}, [](Source& other) { return count_up(other, {"x", "y"}); });
    EXPECT_EQ(source.user("y").unread, 0U);
  });
  a_.read(1, a_query, [](Source& source, std::size_t) { EXPECT_EQ(source.user("y").unread, 1U); });
}

TEST_F(SharedStore, QueriesRunOnAllReadersAtOnce) {
  constexpr std::size_t queries = 8;
  std::mutex mutex;
  std::set<Source*> snapshots;
  a_.read(queries, a_query, [&](Source& source, std::size_t) {
    EXPECT_TRUE(eventually([&] {
      const std::lock_guard lock(mutex);
      snapshots.insert(&source);
      return snapshots.size() == PostgresStore::Options().readers;
    }));
  });
}

TEST_F(SharedStore, NodesNeverGiveTheSameNumber) {
  constexpr std::size_t each = 10'000;
  std::set<std::uint64_t> numbers;
  for (std::size_t i = 0; i < each; ++i) numbers.insert({a_.next_number(), b_.next_number()});
  EXPECT_EQ(numbers.size(), 2 * each);
}

/// A primary that waits for a standby which never comes, and shows a row that it has not replicated.
class Unreplicated : public SharedStore {
 protected:
  Unreplicated() {
    require_standby("absent");
    // Commits begin to wait a moment after the setting shows.
    EXPECT_TRUE(eventually([&] { return waits_for_standby([&] { b_.check(); }); }));
    run("SET synchronous_commit = local");
    run("INSERT INTO users (id, unread) VALUES ('x', 7)");
  }
  ~Unreplicated() override { require_standby(""); }

  void require_standby(const std::string& name) {
    run("ALTER SYSTEM SET synchronous_standby_names = '" + name + "'");
    run("SELECT pg_reload_conf()");
  }

  /// Cancels that wait, which must then be a Failure.
  bool waits_for_standby(const std::function<void()>& work) {
    auto outcome = std::async(std::launch::async, work);
    while (outcome.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) {
      run("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
    }
    try {
      outcome.get();
    } catch (const store::Failure& failure) {
      return std::string_view(failure.what()).find("synchronous standby") != std::string_view::npos;
    }
    return false;
  }
};

TEST_F(Unreplicated, AReadingOfItDoesNotReturn) {
  EXPECT_TRUE(waits_for_standby(
      [&] { a_.read(1, a_query, [](Source& source, std::size_t) { EXPECT_EQ(source.user("x").unread, 7U); }); }));
}

TEST_F(Unreplicated, ABatchThatOnlyReadsItDoesNotReturn) {
  EXPECT_TRUE(waits_for_standby([&] { a_.transact({.users = {"x"}}, [](Source&) { return Changes(); }); }));
}

TEST_F(Unreplicated, ANodeDoesNotRecover) {
  EXPECT_TRUE(waits_for_standby([&] { a_.recover(); }));
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Postgres, StoreContract,
                         testing::Values(StoreKind{"postgres", [] { return std::make_unique<DatabaseHome>(); }}),
                         name_of_kind);

}  // namespace bida::test
