// Fields that the core does not interpret, and the `updated` event that sets them.
#include <gtest/gtest.h>

#include <random>

#include "client/rig.hpp"

namespace bida::test {
namespace {

using Values = std::map<std::string, std::string>;

/// Alice is online. She holds the last of bob's 100 messages, and every message has the field `n`, equal to its seq.
class ExtraFields : public testing::Test {
 protected:
  static constexpr const char* bob = "user:bob";

  ExtraFields() {
    serve(0, R"({"pins":[1]})");
    rig.connect();
  }

  /// Sets what the server has as of the event at `head`: these fields in the chat's entry, and these in each message.
  void serve(std::uint64_t head, std::string_view of_chat, std::string_view of_messages = "{}") {
    protocol::ArrayWriter history;
    std::string last;
    for (std::uint64_t seq = 1; seq <= 100; ++seq) {
      const Json own = json_of(protocol::ObjectWriter().integer("n", seq).take());
      last = message_at(seq, bob, seq, merged(own, json_of(of_messages)).dump());
      history.add(last);
    }
    const Json entry = json_of(R"({"chat":"user:bob","lastPos":7,"lastSeq":100,"last":)" + last + "}");
    protocol::ObjectWriter server;
    server.integer("head", head).json("chats", "[" + merged(entry, json_of(of_chat)).dump() + "]");
    rig.server = json_of(server.json("history", protocol::ObjectWriter().json(bob, history.take()).take()).take());
  }

  /// Pushes the next event: an `updated` in bob's chat, unless the fields say otherwise.
  void push(std::string_view fields) {
    protocol::ObjectWriter usual("updated");
    usual.integer("pos", rig.core().ledger().pos() + 1).string("chat", bob);
    rig.push("[" + merged(json_of(usual.take()), json_of(fields)).dump() + "]");
  }

  Chat listed(const std::string& chat = bob) {
    return client::read_chat(rig.core().ledger(), rig.store.chat(chat).value());
  }

  Values stored(std::uint64_t seq) { return client::held_message(rig.core().ledger(), bob, seq).value().extra.json; }

  void open_window(std::uint64_t around) {
    window = rig.core().windows().open(bob, client::PageRequest::at(around)).value();
    rig.settle();
  }

  Values in_window(std::uint64_t seq) {
    const std::vector<Message> shown = rig.core().windows().contents(window, rig.now()).messages;
    return shown.at(seq - shown.at(0).seq).extra.json;
  }

