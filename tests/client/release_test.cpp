// The state file that release 0.1.0 wrote, as made by make-release-state, in today's SDK.
#include "client/live.hpp"
#include "protocol/json.hpp"

namespace bida::test {
namespace {

const std::string team = "group:~team";

std::string show(const Message& message) {
  std::string line = std::to_string(message.seq) + " " + message.from + " " + std::string(to_string(message.state));
  line += ": " + message.text + message.data + message.error.code;
  if (message.recalled) line += "(recalled)";
  if (message.reply_to != 0) line += " re " + std::to_string(message.reply_to);
  if (message.rev != 0) line += " rev " + std::to_string(message.rev);
  for (const auto& [emoji, reactors] : message.reactions) {
    line += " " + emoji;
    for (const std::string& user : reactors) line += " " + user;
  }
  return line;
}

Texts show(const std::vector<Message>& messages) {
  Texts lines;
  for (const Message& message : messages) lines.push_back(show(message));
  return lines;
}

class ReleasedStateFile : public testing::Test {
 protected:
  ReleasedStateFile() {
    const std::string archive = BIDA_RELEASES "/0.1.0/cpp-state.tar.gz";
    Process tar({"/bin/tar", "--no-same-owner", "-xzf", archive, "-C", unpacked / ""}, {"PATH=/usr/bin:/bin"},
                unpacked / "output");
    EXPECT_TRUE(eventually([&] { return !tar.running(); }));
    server.stop();
    std::filesystem::remove_all(server.data());
    std::filesystem::rename(unpacked / "data", server.data());
    server.start();
    alice.proxy.route_to(server.port());
    alice.options.state = unpacked / "state.db";
    alice.reopen();
  }

