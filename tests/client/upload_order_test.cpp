// What waits for an upload, and what does not.
#include "client/upload_rig.hpp"

namespace bida::test {
namespace {

using UploadOrder = UploadRig;

TEST_F(UploadOrder, OnlyTheSameChatsMessagesWaitAndTheyWaitForTheAnswer) {
  send_files("photo", "a").value();
  send_text("after");
  send_text("elsewhere", "user:carol");
  rig.write(R"({"type":"read","id":"read","chat":"user:bob","seq":1})").value();
  rig.write(R"({"type":"recall","id":"recall","chat":"user:bob","seq":1})").value();
  rig.write(R"({"type":"react","id":"react","chat":"user:bob","seq":2,"emoji":"x","on":true})").value();
  EXPECT_EQ(written(), (Ids{"elsewhere", "read", "recall", "react"}));
  for (const std::string& id : written()) accept(id);
  rig.writes.clear();

  upload('a', '1');
  send_text("later");
  refuse("photo", "not_found", hex('1'));
  upload('a', '2');
  EXPECT_EQ(written(), (Ids{"photo", "photo"}));
  accept("photo");
  send_text("last");
  EXPECT_EQ(written(), (Ids{"photo", "photo", "after", "later", "last"}));
}

TEST_F(UploadOrder, AFailedOrDiscardedUploadLetsThoseBehindItGo) {
  send_files("refused", "a").value();
  send_text("one");
  send_files("discarded", "b").value();
  send_text("two");
  reply('a', 403);
  EXPECT_EQ(written(), Ids{"one"});
  rig.core().discard("discarded").value();
  rig.settle();
  EXPECT_EQ(written(), (Ids{"one", "two"}));
}

TEST_F(UploadOrder, AChatsNextFileIsUploadedWhileTheFirstAwaitsItsAnswer) {
  send_files("first", "a").value();
  send_files("second", "b").value();
  EXPECT_EQ(call_for('b'), "");
  upload('a', '1');
  upload('b', '2');
  EXPECT_EQ(written(), Ids{"first"});
  rig.cut();
  rig.connect();
  accept("first");
  EXPECT_EQ(written(), (Ids{"first", "second"}));
}

TEST_F(UploadOrder, AnotherChatIsReachedBehindMoreWaitingMessagesThanAWindowHolds) {
  rig.cut();
  send_files("photo", "a").value();
  for (int number = 0; number < 600; ++number) send_text(std::to_string(number));
  send_text("elsewhere", "user:carol");
  rig.connect();
  EXPECT_EQ(written(), Ids{"elsewhere"});
  accept("elsewhere");
  upload('a', '1');
  accept("photo");
  for (int number = 0; number < 600; ++number) {
    ASSERT_EQ(rig.writes.at(static_cast<std::size_t>(number) + 2)["id"].string(), std::to_string(number));
    accept(std::to_string(number));
  }
}

TEST_F(UploadOrder, WritesThatGoAheadOfAHeldOneDoNotPassAnUpload) {
  const std::string edit = R"({"type":"edit","chat":"user:carol","seq":1,"text":"x","baseRev":0,"id":")";
  rig.write(edit + "e1\"}").value();
  rig.write(edit + "e2\"}").value();
  send_files("photo", "a").value();
  send_text("after");
  send_text("elsewhere", "user:dave");
  rig.wait(2'000);
  EXPECT_EQ(written(), (Ids{"e1", "elsewhere"}));
}

TEST_F(UploadOrder, LeavingAGroupWaitsForTheFileThatWasSentToIt) {
  send_files("photo", "a", 100, "group:g").value();
  rig.write(R"({"type":"group.remove","id":"leave","chat":"group:g","members":["alice"]})").value();
  upload('a', '1');
  accept("photo");
  EXPECT_EQ(written(), (Ids{"photo", "leave"}));
}

TEST_F(UploadOrder, AStreamBehindAnUploadHoldsUpNoOtherChatAndEndsBeforeTheNextUpload) {
  send_files("photo", "a").value();
  client::StreamWriters& writers = rig.core().stream_writers();
  writers.open(rig.now(), R"({"type":"send","id":"s","chat":"user:bob","streaming":true})", false).value();
  send_files("video", "b").value();
  writers.write("s", "text").value();
  writers.close(rig.now(), "s", false).value();
  send_text("elsewhere", "user:carol");
  accept("elsewhere");
  upload('a', '1');
  accept("photo");
  accept("s");
  EXPECT_EQ(written(), (Ids{"elsewhere", "photo", "s", "stream-end:s"}));
}

TEST_F(UploadOrder, ALaterProfileWaitsForAnAvatarWhichIsSentOnce) {
  submit(R"({"type":"profile.set","id":"p1","avatar":"/v1/files/)" + hex('a') + "\"}",
         {{.copy = hex('a'), .name = "a.png", .type = "image/png", .size = 100, .sha256 = "sum"}})
      .value();
  EXPECT_EQ(client::read_profile(rig.core().ledger(), "alice")->avatar, "");
  rig.write(R"({"type":"profile.set","id":"p2","name":"Al"})").value();
  upload('a', '1');
  EXPECT_EQ(rig.writes.at(0)["avatar"].string(), "/v1/files/" + hex('1'));
  accept("p1");
  EXPECT_EQ(written(), (Ids{"p1", "p2"}));
}

TEST_F(UploadOrder, LargeFilesTakeTurnsAndASmallOneWaitsForNone) {
  for (const char copy : {'a', 'b', 'c', 'd'}) {
    send_files({copy}, {copy}, 100 * protocol::mib, std::string("user:") + copy).value();
    if (copy != 'd') create(copy, '1');
  }
  EXPECT_EQ(call_for('d'), "");
  send_files("small", "e").value();
  upload('e', '2');
  EXPECT_EQ(written(), Ids{"small"});

  reply('a', 204, {{"upload-offset", std::to_string(find_call('a')->request.body_bytes)}});
  create('d', '3');
  EXPECT_EQ(call_for('d'), "PATCH 3 0");
  EXPECT_EQ(call_for('a'), "");
}

}  // namespace
}  // namespace bida::test
