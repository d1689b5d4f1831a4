// Some keys cannot be read. Only what needs them may fail.

#include "engine/rig.hpp"
#include "store/local/keys.hpp"

namespace bida::test {
namespace {

using namespace std::chrono_literals;
using protocol::After;
using store::key_of;
using store::ordered;
using Texts = std::vector<std::string>;

class DamagedData : public EngineRig {
 protected:
  void damage_row(const std::string& row) { disk_.damage(store::Space::index, row, row); }

  /// The block of bodies that holds `text`.
  void damage_body(const std::string& text) {
    for (const auto& [block, bytes] : disk_.rows(store::Space::bodies)) {
      if (bytes.find('"' + text + '"') != std::string::npos) disk_.damage(store::Space::bodies, block, block);
    }
  }

  void damage_inbox(const std::string& user, std::uint64_t first_pos, std::uint64_t last_pos) {
    disk_.damage(store::Space::index, key_of(chat::Event::table, user, ordered(first_pos)),
                 key_of(chat::Event::table, user, ordered(last_pos)));
  }

  /// Sends "m1" and so on, each in a commit, a block of bodies and a run of events of its own.
  void send_apart(const std::string& from, const std::string& chat, int first, int last) {
    for (int number = first; number <= last; ++number) {
      send(open(from), chat, "m" + std::to_string(number));
      run();
      restart();
    }
  }

  void create_group(const std::string& members) {
    ask(open("admin"), "group.create", "'group':'g','members':[" + members + "]");
    run();
  }

  /// The field of each of the connection's events of that type.
  Texts pluck(model::ConnectionId connection, std::string_view type, std::string_view field) {
    Texts values;
    for (const protocol::Json& event : told_[connection].events) {
      const protocol::Json& value = event[field];
      if (event["type"].string() == type) values.emplace_back(value.is_string() ? value.string() : value.dump());
    }
    return values;
  }

  Texts texts_in_inbox(const std::string& user) {
    const auto reader = open(user, {After::Kind::oldest});
    catch_up(reader);
    return pluck(reader, "message", "text");
  }

  bool is_stored(const std::string& text) {
    restart();
    const auto& bodies = disk_.rows(store::Space::bodies);
    return std::any_of(bodies.begin(), bodies.end(),
                       [&](const auto& block) { return block.second.find('"' + text + '"') != std::string::npos; });
  }