  Rig rig;
  client::WindowId window = 0;
};

TEST_F(ExtraFields, AreKeptFromLoadsAndEventsOverARestart) {
  rig.core().loader().load_older(bob, 1);
  rig.settle();
  push(R"({"type":"message","seq":101,"from":"bob","text":"hi","files":[{"size":1.50}],"none":null})");
  const Values of_event{{"files", R"([{"size":1.50}])"}};
  EXPECT_EQ(rig.handled.at(0).extra.json, of_event);
  push(R"({"type":"reacted","seq":101,"from":"bob","emoji":"+","on":true})");
  push(R"({"type":"muted","on":true})");

  rig.restart();
  EXPECT_EQ(listed().extra.json, (Values{{"pins", "[1]"}}));
  EXPECT_EQ(listed().last.value().extra.json, of_event);
  EXPECT_EQ(stored(100), (Values{{"n", "100"}}));
  EXPECT_EQ(stored(99), (Values{{"n", "99"}}));
}

TEST_F(ExtraFields, OfAChatAreReplacedWholeOrRemovedWithoutMovingIt) {
  rig.core().notices().take_changes();
  push(R"({"set":{"pins":[2,3],"theme":{"a":1,"b":2},"draft":"x"}})");
  EXPECT_TRUE(rig.core().notices().take_changes().value().chat_list);
  for (int repeat = 0; repeat < 2; ++repeat) push(R"({"set":{"theme":{"b":3},"draft":null}})");
  rig.restart();
  EXPECT_EQ(listed().extra.json, (Values{{"pins", "[2,3]"}, {"theme", R"({"b":3})"}}));
  EXPECT_EQ(rig.store.chat(bob).value().last_pos, 7U);
  EXPECT_EQ(stored(100), (Values{{"n", "100"}}));
}

TEST_F(ExtraFields, OfAMessageChangeInTheStoreAndInWindows) {
  open_window(30);
  rig.core().notices().take_changes();
  push(R"({"seq":30,"set":{"n":null,"replies":2}})");
  EXPECT_TRUE(rig.core().notices().take_changes().value().messages.contains(bob));
  EXPECT_EQ(in_window(30), (Values{{"replies", "2"}}));
  EXPECT_EQ(in_window(31), (Values{{"n", "31"}}));
  EXPECT_FALSE(rig.store.message(bob, 30));

  push(R"({"seq":100,"set":{"replies":5}})");
  EXPECT_EQ(listed().last.value().extra.json, (Values{{"n", "100"}, {"replies", "5"}}));
  EXPECT_EQ(listed().extra.json, (Values{{"pins", "[1]"}}));
}

TEST_F(ExtraFields, OfAnEditJoinThoseOfItsMessage) {
  open_window(0);
  push(R"({"type":"edited","seq":100,"rev":1,"text":"new","links":["a"]})");
  const Values expected{{"links", R"(["a"])"}, {"n", "100"}};
  EXPECT_EQ(stored(100), expected);
  EXPECT_EQ(in_window(100), expected);
}

TEST_F(ExtraFields, NeverStandInForAFieldThatTheCoreInterprets) {
  const Chat before = listed();
  push(R"({"set":{"chat":"user:eve","lastSeq":5,"unread":9,"muted":true,"name":"x","last":null}})");
  push(R"({"seq":100,"set":{"seq":1,"text":"x","recalled":true,"rev":3,"reactions":{"+":["eve"]},"from":null}})");
  for (const char* malformed : {"{}", R"({"set":[1]})", R"({"seq":100,"set":"x"})", R"({"seq":"1","set":{"a":1}})"}) {
    push(malformed);
  }
  EXPECT_EQ(listed(), before);
  EXPECT_EQ(rig.acked, 6U);
}

TEST_F(ExtraFields, MayHaveAnyName) {
  rig.push(R"([{"type":"updated","pos":1,"chat":"user:bob","set":{"pins":null,"a\"\\\n":1}},
               {"type":"updated","pos":2,"chat":"user:bob","seq":100,"set":{"n":null,"a\"\\\n":1}}])");
  EXPECT_EQ(listed().extra.json, (Values{{"a\"\\\n", "1"}}));
  EXPECT_EQ(stored(100), listed().extra.json);
}

TEST_F(ExtraFields, OfAChatFollowTheInboxOrderWhenALoadRacesWithEvents) {
  serve(3, R"({"b":"loaded"})");
  push(R"({"type":"invalidated"})");
  push(R"({"set":{"b":"early"}})");
  EXPECT_TRUE(listed().loading);
  rig.push(R"([{"type":"updated","pos":3,"chat":"user:bob","set":{"b":"loaded"}},
               {"type":"updated","pos":4,"chat":"user:bob","set":{"c":"late"}}])");
  EXPECT_FALSE(listed().loading);
  EXPECT_EQ(listed().extra.json, (Values{{"b", R"("loaded")"}, {"c", R"("late")"}}));
}

TEST_F(ExtraFields, OfAMessageFollowTheInboxOrderWhenAPageRacesWithEvents) {
  serve(2, "{}", R"({"n":null,"v":2})");
  open_window(30);
  rig.core().loader().load_older(bob, 1);
  push(R"({"seq":30,"set":{"v":1}})");
  rig.push(R"([{"type":"updated","pos":2,"chat":"user:bob","seq":30,"set":{"v":2}},
               {"type":"updated","pos":3,"chat":"user:bob","seq":31,"set":{"v":3}},
               {"type":"updated","pos":4,"chat":"user:bob","seq":99,"set":{"v":4}}])");
  EXPECT_EQ(in_window(30), (Values{{"v", "2"}}));
  EXPECT_EQ(in_window(31), (Values{{"v", "3"}}));
  EXPECT_EQ(stored(99), (Values{{"v", "4"}}));
}

