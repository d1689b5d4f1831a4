// Message windows against the real server.
#include <atomic>
#include <random>

#include "client/live.hpp"

namespace bida::test {
namespace {

Texts texts_in(const MessageWindow& window) {
  Texts texts;
  const WindowContents contents = window.contents().value();
  for (const Message& message : contents.messages) texts.push_back(message.text);
  return texts;
}

/// Alice writes "1", "2", ... and bob reads them through windows.
class Windows : public Live {
 protected:
  Windows() {
    bob.proxy.filter([count = history_requests_](Proxy::Way way, std::string_view text) {
      constexpr std::string_view request = R"("type":"history")";
      if (way == Proxy::Way::down) return 1;
      for (auto at = text.find(request); at != std::string_view::npos; at = text.find(request, at + 1)) ++*count;
      return 1;
    });
  }

  /// Bob's device is new, so it holds only the last of them.
  void begin_with(int messages) {
    alice.deliver("user:bob", numbered(1, messages));
    bob.sync();
  }

  MessageWindow open(std::uint64_t around, const std::string& chat = "user:alice") {
    MessageWindow window = bob->window(chat, around).value();
    window.wait_until_loaded(patiently).value();
    return window;
  }

  /// How many bob has made since the last call.
  int requests() { return history_requests_->exchange(0); }

  Texts stored() {
    Texts texts;
    for (const Message& message : bob->messages("user:alice", {.limit = SIZE_MAX}).value()) {
      texts.push_back(message.text);
    }
    return texts;
  }

  void settle() {
    alice->flush(patiently).value();
    bob.sync();
  }

