// What goes on while the server holds a write back.
#include <gtest/gtest.h>

#include "client/rig.hpp"

namespace bida::test {
namespace {

class Overtaking : public testing::Test {
 protected:
  Overtaking() { rig.connect(); }

  void send(const std::string& id) { rig.write(R"({"type":"send","chat":"user:bob","text":"hi","id":")" + id + "\"}"); }
  void block(const std::string& id) { rig.write(R"({"type":"block","user":"eve","on":true,"id":")" + id + "\"}"); }
  void answer(std::string_view id) { rig.push(R"([{"type":"ok","head":0,"id":")" + std::string(id) + "\"}]"); }
  Connection::Phase phase() { return rig.core().connection().phase; }

  Rig rig;
};

TEST_F(Overtaking, TheOldestOvertakingRequestMayBeAnsweredFirstAndNoOther) {
  send("held");
  for (const char* id : {"b1", "b2", "b3"}) block(id);
  answer("b1");
  EXPECT_EQ(rig.core().ledger().totals().pending, 3U);
  EXPECT_TRUE(rig.link_up());
  answer("b3");
  EXPECT_FALSE(rig.link_up());
}

TEST_F(Overtaking, AQuerysAnswerIsNeverTakenForThatOfAWriteWithItsId) {
  for (int number = 1; number <= 9; ++number) send("q" + std::to_string(number));
  const client::Ticket ticket = rig.core().loader().load_blocks();
  rig.settle();
  answer(rig.sent("blocks").back()["id"].string());
  EXPECT_TRUE(rig.core().loader().result(ticket));
  EXPECT_EQ(rig.core().ledger().totals().pending, 9U);
}

TEST_F(Overtaking, RoomIsKeptForItBehindAFullWindowAndTheRestFollowsInOrder) {
  for (int number = 0; number < 300; ++number) send(std::to_string(number));
  block("b");
  send("300");
  rig.core().loader().follow("user:bob", true).value();
  rig.wait(1'000);
  EXPECT_EQ(rig.writes.size(), 240U);
  EXPECT_EQ(rig.sent("history").size(), 1U);
  rig.wait(1'000);
  ASSERT_EQ(rig.writes.size(), 241U);
  EXPECT_EQ(rig.writes.back()["id"].string(), "b");

  for (int number = 0; number < 100; ++number) answer(std::to_string(number));
  ASSERT_EQ(rig.writes.size(), 302U);
  for (std::size_t index = 241; index < 302; ++index) {
    EXPECT_EQ(rig.writes[index]["id"].string(), std::to_string(index - 1));
  }
}

TEST_F(Overtaking, NothingLeavesTheOutboxOutOfOrderOnALinkThatIsMerelySilent) {
  rig.server = json_of(R"({"silent":true})");
  for (int number = 0; number < 300; ++number) send(std::to_string(number));
  block("b");
  rig.wait(10'000);
  EXPECT_EQ(rig.writes.size(), 240U);
  EXPECT_EQ(rig.core().connection().reason.code, "timeout");
}

TEST_F(Overtaking, TheAppStaysOnlineWhileAHeldWriteIsSentAgainAndAgain) {
  send("held");
  rig.notices.clear();
  for (std::uint64_t pos = 1; pos <= 5; ++pos) {
    while (rig.link_up()) rig.wait(100);
    EXPECT_EQ(rig.await_attempt(), 0);
    rig.connect();
    rig.push("[" + message_at(pos, "user:bob", pos) + "]");
    EXPECT_EQ(rig.acked, pos);
    EXPECT_EQ(rig.writes.size(), 1U);
  }
  for (const client::Notice& notice : rig.notices) EXPECT_FALSE(std::holds_alternative<Connection>(notice));
}

TEST_F(Overtaking, TheAppIsToldIfTheNewConnectionDoesNotCome) {
  send("held");
  rig.wait(14'999);
  EXPECT_EQ(phase(), Connection::Phase::online);
  rig.wait(1);
  EXPECT_EQ(phase(), Connection::Phase::waiting);
}

}  // namespace
}  // namespace bida::test
