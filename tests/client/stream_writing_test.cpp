// What the core sends for a streamed reply, and when.
#include <gtest/gtest.h>

#include "client/rig.hpp"

namespace bida::test {
namespace {

class WritingStreams : public testing::Test {
 protected:
  using Pieces = std::vector<std::string>;

  client::StreamWriters& writers() { return rig.core().stream_writers(); }

  Result<std::string> open(const std::string& id) {
    auto opened =
        writers().open(rig.now(), R"({"type":"send","chat":"user:bob","streaming":true,"id":")" + id + R"("})");
    rig.settle();
    return opened;
  }

  void confirm(const std::string& id, int seq) {
    rig.push(R"([{"type":"ok","at":1000,"id":")" + id + R"(","seq":)" + std::to_string(seq) + "}]");
  }

  void begin(const std::string& id, int seq = 7) {
    open(id).value();
    confirm(id, seq);
  }

  Status write(const std::string& id, std::string_view text) {
    Status written = writers().write(id, text);
    rig.settle();
    return written;
  }

  Result<std::string> close(const std::string& id, bool interrupted = false) {
    auto ending = writers().close(rig.now(), id, interrupted);
    rig.settle();
    return ending;
  }

  void refuse(const Json& request, const std::string& code, const std::string& message = "") {
    rig.push(R"([{"type":"error","code":")" + code + R"(","message":")" + message + R"(","id":)" +
             request["id"].dump() + "}]");
  }

  Pieces pieces() const {
    Pieces texts;
    for (const Json& piece : rig.sent("stream")) texts.emplace_back(piece["text"].string());
    return texts;
  }

  std::string last_write() const { return rig.writes.back().dump(Json::KeyOrder::sorted); }

