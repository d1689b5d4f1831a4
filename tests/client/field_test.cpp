// Ways in which deployed messaging systems have lost, repeated or stalled messages.
#include <atomic>

#include "client/live.hpp"
#include "protocol/json.hpp"

namespace bida::test {
namespace {

using namespace std::chrono_literals;

TEST_F(Live, AServerRestoredFromAnOlderCopyResetsTheDevice) {
  const Scratch backup;
  stop_server(SIGTERM);
  std::filesystem::copy(server.data(), backup / "data", std::filesystem::copy_options::recursive);
  start_server();
  bob.go_online();
  alice.deliver("user:bob", numbered(1, 10));
  bob.handled.after(10);
  bob.reopen();

  stop_server(SIGTERM);
  std::filesystem::remove_all(server.data());
  std::filesystem::rename(backup / "data", server.data());
  start_server();
  alice.deliver("user:bob", numbered(11, 25));
  bob.run();
  EXPECT_EQ(bob.resets.after(1), Texts{"diverged"});
  EXPECT_EQ(bob.texts("user:alice"), numbered(11, 25));
  EXPECT_EQ(alice.texts("user:bob"), numbered(11, 25));
}

TEST_F(Live, AMessageSentDuringHelloFollowsThoseThatWaited) {
  bob.go_online();
  bob.reopen();
  alice.deliver("user:bob", numbered(1, 5));
  bob.proxy.filter([&, sent = false](Proxy::Way, std::string_view text) mutable {
    if (mentions(text, R"("type":"hello")") && !std::exchange(sent, true)) alice.send("user:bob", {"6"});
    return 1;
  });
  bob.go_online();
  expect_once(numbered(1, 6));
}

TEST_F(Live, ABlockedHandlerHoldsBackNothingElse) {
  bob.go_online();
  bob.reopen();
  alice.deliver("user:bob", numbered(1, 1500));
  std::atomic<bool> released = false;
  bob->on_message([&](const Message& message) {
    bob.handled.add(message.text);
    EXPECT_TRUE(eventually([&] { return released.load(); }));
  });
  bob.run();
  bob.handled.after(1);
  bob.proxy.cut();
  alice.deliver("user:bob", numbered(1501, 1510));
  bob.sync();
  EXPECT_EQ(*bob->unread(), 1510U);
  EXPECT_EQ(bob.handled.all().size(), 1U);
  released = true;
  expect_once(numbered(1, 1510));
  bob.reopen();
}

TEST_F(Live, ARecallReachesMessagesThatWaitForABlockedHandler) {
  bob.go_online();
  bob.reopen();
  alice.deliver("user:bob", {"first", "a secret"});
  bob.sync();
  bob->on_message([&](const Message& message) {
    if (message.seq == 1) {
      alice->wait_for(*alice->recall("user:bob", 2), patiently).value();
      bob.sync();
    }
    bob.handled.add(message.recalled ? "recalled" + message.text : message.text);
  });
  bob.run();
  EXPECT_EQ(bob.handled.after(2), (Texts{"first", "recalled"}));
  for (Device* device : {&alice, &bob}) {
    device->sync();
    const std::string path = device->options.state;
    EXPECT_FALSE(mentions(read_file(path) + read_file(path + "-wal"), "a secret"));
  }
}

TEST_F(Live, ARecallReachesNoticesThatWaitBehindABlockedHandler) {
  bob.go_online();
  bob.reopen();
  alice.deliver("user:bob", {"first", "a secret"});
  Log events;
  bob->on_event([&](const Event& event) {
    if (event.type == "message" && event.seq == 1) {
      alice->wait_for(*alice->recall("user:bob", 2), patiently).value();
      bob.sync();
    }
    events.add(event.type);
  });
  bob.sync();
  bob.run();
  EXPECT_EQ(events.after(2), (Texts{"message", "recalled"}));
  bob.reopen();
}

TEST_F(Live, AnOldSendThatWasRecalledDoesNotSettleAnotherUnderItsId) {
  Device phone(server, "alice");
  alice.sync();
  alice.reopen();
  phone->wait_for(*phone->send("user:bob", {.text = "one", .id = "x"}), patiently).value();
  phone->wait_for(*phone->recall("user:bob", 1), patiently).value();
  alice->send("user:bob", {.text = "two", .id = "x"}).value();
  // The first attempt to send is lost, so the replayed event comes ahead of the answer.
  alice.proxy.filter([dropped = false](Proxy::Way, std::string_view text) mutable {
    return mentions(text, R"("text":"two")") && !std::exchange(dropped, true) ? 0 : 1;
  });
  alice.run();
  alice.handled.after(1);
  alice.proxy.cut();
  EXPECT_EQ(alice->wait_for("x", patiently).error().code, "id_conflict");
}

TEST_F(Live, EditsMadeOfflineDoNotOverwriteALaterOneUntilTheyAreRetried) {
  Device phone(server, "alice");
  alice.deliver("user:bob", {"first"});
  alice.sync();
  alice.reopen();
  alice->edit("user:bob", 1, {.text = "laptop 1"}).value();
  const std::string second = *alice->edit("user:bob", 1, {.text = "laptop 2"});
  phone->wait_for(*phone->edit("user:bob", 1, {.text = "phone"}), patiently).value();

  EXPECT_EQ(alice->wait_for(second, patiently).error().code, "conflict");
  EXPECT_EQ(alice.texts("user:bob"), Texts{"phone"});
  const std::vector<Failure> failures = *alice->failures();
  ASSERT_EQ(failures.size(), 2U);
  EXPECT_EQ(failures[1].content.text, "laptop 2");
  for (const Failure& failure : failures) alice->retry(failure.id).value();
  EXPECT_EQ(alice.texts("user:bob"), Texts{"laptop 2"});
  EXPECT_EQ(alice->wait_for(*alice->edit("user:bob", 1, {.text = "stale"}, 1), patiently).error().code, "conflict");
}

TEST_F(Live, AnAdminOutsideAGroupEditsItsMessageAgainAndAgain) {
  Device admin(server, "root", true);
  admin->create_group({.group = "news", .members = {"bob"}}).value();
  admin.deliver("group:news", {"0%"});
  for (const char* progress : {"50%", "100%"}) {
    admin->wait_for(*admin->edit("group:news", 1, {.text = progress}), patiently).value();
    admin.reopen();
  }
  EXPECT_EQ(bob.texts("group:news"), Texts{"100%"});
}

TEST_F(Live, TheStateFileLevelsOffAndPrunedHistoryLoadsAgain) {
  bob.options.max_stored_messages = 500;
  bob.reopen();
  bob.go_online();
  std::vector<std::uintmax_t> sizes;
  for (std::size_t round = 1; round <= 10; ++round) {
    alice.deliver("user:bob", Texts(500, std::string(500, 'x')));
    bob.handled.after(500 * round);
    bob.reopen();
    sizes.push_back(std::filesystem::file_size(bob.options.state));
    bob.go_online();
  }
  // The handler's queue holds up to a round more, by how the events happen to be batched.
  EXPECT_LT(sizes.back(), 3 * sizes.front());
  EXPECT_LE(bob->messages("user:alice", {.limit = SIZE_MAX})->size(), 500U);
  EXPECT_EQ(bob.history("user:alice").size(), 5000U);
}

TEST_F(Live, AClientGoesOnWhenItsStateFileIsDeletedUnderIt) {
  bob.go_online();
  std::filesystem::remove(bob.options.state);
  std::filesystem::remove(bob.options.state.string() + "-wal");
  alice.deliver("user:bob", {"1"});
  bob.deliver("user:alice", {"2"});
  expect_once(numbered(1, 2));
  bob.reopen();
  EXPECT_EQ(bob.texts("user:alice"), numbered(1, 2));
}

TEST_F(Live, ReactionsThatLookTheSameAreTheSame) {
  using Reactions = decltype(Message::reactions);
  const std::string heart = "\u2764";
  const std::string emoji_heart = "\u2764\uFE0F";
  alice.deliver("user:bob", {"1"});
  bob.sync();
  alice->wait_for(*alice->react("user:bob", 1, emoji_heart), patiently).value();
  bob->react("user:alice", 1, heart).value();
  bob->react("user:alice", 1, emoji_heart).value();
  bob.sync();
  EXPECT_EQ(bob->messages("user:alice")->at(0).reactions, (Reactions{{emoji_heart, {"alice", "bob"}}}));
  bob->react("user:alice", 1, heart, false).value();
  bob.sync();
  EXPECT_EQ(bob->messages("user:alice")->at(0).reactions, (Reactions{{emoji_heart, {"alice"}}}));
}

TEST_F(Live, ARecallThatADeviceSawEarlyIsUndoneWithTheRestoreThatLosesIt) {
  bob.sync();
  bob.reopen();
  alice.deliver("user:bob", {"kept"});
  const Scratch backup;
  stop_server(SIGTERM);
  std::filesystem::copy(server.data(), backup / "data", std::filesystem::copy_options::recursive);
  start_server();
  // The large message puts the `recalled` event in a later array than the message that it recalls.
  alice.deliver("user:bob", {std::string(40'000, 'x')});
  alice->wait_for(*alice->recall("user:bob", 1), patiently).value();
  bob.proxy.filter([](Proxy::Way, std::string_view text) { return mentions(text, "xxxx") ? 0 : 1; });
  bob.run();
  ASSERT_EQ(bob.handled.after(1), Texts{""});

  stop_server(SIGTERM);
  std::filesystem::remove_all(server.data());
  std::filesystem::rename(backup / "data", server.data());
  start_server();
  bob.sync();
  EXPECT_EQ(bob->messages("user:alice")->at(0).text, "kept");
  EXPECT_EQ(bob.resets.all(), Texts());
}

TEST_F(Live, ANewDeviceLoadsTheBlocksUnasked) {
  bob->wait_for(*bob->block("eve"), patiently).value();
  Device phone(server, "bob");
  phone.run();
  EXPECT_TRUE(eventually([&] { return *phone->blocks() == Texts{"eve"}; }));
}

class ShortRetention : public Live {
 protected:
  ShortRetention() : Live({"--inbox-retention", "4s"}) {}

  /// Waits until a new device of bob's would start after that position.
  void await_expiry_through(std::uint64_t pos) {
    ASSERT_TRUE(eventually([&] {
      std::atomic<std::uint64_t> start = 0;
      Device probe(server, "bob");
      probe.options.start = Start::oldest;
      probe.reopen();
      probe.proxy.filter([&](Proxy::Way, std::string_view text) {
        const auto frames = protocol::Json::parse(text).value();
        start += frames.items().front()["cursor"]["pos"].integer().value_or(0);
        return 1;
      });
      probe.sync();
      return start >= pos;
    }));
  }
};

TEST_F(ShortRetention, ResetsADeviceThatMissedSomeOrAllOfWhatExpired) {
  bob.go_online();
  bob.reopen();
  alice.deliver("user:bob", numbered(1, 3));
  await_expiry_through(3);
  alice.deliver("user:bob", numbered(4, 5));
  bob.go_online();
  EXPECT_EQ(bob.resets.after(1), Texts{"expired"});
  EXPECT_EQ(bob.texts("user:alice"), numbered(1, 5));

  bob.reopen();
  alice.deliver("user:bob", {"6"});
  await_expiry_through(6);
  bob.go_online();
  EXPECT_EQ(bob.resets.after(2), (Texts{"expired", "expired"}));
  EXPECT_EQ(bob.texts("user:alice"), numbered(1, 6));
}

TEST_F(ShortRetention, TellsTheHandlerOfAnEarlierRunsResetWhereTheMessagesAreMissing) {
  bob.sync();
  alice.deliver("user:bob", {"1"});
  bob.sync();
  bob.reopen();
  alice.deliver("user:bob", {"2"});
  await_expiry_through(2);
  bob.sync();
  alice.deliver("user:bob", {"3"});
  bob.sync();

  bob.reopen();
  bob->on_reset([](const std::string&) { throw std::runtime_error("not now"); });
  EXPECT_THROW(bob->run(), std::runtime_error);
  bob.reopen();
  bob->on_reset([&](const std::string& reason) { bob.handled.add(reason); });
  bob.run();
  EXPECT_EQ(bob.handled.after(3), (Texts{"1", "expired", "3"}));
}

TEST_F(ShortRetention, LeavesADeviceThatIsUpToDateAlone) {
  bob.go_online();
  alice.deliver("user:bob", numbered(1, 3));
  bob.handled.after(3);
  bob.reopen();
  await_expiry_through(3);
  bob.go_online();
  alice.deliver("user:bob", {"4"});
  expect_once(numbered(1, 4));
  EXPECT_EQ(bob.resets.all(), Texts());
}

class ShortIdleTimeout : public Live {
 protected:
  ShortIdleTimeout() : Live({"--idle-timeout", "3s"}) {}
};

TEST_F(ShortIdleTimeout, BothSidesNoticeASilentLink) {
  bob.go_online();
  bob.proxy.silence();
  alice.deliver("user:bob", numbered(1, 10));
  EXPECT_EQ(bob.handled.after(10), numbered(1, 10));
  EXPECT_GE(bob.proxy.connections(), 2);
  EXPECT_TRUE(eventually([&] { return bob.proxy.closed_by_server() >= 1; }));
  expect_once(numbered(1, 10));
}

TEST_F(Live, ATokenThatExpiredOfflineIsReplaced) {
  bob.go_online();
  const auto asked = std::make_shared<std::atomic<int>>(0);
  alice.options.token = [asked] { return make_token("alice", false, ++*asked <= 3 ? -1h : 1h); };
  alice.reopen();
  alice.deliver("user:bob", numbered(1, 3));
  expect_once(numbered(1, 3));
  EXPECT_EQ(*asked, 4);
}

TEST_F(Live, ASendFromTheConnectedHandlerFollowsTheOutbox) {
  bob.go_online();
  alice.send("user:bob", {"1"});
  alice->on_connection([&, sent = false](const Connection& connection) mutable {
    if (connection.phase == Connection::Phase::online && !std::exchange(sent, true)) alice.send("user:bob", {"2"});
  });
  alice.run();
  bob.handled.after(2);
  expect_once(numbered(1, 2));
}

TEST_F(Live, AnOversizedMessageFailsAloneAndForGood) {
  bob.go_online();
  const std::vector<Draft> drafts{{.text = "1"}, {.text = std::string(2'000'000, 'x')}, {.text = "2"}};
  EXPECT_EQ(alice->send_all("user:bob", drafts).at(1).error().code, "too_large");
  expect_once(numbered(1, 2));
  EXPECT_EQ(alice.proxy.connections(), 1);
}

TEST_F(Live, AwkwardTextAndDataArriveByteForByte) {
  using namespace std::string_literals;
  const Texts texts{"nul \0 inside"s, "你好，世界",          "👨\u200D👩\u200D👧",          "\u200Fשלום\u200E",
                    "a\u2028b\r\n",   "<b>\"'\\</b>\x1B[2J", std::string(65'536, '\x01')};
  const std::string data = R"({"big":123456789012345678901234567890,"exact":1.10,"nul":"\u0000"})";
  bob.go_online();
  alice.deliver("user:bob", texts);
  expect_once(texts);
  alice->wait_for(*alice->send("user:bob", {.data = data}), patiently).value();
  EXPECT_EQ(bob.history("user:alice").back().data, data);
}

TEST_F(Live, AMemberAddedDuringABurstHasExactlyWhatFollows) {
  bob.go_online();
  alice->create_group({.group = "~team"}).value();
  alice.send("group:~team", numbered(1, 300));
  alice->add_members("group:~team", {"bob"}).value();
  alice.deliver("group:~team", numbered(301, 600));
  EXPECT_EQ(bob.handled.after(300), numbered(301, 600));
  EXPECT_EQ(bob.texts("group:~team"), numbered(301, 600));
  EXPECT_EQ(*bob->unread(), 300U);
}

}  // namespace
}  // namespace bida::test