  std::size_t deletions_told() { return webhooks_waiting(); }
};

TEST_F(DamagedData, AWriteThatNeedsItIsRefusedWholeAndItsBatchGoesOnInOrder) {
  create_group("'al','bo','zed'");
  restart();
  damage_row(key_of(chat::User::table, "", "zed"));
  const auto al = open("al");
  const auto cy = open("cy");
  for (const std::string round : {"1", "2"}) {
    send(al, "user:bo", "al" + round);
    // This one has reached al's and bo's inboxes by the time it reads zed.
    send(al, "group:g", "lost", "lost" + round);
    send(cy, "user:bo", "cy" + round);
  }
  ask(al, "history", "'chat':'group:g'");
  run();
  EXPECT_EQ(verdicts(al), (Texts{"ok", "damaged", "ok", "damaged", "ok"}));
  EXPECT_EQ(verdicts(cy), (Texts{"ok", "ok"}));
  Texts received = texts_in_inbox("bo");
  std::ranges::stable_sort(received, {}, [](const std::string& text) { return text[0]; });
  EXPECT_EQ(received, (Texts{"al1", "al2", "cy1", "cy2"}));
  EXPECT_EQ(chat::find<chat::Chat>(store_, "", "group:g").value().last_seq, 0U);
  EXPECT_FALSE(told_[al].bye);
  EXPECT_EQ(engine_->take_damage().at(0).file(), MemoryDisk::damaged_file);

  disk_.repair();
  send(al, "group:g", "lost", "lost1");
  send(al, "group:g", "afresh");
  run();
  EXPECT_EQ(verdicts(al).at(5), "damaged");
  EXPECT_EQ(verdicts(al).at(6), "ok");
}

TEST_F(DamagedData, AnIdWhoseResultIsLostIsRefusedAndNotAppliedAgain) {
  send(open("al"), "user:bo", "once", "first");
  run();
  restart();
  damage_row(store::key_under(chat::StoredResult::table.put_code, chat::StoredResult::table, "al", "first"));
  const auto al = open("al");
  send(al, "user:bo", "once", "first");
  send(al, "user:bo", "next");
  run();
  EXPECT_EQ(verdicts(al), (Texts{"damaged", "ok"}));
  EXPECT_EQ(texts_in_inbox("bo"), (Texts{"once", "next"}));
}

TEST_F(DamagedData, OnlyTheQueriesAndRecallsThatNeedABodyFail) {
  send_apart("al", "user:bo", 1, 3);
  damage_body("m2");
  const auto al = open("al");
  ask(al, "history", "'chat':'user:bo','before':2");
  ask(al, "history", "'chat':'user:bo'");
  ask(al, "history", "'chat':'user:bo','after':2");
  ask(al, "recall", "'chat':'user:bo','seq':2");
  ask(al, "recall", "'chat':'user:bo','seq':3");
  run();
  EXPECT_EQ(verdicts(al), (Texts{"ok", "damaged", "ok", "damaged", "ok"}));
}

TEST_F(DamagedData, TheChatListLeavesOutOnlyTheLastMessagesThatAreLost) {
  constexpr int peers = 20;
  for (int peer = 1; peer <= peers; ++peer) send_apart("peer" + std::to_string(peer), "user:al", peer, peer);
  for (int peer = 1; peer <= peers; ++peer) {
    if (peer != 1 && peer != 19) damage_body("m" + std::to_string(peer));
  }
  const auto al = open("al");
  Texts lasts;
  for (std::string fields = "'limit':100"; !fields.empty();) {
    ask(al, "chats", fields);
    run();
    const protocol::Json page = protocol::Json::parse(told_[al].answers.back()).value();
    for (const protocol::Json& chat : page["chats"].items()) {
      lasts.emplace_back(chat["last"].is_object() ? chat["last"]["text"].string() : "none");
    }
    fields = page["next"].is_string() ? "'page':'" + std::string(page["next"].string()) + "'" : "";
  }
  Texts expected(peers, "none");
  expected.at(1) = "m19";
  expected.back() = "m1";
  EXPECT_EQ(lasts, expected);
  EXPECT_EQ(verdicts(al), (Texts{"ok", "ok"}));
}

TEST_F(DamagedData, AUserWhoseRecordIsLostIsTurnedAwayAlone) {
  send_apart("al", "user:bo", 1, 1);
  const auto early = open("al");
  run();
  damage_row(key_of(chat::User::table, "", "al"));
  handle({early, model::AskHead{}});
  const auto bo = open("bo");
  const auto late = open("al");
  run();
  EXPECT_EQ(told_[early].bye.value().code, protocol::ByeCode::unavailable);
  EXPECT_EQ(told_[late].bye.value().code, protocol::ByeCode::unavailable);
  EXPECT_FALSE(told_[late].start);
  EXPECT_TRUE(told_[bo].start && !told_[bo].bye);
}

TEST_F(DamagedData, ADeviceGetsTheEventsBeforeItAndIsThenResetOnce) {
  send_apart("al", "user:bo", 1, 9);
  damage_body("m6");
  const auto first = open("bo", {After::Kind::oldest});
  catch_up(first);
  EXPECT_EQ(pluck(first, "message", "seq"), (Texts{"1", "2", "3", "4", "5"}));
  EXPECT_TRUE(told_[first].bye);

  const After cursor{After::Kind::cursor, {5, told_[first].events.back()["at"].integer().value()}};
  const auto second = open("bo", cursor);
  run();
  send(open("al"), "user:bo", "fresh");
  catch_up(second);
  EXPECT_EQ(told_[second].start.value().reset, protocol::Reset::expired);
  EXPECT_EQ(pluck(second, "message", "text"), Texts{"fresh"});

  disk_.repair();
  const auto after_repair = open("bo", cursor);
  catch_up(after_repair);
  EXPECT_EQ(pluck(after_repair, "message", "text"), (Texts{"m6", "m7", "m8", "m9", "fresh"}));
}

TEST_F(DamagedData, ACursorWhoseEventIsLostIsReset) {
  send_apart("al", "user:bo", 1, 3);
  const protocol::Cursor cursor{2, stored_user("bo").head.at};
  damage_inbox("bo", 2, 2);
  const auto bo = open("bo", {After::Kind::cursor, cursor});
  run();
  EXPECT_EQ(told_[bo].start.value().reset, protocol::Reset::expired);
  EXPECT_EQ(told_[bo].start.value().cursor.pos, 3U);
}

TEST_F(DamagedData, ReceiptsGoOnForOthersAndForLaterMessages) {
  send_apart("al", "user:bo", 1, 3);
  send_apart("al", "user:cy", 1, 1);
  damage_inbox("bo", 2, 2);
  const auto al = open("al");
  const auto bo = open("bo");
  handle({bo, protocol::Ack{3}});
  handle({open("cy"), protocol::Ack{1}});
  run();
  pass(2s);
  send(al, "user:bo", "m4");
  handle({bo, protocol::Ack{4}});
  run();
  pass(2s);
  catch_up(al);
  EXPECT_EQ(pluck(al, "delivered", "by"), (Texts{"cy", "bo"}));
  EXPECT_EQ(pluck(al, "delivered", "seq"), (Texts{"1", "4"}));
}

TEST_F(DamagedData, RetentionGetsPastALostUserAndPastLostEvents) {
  send_apart("al", "user:bo", 1, 9);
  send_apart("cy", "user:dee", 1, 1);
  pass(std::chrono::days(20));
  send_apart("al", "user:bo", 10, 10);
  damage_inbox("bo", 3, 4);
  damage_row(key_of(chat::User::table, "", "cy"));
  pass(std::chrono::days(11));
  EXPECT_EQ(stored_user("al").floor.pos, 9U);
  EXPECT_EQ(stored_user("bo").floor.pos, 9U);
  EXPECT_EQ(stored_user("dee").floor.pos, 1U);
}

TEST_F(DamagedData, RetentionGetsPastAUserWhoseRecordMakesNoSense) {
  send_apart("al", "user:bo", 1, 1);
  send_apart("cy", "user:dee", 1, 1);
  disk_.rows(store::Space::index).at(key_of(chat::User::table, "", "bo")) = "\xff";
  pass(std::chrono::days(31));
  for (const std::string user : {"al", "cy", "dee"}) EXPECT_EQ(stored_user(user).floor.pos, 1U) << user;
}

TEST_F(DamagedData, ADeletionErasesAllThatItCanReadAndTheRestWhenRepeatedAfterARepair) {
  create_group("'al','bo'");
  send_apart("al", "group:g", 1, 3);
  send_apart("al", "user:cy", 4, 4);
  send_apart("al", "user:dee", 5, 5);
  send_apart("zed", "user:dee", 6, 6);
  damage_body("m2");
  damage_row(key_of(chat::Chat::table, "", "users:al\tcy"));
  ask(open("admin"), "user.delete", "'user':'al'");
  ask(open("admin"), "user.delete", "'user':'zed'");
  run();
  const std::vector<store::Damaged> damage = engine_->take_damage();
  EXPECT_TRUE(std::any_of(damage.begin(), damage.end(), [](const store::Damaged& found) {
    return std::string_view(found.what()).starts_with(R"(the deletion of the user "al")");
  }));
  for (const std::string text : {"m1", "m3", "m5", "m6"}) EXPECT_FALSE(is_stored(text)) << text;
  EXPECT_FALSE(chat::find<chat::Member>(store_, "group:g", "al"));
  EXPECT_TRUE(stored_user("al").deleting);
  EXPECT_EQ(deletions_told(), 1U);

  disk_.repair();
  ask(open("admin"), "user.delete", "'user':'al'");
  run();
  for (const std::string text : {"m2", "m4"}) EXPECT_FALSE(is_stored(text)) << text;
  EXPECT_FALSE(stored_user("al").deleting);
  EXPECT_EQ(deletions_told(), 2U);
}

TEST_F(DamagedData, ADeletionErasesTheContentInAGroupWhoseMembersAreLost) {
  create_group("'al','bo'");
  send_apart("al", "group:g", 1, 2);
  damage_row(key_of(chat::Member::table, "group:g", "bo"));
  ask(open("admin"), "user.delete", "'user':'al'");
  run();
  EXPECT_FALSE(is_stored("m1") || is_stored("m2"));
}

TEST_F(DamagedData, ADeletionThatCannotListItsChatsHoldsUpNoOther) {
  send_apart("al", "user:bo", 1, 1);
  send_apart("zed", "user:bo", 2, 2);
  damage_row(key_of(chat::Link::table, "al", "users:al\tbo"));
  ask(open("admin"), "user.delete", "'user':'al'");
  ask(open("admin"), "user.delete", "'user':'zed'");
  run();
  EXPECT_FALSE(is_stored("m2"));
  EXPECT_EQ(deletions_told(), 1U);
}

TEST_F(DamagedData, TypingAndPresenceGoOnInOtherChats) {
  for (const std::string user : {"bo", "cy", "dee"}) send_apart(user, "user:al", 1, 1);
  damage_row(key_of(chat::Chat::table, "", "users:al\tcy"));
  const auto al = open("al");
  for (const std::string user : {"bo", "cy", "dee"}) {
    handle({open(user), protocol::Typing{protocol::ChatName::parse("user:al").value(), true}});
  }
  handle({al, protocol::Watch{{"bo", "cy", "dee"}}});
  run();
  EXPECT_EQ(told_[al].signals, (Texts{R"({"type":"typing","chat":"user:bo","from":"bo","on":true})",
                                      R"({"type":"typing","chat":"user:dee","from":"dee","on":true})",
                                      R"({"type":"presence","user":"bo","online":true})",
                                      R"({"type":"presence","user":"dee","online":true})"}));
}

TEST_F(DamagedData, ABorrowerOfTheStoreHearsOfItAndNoConnectionEnds) {
  send_apart("al", "user:bo", 1, 1);
  damage_row(key_of(chat::User::table, "", "al"));
  const auto bo = open("bo");
  run();
  EXPECT_THROW(engine_->lend_store({}, [&] { stored_user("al"); }), store::Damaged);
  run();
  EXPECT_FALSE(told_[bo].bye);
}

}  // namespace
}  // namespace bida::test
