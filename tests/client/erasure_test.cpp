// What a recall, a deleted user and a revoked token leave on the device.
#include <gtest/gtest.h>

#include "client/rig.hpp"

namespace bida::test {
namespace {

using Handled = std::vector<std::string>;

constexpr std::string_view wipe_order =
    R"([{"type":"bye","code":"revoked","message":"deleted","retry":false,"wipe":true}])";
constexpr std::string_view recalled = R"({"recalled":true,"text":null})";

class Erasing : public testing::Test {
 protected:
  Erasing() {
    rig.core().report_events();
    rig.handler_works = false;
    rig.connect();
  }

  void set_history(const std::string& chat, const std::string& messages) {
    rig.server = merged(rig.server, json_of(R"({"history":{")" + chat + R"(":[)" + messages + "]}}"));
  }

  Handled run_handler() {
    rig.handler_works = true;
    rig.wait(1);
    rig.wait(1);
    Handled texts;
    for (const Message& message : rig.handled)
      texts.push_back(message.recalled ? "recalled" + message.text : message.text);
    return texts;
  }

  Rig rig;
};

TEST_F(Erasing, ADeletedMembersMessagesNeverReachTheHandlerOrANotice) {
  rig.server = json_of(R"({"silent":true,"pageItems":2})");
  rig.push("[" + message_at(1, "user:bob", 1) + "," + message_at(2, "group:g", 1) + "," + message_at(3, "group:g", 2) +
           "," + message_at(4, "group:g", 3) + R"(,{"type":"invalidated","pos":5,"chat":"group:g"}])");
  for (const client::Notice& notice : rig.notices) {
    const auto* event = std::get_if<Event>(&notice);
    EXPECT_FALSE(event != nullptr && event->type == "message" && event->chat == "group:g");
  }
  EXPECT_EQ(run_handler(), Handled{"text 1"});

  rig.restart();
  EXPECT_EQ(run_handler(), Handled());
  set_history("group:g", message_at(2, "group:g", 1, recalled) + "," + message_at(3, "group:g", 2) + "," +
                             message_at(4, "group:g", 3, recalled));
  rig.server = merged(rig.server, json_of(R"({"silent":false})"));
  rig.connect();
  EXPECT_EQ(run_handler(), (Handled{"recalled", "text 2", "recalled"}));
}

TEST_F(Erasing, MessagesOfAGroupThatCannotBeAskedAboutStillReachTheHandler) {
  rig.server = json_of(R"({"silent":true})");
  rig.push("[" + message_at(1, "group:g", 1) + R"(,{"type":"invalidated","pos":2,"chat":"group:g"}])");
  rig.cut();
  rig.connect();
  rig.push(R"([{"type":"error","code":"not_found","id":)" + rig.sent("history").at(0)["id"].dump() + "}]");
  EXPECT_EQ(run_handler(), Handled{"text 1"});
}

TEST_F(Erasing, WhatWasErasedWhileTheInboxExpiredDoesNotReachTheHandler) {
  rig.push("[" + message_at(1, "group:g", 1) + "," + message_at(2, "group:g", 2) + "," + message_at(3, "user:gone", 1) +
           "]");
  rig.cut();
  set_history("group:g", message_at(1, "group:g", 1) + "," + message_at(2, "group:g", 2, recalled));
  rig.connect(R"({"reset":"expired","cursor":{"pos":9,"at":9}})");
  EXPECT_EQ(run_handler(), (Handled{"text 1", "recalled", "recalled"}));
}

TEST_F(Erasing, DamageOnTheServerDoesNotPassForADeletion) {
  rig.push("[" + message_at(1, "user:bob", 1) + "]");
  rig.cut();
  rig.server = json_of(R"({"damaged":["history user:bob"]})");
  rig.connect(R"({"reset":"expired"})");
  EXPECT_EQ(run_handler(), Handled{"text 1"});
}

TEST_F(Erasing, AMessageThatARestoreLostStillReachesTheHandler) {
  rig.push("[" + message_at(1, "user:bob", 1) + "]");
  rig.cut();
  rig.connect(R"({"reset":"diverged","cursor":{"pos":0,"at":0}})");
  EXPECT_EQ(run_handler(), Handled{"text 1"});
}

TEST_F(Erasing, ARecallThatARestoreUndidIsUndoneHereToo) {
  const std::string listed = R"({"chat":"user:bob","lastSeq":1,"last":)" + message_at(1, "user:bob", 1) + "}";
  rig.server = json_of(R"({"head":2,"chats":[)" + listed + "]}");
  rig.push("[" + message_at(1, "user:bob", 1, recalled) + "]");
  rig.restart();
  rig.server = json_of(R"({"silent":true})");
  rig.connect(R"({"head":2})");
  EXPECT_TRUE(rig.messages("user:bob").at(0).recalled);

  rig.cut();
  rig.connect();
  EXPECT_EQ(rig.messages("user:bob").size(), 0U);
  rig.server = json_of(R"({"chats":[)" + listed + "]}");
  rig.settle();
  EXPECT_EQ(rig.messages("user:bob").at(0).text, "text 1");
}

TEST_F(Erasing, ARecallWhoseEventArrivesCostsNoReload) {
  rig.server = json_of(R"({"silent":true})");
  rig.push("[" + message_at(1, "user:bob", 1, recalled) + "]");
  rig.cut();
  rig.connect(R"({"head":2})");
  rig.push(R"([{"type":"recalled","pos":2,"chat":"user:bob","seq":1,"from":"bob"}])");
  EXPECT_EQ(rig.messages("user:bob").size(), 1U);
}

TEST(Notices, ForgetTheContentOfEveryChatWhenNoneIsNamed) {
  client::Notices notices;
  notices.add(Event{.type = "message", .chat = "user:bob", .seq = 1});
  notices.add(Event{.type = "muted", .chat = "user:bob"});
  notices.forget_content("", 0, protocol::max_integer);
  EXPECT_EQ(std::get<Event>(notices.take().value()).type, "muted");
}

TEST_F(Erasing, AWipeLeavesNothingAndTakesNoMoreWrites) {
  rig.write(R"({"type":"send","chat":"user:bob","text":"unsent"})");
  rig.push("[" + message_at(1, "user:bob", 1) + R"(,{"type":"blocked","pos":2,"user":"eve","on":true}])");
  rig.push(wipe_order);
  EXPECT_EQ(rig.core().connection().phase, Connection::Phase::stopped);
  EXPECT_EQ(rig.write(R"({"type":"send","chat":"user:bob","text":"more"})").error().code, "revoked");
  EXPECT_EQ(rig.messages("user:bob").size(), 0U);
  EXPECT_EQ(rig.store.chats(9, 0).size() + rig.store.blocks().size() + rig.store.unread_total(), 0U);
  EXPECT_EQ(run_handler(), Handled());
  rig.restart();
  EXPECT_TRUE(rig.accept()["after"].is_null());
}

TEST_F(Erasing, AWipeThatFailsStillStopsTheClient) {
  rig.disk.failing = true;
  rig.push(wipe_order);
  EXPECT_EQ(rig.core().wipe().value().error().code, "storage");
  EXPECT_EQ(rig.core().connection().reason.code, "revoked");
}

}  // namespace
}  // namespace bida::test
