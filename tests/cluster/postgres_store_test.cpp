#include "store/postgres/postgres_store.hpp"

#include <future>
#include <mutex>
#include <set>
#include <thread>

#include "cluster/database.hpp"
#include "store/contract.hpp"
#include "support/process.hpp"

namespace bida::test {
namespace {

using namespace chat;
using store::PostgresStore;
using store::Source;

class DatabaseHome final : public StoreHome {
 public:
  std::unique_ptr<store::Store> open() override {
    return std::make_unique<PostgresStore>(
        PostgresStore::Options{.url = url_, .schema = schema(), .node_id = "a", .readers = 1});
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
  PostgresStore a_{{.url = url_, .schema = schema(), .node_id = "a"}};
  PostgresStore b_{{.url = url_, .schema = schema(), .node_id = "b"}};
  store::postgres::Connection admin_{url_, "operator"};
};

enum class Reading : std::uint8_t { together, one_by_one };

/// Adds one to each user's `unread`, reading them in this order. One by one, a rehearsal learns of only the next.
Commit count_up(Source& source, const std::vector<std::string>& ids, Reading reading = Reading::together) {
  Commit changes;
  for (const std::string& id : ids) {
    User user = read_user(source, id);
    if (reading == Reading::one_by_one && source.has_missed()) break;
    ++user.unread;
    changes.put(user);
  }
  return changes;
}

std::uint64_t unread_of(store::Store& store, const std::string& id) {
  return read_from(store, [&](Source& source) { return read_user(source, id).unread; });
}

TEST_F(SharedStore, NoUpdateIsLostInWhateverOrderRowsAreReadAndHoweverMuchARehearsalLearns) {
  constexpr std::uint64_t rounds = 40;
  const auto work = [](PostgresStore& store, const std::vector<std::string>& order) {
    for (std::uint64_t round = 0; round < rounds; ++round) {
      const Reading reading = round % 3 == 0 ? Reading::together : Reading::one_by_one;
      store.transact([&](Source& source) { return count_up(source, order, reading); });
    }
  };
  auto other = std::async(std::launch::async, [&] { work(b_, {"z", "y", "x"}); });
  work(a_, {"x", "y", "z"});
  other.get();
  for (const char* id : {"x", "y", "z"}) EXPECT_EQ(unread_of(a_, id), 2 * rounds) << id;
}

TEST_F(SharedStore, BatchesThatCrossInChatsAndUsersAllCommit) {
  constexpr std::uint64_t rounds = 40;
  const auto work = [](PostgresStore& store, const std::vector<std::string>& order) {
    for (std::uint64_t round = 0; round < rounds; ++round) {
      store.transact([&](Source& source) {
        Commit changes = count_up(source, order);
        for (const std::string& id : order) {
          const std::string key = "group:" + id;
          Member member = find<Member>(source, key, id).value_or(Member{id});
          ++member.unread;
          changes.put(Chat{key}).put(key, member);
        }
        return changes;
      });
    }
  };
  auto other = std::async(std::launch::async, [&] { work(b_, {"y", "x"}); });
  work(a_, {"x", "y"});
  other.get();
  EXPECT_EQ(count("users WHERE unread = " + std::to_string(2 * rounds)), 2U);
  EXPECT_EQ(count("members WHERE unread = " + std::to_string(2 * rounds)), 2U);
}

/// A batch reads the user `y`, and then a row whose lock comes earlier and is held by the operator.
class HeldLock : public SharedStore {
 protected:
  HeldLock() {
    commit_to(a_, Commit().put(User{.id = "x", .unread = 1}).put(Chat{"group:g"}));
    run("BEGIN");
  }

