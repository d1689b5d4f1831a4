// Work at ten times the size, counted in the instructions that SQLite runs and the queries that are sent.
#include <gtest/gtest.h>

#include "client/rig.hpp"
#include "client/work_meter.hpp"

namespace bida::test {
namespace {

constexpr std::uint64_t events_per_push = 250;

using EventAt = std::function<std::string(std::uint64_t pos)>;

/// Pushes the events, and after each array reads what a screen shows.
void push_events(Rig& rig, std::uint64_t first_pos, std::uint64_t last_pos, const EventAt& event_at) {
  for (std::uint64_t pos = first_pos; pos <= last_pos;) {
    protocol::ArrayWriter events;
    while (pos <= last_pos && events.count() < events_per_push) events.add(event_at(pos++));
    rig.push(events.take());
    rig.store.unread_total();
    client::read_chats(rig.core().ledger(), 20, 0);
    client::read_messages(rig.core().ledger(), rig.now(), "user:0", {});
  }
}

std::string chat_number(std::uint64_t number) {
  return "user:" + std::to_string(number);
}

/// The entries for the chats from `first` to `last`, newest first, as the `chats` of a Rig's server.
Json server_with_chats(std::uint64_t first, std::uint64_t last, std::uint64_t head) {
  protocol::ArrayWriter chats;
  for (std::uint64_t number = last; number >= first; --number) {
    chats.add(protocol::ObjectWriter().string("chat", chat_number(number)).integer("lastPos", number).take());
  }
  return json_of(
      protocol::ObjectWriter().json("chats", chats.take()).integer("head", head).integer("pageItems", 100).take());
}

class Scaling : public testing::Test {
 protected:
  /// Runs `scenario` at a size and at ten times that.
  void expect_linear(std::uint64_t size, const std::function<void(Rig&, std::uint64_t)>& scenario) {
    std::vector<std::int64_t> work;
    for (const std::uint64_t scaled : {size, 10 * size}) {
      Rig rig({.max_stored_messages = scaled / 2});
      rig.connect();
      WorkMeter::take();
      scenario(rig, scaled);
      work.push_back(WorkMeter::take());
    }
    std::cout << "SQLite instructions: " << work[0] << ", then " << work[1] << '\n';
    EXPECT_GT(work[1], 5 * work[0]);
    EXPECT_LT(work[1], 12 * work[0]);
  }

  WorkMeter meter;
};

TEST_F(Scaling, CatchingUpOnAFollowedChatIsLinear) {
  expect_linear(2'000, [](Rig& rig, std::uint64_t size) {
    rig.server = server_with_chats(1, 0, size + 1);
    rig.core().loader().follow("user:0", true).value();
    push_events(rig, 1, size, [](std::uint64_t pos) { return message_at(pos, "user:0", pos); });
    EXPECT_EQ(rig.handled.size(), size);
  });
}

TEST_F(Scaling, RecallsBehindAStoppedHandlerAreLinear) {
  expect_linear(500, [](Rig& rig, std::uint64_t size) {
    rig.server = json_of(R"({"silent":true})");
    rig.handler_works = false;
    push_events(rig, 1, 2 * size, [&](std::uint64_t pos) {
      return pos <= size ? message_at(pos, "user:0", pos)
                         : message_at(pos, "user:0", pos - size, R"({"type":"recalled"})");
    });
  });
}

TEST_F(Scaling, ManyEditsOfOneMessageInTheOutboxAreLinear) {
  expect_linear(50, [](Rig& rig, std::uint64_t size) {
    const std::string edit = R"({"type":"edit","chat":"user:0","seq":1,"text":"x"})";
    rig.core().submit(rig.now(), std::vector<Result<std::string>>(size, edit));
    rig.settle();
    for (std::uint64_t rev = 1; rev <= size; ++rev) {
      ASSERT_EQ(rig.writes.back()["baseRev"].integer(), rev - 1);
      rig.push("[" +
               protocol::ObjectWriter("ok").json("id", rig.writes.back()["id"].dump()).integer("rev", rev).take() +
               "]");
    }
  });
}

TEST_F(Scaling, EmptyingTheOutboxIsLinearWhateverHasFailed) {
  expect_linear(500, [](Rig& rig, std::uint64_t size) {
    const std::string send = R"({"type":"send","chat":"user:0","text":"x"})";
    rig.core().submit(rig.now(), std::vector<Result<std::string>>(size, send));
    for (rig.settle(); !rig.writes.empty();) {
      protocol::ArrayWriter answers;
      for (const Json& write : std::exchange(rig.writes, {})) {
        answers.add(protocol::ObjectWriter("error").json("id", write["id"].dump()).string("code", "forbidden").take());
      }
      rig.push(answers.take());
    }
    EXPECT_EQ(rig.core().ledger().totals().failed, size);
  });
}

/// The messages of user:0 from 1 to `count`, as the `history` of a Rig's server.
Json server_with_history(std::uint64_t count) {
  protocol::ArrayWriter messages;
  for (std::uint64_t seq = 1; seq <= count; ++seq) messages.add(message_at(seq, "user:0", seq));
  return json_of(R"({"chats":[{"chat":"user:0"}],"history":{"user:0":)" + messages.take() + "}}");
}

TEST_F(Scaling, LoadingAWholeChatIsLinear) {
  expect_linear(300, [](Rig& rig, std::uint64_t size) {
    rig.server = server_with_history(size);
    for (std::uint64_t loaded = 0; loaded < size; loaded += 100) {
      rig.core().loader().load_older("user:0", 100);
      rig.settle();
    }
    EXPECT_EQ(rig.store.oldest_seq("user:0"), 1U);
  });
}

TEST_F(Scaling, AskingAboutTheHandlersQueueAfterAResetIsLinear) {
  expect_linear(300, [](Rig& rig, std::uint64_t size) {
    rig.server = server_with_history(size);
    rig.handler_works = false;
    push_events(rig, 1, size, [](std::uint64_t pos) { return message_at(pos, "user:0", pos); });
    rig.cut();
    rig.handler_works = true;
    rig.connect(R"({"reset":"expired"})");
    EXPECT_EQ(rig.handled.size(), size);
  });
}

TEST_F(Scaling, NewChatsAreLoadedByThePage) {
  expect_linear(300, [](Rig& rig, std::uint64_t size) {
    rig.server = server_with_chats(1, size, size);
    push_events(rig, 1, size, [](std::uint64_t pos) { return message_at(pos, chat_number(pos), 1); });
    EXPECT_EQ(rig.store.stale_chats(1).size(), 0U);
    EXPECT_LT(rig.sent("chats").size(), 20 + size / 40);
  });
}

TEST_F(Scaling, AFewStaleChatsAtTheEndOfALongListDoNotCostTheWholeList) {
  Rig rig;
  rig.server = server_with_chats(1, 2000, 0);
  rig.connect();
  const std::size_t for_the_list = rig.sent("chats").size();
  push_events(rig, 1, 20, [](std::uint64_t pos) {
    return protocol::ObjectWriter("invalidated").integer("pos", pos).string("chat", chat_number(pos)).take();
  });
  EXPECT_EQ(rig.store.stale_chats(1).size(), 0U);
  EXPECT_LE(rig.sent("chats").size() - for_the_list, 25U);
}

}  // namespace
}  // namespace bida::test
