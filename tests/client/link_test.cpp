// How the connection recovers from what a device or a server does to it, and what the app is told meanwhile.
#include <gtest/gtest.h>

#include "client/rig.hpp"
#include "support/server.hpp"

namespace bida::test {
namespace {

constexpr std::int64_t hour_ms = 3'600'000;
constexpr std::string_view revocation = R"([{"type":"bye","code":"revoked","message":"no","retry":false}])";

class Recovering : public testing::Test {
 protected:
  Recovering() { rig.connect(); }

  bool online() { return rig.core().connection().phase == Connection::Phase::online; }
  void kill_link_silently() { rig.server = json_of(R"({"silent":true})"); }

  void fail_until_the_delay_is_longest() {
    for (rig.cut(); rig.core().connection().retry_in.count() < 15'000; rig.cut()) rig.await_attempt();
  }

  Rig rig;
};

TEST_F(Recovering, AfterALongSuspendItConnectsAgainAtOnce) {
  rig.jump_clock(hour_ms);
  EXPECT_FALSE(online());
  EXPECT_EQ(rig.await_attempt(), 0);
}

TEST_F(Recovering, AfterItsProcessWasFrozenItConnectsAgainAtOnce) {
  kill_link_silently();
  rig.freeze(hour_ms);
  EXPECT_FALSE(online());
  EXPECT_LE(rig.await_attempt(), 250);
}

TEST_F(Recovering, AShortSuspendOrAClockSetBackTestsTheConnection) {
  for (const std::int64_t jump_ms : {std::int64_t{20'000}, -hour_ms}) {
    rig.jump_clock(jump_ms);
    rig.wait(6'000);
    EXPECT_TRUE(online());
    kill_link_silently();
    rig.jump_clock(jump_ms);
    rig.wait(5'000);
    EXPECT_FALSE(online());
    rig.server = json_of("{}");
    rig.connect();
  }
}

TEST_F(Recovering, ANewNetworkTestsTheConnection) {
  kill_link_silently();
  rig.core().on_network_change(rig.now());
  EXPECT_LE(rig.await_attempt(), 5'250);
}

TEST_F(Recovering, WakingOrANewNetworkEndsTheDelay) {
  fail_until_the_delay_is_longest();
  rig.core().on_network_change(rig.now());
  EXPECT_EQ(rig.await_attempt(), 0);
  fail_until_the_delay_is_longest();
  rig.jump_clock(hour_ms);
  EXPECT_EQ(rig.await_attempt(), 0);
}

TEST_F(Recovering, ATokenIsRenewedInTimeThoughTheDeviceHasSlept) {
  const auto expiry = std::chrono::seconds(rig.now().wall_ms / 1000 + 3600 - std::time(nullptr));
  rig.token = [&] { return make_token("alice", false, expiry); };
  rig.restart();
  rig.connect();
  rig.jump_clock(hour_ms - 100'000);
  rig.connect();
  const int fetched = rig.tokens_fetched;
  rig.wait(90'000);
  EXPECT_GT(rig.tokens_fetched, fetched);
}

TEST_F(Recovering, AWriteTurnsUnconfirmedThoughTheClockWasSetBack) {
  rig.write(R"({"type":"send","chat":"user:bob","text":"hi"})");
  rig.jump_clock(-hour_ms);
  rig.wait(11'000);
  EXPECT_EQ(rig.messages("user:bob").at(0).state, State::unconfirmed);
}

TEST_F(Recovering, ItIsNotOnlineWhileItCannotSaveWhatArrives) {
  rig.disk.failing = true;
  rig.push("[" + message_at(1, "user:bob", 1) + "]");
  EXPECT_EQ(rig.core().connection().reason.code, "storage");
  EXPECT_FALSE(online());
  rig.cut();
  rig.connect(R"({"head":1})");
  EXPECT_FALSE(online());
  rig.disk.failing = false;
  rig.push("[" + message_at(1, "user:bob", 1) + "]");
  EXPECT_TRUE(online());
}

TEST_F(Recovering, TooManyConnectionsMeansALongWaitHoweverWellTheConnectionWorked) {
  for (std::uint64_t pos = 1; pos <= 3; ++pos, rig.connect()) {
    rig.wait(60'000);
    rig.push("[" + message_at(pos, "user:bob", pos) + R"(,{"type":"bye","code":"too_many_connections","retry":true}])");
    EXPECT_GE(rig.await_attempt(), 15'000);
  }
}

TEST_F(Recovering, ARevokedTokenIsReplacedOnceForEachRevocation) {
  rig.write(R"({"type":"send","chat":"user:bob","text":"kept"})");
  for (const std::string token : {"t2", "t3"}) {
    rig.token = [token] { return Result<std::string>(token); };
    rig.push(revocation);
    const Json hello = rig.accept();
    EXPECT_EQ(hello["token"].string(), token);
    if (token == "t2") rig.welcome(hello);
  }
  rig.push(revocation);
  EXPECT_EQ(rig.core().connection().phase, Connection::Phase::stopped);
  EXPECT_EQ(rig.core().connection().reason.code, "revoked");
  EXPECT_EQ(rig.messages("user:bob").size(), 1U);
}

TEST_F(Recovering, AFollowedChatThatWasRefusedIsAskedForOnTheNextConnection) {
  kill_link_silently();
  rig.core().loader().follow("group:g", true).value();
  rig.settle();
  rig.push(R"([{"type":"error","code":"not_found","id":)" + rig.sent("history").at(0)["id"].dump() + "}]");
  EXPECT_EQ(rig.sent("history").size(), 1U);
  rig.cut();
  rig.connect();
  EXPECT_EQ(rig.sent("history").size(), 1U);
}

TEST_F(Recovering, ADamagedChatOrListKeepsNoOtherChatFromLoading) {
  rig.cut();
  rig.server = json_of(R"({"damaged":["chats ","chats user:a"],"chats":[{"chat":"user:a"},{"chat":"user:b"}]})");
  rig.connect(R"({"reset":"expired"})");
  rig.push("[" + message_at(1, "user:a", 1) + "]");
  rig.push("[" + message_at(2, "user:b", 1) + "]");
  EXPECT_EQ(rig.store.stale_chats(9), std::vector<std::string>{"user:a"});
  EXPECT_EQ(rig.sent("chats").size(), 3U);

  rig.cut();
  rig.server = merged(rig.server, json_of(R"({"damaged":[]})"));
  rig.connect();
  EXPECT_EQ(rig.store.stale_chats(9).size(), 0U);
}

TEST(Claims, TakeAFractionalExpiryAndNameABadSubject) {
  // {"sub":42,"exp":1.5e3,"role":"admin"} and {"sub":9007199254740993}
  const client::Claims claims = *client::read_claims("e30.eyJzdWIiOjQyLCJleHAiOjEuNWUzLCJyb2xlIjoiYWRtaW4ifQ.x");
  EXPECT_EQ(claims.user, "42");
  EXPECT_EQ(claims.expires_ms, 1'500'000);
  EXPECT_TRUE(claims.admin);
  EXPECT_NE(client::read_claims("e30.eyJzdWIiOjkwMDcxOTkyNTQ3NDA5OTN9.x").error().message.find("2^53"),
            std::string::npos);
}

}  // namespace
}  // namespace bida::test