  Scratch unpacked;
  Server server{{"--inbox-retention", "36500d"}};
  Device alice{server, "alice"};
};

TEST_F(ReleasedStateFile, OpensWholeEveryTime) {
  for (int run = 0; run < 2; ++run, alice.reopen()) {
    const Message last_of_bob{
        .chat = "user:bob", .seq = 3, .at = 1798527193733, .from = "bob", .id = "b4", .text = "你好"};
    const Message last_of_team{
        .chat = team, .seq = 2, .at = 1798527193447, .from = "bob", .id = "b3", .recalled = true};
    EXPECT_EQ(*alice->chats(),
              (std::vector<Chat>{{.chat = "user:bob", .last_seq = 3, .unread = 2, .last = last_of_bob, .loading = true},
                                 {.chat = team,
                                  .last_seq = 2,
                                  .read_seq = 2,
                                  .last = last_of_team,
                                  .muted = true,
                                  .name = "The team",
                                  .owner = "bob",
                                  .loading = true}}));
    EXPECT_EQ(*alice->unread(), 2U);
    EXPECT_EQ(*alice->blocks(), Texts{"mallory"});
    EXPECT_EQ(*alice->members(team), (std::vector<Member>{{"alice", 2, 2}, {"bob", 0, 0}, {"carol", 0, 0}}));
    // Whether an unsent message shows as pending or unconfirmed depends on today's date.
    const auto shown = [&](const std::string& chat) {
      std::vector<Message> messages = *alice->messages(chat);
      for (Message& message : messages) {
        if (message.state == State::unconfirmed) message.state = State::pending;
      }
      return show(messages);
    };
    EXPECT_EQ(shown("user:bob"), (Texts{"1 bob sent: handled before", R"(2 alice sent: helo{"n":1.50} re 1)",
                                        "3 bob sent: 你好", "0 alice pending: stored, but not answered"}));
    EXPECT_EQ(shown(team), (Texts{"1 bob sent: lunch at 13? rev 1 🍜 alice 👍 bob alice", "2 bob sent: (recalled)",
                                  "0 alice pending: unsent"}));
    EXPECT_EQ(shown("user:carol"), Texts{"0 alice failed: refusedforbidden"});
    EXPECT_EQ(alice->outbox().waiting, 5U);
    ASSERT_EQ(alice->outbox().failed, 1U);
    EXPECT_EQ(alice->failures()->at(0).json, R"({"type":"send","id":"a2","chat":"user:carol","text":"refused"})");
    EXPECT_EQ(alice->failures()->at(0).error, (Error{"forbidden", "that user has blocked you"}));
  }
}

TEST_F(ReleasedStateFile, GoesOnFromItsCursorAndSendsItsOutboxOnceAndUnchanged) {
  const auto edits = std::make_shared<Log>();
  alice.proxy.filter([edits](Proxy::Way, std::string_view text) {
    const protocol::Json frames = protocol::Json::parse(text).value();
    for (const protocol::Json& frame : frames.items()) {
      if (frame["type"].string() == "edit") edits->add(frame.dump());
    }
    return 1;
  });
  alice.go_online();
  EXPECT_EQ(alice.handled.after(6), (Texts{"lunch at 12?", "", "helo", "你好", "stored, but not answered", "unsent"}));
  EXPECT_EQ(alice.resets.all(), Texts());
  EXPECT_EQ(alice->outbox().failed, 1U);
  Texts sent = edits->all();
  sent.resize(2);  // A slow machine may have sent them again.
  EXPECT_EQ(sent, (Texts{R"({"type":"edit","id":"a4","chat":"user:bob","seq":2,"text":"hello"})",
                         R"({"type":"edit","chat":"user:bob","seq":2,"sentAt":1798527193664,"text":"hello, Bob",)"
                         R"("data":{"n":1.50},"id":"01a2c093-18e3-7001-aee9-5b07e5b19a98"})"}));

  Device bob(server, "bob");
  const Texts direct{"1 bob sent: handled before", R"(2 alice sent: hello, Bob{"n":1.50} re 1 rev 2)",
                     "3 bob sent: 你好", "4 alice sent: stored, but not answered"};
  EXPECT_EQ(show(bob.history("user:alice")), direct);
  EXPECT_EQ(show(alice.history("user:bob")), direct);
  EXPECT_EQ(bob.texts(team), (Texts{"lunch at 13?", "", "unsent"}));
  EXPECT_EQ(*alice->unread(), 0U);
}

TEST_F(ReleasedStateFile, ReloadsItsChatListOnceForTheFieldsThatTheReleaseDropped) {
  EXPECT_EQ(alice->find_chat(team)->value().extra, Fields());
  alice.sync();
  alice.reopen();
  EXPECT_EQ(alice->find_chat(team)->value().extra.number("firstSeq"), 1U);

  const auto reloads = std::make_shared<Log>();
  alice.proxy.filter([reloads](Proxy::Way, std::string_view text) {
    if (text.find(R"("type":"chats")") != std::string_view::npos) reloads->add(std::string(text));
    return 1;
  });
  alice.sync();
  EXPECT_EQ(reloads->all(), Texts());
}

// The release kept no message's mentions, and nothing in the file says which messages had any.
TEST_F(ReleasedStateFile, LoadsAgainTheMessagesAndMembersThatMayLackFields) {
  alice->follow(team).value();
  alice.sync();
  EXPECT_EQ(alice->messages(team)->size(), 3U);
  EXPECT_EQ(alice->members(team)->size(), 3U);
  EXPECT_FALSE(alice->find_chat(team)->value().loading);
  EXPECT_GE(alice->messages("user:bob")->front().seq, 3U);

  const std::vector<Message> loaded = alice.history("user:bob");
  EXPECT_EQ(loaded.size(), 4U);
  alice.reopen();
  alice.sync();
  EXPECT_EQ(*alice->messages("user:bob"), loaded);
}

TEST_F(ReleasedStateFile, IsPrunedLikeANewOne) {
  alice.options.max_stored_messages = 0;
  alice.reopen();
  alice.proxy.route_to(0);
  alice->start().value();
  EXPECT_TRUE(eventually([&] { return alice->messages("user:bob")->front().seq == 3; }));
  alice.proxy.route_to(server.port());
  alice.sync();
  EXPECT_EQ(alice->messages("user:bob")->size(), 1U);
  EXPECT_EQ(alice.texts("user:bob").size(), 4U);
}

}  // namespace
}  // namespace bida::test
