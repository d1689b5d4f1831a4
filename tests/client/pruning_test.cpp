// Which messages the local copy keeps when it is over its limit.
#include <gtest/gtest.h>

#include "client/rig.hpp"

namespace bida::test {
namespace {

/// The first and the last seq held.
using Span = std::pair<std::uint64_t, std::uint64_t>;

class Pruning : public testing::Test {
 protected:
  Pruning() {
    rig.server = json_of(R"({"chats":[{"chat":"user:a"},{"chat":"user:b"},{"chat":"user:c"}]})");
    rig.connect();
  }

  void receive(const std::string& chat, int count) {
    protocol::ArrayWriter events;
    for (int i = 0; i < count; ++i) {
      const std::string event = message_at(++pos_, chat, histories_[chat].count() + 1);
      events.add(event);
      histories_[chat].add(event);
    }
    rig.push(events.take());
    protocol::ObjectWriter histories;
    for (auto [name, history] : histories_) histories.json(name, history.take());
    rig.server = merged(rig.server, json_of(protocol::ObjectWriter().json("history", histories.take()).take()));
  }

  Span held(const std::string& chat) {
    const std::vector<std::string> messages = rig.store.messages(chat, {.limit = protocol::max_integer});
    const std::uint64_t first = rig.store.oldest_seq(chat);
    EXPECT_EQ(first + messages.size() - 1, histories_[chat].count()) << "the run is broken";
    return {first, first + messages.size() - 1};
  }

  void load_older(const std::string& chat, std::size_t limit) {
    rig.core().loader().load_older(chat, limit);
    rig.settle();
  }

  Rig rig{{.max_stored_messages = 90}};

 private:
  std::uint64_t pos_ = 0;
  std::map<std::string, protocol::ArrayWriter> histories_;
};

TEST_F(Pruning, TakesTheOldestOfTheLeastUsedChatAndLeavesItsLast) {
  receive("user:a", 40);
  receive("user:b", 40);
  receive("user:a", 1);
  receive("user:c", 20);
  EXPECT_EQ(held("user:a"), Span(1, 41));
  EXPECT_EQ(held("user:b"), Span(12, 40));
  receive("user:c", 40);
  EXPECT_EQ(held("user:b"), Span(40, 40));
  EXPECT_EQ(held("user:a"), Span(13, 41));
  EXPECT_EQ(held("user:c"), Span(1, 60));
  EXPECT_EQ(rig.store.unread_total(), 141U);
}

TEST_F(Pruning, TakesFromAFollowedChatLastAndLeavesItAPage) {
  rig.core().loader().follow("user:a", true).value();
  receive("user:a", 80);
  receive("user:b", 80);
  EXPECT_EQ(held("user:a"), Span(1, 80));
  receive("user:a", 80);
  EXPECT_EQ(held("user:a"), Span(72, 160));

  rig.restart({.max_stored_messages = 0});
  rig.core().loader().follow("user:a", true).value();
  rig.settle();
  EXPECT_EQ(held("user:a"), Span(111, 160));
}

TEST_F(Pruning, LetsAChatLongerThanTheLimitBeLoadedWholeForAWhile) {
  receive("user:a", 300);
  for (int page = 0; page < 3; ++page) {
    load_older("user:a", 70);
    rig.wait(500'000);
  }
  EXPECT_EQ(held("user:a"), Span(1, 300));
  rig.wait(200'000);
  EXPECT_EQ(held("user:a"), Span(211, 300));
}

TEST_F(Pruning, KeepsALoadedPageThoughTheChatsLastMessagesAloneAreOverTheLimit) {
  rig.restart({.max_stored_messages = 1});
  rig.connect();
  for (const char* chat : {"user:a", "user:b", "user:c"}) receive(chat, 10);
  load_older("user:a", 2);
  EXPECT_EQ(held("user:a"), Span(8, 10));
}

TEST_F(Pruning, NeverTakesFromTheOutboxOrTheHandlersQueue) {
  rig.handler_works = false;
  rig.core().submit(
      rig.now(), std::vector<Result<std::string>>(200, std::string(R"({"type":"send","chat":"user:a","text":"x"})")));
  receive("user:a", 200);
  EXPECT_EQ(held("user:a"), Span(111, 200));
  EXPECT_EQ(rig.store.outbox_totals().pending, 200U);
  EXPECT_EQ(rig.store.queued(1000, protocol::mib).size(), 200U);
}

TEST_F(Pruning, ReachesALowerLimitInShortStepsOnceTheDiskAllows) {
  rig.restart({.max_stored_messages = 10'000});
  rig.connect();
  receive("user:a", 5000);
  rig.restart({.max_stored_messages = 10});
  rig.disk.failing = true;
  rig.wait(1000);
  rig.disk.failing = false;
  const int commits = rig.disk.commits;
  rig.wait(10'000);
  EXPECT_EQ(held("user:a"), Span(4991, 5000));
  EXPECT_EQ(rig.disk.commits - commits, 3);
}

}  // namespace
}  // namespace bida::test
