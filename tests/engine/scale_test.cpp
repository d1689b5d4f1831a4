// Ten times the data may cost each background job about ten times the work, counted in rows read from the tables.

#include "engine/rig.hpp"

namespace bida::test {
namespace {

using namespace std::chrono_literals;

class TenTimesTheSize : public EngineRig {
 protected:
  using Stage = std::function<void(const std::string& name, int size)>;

  /// `prepare` and `job` get a name that is not in use yet.
  void expect_linear(int size, const Stage& prepare, const Stage& job) {
    const auto rows_read = [&](const std::string& name, int items) {
      prepare(name, items);
      run();
      restart();
      run();
      const std::uint64_t before = disk_.rows_read;
      job(name, items);
      return disk_.rows_read - before;
    };
    const std::uint64_t small = rows_read("small", size);
    const std::uint64_t large = rows_read("large", 10 * size);
    EXPECT_GE(small, static_cast<std::uint64_t>(size));
    EXPECT_LE(large, 13 * small);
  }

  /// `name` writes to `count` users, whose names start with it.
  void write_to_many(const std::string& name, int count) {
    const auto sender = open(name);
    for (int peer = 0; peer < count; ++peer) send(sender, "user:" + name + std::to_string(peer), "hello");
  }

  const Stage many_chats_ = [this](const std::string& name, int size) { write_to_many(name, size); };
};

TEST_F(TenTimesTheSize, DeletingAUserWithManyChats) {
  expect_linear(640, many_chats_, [&](const std::string& name, int /*size*/) {
    ask(open("admin"), "user.delete", "'user':'" + name + "'");
    run();
    EXPECT_FALSE(stored_user(name).deleting);
  });
}

TEST_F(TenTimesTheSize, DeletingManyUsersAcrossARestart) {
  expect_linear(100, many_chats_, [&](const std::string& name, int size) {
    const auto admin = open("admin");
    for (int peer = 0; peer < size; ++peer) ask(admin, "user.delete", "'user':'" + name + std::to_string(peer) + "'");
    run_until_answered(admin, static_cast<std::size_t>(size));
    restart();
    run();
    EXPECT_TRUE(chat::find_all<chat::Deletion>(store_, {}).empty());
    EXPECT_TRUE(chat::find_all<chat::Link>(store_, {name}).empty());
  });
}

TEST_F(TenTimesTheSize, ARetentionSweep) {
  expect_linear(1000, many_chats_, [&](const std::string& name, int size) {
    pass(std::chrono::days(31));
    EXPECT_EQ(stored_user(name).floor.pos, static_cast<std::uint64_t>(size));
    EXPECT_EQ(stored_user(name + "9").floor.pos, 1U);
  });
}

TEST_F(TenTimesTheSize, Receipts) {
  expect_linear(300, many_chats_, [&](const std::string& name, int size) {
    for (int peer = 0; peer < size; ++peer) handle({open(name + std::to_string(peer)), protocol::Ack{1}});
    run();
    pass(2s);
    EXPECT_EQ(stored_user(name).head.pos, 2 * static_cast<std::uint64_t>(size));
  });
}

TEST_F(TenTimesTheSize, EmptyingAQueueOfWebhooks) {
  const std::string fresh = owner_of(chat::HookQueue::fresh);
  const Stage queue = [&](const std::string& /*name*/, int size) {
    store::Changes changes;
    for (int hook = 0; hook < size; ++hook) add_change(changes, store::Change::Op::insert, fresh, chat::Hook());
    store_.commit(changes);
  };
  expect_linear(1000, queue, [&](const std::string& /*name*/, int /*size*/) {
    while (webhooks_waiting() > 0) {
      store::Changes changes;
      for (const chat::Hook& hook : chat::find_all<chat::Hook>(store_, {.owner = fresh, .limit = 10})) {
        add_change(changes, store::Change::Op::erase, fresh, hook);
      }
      store_.commit(changes);
    }
  });
}

TEST_F(TenTimesTheSize, APageAroundAMessageReadsNoMore) {
  const auto rows_read_by_page = [&](const std::string& name, int messages) {
    const auto sender = open(name);
    for (int count = 0; count < messages; ++count) send(sender, "user:reader", "hello");
    run();
    restart();
    const auto reader = open("reader");
    run();
    const std::uint64_t before = disk_.rows_read;
    ask(reader, "history", "'chat':'user:" + name + "','around':" + std::to_string(messages / 2));
    run();
    EXPECT_EQ(protocol::Json::parse(told_[reader].answers.at(0)).value()["messages"].items().size(), 50U);
    return disk_.rows_read - before;
  };
  const std::uint64_t small = rows_read_by_page("small", 500);
  EXPECT_GT(small, 0U);
  EXPECT_LE(rows_read_by_page("large", 5000), 2 * small);
}

TEST_F(TenTimesTheSize, AStartReadsNoMore) {
  const auto rows_read_by_start = [&](const std::string& name, int chats) {
    write_to_many(name, chats);
    run();
    restart();
    const std::uint64_t before = disk_.rows_read;
    store_.recover();
    return disk_.rows_read - before;
  };
  const std::uint64_t small = rows_read_by_start("small", 100);
  EXPECT_EQ(rows_read_by_start("large", 1000), small);
}

}  // namespace
}  // namespace bida::test
