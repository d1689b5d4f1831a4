// The public interface, feature by feature, against the real server.
#include "client/live.hpp"

namespace bida::test {
namespace {

TEST_F(Live, TheExampleBotAnswersEachQuestionOnceThoughItIsKilled) {
  const Scratch scratch;
  alice.go_online();
  for (int run = 0; run < 3; ++run) {
    const Process bot({BIDA_EXAMPLE_BOT, bob.proxy.url(), scratch / "bot.db"}, {"BIDA_TOKEN=" + make_token("bot")},
                      scratch / "output");
    alice.deliver("user:bot", Texts(100, "ping"));
    alice.handled.after(run < 2 ? 200 * run + 110 : 600);
  }
  const Texts texts = alice.texts("user:bot");
  EXPECT_EQ(std::count(texts.begin(), texts.end(), "Got your 4 bytes."), 300);
  EXPECT_EQ(texts.size(), 600U);
}

TEST_F(Live, ARefusedSendWaitsForRetryOrDiscard) {
  bob->wait_for(*bob->block("alice"), patiently).value();
  bob.sync();
  EXPECT_EQ(*bob->blocks(), Texts{"alice"});
  const std::string first = *alice->send("user:bob", {.text = "1"});
  const std::string second = *alice->send("user:bob", {.text = "2"});
  EXPECT_EQ(alice->wait_for(second, patiently).error().code, "forbidden");

  alice.reopen();
  EXPECT_EQ(alice->outbox().failed, 2U);
  EXPECT_EQ(alice->failures()->at(0).id, first);
  EXPECT_EQ(alice->messages("user:bob")->at(0).state, State::failed);
  bob->wait_for(*bob->block("alice", false), patiently).value();
  bob.run();
  EXPECT_NE(*alice->retry(first), first);
  alice->discard(second).value();
  expect_once({"1"});
  EXPECT_EQ(alice->outbox().failed, 0U);
}

TEST_F(Live, AFollowedChatShowsReceipts) {
  alice->follow("user:bob").value();
  bob.go_online();
  alice.deliver("user:bob", numbered(1, 3));
  bob.sync();
  bob->mark_read("user:alice", 2).value();
  EXPECT_TRUE(eventually([&] {
    const auto members = *alice->members("user:bob");
    return members.size() == 2 && members.back() == Member{.user = "bob", .read_seq = 2, .delivered_seq = 3};
  }));
  bob.sync();
  EXPECT_EQ(*bob->unread(), 1U);
  EXPECT_TRUE(mentions(*bob->query(R"({"type":"unread"})", patiently), R"("total":1)"));
}

TEST_F(Live, PinsReachADeviceThatWasAwayAndOutlastItsRestart) {
  using Seqs = std::vector<std::uint64_t>;
  alice.deliver("user:bob", numbered(1, 3));
  bob.sync();
  bob.reopen();
  for (const std::uint64_t seq : {3, 1, 2}) alice->pin("user:bob", seq).value();
  alice->pin("user:bob", 2, false).value();
  alice->flush(patiently).value();
  bob.sync();
  bob.reopen();
  EXPECT_EQ(bob->chats()->at(0).pins, (Seqs{3, 1}));

  alice->wait_for(*alice->recall("user:bob", 3), patiently).value();
  bob.sync();
  EXPECT_EQ(bob->chats()->at(0).pins, Seqs{1});
}

TEST_F(Live, AGroupsMemberCountIsRightAgainOnceItHasShrunkFromLarge) {
  const std::string chat = "group:~crowd";
  // A large group's event may reach Bob's inbox only after a sync() of his.
  const auto leads_to_count = [&](const Result<std::string>& change, std::uint64_t count) {
    alice->wait_for(change.value(), patiently).value();
    return eventually([&] {
      bob.sync();
      return bob->find_chat(chat)->value().member_count == count;
    });
  };
  EXPECT_TRUE(leads_to_count(alice->create_group({.group = "~crowd", .members = {"bob"}}), 2));
  EXPECT_TRUE(leads_to_count(alice->add_members(chat, numbered(1, 2000)), 2002));
  alice->wait_for(alice->add_members(chat, numbered(2001, 2500)).value(), patiently).value();
  EXPECT_TRUE(leads_to_count(alice->remove_members(chat, numbered(1, 600)), 1902));
}

TEST_F(Live, TypingAndPresenceReachAChatPartner) {
  const auto signals = std::make_shared<Log>();
  bob->on_typing([=](const Typing& typing) { signals->add(typing.from + (typing.on ? " types" : " paused")); });
  bob->on_presence([=](const Presence& seen) { signals->add(seen.user + (seen.online ? " is here" : " left")); });
  alice.deliver("user:bob", {"hello"});
  bob->watch({"alice"}).value();
  bob.go_online();
  signals->after(1);
  alice->typing("user:bob");
  signals->after(2);
  alice->typing("user:bob", false);
  signals->after(3);
  alice->close();
  EXPECT_EQ(signals->after(4), (Texts{"alice is here", "alice types", "alice paused", "alice left"}));
}

TEST_F(Live, AnAdminSendsAsOthersAndBans) {
  Device admin(server, "root", true);
  bob.go_online();
  admin->wait_for(*admin->submit(R"({"type":"send","as":"alice","chat":"user:bob","text":"1"})"), patiently).value();
  expect_once({"1"});
  EXPECT_EQ(admin->messages("user:bob")->size(), 0U);
  admin->wait_for(*admin->ban_user("alice"), patiently).value();
  EXPECT_EQ(alice->run().error().code, "banned");
  EXPECT_EQ(alice->connection().phase, Connection::Phase::stopped);
}

TEST_F(Live, ATailFromTheOldestGetsEachEventAsJson) {
  alice.deliver("user:bob", numbered(1, 2));
  bob.options.start = Start::oldest;
  bob.reopen();
  const auto lines = std::make_shared<Log>();
  bob->on_messages([=](std::span<const Message> batch) {
    for (const Message& message : batch) lines->add(message.json);
  });
  bob.run();
  const std::string second = lines->after(2).at(1);
  for (const char* field : {R"("type":"message")", R"("pos":2)", R"("chat":"user:alice")", R"("text":"2")"}) {
    EXPECT_TRUE(mentions(second, field)) << second;
  }
}

TEST_F(Live, WaitingForARefusedWriteFailsEvenAfterItWasDiscarded) {
  const std::string id = *alice->send("group:none", {.text = "1"});
  alice->flush(patiently).value();
  alice->discard(id).value();
  alice.reopen();
  EXPECT_EQ(alice->wait_for(id, patiently).error().code, "not_found");
}

TEST_F(Live, AHandlerMayCloseTheClient) {
  bob.sync();
  bob->on_message([&](const Message&) { bob->close(); });
  alice.deliver("user:bob", {"1"});
  EXPECT_TRUE(bob->run());
  EXPECT_EQ(bob->chats().error().code, "closed");
}

}  // namespace
}  // namespace bida::test