TEST_F(ExtraFields, OfAnUnknownChatHaveItLoaded) {
  rig.server = json_of(R"({"chats":[{"chat":"group:g","pins":[4],"ttl":60}]})");
  push(R"({"chat":"group:g","set":{"pins":[4]}})");
  EXPECT_EQ(listed("group:g").extra.json, (Values{{"pins", "[4]"}, {"ttl", "60"}}));
}

TEST_F(ExtraFields, GoWithARecallFromTheStoreWindowsTheHandlersQueueAndNotices) {
  rig.handler_works = false;
  rig.core().report_events();
  open_window(0);
  rig.push(R"([
    {"type":"message","pos":1,"chat":"user:bob","seq":101,"from":"bob","id":"b","system":true,"file":"secret"},
    {"type":"updated","pos":2,"chat":"user:bob","seq":101,"set":{"preview":"secret"}},
    {"type":"recalled","pos":3,"chat":"user:bob","seq":101,"from":"bob"}])");
  EXPECT_EQ(stored(101), Values());
  EXPECT_EQ(in_window(101), Values());
  EXPECT_EQ(json_of(rig.store.queued(1, protocol::mib).at(0).json).dump(Json::KeyOrder::sorted),
            R"({"at":1001,"chat":"user:bob","from":"bob","id":"b","pos":1,"recalled":true,"seq":101,)"
            R"("system":true,"type":"message"})");
  for (const client::Notice& notice : rig.notices) {
    const auto* event = std::get_if<Event>(&notice);
    EXPECT_TRUE(event == nullptr || event->type == "recalled");
  }
}

TEST_F(ExtraFields, AreNotSetOnAMessageThatReplaysAsRecalled) {
  open_window(0);
  push(R"({"type":"message","seq":101,"from":"bob","recalled":true})");
  push(R"({"seq":101,"set":{"preview":"secret"}})");
  EXPECT_EQ(stored(101), Values());
  EXPECT_EQ(in_window(101), Values());
}

TEST_F(ExtraFields, LeaveOutWhatOnlyASendRequestHas) {
  rig.write(R"({"type":"send","chat":"user:bob","text":"hi","replyTo":100,"sentAt":1100})").value();
  EXPECT_EQ(rig.messages(bob).back().extra, Fields());
}

TEST_F(ExtraFields, MatchAModelThroughRandomUpdatesFailedSavesAndRestarts) {
  std::mt19937 random(1);
  Values of_chat = listed().extra.json;
  Values of_message = stored(100);
  open_window(0);
  for (int step = 0; step < 500; ++step) {
    const bool about_message = random() % 2 == 0;
    const std::string name = "f" + std::to_string(random() % 3);
    const std::string value = random() % 3 == 0 ? "null" : std::to_string(step);
    protocol::ObjectWriter event;
    if (about_message) event.integer("seq", 100);
    rig.disk.failing = random() % 5 == 0;
    push(event.json("set", protocol::ObjectWriter().json(name, value).take()).take());
    if (!rig.disk.failing) {
      Values& model = about_message ? of_message : of_chat;
      model[name] = value;
      if (value == "null") model.erase(name);
    }
    rig.disk.failing = false;
    if (random() % 20 == 0) {
      rig.restart();
      rig.connect();
      open_window(0);
    }
    ASSERT_EQ(listed().extra.json, of_chat) << step;
    ASSERT_EQ(stored(100), of_message) << step;
    ASSERT_EQ(in_window(100), of_message) << step;
  }
}

TEST(Fields, ReadAsEmptyWhenAbsentOrOfAnotherType) {
  const Fields fields{{{"on", "true"}, {"n", "7"}, {"s", R"("a\nb")"}, {"list", "[3,1]"}, {"map", R"({"a":1})"}}};
  EXPECT_TRUE(fields.flag("on"));
  EXPECT_EQ(fields.number("n"), 7U);
  EXPECT_EQ(fields.text("s"), "a\nb");
  EXPECT_EQ(fields.numbers("list"), (std::vector<std::uint64_t>{3, 1}));
  for (const char* name : {"absent", "map"}) {
    EXPECT_FALSE(fields.flag(name));
    EXPECT_EQ(fields.number(name), 0U);
    EXPECT_EQ(fields.text(name), "");
    EXPECT_TRUE(fields.numbers(name).empty());
  }
}

}  // namespace
}  // namespace bida::test
