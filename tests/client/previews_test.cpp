// A clear and the user's own profile show from when they are queued.
#include <gtest/gtest.h>

#include "client/rig.hpp"

namespace bida::test {
namespace {

/// Alice has four unread messages from bob, of which 1 and 4 mention her and 1 and 3 are pinned, and one from carol.
class Previewing : public testing::Test {
 protected:
  static constexpr const char* bob = "user:bob";

  Previewing() {
    rig.server = json_of(R"({"chats":[{"chat":"user:bob","lastPos":1},{"chat":"user:carol","lastPos":1}]})");
    rig.handler_works = false;
    rig.connect();
    const char* mention = R"({"mentions":["alice"]})";
    rig.push("[" + message_at(1, "user:carol", 1) + "," + message_at(2, bob, 1, mention) + "," + message_at(3, bob, 2) +
             "," + message_at(4, bob, 3) + "," + message_at(5, bob, 4, mention) + "]");
    rig.push(R"([{"type":"updated","pos":6,"chat":"user:bob","set":{"pins":[3,1],"mentions":2,"firstMention":1}}])");
  }

  std::optional<Chat> entry() { return client::find_listed_chat(rig.core().ledger(), bob); }
  std::vector<Chat> list(std::size_t limit, std::size_t offset) {
    return client::read_chats(rig.core().ledger(), limit, offset);
  }

  Rig rig;
};

TEST_F(Previewing, AClearHidesMessagesPinsAndMentionsAlsoAfterARestart) {
  rig.write(R"({"type":"clear","id":"c","chat":"user:bob","seq":2})").value();
  rig.restart();
  EXPECT_EQ(rig.messages(bob).front().seq, 3U);
  EXPECT_EQ(client::read_messages(rig.core().ledger(), rig.now(), bob, {.after = 0, .limit = 1}).at(0).seq, 3U);
  const Chat chat = entry().value();
  EXPECT_EQ(chat.unread, 2U);
  EXPECT_EQ(chat.pins, std::vector<std::uint64_t>{3});
  EXPECT_EQ(chat.mentions, 1U);
  EXPECT_EQ(chat.first_mention, 4U);
  EXPECT_EQ(client::read_unread_total(rig.core().ledger()), 3U);

  const client::WindowId window = rig.core().windows().open(bob, {}).value();
  const WindowContents contents = rig.core().windows().contents(window, rig.now());
  EXPECT_EQ(contents.messages, rig.messages(bob));
  EXPECT_FALSE(contents.has_older);
}

TEST_F(Previewing, AClearOfEverythingTakesTheChatOffTheListUnlessItIsRefused) {
  rig.write(R"({"type":"clear","id":"c","chat":"user:bob","seq":4})").value();
  EXPECT_FALSE(entry());
  EXPECT_EQ(list(1, 0).at(0).chat, "user:carol");
  EXPECT_TRUE(list(SIZE_MAX, 1).empty());
  rig.core().notices().take_changes();
  rig.push(R"([{"type":"error","id":"c","code":"not_found"}])");
  EXPECT_TRUE(rig.core().notices().take_changes().value().chat_list);
  EXPECT_EQ(rig.messages(bob).size(), 4U);
  EXPECT_EQ(entry().value().unread, 4U);
}

TEST_F(Previewing, NothingComesBackBetweenAClearsAnswerAndItsEvent) {
  rig.write(R"({"type":"clear","id":"c","chat":"user:bob","seq":4})").value();
  rig.server = json_of(R"({"head":7})");
  rig.push(R"([{"type":"ok","id":"c"}])");
  EXPECT_TRUE(rig.messages(bob).empty());
  rig.push(R"([{"type":"invalidated","pos":7,"chat":"user:bob","cleared":4,"gone":true}])");
  EXPECT_EQ(rig.core().ledger().totals().pending, 0U);
  EXPECT_TRUE(rig.messages(bob).empty());
}

TEST_F(Previewing, AClearedChatLosesItsHandlersTextsAndIsListedAgainOnlyByAMessage) {
  rig.server = json_of(R"({"silent":true})");
  rig.push(R"([{"type":"invalidated","pos":7,"chat":"user:bob","cleared":4,"gone":true},
               {"type":"read","pos":8,"chat":"user:bob","seq":4,"by":"bob"}])");
  EXPECT_FALSE(entry());
  EXPECT_EQ(list(10, 0).size(), 1U);
  rig.handler_works = true;
  rig.push("[" + message_at(9, bob, 5) + "]");
  EXPECT_EQ(entry().value().unread, 1U);
  ASSERT_EQ(rig.handled.size(), 6U);
  EXPECT_EQ(rig.handled.at(0).text, "text 1");
  EXPECT_EQ(rig.handled.at(4).text, "");
  EXPECT_EQ(rig.handled.at(5).text, "text 5");
}

TEST_F(Previewing, TheHandlerGetsTheMessagesUpToAClearAsRecalled) {
  rig.handler_works = true;
  rig.push(R"([{"type":"invalidated","pos":7,"chat":"user:bob","cleared":3}])");
  ASSERT_EQ(rig.handled.size(), 5U);
  EXPECT_TRUE(rig.handled.at(3).recalled);
  EXPECT_EQ(rig.handled.at(3).text, "");
  EXPECT_EQ(rig.handled.at(4).text, "text 4");
}

TEST_F(Previewing, TheUsersOwnProfileShowsUntilItsEventAndOneUnderAsNever) {
  const auto name = [&] { return client::read_profile(rig.core().ledger(), "alice").value_or(Profile{}).name; };
  rig.write(R"({"type":"profile.set","id":"own","name":"typed"})").value();
  rig.write(R"({"type":"profile.set","id":"other","as":"bob","name":"Bob"})").value();
  rig.server = json_of(R"({"head":7})");
  rig.push(R"([{"type":"ok","id":"own"},{"type":"ok","id":"other"}])");
  EXPECT_EQ(name(), "typed");
  rig.push(R"([{"type":"profile","pos":7,"user":"alice","name":"rewritten"}])");
  EXPECT_EQ(name(), "rewritten");
  rig.push(R"([{"type":"profile","pos":8,"user":"alice","replaced":true}])");
  EXPECT_EQ(name(), "rewritten");
}

}  // namespace
}  // namespace bida::test