 private:
  // The proxy's threads outlive this class's members.
  std::shared_ptr<std::atomic<int>> history_requests_ = std::make_shared<std::atomic<int>>(0);
};

TEST_F(Windows, ReachAnyMessageWithOneRequestAndLeaveTheStoreUnbroken) {
  begin_with(3000);
  MessageWindow window = open(10);
  EXPECT_EQ(texts_in(window), numbered(1, 50));
  EXPECT_FALSE(window.contents()->has_older);
  EXPECT_TRUE(window.contents()->has_newer);
  EXPECT_EQ(requests(), 1);

  window.move_to(1500, patiently).value();
  window.load_older(10, patiently).value();
  window.load_newer(20, patiently).value();
  EXPECT_EQ(texts_in(window), numbered(1465, 1544));
  EXPECT_EQ(requests(), 3);
  EXPECT_EQ(stored(), Texts{"3000"});

  window.move_to(0, patiently).value();
  window.load_older(50, patiently).value();
  EXPECT_EQ(requests(), 2);
  EXPECT_EQ(stored(), numbered(2901, 3000));
  EXPECT_EQ(texts_in(open(2950)), numbered(2925, 2974));
  EXPECT_EQ(requests(), 0);
  EXPECT_EQ(bob.texts("user:alice"), numbered(1, 3000));
}

TEST_F(Windows, HoldAThousandMessagesAndDropFromTheOtherEnd) {
  begin_with(1200);
  MessageWindow window = open(1);
  window.load_newer(SIZE_MAX, patiently).value();
  EXPECT_EQ(texts_in(window), numbered(51, 1050));
  window.load_newer(500, patiently).value();
  EXPECT_EQ(texts_in(window), numbered(201, 1200));
  EXPECT_TRUE(window.contents()->has_older);
  EXPECT_FALSE(window.contents()->has_newer);
  window.load_older(500, patiently).value();
  EXPECT_EQ(texts_in(window), numbered(1, 1000));
  EXPECT_FALSE(window.contents()->has_older);
  EXPECT_TRUE(window.contents()->has_newer);
}

TEST_F(Windows, StopFollowingAFloodWhenFullAndSkipNothingThatTheStoreHasPruned) {
  bob.options.max_stored_messages = 20;
  bob.reopen();
  MessageWindow window = open(0);
  EXPECT_EQ(*window.contents(), WindowContents{});
  alice.send("user:bob", numbered(1, 1300));
  settle();
  EXPECT_EQ(texts_in(window), numbered(1, 1000));
  while (window.contents()->has_newer) window.load_newer(100, patiently).value();
  EXPECT_EQ(texts_in(window), numbered(301, 1300));
}

TEST_F(Windows, FollowChangesToMessagesThatOnlyTheyHold) {
  begin_with(200);
  bob.reopen();
  auto live = std::make_shared<MessageWindow>(bob->window("user:alice", 10).value());
  auto drawn = std::make_shared<Log>();
  bob->on_change([live, drawn](const Changes& changes) {
    const auto contents = live->contents();
    if (changes.messages.contains(live->chat()) && contents && contents->messages.size() == 50) {
      drawn->add(contents->messages[0].text);
    }
  });
  bob.go_online();
  alice->edit("user:bob", 1, {.text = "edited"}).value();
  alice->recall("user:bob", 2).value();
  alice->react("user:bob", 3, "👍").value();
  settle();
  const std::vector<Message> shown = live->contents()->messages;
  EXPECT_EQ(shown.at(0).text, "edited");
  EXPECT_TRUE(shown.at(1).recalled);
  EXPECT_EQ(shown.at(2).reactions.at("👍"), Texts{"alice"});
  EXPECT_EQ(requests(), 1);
  EXPECT_TRUE(eventually([&] { return !drawn->all().empty() && drawn->all().back() == "edited"; }));
  const std::vector<Message> all = bob.history("user:alice");
  EXPECT_EQ(shown, std::vector(all.begin(), all.begin() + 50));
}

TEST_F(Windows, GiveAnEditTheRevThatTheyShow) {
  Device laptop(server, "bob");
  laptop.deliver("user:alice", numbered(1, 100));
  laptop->wait_for(*laptop->edit("user:alice", 5, {.text = "from the laptop"}), patiently).value();
  const MessageWindow window = open(5);
  EXPECT_TRUE(bob->wait_for(*bob->edit("user:alice", 5, {.text = "from the phone"}), patiently));
  bob.sync();
  EXPECT_EQ(texts_in(window).at(4), "from the phone");
}

TEST_F(Windows, ShowUnsettledSendsOnlyAtTheChatsEnd) {
  begin_with(100);
  const MessageWindow middle = open(10);
  const MessageWindow end = open(0);
  stop_server(SIGTERM);
  bob.send("user:alice", {"101"});
  EXPECT_EQ(texts_in(middle), numbered(1, 50));
  EXPECT_EQ(texts_in(end), numbered(51, 101));
  EXPECT_NE(end.contents()->messages.back().state, State::sent);
  start_server();
  bob.sync();
  EXPECT_EQ(texts_in(end), numbered(51, 101));
  EXPECT_EQ(end.contents()->messages.back().seq, 101U);
}

TEST_F(Windows, StayAsTheyWereWhenAMoveTimesOut) {
  begin_with(200);
  MessageWindow window = open(10);
  const WindowContents before = window.contents().value();
  stop_server(SIGTERM);
  EXPECT_EQ(window.move_to(100, {.timeout = std::chrono::milliseconds(20)}).error().code, "timeout");
  start_server();
  bob.sync();
  EXPECT_EQ(*window.contents(), before);
}

TEST_F(Windows, LoseTheTextOfADeletedUser) {
  Device admin(server, "root", true);
  bob->wait_for(*bob->create_group({.group = "~team", .members = {"alice"}}), patiently).value();
  alice.deliver("group:~team", numbered(1, 200));
  bob.deliver("group:~team", {"his own"});
  begin_with(200);
  const MessageWindow direct = open(10);
  const MessageWindow group = open(10, "group:~team");
  ASSERT_EQ(texts_in(group), numbered(1, 50));

  admin->wait_for(*admin->delete_user("alice"), patiently).value();
  EXPECT_TRUE(eventually([&] { return texts_in(direct).empty() && texts_in(group) == Texts(50, ""); }));

  admin->wait_for(*admin->delete_user("bob"), patiently).value();
  EXPECT_EQ(bob->run().error().code, "revoked");
  EXPECT_EQ(texts_in(group), Texts{});
  EXPECT_EQ(group.contents()->error.code, "revoked");
  EXPECT_EQ(bob->window("group:~team").error().code, "revoked");
}

TEST_F(Windows, FollowTheUserIntoAndOutOfAGroup) {
  alice->create_group({.group = "~team", .full_history = true}).value();
  alice.deliver("group:~team", numbered(1, 100));
  MessageWindow window = bob->window("group:~team", 10).value();
  EXPECT_EQ(window.wait_until_loaded(patiently).error().code, "not_found");
  alice->add_members("group:~team", {"bob"}).value();
  settle();
  EXPECT_EQ(texts_in(window), numbered(1, 50));
  alice->remove_members("group:~team", {"bob"}).value();
  settle();
  EXPECT_EQ(texts_in(window), Texts{});
  EXPECT_EQ(window.contents()->error.code, "not_found");
}

TEST_F(Windows, LetAnAdminReadAGroupWithoutJoiningIt) {
  Device admin(server, "root", true);
  alice->create_group({.group = "~team"}).value();
  alice.deliver("group:~team", numbered(1, 60));
  const MessageWindow window = admin->window("group:~team").value();
  admin.sync();
  EXPECT_EQ(texts_in(window), numbered(11, 60));
  EXPECT_TRUE(admin->chats()->empty());
}

TEST_F(Windows, RefuseBadArgumentsAndASixtyFifthWindow) {
  EXPECT_EQ(bob->window("alice").error().code, "invalid");
  EXPECT_EQ(bob->window("user:alice", UINT64_MAX).error().code, "invalid");
  std::vector<MessageWindow> windows;
  while (windows.size() < 64) windows.push_back(bob->window("user:alice").value());
  EXPECT_EQ(windows[0].load_older(0, patiently).error().code, "invalid");
  EXPECT_EQ(bob->window("user:alice").error().code, "too_large");
  windows.pop_back();
  EXPECT_TRUE(bob->window("user:alice"));
  bob.sync();
  bob->close();
  EXPECT_EQ(windows[0].move_to(1, patiently).error().code, "closed");
  bob.reopen();
  EXPECT_EQ(windows[0].contents().error().code, "closed");
}

TEST_F(Windows, MatchTheServerAfterPagingThroughWritesAndCutConnections) {
  constexpr std::uint64_t first_messages = 150;
  bob.options.max_stored_messages = 60;
  bob.reopen();
  begin_with(first_messages);
  std::vector<MessageWindow> windows;
  for (const std::uint64_t around : {0, 20, 75, 130}) windows.push_back(open(around));
  std::mt19937 dice(1);
  const auto some_seq = [&] { return 1 + dice() % first_messages; };

  for (int round = 0; round < 6; ++round) {
    // No step waits for alice's writes, so their events race with the pages.
    for (int step = 0; step < 12; ++step) {
      alice.send("user:bob", {"new"});
      alice->edit("user:bob", some_seq(), {.text = "edit " + std::to_string(dice())}).value();
      alice->react("user:bob", some_seq(), "👍", dice() % 3 != 0).value();
      if (step % 4 == 0) alice->recall("user:bob", some_seq()).value();
      if (round % 3 == 1 && step == 6) bob.proxy.cut();
      MessageWindow& window = windows[dice() % windows.size()];
      const auto action = dice() % 6;
      if (action < 2) window.load_older(1 + dice() % 40, patiently).value();
      if (action >= 2 && action < 5) window.load_newer(1 + dice() % 80, patiently).value();
      if (action == 5) window.move_to(dice() % 2 == 0 ? 0 : some_seq(), patiently).value();
    }
    settle();
    Device fresh(server, "bob");
    const std::vector<Message> all = fresh.history("user:alice");
    for (const MessageWindow& window : windows) {
      const WindowContents shown = window.contents().value();
      const auto first = all.begin() + static_cast<std::ptrdiff_t>(shown.messages.at(0).seq - 1);
      const auto end = first + std::ssize(shown.messages);
      ASSERT_EQ(shown, (WindowContents{{first, end}, first != all.begin(), end != all.end()})) << "round " << round;
    }
    const std::vector<Message> held = bob->messages("user:alice", {.limit = SIZE_MAX}).value();
    ASSERT_EQ(held, std::vector(all.end() - std::ssize(held), all.end())) << "round " << round;
  }
}

}  // namespace
}  // namespace bida::test
