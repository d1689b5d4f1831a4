// Each step of a message's way fails in turn, and the message still arrives once.
#include <atomic>
#include <memory>

#include "client/live.hpp"

namespace bida::test {
namespace {

using Counter = std::shared_ptr<std::atomic<int>>;

/// Passes on that many copies of each message that mentions `part`, and counts those messages.
Counter tamper(Proxy& proxy, Proxy::Way way, const std::string& part, int copies) {
  auto seen = std::make_shared<std::atomic<int>>(0);
  proxy.filter([=](Proxy::Way going, std::string_view text) {
    if (going != way || !mentions(text, part)) return 1;
    ++*seen;
    return copies;
  });
  return seen;
}

class Failing : public Live {
 protected:
  Failing() : Live({"--ack-timeout", "1s"}) {
    alice.go_online();
    bob.go_online();
  }

  static constexpr const char* message_event = R"("type":"message")";
};

TEST_F(Failing, ARequestThatNeverArrivesIsSentAgainAfterARestart) {
  const Counter lost = tamper(alice.proxy, Proxy::Way::up, R"("type":"send")", 0);
  alice.send("user:bob", numbered(1, 3));
  ASSERT_TRUE(eventually([&] { return *lost > 0; }));
  alice.reopen();
  alice.proxy.filter({});
  expect_once(numbered(1, 3));
}

TEST_F(Failing, WhatTheServerCannotStoreStaysUnconfirmedUntilItCan) {
  std::string id;
  {
    const FullDisk full(server.pid());
    id = *alice->send("user:bob", {.text = "1"});
    ASSERT_TRUE(eventually([&] { return alice->messages("user:bob")->at(0).state != State::pending; }));
    EXPECT_EQ(alice->messages("user:bob")->at(0).state, State::unconfirmed);
    EXPECT_EQ(bob.handled.all(), Texts());
  }
  stop_server(SIGKILL);
  start_server();
  EXPECT_EQ(*alice->retry(id), id);
  expect_once({"1"});
}

TEST_F(Failing, ARepeatAfterALostOkMakesNoSecondMessage) {
  alice.proxy.filter([](Proxy::Way way, std::string_view) { return way == Proxy::Way::up ? 1 : 0; });
  alice.send("user:bob", {"1"});
  // The send may be settled by its event before it is repeated. Only an `ok` settles an edit.
  alice->edit("user:bob", 1, {.text = "1", .data = "{}"}).value();
  ASSERT_TRUE(
      eventually([&] { return !bob->messages("user:alice")->empty() && bob.history("user:alice")[0].rev == 1; }));
  alice.reopen();
  const Counter duplicates = tamper(alice.proxy, Proxy::Way::down, R"("duplicate":true)", 1);
  expect_once({"1"});
  EXPECT_GE(*duplicates, 1);
  EXPECT_EQ(bob.history("user:alice").at(0).rev, 1U);
}

TEST_F(Failing, ALostPushIsRepeatedOnTheSameConnection) {
  const int connections = bob.proxy.connections();
  bob.proxy.filter([lost = false](Proxy::Way, std::string_view text) mutable {
    return mentions(text, message_event) && !std::exchange(lost, true) ? 0 : 1;
  });
  for (const std::string& text : numbered(1, 3)) alice.deliver("user:bob", {text});
  expect_once(numbered(1, 3));
  EXPECT_EQ(bob.proxy.connections(), connections);
}

TEST_F(Failing, APushThatDiesWithTheServerComesAfterTheReconnect) {
  tamper(bob.proxy, Proxy::Way::down, message_event, 0);
  alice.deliver("user:bob", numbered(1, 5));
  stop_server(SIGKILL);
  EXPECT_EQ(bob.handled.all(), Texts());
  bob.proxy.filter({});
  alice.send("user:bob", numbered(6, 10));
  start_server();
  expect_once(numbered(1, 10));
}

TEST_F(Failing, WhatTheDeviceCannotSaveIsNotAcknowledgedAndComesAgain) {
  tamper(bob.proxy, Proxy::Way::down, message_event, 0);
  alice.deliver("user:bob", numbered(1, 3));
  const auto pushes = std::make_shared<std::atomic<int>>(0);
  const auto acks = std::make_shared<std::atomic<int>>(0);
  std::string refusal;
  int acks_while_full = 0;
  {
    const FullDisk full;  // Nothing is asserted in here, since the test's own output may be a file.
    bob.proxy.filter([=](Proxy::Way, std::string_view text) {
      if (mentions(text, R"("text":"1")")) ++*pushes;
      if (mentions(text, R"("type":"ack")")) ++*acks;
      return 1;
    });
    refusal = bob->send("user:alice", {.text = "no room"}).error().code;
    acks_while_full = eventually([&] { return *pushes >= 2; }) ? acks->load() : -1;
  }
  EXPECT_EQ(refusal, "storage");
  EXPECT_EQ(acks_while_full, 0);
  expect_once(numbered(1, 3));
}

TEST_F(Failing, APushThatArrivesTwiceIsShownOnce) {
  const Counter doubled = tamper(bob.proxy, Proxy::Way::down, message_event, 2);
  for (const std::string& text : numbered(1, 5)) alice.deliver("user:bob", {text});
  expect_once(numbered(1, 5));
  EXPECT_GE(*doubled, 1);
  EXPECT_EQ(*bob->unread(), 5U);
}

TEST_F(Failing, AHandlerThatThrowsGetsThatMessageAgain) {
  bob.reopen();
  alice.deliver("user:bob", numbered(1, 3));
  bob->on_message([&](const Message& message) {
    if (message.text == "2") throw std::runtime_error("not now");
    bob.handled.add(message.text);
  });
  EXPECT_THROW(bob->run(), std::runtime_error);
  bob.reopen();
  bob.run();
  expect_once(numbered(1, 3));
}

}  // namespace
}  // namespace bida::test