  /// Once the batch has waited for a while, the operator writes `y` and commits, which it could not if the batch held
  /// that row. This gives the `unread` of `y` in each run that had fetched it.
  std::set<std::uint64_t> seen_by(const store::Store::Decide& rest_of_batch) {
    std::set<std::uint64_t> seen;
    auto batch = std::async(std::launch::async, [&] {
      a_.transact([&](Source& source) {
        const User first = read_user(source, "y");
        if (!source.has_missed()) seen.insert(first.unread);
        return rest_of_batch(source);
      });
    });
    EXPECT_TRUE(eventually(
        [&] { return count("pg_locks WHERE NOT granted AND waitstart < clock_timestamp() - interval '0.5 s'") > 0; }));
    run("INSERT INTO users (id, unread) VALUES ('y', 20)");
    run("COMMIT");
    batch.get();
    return seen;
  }
};

TEST_F(HeldLock, TheUsersThatARehearsalReadsAreLockedInTheOrderOfTheirIds) {
  run("UPDATE users SET unread = 10 WHERE id = 'x'");
  EXPECT_EQ(seen_by([](Source& source) { return count_up(source, {"y", "x"}); }), std::set<std::uint64_t>{20});
  EXPECT_EQ(unread_of(a_, "x"), 11U);
  EXPECT_EQ(unread_of(a_, "y"), 21U);
}

TEST_F(HeldLock, TheChatOfAMemberThatARehearsalReadsIsLockedBeforeAnyUser) {
  run("UPDATE chats SET last_seq = 1");
  const auto rest_of_batch = [](Source& source) {
    find<Member>(source, "group:g", "y");
    return count_up(source, {"y"});
  };
  EXPECT_EQ(seen_by(rest_of_batch), std::set<std::uint64_t>{20});
  EXPECT_EQ(unread_of(a_, "y"), 21U);
}

TEST_F(HeldLock, OneThatIsNeededOutOfOrderLeadsToAnotherAttempt) {
  run("UPDATE users SET unread = 10 WHERE id = 'x'");
  const auto rest_of_batch = [](Source& source) { return count_up(source, {"y", "x"}, Reading::one_by_one); };
  EXPECT_EQ(seen_by(rest_of_batch), (std::set<std::uint64_t>{0, 20}));
  EXPECT_EQ(unread_of(a_, "x"), 11U);
  EXPECT_EQ(unread_of(a_, "y"), 21U);
}

TEST_F(HeldLock, TheMemberOfADirectChatThatARehearsalHasNotAskedForIsStillLockedInOrder) {
  const std::string key = "users:x\ty";
  commit_to(b_, Commit().put(Chat{key}).put(key, Member{"x"}).put(key, Member{"y"}));
  run("UPDATE users SET unread = 10 WHERE id = 'x'");
  const auto rest_of_batch = [&](Source& source) {
    find<Chat>(source, "", key);
    std::vector<std::string> ids;
    for (const Member& member : find_all<Member>(source, {key})) ids.push_back(member.user);
    return count_up(source, ids);
  };
  EXPECT_EQ(seen_by(rest_of_batch), std::set<std::uint64_t>{20});
  EXPECT_EQ(unread_of(a_, "x"), 11U);
}

TEST_F(SharedStore, ABatchThatNamesBothUsersOfItsDirectChatIsRehearsedOnce) {
  const std::string key = "users:x\ty";
  commit_to(a_, Commit().put(Chat{key}).put(key, Member{"x"}).put(key, Member{"y"}));
  int runs = 0;
  a_.transact([&](Source& source) {
    ++runs;
    if (find<Chat>(source, "", key)) find<Member>(source, key, "x");
    return count_up(source, {"x", "y"});
  });
  EXPECT_EQ(runs, 2);
  EXPECT_EQ(unread_of(a_, "y"), 1U);
}

TEST_F(SharedStore, RowsThatWereOnlyLockedAreNotKept) {
  a_.transact([](Source& source) {
    EXPECT_FALSE(find<Chat>(source, "", "group:none"));
    EXPECT_FALSE(find<User>(source, "", "nobody"));
    return count_up(source, {"x"});
  });
  EXPECT_EQ(count("users"), 1U);
  EXPECT_EQ(count("chats"), 0U);
}

TEST_F(SharedStore, ABatchIsDecidedWhileTheLastCommitsAndIsVoidIfThatFails) {
  a_.stage([](Source& source) { return count_up(source, {"first"}); });
  run("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
      "WHERE datname = current_database() AND state = 'idle in transaction'");
  a_.stage([](Source& source) { return count_up(source, {"second"}); });
  EXPECT_FALSE(a_.has_room());
  EXPECT_THROW(a_.sync(), store::Failure);
  EXPECT_THROW(a_.sync(), store::Failure);
  a_.recover();
  EXPECT_EQ(unread_of(a_, "first") + unread_of(a_, "second"), 0U);
}

TEST_F(SharedStore, AReaderThatIsLostFailsOneReadAndIsReplaced) {
  const auto lose_own_session = [&](Source& source) {
    read_user(source, "x");
    if (source.has_missed()) return;
    run("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
        "WHERE datname = current_database() AND state = 'idle in transaction'");
    read_user(source, "y");
  };
  for (std::size_t count = 0; count <= PostgresStore::Options().readers; ++count) {
    EXPECT_THROW(a_.read_once(lose_own_session), store::Failure);
    a_.check();
  }
  a_.transact([](Source& source) { return count_up(source, {"x"}); });
  EXPECT_EQ(unread_of(a_, "x"), 1U);
}

TEST_F(SharedStore, AReadingSeesOneMoment) {
  a_.read_once([&](Source& source) {
    EXPECT_EQ(read_user(source, "x").unread, 0U);
    if (source.has_missed()) return;
    b_.transact([](Source& other) { return count_up(other, {"x", "y"}); });
    EXPECT_EQ(read_user(source, "y").unread, 0U);
  });
  EXPECT_GT(unread_of(a_, "y"), 0U);
}

TEST_F(SharedStore, QueriesRunOnAllReadersAtOnce) {
  std::mutex mutex;
  std::set<Source*> snapshots;
  const auto wait_for_the_others = [&](Source& source) {
    EXPECT_TRUE(eventually([&] {
      const std::lock_guard lock(mutex);
      snapshots.insert(&source);
      return snapshots.size() == PostgresStore::Options().readers;
    }));
  };
  std::vector<std::jthread> threads;
  while (threads.size() < PostgresStore::Options().readers)
    threads.emplace_back([&] { a_.read_once(wait_for_the_others); });
}

TEST_F(SharedStore, ManyBodiesAreReadTogetherWhetherTheyAreConsecutiveLargeOrAbsent) {
  constexpr BodyId last = 400;
  const auto stored = [](BodyId id) -> std::optional<std::string> {
    if (id == 30) return std::nullopt;
    return std::string(id == 50 || id == 302 ? 5000 : 1, 'x') + std::to_string(id);
  };
  Commit changes;
  for (BodyId id = 1; id <= last; ++id) {
    if (stored(id)) changes.insert(Body{id, *stored(id)});
  }
  commit_to(a_, changes);

  std::map<BodyId, std::optional<std::string>> found;
  b_.read_once([&](Source& source) {
    for (BodyId id = last; id > 0; --id) {
      const bool is_wanted = id != 100 && (id < 300 || id % 2 == 0);
      if (is_wanted) found[id] = source.get(Body::table, "", store::ordered(id));
    }
  });
  for (const auto& [id, fields] : found) EXPECT_EQ(fields, stored(id)) << id;
}

TEST_F(SharedStore, NodesNeverGiveTheSameNumber) {
  constexpr std::size_t rounds = 10;
  constexpr std::size_t per_round = 1000;
  std::set<std::uint64_t> numbers;
  const auto take_numbers = [&](Source& source) {
    for (std::size_t i = 0; i < per_round; ++i) numbers.insert(source.next_number());
    return store::Changes();
  };
  for (std::size_t round = 0; round < rounds; ++round) {
    a_.transact(take_numbers);
    b_.transact(take_numbers);
  }
  EXPECT_EQ(numbers.size(), 2 * rounds * per_round);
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
  EXPECT_TRUE(waits_for_standby([&] {
    a_.read_once([](Source& source) { EXPECT_TRUE(read_user(source, "x").unread == 7 || source.has_missed()); });
  }));
}

TEST_F(Unreplicated, ABatchThatOnlyReadsItDoesNotReturn) {
  const auto only_read = [](Source& source) {
    read_user(source, "x");
    return store::Changes();
  };
  EXPECT_TRUE(waits_for_standby([&] { a_.transact(only_read); }));
}

TEST_F(Unreplicated, ANodeDoesNotRecover) {
  EXPECT_TRUE(waits_for_standby([&] { a_.recover(); }));
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Postgres, StoreContract,
                         testing::Values(StoreKind{"postgres", [] { return std::make_unique<DatabaseHome>(); }}),
                         name_of_kind);

}  // namespace bida::test
