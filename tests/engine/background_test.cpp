#include <gtest/gtest.h>

#include "engine/manual_driver.hpp"
#include "store/local/journal_store.hpp"
#include "store/memory_disk.hpp"

namespace bida::test {
namespace {

using namespace std::chrono_literals;

constexpr model::Instant start(1h);

TEST(GatheredAcks, EachUserFallsDueAfterTheirOwnFirstAcknowledgement) {
  engine::GatheredAcks acks({400ms, 1s, 1ms});
  acks.add("zoe", 5, start);
  acks.add("max", 1, start);
  acks.add("al", 2, start + 100ms);
  acks.add("zoe", 9, start + 300ms);
  acks.add("zoe", 7, start + 301ms);
  const auto take_first = [&] {
    const auto [user, pos, due] = acks.line().front();
    acks.drop_first();
    return user + " " + std::to_string(pos) + " after " + std::to_string((due - start) / 1ms);
  };
  EXPECT_EQ(take_first(), "zoe 9 after 400");
  acks.add("zoe", 10, start + 410ms);
  EXPECT_EQ(take_first(), "max 1 after 401");
  EXPECT_EQ(take_first(), "al 2 after 500");
  EXPECT_EQ(take_first(), "zoe 10 after 810");
  EXPECT_TRUE(acks.empty());
}

TEST(GatheredAcks, ACrowdIsSpreadOutButWaitsNoLongerThanItsBound) {
  engine::GatheredAcks acks({400ms, 1s, 1ms});
  for (int user = 0; user < 2000; ++user) acks.add(std::to_string(user), 1, start);
  EXPECT_EQ(acks.line()[300].due, start + 700ms);
  EXPECT_EQ(acks.line().back().due, start + 1s);
}

TEST(Purge, OneThatFailsEndsNoConnectionAndWaitsForTheNextSweep) {
  MemoryDisk disk;
  store::JournalStore store(disk, {"0123456789abcdef"});
  const chat::BodyId body = store.next_number();
  for (const auto op : {store::Change::Op::insert, store::Change::Op::put}) {
    store::Changes changes;
    add_change(changes, op, "", chat::Body{body, op == store::Change::Op::insert ? "secret" : "gone"});
    store.commit(changes);
  }
  ManualDriver driver;
  engine::Engine engine(store, nullptr, driver, {});
  model::Instant now = start;
  const auto purges_within = [&](std::chrono::seconds time) {
    for (const model::Instant end = now + time; now < end; now += 1s) {
      driver.step(engine, {now, 1});
      EXPECT_EQ(engine.trouble(), std::nullopt);
    }
    return std::exchange(disk.purges, 0);
  };

  disk.purges_fail = true;
  EXPECT_EQ(purges_within(10min), 1);
  disk.purges_fail = false;
  EXPECT_EQ(purges_within(20min), 1);
  EXPECT_FALSE(store.purge_erased());
}

}  // namespace
}  // namespace bida::test
