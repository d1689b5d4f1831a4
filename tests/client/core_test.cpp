// What the core does beyond the shared exchanges: timers, tokens, signals and bounds.
#include <gtest/gtest.h>

#include <set>

#include "client/rig.hpp"
#include "support/server.hpp"

namespace bida::test {
namespace {

constexpr std::string_view send_to_bob = R"({"type":"send","chat":"user:bob","text":"hi"})";

std::string message_event(int pos, const std::string& text = "hi") {
  const std::string n = std::to_string(pos);
  return R"({"type":"message","at":1,"chat":"user:bob","from":"bob","pos":)" + n + R"(,"seq":)" + n + R"(,"id":"b)" +
         n + R"(","text":")" + text + R"("})";
}

/// A token for alice that expires this long after the rig's present.
std::string token_lasting(const Rig& rig, std::int64_t seconds) {
  return make_token("alice", false, std::chrono::seconds(rig.now().wall_ms / 1000 + seconds - std::time(nullptr)));
}

template <typename T>
std::vector<T> notices_of(const Rig& rig) {
  std::vector<T> found;
  for (const auto& notice : rig.notices) {
    if (const T* value = std::get_if<T>(&notice)) found.push_back(*value);
  }
  return found;
}

TEST(Reconnecting, BacksOffWithJitterUpToThirtySeconds) {
  Rig rig;
  rig.await_attempt();
  std::set<std::int64_t> longest_delays;
  for (std::int64_t ceiling = 250; longest_delays.size() < 5; ceiling = std::min<std::int64_t>(ceiling * 2, 30'000)) {
    rig.cut();
    const std::int64_t announced = rig.core().connection().retry_in.count();
    ASSERT_EQ(rig.await_attempt(), announced);
    ASSERT_GE(announced, ceiling / 2);
    ASSERT_LE(announced, ceiling);
    ASSERT_TRUE(ceiling < 30'000 || longest_delays.insert(announced).second);
  }
}

TEST(Reconnecting, OnlyUsefulWorkResetsTheBackoff) {
  Rig rig;
  for (int i = 0; i < 5; ++i) {
    rig.connect();
    rig.cut();
  }
  EXPECT_GE(rig.await_attempt(), 2000);
  rig.connect();
  rig.push("[" + message_event(1) + "]");
  rig.cut();
  EXPECT_LE(rig.await_attempt(), 250);
}

TEST(Reconnecting, TypingDoesNotHideADeadLink) {
  Rig rig;
  rig.connect();
  rig.server = json_of(R"({"silent":true})");
  for (int second = 0; second < 31; ++second) {
    rig.core().signals().type(rig.now(), "user:bob", true);
    rig.wait(1000);
  }
  EXPECT_FALSE(rig.link_up());
}

TEST(Reconnecting, AMessageThatIsNotTheProtocolEndsTheConnection) {
  Rig rig;
  rig.connect();
  rig.core().on_messages(rig.now(), std::vector<std::string>{"[" + message_event(1) + "]", "<html>"});
  rig.settle();
  EXPECT_FALSE(rig.link_up());
  EXPECT_EQ(rig.accept()["after"]["pos"].integer(), 1U);
}

TEST(Reconnecting, AFullDiskIsGivenAsTheReasonForAnAckTimeout) {
  Rig rig;
  rig.connect();
  rig.disk.failing = true;
  rig.push("[" + message_event(1) + "]");
  rig.push(R"([{"type":"bye","code":"ack_timeout","message":"no ack","retry":true}])");
  EXPECT_EQ(rig.core().connection().reason.code, "storage");
}

TEST(Tokens, AreReplacedOnTheOpenConnectionBeforeTheyExpire) {
  Rig rig;
  rig.token = [&] { return token_lasting(rig, 600); };
  rig.connect();
  rig.wait(500'000);
  EXPECT_EQ(rig.sent("token").size(), 0U);
  rig.wait(90'000);
  EXPECT_EQ(rig.sent("token").size(), 1U);
  EXPECT_TRUE(rig.link_up());
}

TEST(Tokens, AnAppWithNoneIsAskedLessAndLessOften) {
  Rig rig;
  rig.token = [] { return Error{"no_token", "offline"}; };
  rig.wait(60'000);
  EXPECT_GE(rig.tokens_fetched, 7);
  EXPECT_LE(rig.tokens_fetched, 12);
  EXPECT_EQ(rig.core().connection().reason.code, "no_token");
}

TEST(Tokens, AClockThatRunsAheadNeitherSpinsNorDisconnects) {
  Rig rig;
  rig.token = [&] { return token_lasting(rig, -3600); };
  rig.connect();
  rig.wait(60'000);
  EXPECT_TRUE(rig.link_up());
  EXPECT_LE(rig.tokens_fetched, 12);
}

TEST(Tokens, OneForAnotherUserStopsTheClient) {
  Rig rig;
  rig.token = [] { return make_token("mallory"); };
  rig.settle();
  EXPECT_EQ(rig.core().connection().phase, Connection::Phase::stopped);
  EXPECT_EQ(rig.core().connection().reason.code, "wrong_user");
}

TEST(Queueing, ABatchIsOneCommitWithAscendingUuids) {
  Rig rig;
  const int before = rig.disk.commits;
  const auto ids = rig.core().submit(rig.now(), std::vector<Result<std::string>>(5000, std::string(send_to_bob)));
  EXPECT_EQ(rig.disk.commits, before + 1);
  for (std::size_t i = 1; i < ids.size(); ++i) {
    ASSERT_TRUE(protocol::is_uuid_v7(*ids[i])) << *ids[i];
    ASSERT_LT(*ids[i - 1], *ids[i]);
  }
}

TEST(Queueing, StopsAtItsLimitAndGoesOnWhenThereIsRoom) {
  Rig rig({.outbox_limit_bytes = 100});
  rig.connect();
  const std::string id = *rig.write(send_to_bob);
  EXPECT_EQ(rig.write(send_to_bob).error().code, "outbox_full");
  rig.push(R"([{"type":"ok","seq":1,"at":1,"id":")" + id + R"("}])");
  EXPECT_TRUE(rig.write(send_to_bob));
}

TEST(Queueing, KeepsAMebibyteUnansweredAtMost) {
  Rig rig;
  const std::string large = R"({"type":"send","chat":"user:bob","text":")" + std::string(60'000, 'x') + R"("})";
  rig.core().submit(rig.now(), std::vector<Result<std::string>>(30, large));
  rig.connect();
  EXPECT_EQ(rig.writes.size(), 16U);  // The last 64 KiB are kept for overtaking.
  EXPECT_LT(rig.largest_message, 61'000U);
}

TEST(Queueing, AnIdInTheOutboxTakesOnlyTheSameContent) {
  Rig rig;
  EXPECT_TRUE(rig.write(R"({"type":"send","id":"a","chat":"user:bob","text":"hi"})"));
  EXPECT_TRUE(rig.write(R"({"text":"hi","type":"send","id":"a","chat":"user:bob"})"));
  EXPECT_EQ(rig.write(R"({"type":"send","id":"a","chat":"user:bob","text":"ho"})").error().code, "id_conflict");
  EXPECT_EQ(rig.core().ledger().totals().pending, 1U);
}

TEST(Queueing, ASendWhoseEventNeverComesLeavesTheOutbox) {
  Rig rig;
  rig.connect();
  rig.write(R"({"type":"send","id":"a","chat":"group:others","text":"hi"})");
  rig.push(R"([{"type":"ok","id":"a","seq":7,"at":1}])");
  EXPECT_TRUE(rig.store.request("a"));
  rig.wait(21'000);
  EXPECT_FALSE(rig.store.request("a"));
}

TEST(Queueing, AnOkThatCannotBeSavedIsAskedForAgain) {
  Rig rig;
  rig.connect();
  rig.write(R"({"type":"mute","id":"a","chat":"user:bob","on":true})");
  rig.disk.failing = true;
  rig.push(R"([{"type":"ok","id":"a"}])");
  EXPECT_EQ(rig.core().ledger().totals().pending, 1U);
  rig.disk.failing = false;
  rig.connect();
  EXPECT_EQ(rig.writes.size(), 1U);
}

TEST(Queueing, TheAppHearsWhenARequestTurnsUnconfirmed) {
  Rig rig;
  rig.write(send_to_bob);
  rig.core().notices().take_changes();
  rig.wait(9'000);
  EXPECT_FALSE(rig.core().notices().take_changes());
  rig.wait(2'000);
  EXPECT_TRUE(rig.core().notices().take_changes());
}

TEST(Receiving, WithNoHandlerSavesAndAcknowledgesButQueuesNothing) {
  Rig rig({.start_at_oldest = true}, false);
  rig.connect();
  rig.push("[" + message_event(1) + "]");
  EXPECT_EQ(rig.acked, 1U);
  EXPECT_EQ(rig.handled.size(), 0U);

  rig.restart(true);
  EXPECT_EQ(rig.accept()["after"].string(), "oldest");
}

TEST(Receiving, ARunWithNoHandlerKeepsMessagesForTheNextRunWithOne) {
  Rig rig;
  rig.restart(false);
  rig.connect();
  rig.push("[" + message_event(1) + "]");
  EXPECT_EQ(rig.handled.size(), 1U);
}

TEST(Receiving, ARecallRemovesTheNoticeThatHoldsTheText) {
  Rig rig;
  rig.core().report_events();
  rig.connect();
  rig.push("[" + message_event(1, "secret") +
           R"(,{"type":"recalled","pos":2,"chat":"user:bob","seq":1,"from":"bob"}])");
  ASSERT_EQ(notices_of<Event>(rig).size(), 1U);
  EXPECT_EQ(notices_of<Event>(rig).front().type, "recalled");
}

TEST(Receiving, NoticesThatNobodyTakesStayBounded) {
  client::Notices notices;
  notices.add(client::ResetNotice{"expired"});
  for (std::uint64_t pos = 1; pos <= 2000; ++pos) {
    notices.add(Event{.pos = pos, .json = std::string(60'000, 'x')});
    notices.messages_changed("user:" + std::to_string(pos));
  }
  EXPECT_TRUE(std::holds_alternative<client::ResetNotice>(notices.take().value()));
  EXPECT_GT(std::get<Event>(notices.take().value()).pos, 1900U);
  EXPECT_TRUE(notices.take_changes().value().everything);
}

TEST(LiveSignals, TypingIsSentEveryThreeSecondsAtMost) {
  Rig rig;
  rig.connect();
  for (int key = 0; key < 40; ++key) {
    rig.core().signals().type(rig.now(), "user:bob", true);
    rig.wait(100);
  }
  EXPECT_EQ(rig.sent("typing").size(), 2U);
}

TEST(LiveSignals, TypingEndsAfterSixSecondsOrWithAMessage) {
  constexpr std::string_view typing = R"([{"type":"typing","chat":"user:bob","from":"bob","on":true}])";
  Rig rig;
  rig.connect();
  rig.push(typing);
  rig.wait(5'900);
  EXPECT_TRUE(notices_of<Typing>(rig).back().on);
  rig.wait(200);
  EXPECT_FALSE(notices_of<Typing>(rig).back().on);
  rig.push(typing);
  rig.push("[" + message_event(1) + "]");
  EXPECT_EQ(notices_of<Typing>(rig).size(), 4U);
}

TEST(LiveSignals, TheWatchListIsSentAfterEachWelcomeAndOldTypingIsNot) {
  Rig rig;
  EXPECT_EQ(rig.core().signals().watch({"\xFF"}).error().code, "invalid");
  rig.core().signals().watch({"bob"}).value();
  for (int i = 0; i < 2; ++i) {
    rig.core().signals().type(rig.now(), "user:bob", true);
    rig.connect();
    EXPECT_EQ(rig.sent("watch").size(), 1U);
    EXPECT_EQ(rig.sent("typing").size(), 0U);
    rig.cut();
  }
}

}  // namespace
}  // namespace bida::test
