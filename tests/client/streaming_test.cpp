// Streamed replies from alice to bob, against the real server.
#include "client/live.hpp"

namespace bida::test {
namespace {

class Streaming : public Live {
 protected:
  explicit Streaming(std::vector<std::string> flags = {}) : Live(std::move(flags)) {
    bob->follow("user:alice").value();
    bob.sync();
  }

  /// What bob is shown of the chat's last message.
  Message shown() {
    const std::vector<Message> messages = *bob->messages("user:alice");
    return messages.empty() ? Message{} : messages.back();
  }

  void write_and_see(StreamWriter& out, std::string_view piece, const std::string& so_far) {
    out.write(piece).value();
    EXPECT_TRUE(eventually([&] { return shown().text == so_far; })) << shown().text;
  }

  Message only_message() {
    alice.sync();
    const std::vector<Message> messages = bob.history("user:alice");
    EXPECT_EQ(messages.size(), 1U);
    EXPECT_EQ(alice->outbox().failed, 0U);
    return messages.at(0);
  }

  void expect_complete(const std::string& text) {
    const Message message = only_message();
    EXPECT_EQ(message.text, text);
    EXPECT_EQ(message.rev, 0U);
    EXPECT_FALSE(message.streaming || message.interrupted);
  }
};

class ImpatientStreaming : public Streaming {
 protected:
  ImpatientStreaming() : Streaming({"--stream-timeout", "1s"}) {}
};

TEST_F(Streaming, AReplyGrowsThroughCutLinksAndEndsWithItsDataAndMentions) {
  const auto write = [&](StreamWriter& out) {
    write_and_see(out, "", "Thinking…");
    write_and_see(out, "The \xE5", "The ");
    bob.proxy.cut();
    alice.proxy.cut();
    write_and_see(out, "\xA5\xBD", "The 好");
    out.write(" end").value();
  };
  alice->stream("user:bob", write, {.placeholder = "Thinking…", .data = R"({"n":1.50})", .mentions = {"bob"}}).value();
  expect_complete("The 好 end");
  EXPECT_EQ(shown().data, R"({"n":1.50})");
  EXPECT_EQ(shown().mentions, Texts{"bob"});
}

TEST_F(Streaming, AWindowGetsANoticeForEachPiece) {
  Device tablet(server, "bob");
  const MessageWindow window = *tablet->window("user:alice");
  std::mutex mutex;
  std::string drawn;
  tablet->on_change([&](const Changes&) {
    const std::scoped_lock lock(mutex);
    for (const Message& message : window.contents().value().messages) drawn = message.text;
  });
  tablet.go_online();
  const auto write = [&](StreamWriter& out) {
    for (const std::string so_far : {"x", "xx", "xxx"}) {
      out.write("x").value();
      EXPECT_TRUE(eventually([&] {
        const std::scoped_lock lock(mutex);
        return drawn == so_far;
      }));
    }
  };
  alice->stream("user:bob", write).value();
  alice.sync();
  tablet.reopen();
}

TEST_F(Streaming, OneWrittenOfflineGoesOutInTheNextRun) {
  alice.proxy.route_to(0);
  alice->stream("user:bob", [](StreamWriter& out) { out.write("offline").value(); }).value();
  alice.reopen();
  alice.proxy.route_to(server.port());
  expect_complete("offline");
}

TEST_F(Streaming, AWriterThatThrowsLeavesItsTextAsInterrupted) {
  const auto write = [](StreamWriter& out) {
    out.write("half").value();
    throw std::runtime_error("the model failed");
  };
  EXPECT_THROW(alice->stream("user:bob", write), std::runtime_error);
  EXPECT_EQ(only_message().text, "half");
  EXPECT_TRUE(shown().interrupted);
}

TEST_F(Streaming, OneWithoutTextIsRecalled) {
  alice->stream("user:bob", [](StreamWriter&) {}, {.placeholder = "Thinking…"}).value();
  EXPECT_TRUE(only_message().recalled);
}

TEST_F(Streaming, TheWriterHearsOfARecallAndOfABlock) {
  const auto refusal_after = [&](const std::function<void()>& cause) {
    const auto write = [&](StreamWriter& out) {
      write_and_see(out, "a", "a");
      cause();
      EXPECT_TRUE(eventually([&] { return !out.write("b"); }));
    };
    return alice->stream("user:bob", write).error().code;
  };
  EXPECT_EQ(refusal_after([&] { alice->recall("user:bob", 1).value(); }), "not_found");
  EXPECT_EQ(refusal_after([&] { bob->block("alice").value(); }), "forbidden");
  alice.sync();
  EXPECT_EQ(alice->outbox().failed, 0U);
}

TEST_F(Streaming, ARepeatInOtherWordsChangesNothingOnceTheFirstHasEnded) {
  for (const char* text : {"first", "second", "third"}) {
    const auto write = [&](StreamWriter& out) {
      out.write(text).value();
      if (text == std::string_view("third")) out.interrupt();
    };
    EXPECT_TRUE(alice->wait_for(*alice->stream("user:bob", write, {.id = "reply"}), patiently));
  }
  expect_complete("first");
}

TEST_F(ImpatientStreaming, ARepeatCompletesAReplyThatHasTimedOut) {
  const auto die = [&](StreamWriter& out) {
    out.write("lost").value();
    alice->flush(patiently).value();
    alice->close();
  };
  EXPECT_EQ(alice->stream("user:bob", die, {.id = "reply"}).error().code, "closed");
  EXPECT_TRUE(eventually([&] { return shown().interrupted; }));
  alice.reopen();
  alice->stream("user:bob", [](StreamWriter& out) { out.write("whole").value(); }, {.id = "reply"}).value();
  expect_complete("whole");
}

TEST_F(Streaming, TheExampleBotEndsWithOneWholeAnswerThoughItIsKilled) {
  const Scratch scratch;
  std::string question;
  for (const std::string& word : numbered(1, 40)) question += " " + word;
  bob->follow("user:tutor").value();
  bob.deliver("user:tutor", {question});
  const auto answer = [&] { return bob->messages("user:tutor")->back(); };
  for (const bool finishes : {false, true}) {
    const Process bot({BIDA_STREAMING_BOT, alice.proxy.url(), scratch / "bot.db"},
                      {"BIDA_TOKEN=" + make_token("tutor")}, scratch / "output");
    EXPECT_TRUE(
        eventually([&] { return answer().text.starts_with("You asked") && !(finishes && answer().streaming); }));
  }
  EXPECT_EQ(bob.texts("user:tutor"), (Texts{question, "You asked:" + question}));
  EXPECT_EQ(answer().rev, 0U);
  EXPECT_FALSE(answer().interrupted);
}

}  // namespace
}  // namespace bida::test
