// Which streamed replies the core follows, and what it makes of their pieces.
#include <gtest/gtest.h>

#include "client/rig.hpp"

namespace bida::test {
namespace {

/// Alice follows bob's chat, on a connection that may follow two streams.
class FollowingStreams : public testing::Test {
 protected:
  using Seqs = std::vector<std::uint64_t>;
  static constexpr const char* bob = "user:bob";

  FollowingStreams() {
    rig.server = json_of(R"({"chats":[{"chat":"user:bob","lastPos":1},{"chat":"user:carol","lastPos":1}]})");
    rig.core().loader().follow(bob, true).value();
    connect();
  }

  void connect() { rig.connect(R"({"limits":{"followedStreams":2}})"); }

  void push_event(std::string_view fields) {
    protocol::ObjectWriter usual;
    usual.integer("pos", rig.core().ledger().pos() + 1).string("chat", bob);
    rig.push("[" + merged(json_of(usual.take()), json_of(fields)).dump() + "]");
  }

  void begin(std::uint64_t seq, const char* chat = bob) {
    rig.push("[" + message_at(rig.core().ledger().pos() + 1, chat, seq, R"({"streaming":true,"text":"…"})") + "]");
  }

  void piece(int part, const std::string& text, bool append) {
    protocol::ObjectWriter frame("stream");
    frame.string("chat", bob).integer("seq", 1).integer("part", static_cast<std::uint64_t>(part));
    rig.push("[" + frame.string("text", text).flag("append", append).take() + "]");
  }

  Message show(const char* chat = bob) {
    std::vector<Message> messages = rig.messages(chat);
    rig.core().stream_follower().show(messages);
    rig.settle();
    return messages.at(0);
  }

  Seqs followed() const {
    Seqs seqs;
    for (const Json& query : rig.sent("stream.follow")) seqs.push_back(client::number_of(query["seq"]));
    return seqs;
  }

  Rig rig{{.queues_stream_ends = true}};
};

TEST_F(FollowingStreams, OneThatIsShownGrowsInMemoryAndClosesAtRevZero) {
  begin(1);
  begin(1, "user:carol");
  EXPECT_EQ(followed(), Seqs{});
  EXPECT_EQ(show("user:carol").text, "…");
  EXPECT_EQ(show().text, "…");
  EXPECT_EQ(followed(), Seqs{1});

  const int commits = rig.disk.commits;
  piece(4, "The", false);
  rig.core().notices().take_changes();
  piece(5, " answer", true);
  EXPECT_TRUE(rig.core().notices().take_changes().value().messages.contains(bob));
  EXPECT_EQ(show().text, "The answer");
  EXPECT_EQ(rig.disk.commits, commits);

  push_event(R"({"type":"edited","seq":1,"rev":0,"text":"The end"})");
  piece(6, " late", true);
  const Message closed = show();
  EXPECT_EQ(closed.text, "The end");
  EXPECT_EQ(closed.rev, 0U);
  EXPECT_FALSE(closed.streaming);
  EXPECT_EQ(rig.handled.back().text + " by " + rig.handled.back().from, "The end by bob");
}

TEST_F(FollowingStreams, AsksAgainAfterAGapAndOnANewConnection) {
  begin(1);
  show();
  piece(1, "a", true);
  piece(3, "c", true);
  EXPECT_EQ(show().text, "a");
  EXPECT_EQ(followed(), (Seqs{1, 1}));
  piece(3, "abc", false);

  rig.cut();
  connect();
  EXPECT_EQ(followed(), Seqs{1});
  EXPECT_EQ(show().text, "abc");
  piece(1, "abcd", true);
  EXPECT_EQ(show().text, "abcd");
}

TEST_F(FollowingStreams, ATimeoutLeavesWhatWasSentAndALaterEditRemovesTheMark) {
  begin(1);
  show();
  piece(1, "lost", false);
  push_event(R"({"type":"updated","seq":1,"set":{"streaming":null,"interrupted":true}})");
  EXPECT_EQ(show().text, "…");
  EXPECT_TRUE(show().interrupted && !show().streaming);
  EXPECT_TRUE(rig.handled.back().interrupted);
  push_event(R"({"type":"edited","seq":1,"rev":0,"text":"whole"})");
  EXPECT_FALSE(show().interrupted);
}

TEST_F(FollowingStreams, OneTooManyWaitsForAnotherToEnd) {
  for (const std::uint64_t seq : {1, 2, 3}) begin(seq);
  show();
  show();
  EXPECT_EQ(followed(), (Seqs{1, 2}));
  push_event(R"({"type":"recalled","seq":2,"from":"bob"})");
  EXPECT_EQ(followed(), (Seqs{1, 2, 3}));
}

TEST_F(FollowingStreams, OneThatTheServerDropsForAnotherIsAskedForAgainIfItIsStillShown) {
  begin(1);
  show();
  rig.core().loader().follow("user:carol", true).value();
  begin(9, "user:carol");
  show("user:carol");
  rig.core().loader().follow("user:carol", false).value();
  begin(2);
  show();
  EXPECT_EQ(followed(), (Seqs{1, 9, 2, 1}));
}

}  // namespace
}  // namespace bida::test
