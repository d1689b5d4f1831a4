// When an entry leaves the outbox, and what it leaves behind.
#include <gtest/gtest.h>

#include "client/rig.hpp"

namespace bida::test {
namespace {

constexpr std::string_view send_x = R"({"type":"send","id":"x","chat":"user:bob","text":"one","data":{"a":1,"b":2}})";
constexpr std::string_view refusal_of_x = R"([{"type":"error","id":"x","code":"id_conflict","message":"taken"}])";

/// The event of send_x, with these fields changed.
std::string event_of_x(std::string_view changes = "{}") {
  const Json event = json_of(R"({"type":"message","pos":1,"at":1,"chat":"user:bob","seq":1,"from":"alice","id":"x",)"
                             R"("text":"one","data":{"b":2,"a":1}})");
  return merged(event, json_of(changes)).dump();
}

class Settling : public testing::Test {
 protected:
  Settling() { rig.connect(); }

  Rig rig;
};

TEST_F(Settling, AnEventWithTheSameContentStandsForTheOk) {
  rig.write(send_x);
  rig.push("[" + event_of_x() + "]");
  EXPECT_FALSE(rig.store.request("x"));
}

TEST_F(Settling, AnEventThatOnlySharesTheIdLeavesTheVerdictToTheServer) {
  for (const char* other : {R"({"text":"two"})", R"({"data":{"a":1}})", R"({"replyTo":1})", R"({"system":true})",
                            R"({"chat":"user:carol"})", R"({"recalled":true,"text":null,"data":null})"}) {
    Rig device;
    device.connect();
    device.write(send_x);
    device.push("[" + event_of_x(other) + "]");
    device.push(refusal_of_x);
    EXPECT_EQ(device.store.failed_requests(9).size(), 1U) << other;
  }
}

TEST_F(Settling, NoEventSettlesAFailedSend) {
  rig.write(send_x);
  rig.push(refusal_of_x);
  rig.push("[" + event_of_x(R"({"recalled":true})") + "]");
  EXPECT_EQ(rig.store.failed_requests(9).size(), 1U);
}

TEST_F(Settling, NoEventSettlesASendAsAnotherUser) {
  rig.write(merged(json_of(send_x), json_of(R"({"as":"carol"})")).dump());
  rig.push("[" + event_of_x() + "]");
  EXPECT_EQ(rig.core().ledger().totals().pending, 1U);
}

TEST_F(Settling, AnOkStandsWhenTheEventInItsBatchCannotBeApplied) {
  rig.write(send_x);
  rig.push(R"([{"type":"ok","id":"x","seq":2,"at":1},)" + event_of_x(R"({"pos":2,"seq":2})") + "]");
  EXPECT_EQ(rig.store.request("x").value().state, State::sent);
}

TEST_F(Settling, ASentCopyIsNotListedOnceTheChatHasPassedIt) {
  rig.server = json_of(R"({"silent":true})");
  rig.write(send_x);
  rig.push(R"([{"type":"ok","id":"x","seq":1,"at":1}])");
  EXPECT_EQ(client::read_messages(rig.core().ledger(), rig.now(), "user:bob", {.after = 1}).size(), 0U);
  rig.push("[" + event_of_x(R"({"id":"y","seq":2})") + "]");
  const auto listed = client::read_messages(rig.core().ledger(), rig.now(), "user:bob", {});
  ASSERT_EQ(listed.size(), 1U);
  EXPECT_EQ(listed.front().id, "y");
}

TEST_F(Settling, ASentCopyDoesNotWaitForAHeadThatWasRolledBack) {
  rig.write(send_x);
  rig.push(R"([{"type":"ok","id":"x","seq":1,"at":1},{"type":"pong","head":9}])");
  EXPECT_TRUE(rig.store.request("x"));
  rig.cut();
  rig.connect();
  EXPECT_FALSE(rig.store.request("x"));
}

TEST_F(Settling, APongThatOvertakesAWriteDoesNotSettleIt) {
  rig.write(send_x);
  rig.push(R"([{"type":"pong","head":0}])");
  EXPECT_EQ(rig.store.request("x").value().state, State::pending);
  rig.push(R"([{"type":"ok","id":"x","seq":1,"at":1}])");
  EXPECT_EQ(rig.store.request("x").value().state, State::sent);
  EXPECT_TRUE(rig.link_up());
}

TEST_F(Settling, ADiscardedRefusalIsRememberedUntilItsIdIsUsedAgain) {
  rig.write(send_x);
  rig.push(refusal_of_x);
  rig.core().discard("x").value();
  EXPECT_EQ(rig.store.refusal("x").value().code, "id_conflict");
  rig.write(send_x);
  EXPECT_FALSE(rig.store.refusal("x"));
}

TEST(FailedRequests, CountAgainstTheLimitButMakeWayForTheirRetry) {
  Rig rig({.outbox_limit_bytes = 120});
  rig.connect();
  rig.write(send_x);
  rig.push(refusal_of_x);
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(rig.write(R"({"type":"send","id":"y","chat":"user:bob","text":"two"})").error().code, "outbox_full");
    rig.restart();
  }
  EXPECT_TRUE(rig.core().retry(rig.now(), "x"));
  EXPECT_EQ(rig.core().ledger().totals().failed_bytes, 0U);
}

}  // namespace
}  // namespace bida::test