  Rig rig;
};

TEST_F(WritingStreams, SendsTheTextSoFarTenTimesASecondAndThenTheClosingEdit) {
  rig.connect();
  begin("s");
  for (const char* text : {"a", "b", "c"}) write("s", text).value();
  rig.wait(99);
  EXPECT_EQ(pieces(), Pieces{"a"});
  rig.wait(1);
  EXPECT_EQ(pieces(), (Pieces{"a", "abc"}));
  EXPECT_EQ(*close("s"), "stream-end:s");
  EXPECT_EQ(last_write(),
            R"({"baseRev":0,"chat":"user:bob","id":"stream-end:s","sentAt":1000,"seq":7,"text":"abc","type":"edit"})");
}

TEST_F(WritingStreams, RepeatsItsLastPieceEveryThirdOfTheTimeoutAndOnANewConnection) {
  rig.connect(R"({"limits":{"streamTimeoutMs":3000}})");
  begin("s");
  rig.wait(1'000);
  write("s", "a").value();
  rig.wait(2'100);
  EXPECT_EQ(pieces(), (Pieces{"", "a", "a", "a"}));
  rig.cut();
  rig.connect();
  EXPECT_EQ(pieces(), Pieces{"a"});
}

TEST_F(WritingStreams, HasOnePieceUnderWayWhichQueriesMayOvertakeAndSkipsOneThatFails) {
  rig.connect();
  begin("s");
  rig.server = json_of(R"({"silent":true})");
  write("s", "a").value();
  write("s", "b").value();
  const client::Ticket query = rig.core().loader().load_blocks();
  rig.wait(1'000);
  rig.push(R"([{"type":"ok","head":0,"id":)" + rig.sent("blocks").back()["id"].dump() + "}]");
  EXPECT_TRUE(rig.core().loader().result(query));
  EXPECT_EQ(pieces(), Pieces{"a"});
  refuse(rig.sent("stream").back(), "rejected", "the app could not check this");
  EXPECT_EQ(pieces(), (Pieces{"a", "ab"}));

  refuse(rig.sent("stream").back(), "not_found");
  EXPECT_EQ(write("s", "c").error().code, "not_found");
  EXPECT_EQ(close("s").error().code, "not_found");
  EXPECT_EQ(rig.writes.size(), 1U);
}

TEST_F(WritingStreams, APieceThatTheAppRejectsClosesAsInterruptedWithTheLastAcceptedText) {
  rig.connect();
  begin("s");
  write("s", "call").value();
  rig.server = json_of(R"({"silent":true})");
  write("s", " 555").value();
  rig.wait(100);
  refuse(rig.sent("stream").back(), "rejected", "No phone numbers");
  EXPECT_EQ(write("s", " now").error().message, "No phone numbers");
  rig.wait(11'000);
  EXPECT_EQ(pieces(), (Pieces{"call", "call 555"}));
  EXPECT_EQ(close("s").error().code, "rejected");
  EXPECT_EQ(rig.writes.back()["text"].string(), "call");
  EXPECT_TRUE(rig.writes.back()["interrupted"].boolean());
}

TEST_F(WritingStreams, ARepeatWithoutTextRecallsNothingWheneverItsAnswerComes) {
  rig.connect();
  open("early").value();
  rig.push(R"([{"type":"ok","id":"early","seq":1,"at":1000,"duplicate":true}])");
  close("early").value();
  open("late").value();
  close("late").value();
  rig.push("[" + message_at(1, "user:bob", 2, R"({"from":"alice","id":"late","text":null,"streaming":true})") + "]");
  rig.push(R"([{"type":"ok","id":"late","seq":2,"at":1001,"duplicate":true}])");
  EXPECT_TRUE(rig.sent("recall").empty());
  EXPECT_EQ(rig.core().ledger().totals().pending, 0U);
}

TEST_F(WritingStreams, ManyTakeTurnsWithinHalfOfTheRateLimit) {
  rig.connect(R"({"limits":{"requestsPerSecond":20}})");
  for (int n = 1; n <= 5; ++n) begin(std::to_string(n), n);
  for (int step = 0; step < 199; ++step) {
    for (int n = 1; n <= 5; ++n) write(std::to_string(n), "x").value();
    rig.wait(10);
  }
  std::vector<int> counts(5);
  for (const Json& piece : rig.sent("stream")) ++counts.at(client::number_of(piece["seq"]) - 1);
  EXPECT_EQ(counts, std::vector<int>(5, 4));
}

TEST_F(WritingStreams, OneThatEndedOfflineOutlastsARestartAndIsClosedOnceItHasASeq) {
  open("s").value();
  write("s", "whole").value();
  close("s").value();
  open("empty").value();
  close("empty").value();
  rig.restart();
  EXPECT_EQ(rig.messages("user:bob").at(0).text, "whole");
  rig.connect();
  EXPECT_EQ(rig.writes.size(), 1U);

  // The event settles the send, whose answer is then lost.
  rig.push("[" + message_at(1, "user:bob", 3, R"({"from":"alice","id":"s","text":null,"streaming":true})") + "]");
  rig.cut();
  rig.connect();
  ASSERT_EQ(rig.writes.size(), 2U);
  EXPECT_EQ(rig.writes.at(0)["seq"].integer(), 3U);
  EXPECT_EQ(rig.writes.at(0)["sentAt"].integer(), 1001U);
  rig.push(R"([{"type":"ok","id":"stream-end:s","rev":0}])");
  confirm("empty", 4);
  EXPECT_EQ(last_write(), R"({"chat":"user:bob","id":"stream-end:empty","sentAt":1000,"seq":4,"type":"recall"})");
  EXPECT_EQ(rig.core().ledger().totals().pending_bytes, rig.store.outbox_totals().pending_bytes);
}

TEST_F(WritingStreams, ARefusedBeginningFailsTheWriterOrElseLeavesAPlainSendToRetry) {
  rig.connect();
  open("live").value();
  refuse(rig.writes.back(), "forbidden");
  EXPECT_EQ(write("live", "a").error().code, "forbidden");
  EXPECT_EQ(close("live").error().code, "forbidden");
  EXPECT_TRUE(rig.store.failed_requests(10).empty());

  open("ended").value();
  write("ended", "whole").value();
  const std::string ending = *close("ended");
  refuse(rig.writes.back(), "forbidden");
  EXPECT_EQ(rig.store.refusal(ending).value().code, "forbidden");
  EXPECT_EQ(open("ended").error().code, "forbidden");
  rig.core().retry(rig.now(), "ended").value();
  rig.settle();
  EXPECT_EQ(rig.writes.back()["text"].string(), "whole");
  EXPECT_FALSE(rig.writes.back()["streaming"].boolean());
  EXPECT_EQ(rig.store.outbox_totals().pending, 1U);
  EXPECT_EQ(rig.core().ledger().totals().pending_bytes, rig.store.outbox_totals().pending_bytes);
}

TEST_F(WritingStreams, TextPastTheLimitClosesAsInterruptedWithTheCharactersThatFit) {
  rig.connect(R"({"limits":{"contentBytes":8}})");
  begin("s");
  EXPECT_EQ(write("s", "好的好的").error().code, "too_large");
  EXPECT_EQ(write("s", "a").error().code, "too_large");
  EXPECT_EQ(close("s").error().code, "too_large");
  EXPECT_EQ(rig.writes.back()["text"].string(), "好的");
  EXPECT_TRUE(rig.writes.back()["interrupted"].boolean());
}

TEST_F(WritingStreams, AnIdMustLeaveRoomForItsEndingAndBeInNoOtherUse) {
  EXPECT_EQ(open(std::string(118, 'x')).error().code, "invalid");
  open(std::string(117, 'x')).value();
  EXPECT_EQ(open(std::string(117, 'x')).error().code, "id_conflict");
  EXPECT_TRUE(close(std::string(117, 'x')));
}

TEST(StreamText, HoldsBackPartOfACharacterAndReplacesWhatIsNotUtf8) {
  client::StreamText text(100);
  std::vector<std::string> seen;
  for (const char byte : std::string_view("é🍜")) {
    text.add({&byte, 1});
    seen.push_back(text.value());
  }
  EXPECT_EQ(seen, (std::vector<std::string>{"", "é", "é", "é", "é", "é🍜"}));
  text.add("\x80|\xE5\xA5|\xED\xA0\x80|\xF0\x9F");
  text.finish();
  EXPECT_EQ(text.value(), "é🍜\uFFFD|\uFFFD|\uFFFD|\uFFFD");
}

}  // namespace
}  // namespace bida::test
