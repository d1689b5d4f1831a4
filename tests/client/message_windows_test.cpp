// Message windows in virtual time: the orders of events, answers and failures that a real server cannot be made to
// keep.
#include <gtest/gtest.h>

#include "client/rig.hpp"

namespace bida::test {
namespace {

using client::PageRequest;

/// Alice is online and holds only the last of bob's 200 messages.
class WindowCore : public testing::Test {
 protected:
  static constexpr const char* chat = "user:bob";

  WindowCore() {
    serve();
    rig.connect();
  }

  /// Sets what the server has: 200 messages with those changes, by seq, as of the event at `head`.
  void serve(std::uint64_t head = 0, const std::map<std::uint64_t, std::string>& changes = {}) {
    protocol::ArrayWriter history;
    for (std::uint64_t seq = 1; seq <= 200; ++seq) {
      history.add(message_at(seq, chat, seq, changes.contains(seq) ? changes.at(seq) : "{}"));
    }
    const std::string chats = R"([{"chat":"user:bob","lastSeq":200,"last":)" + message_at(200, chat, 200) + "}]";
    protocol::ObjectWriter server;
    server.integer("head", head).json("chats", chats);
    rig.server = json_of(server.json("history", protocol::ObjectWriter().json(chat, history.take()).take()).take());
  }

  void change_server(std::string_view fields) { rig.server = merged(rig.server, json_of(fields)); }

  void push(std::uint64_t pos, std::string_view fields) {
    const Json place = json_of(protocol::ObjectWriter().integer("pos", pos).string("chat", chat).take());
    rig.push("[" + merged(place, json_of(fields)).dump() + "]");
  }

  client::MessageWindows& windows() { return rig.core().windows(); }

  void open(std::uint64_t around) {
    window = windows().open(chat, PageRequest::at(around)).value();
    rig.settle();
  }

  client::CallId call(const PageRequest& request) {
    const client::CallId id = windows().call(window, request);
    rig.settle();
    return id;
  }

  /// "waiting", "ok" or the error's code.
  std::string outcome(client::CallId id) {
    const auto status = windows().outcome(id);
    if (!status) return "waiting";
    return *status ? "ok" : status->error().code;
  }

  WindowContents contents() { return windows().contents(window, rig.now()); }
  Message shown(std::uint64_t seq) { return contents().messages.at(seq - contents().messages.at(0).seq); }

  /// Such as "<26-75> loading", where the brackets stand for older and newer messages.
  std::string state() {
    const WindowContents now = contents();
    std::string text = now.has_older ? "<" : "";
    if (!now.messages.empty()) {
      text += std::to_string(now.messages.front().seq) + "-" + std::to_string(now.messages.back().seq);
    }
    return text + (now.has_newer ? ">" : "") + (now.loading ? " loading" : "") + now.error.code;
  }

  bool was_told() {
    const auto changes = rig.core().notices().take_changes();
    return changes && changes->messages.contains(chat);
  }

  Rig rig;
  client::WindowId window = 0;
};

TEST_F(WindowCore, HoldsAPageThatIsAheadOfTheCursorUntilItsEventsHaveCome) {
  serve(2, {{50, R"({"text":"second","rev":2})"}});
  open(50);
  EXPECT_EQ(state(), " loading");
  push(1, R"({"type":"edited","seq":50,"rev":1,"text":"first"})");
  EXPECT_EQ(state(), " loading");
  rig.push(R"([{"type":"edited","pos":2,"chat":"user:bob","seq":50,"rev":2,"text":"second"},
               {"type":"recalled","pos":3,"chat":"user:bob","seq":51,"from":"bob"}])");
  EXPECT_EQ(state(), "<25-74>");
  EXPECT_EQ(shown(50).text, "second");
  EXPECT_TRUE(shown(51).recalled);
  EXPECT_EQ(shown(51).text, "");
  EXPECT_EQ(rig.sent("history").size(), 1U);
}

TEST_F(WindowCore, JoinsTheEndWithoutLosingOrRepeatingAMessageThatRacesWithThePage) {
  open(150);
  serve(1);
  const auto newer = call({.kind = PageRequest::Kind::after});
  rig.push(R"([{"type":"reacted","pos":1,"chat":"user:bob","seq":130,"from":"bob","emoji":"+","on":true},)" +
           message_at(2, chat, 201) + "]");
  EXPECT_EQ(outcome(newer), "ok");
  EXPECT_EQ(state(), "<125-201");
  EXPECT_EQ(contents().messages.size(), 77U);
  EXPECT_EQ(shown(130).reactions.at("+"), std::vector<std::string>{"bob"});
}

TEST_F(WindowCore, ShowsNothingFromATransactionThatFailed) {
  open(0);
  rig.disk.failing = true;
  rig.push("[" + message_at(1, chat, 201) + "]");
  EXPECT_EQ(state(), "<151-200");
  rig.disk.failing = false;
  rig.push("[" + message_at(1, chat, 201) + "]");
  EXPECT_EQ(state(), "<151-201");
  EXPECT_EQ(contents().messages.size(), 51U);
}

TEST_F(WindowCore, AsksAgainForAPageWhoseTransactionFailed) {
  serve(1);
  open(50);
  rig.disk.failing = true;
  push(1, R"({"type":"muted","on":true})");
  rig.disk.failing = false;
  rig.connect();
  push(1, R"({"type":"muted","on":true})");
  EXPECT_EQ(state(), "<25-74>");
}

TEST_F(WindowCore, KeepsAMessageErasedWhenItsEventsReplayAheadOfTheRecall) {
  open(50);
  push(1, R"({"type":"edited","seq":50,"rev":1,"recalled":true})");
  push(2, R"({"type":"reacted","seq":50,"from":"bob","emoji":"+","on":true})");
  const Message erased{.chat = chat, .seq = 50, .at = 1050, .from = "bob", .id = "b50", .recalled = true};
  EXPECT_EQ(shown(50), erased);
}

TEST_F(WindowCore, EmptiesAtOnceWhenItsChatIsInvalidatedAndThenLoadsTheSameStretch) {
  open(50);
  call({.kind = PageRequest::Kind::after, .limit = 31});
  serve(2, {{30, R"({"recalled":true,"text":null})"}});
  const auto older = call({.kind = PageRequest::Kind::before, .limit = 4});
  push(1, R"({"type":"invalidated"})");
  EXPECT_EQ(state(), " loading");
  push(2, R"({"type":"muted","on":true})");
  EXPECT_EQ(outcome(older), "ok");
  EXPECT_EQ(state(), "<21-105>");
  EXPECT_TRUE(shown(30).recalled);
}

TEST_F(WindowCore, DiscardsAPageThatAnInvalidationInTheSameCommitHasMadeVoid) {
  serve(1);
  open(50);
  change_server(R"({"silent":true})");
  rig.push(
      R"([{"type":"muted","pos":1,"chat":"user:bob","on":true},{"type":"invalidated","pos":2,"chat":"user:bob"}])");
  EXPECT_EQ(state(), " loading");
}

TEST_F(WindowCore, EmptiesAtAResetAndLoadsAgain) {
  open(50);
  rig.cut();
  serve(10, {{50, R"({"text":"after the reset"})"}});
  rig.connect(R"({"cursor":{"pos":9,"at":1009},"head":10,"reset":"expired"})");
  EXPECT_EQ(state(), " loading");
  push(10, R"({"type":"muted","on":true})");
  EXPECT_EQ(state(), "<25-74>");
  EXPECT_EQ(shown(50).text, "after the reset");
}

TEST_F(WindowCore, TheLatestMoveWins) {
  open(50);
  change_server(R"({"silent":true})");
  const auto older = call({.kind = PageRequest::Kind::before});
  const auto first = call(PageRequest::at(100));
  const auto second = call(PageRequest::at(150));
  EXPECT_EQ(state(), "<25-74> loading");
  change_server(R"({"silent":false})");
  rig.settle();
  EXPECT_EQ(outcome(older) + " " + outcome(first) + " " + outcome(second), "superseded superseded ok");
  EXPECT_EQ(state(), "<125-174>");
}

TEST_F(WindowCore, ACallThatIsGivenUpOrRefusedChangesNothing) {
  open(50);
  change_server(R"({"silent":true})");
  windows().release(window, call(PageRequest::at(100)));
  change_server(R"({"silent":false,"damaged":["history user:bob"]})");
  EXPECT_EQ(outcome(call(PageRequest::at(150))), "damaged");
  EXPECT_EQ(state(), "<25-74>");
}

TEST_F(WindowCore, ClosesWithAQueryUnanswered) {
  serve(1);
  open(50);
  windows().close(window);
  push(1, R"({"type":"muted","on":true})");
  EXPECT_TRUE(rig.core().loader().idle());
}

TEST_F(WindowCore, AsksForARefusedPageOnceOnEachConnection) {
  change_server(R"({"damaged":["history user:bob"]})");
  open(50);
  rig.wait(5000);
  EXPECT_EQ(state(), "damaged");
  EXPECT_EQ(outcome(call({.kind = PageRequest::Kind::before})), "damaged");
  EXPECT_EQ(rig.sent("history").size(), 1U);
  serve();
  rig.cut();
  rig.connect();
  EXPECT_EQ(state(), "<25-74>");
}

TEST_F(WindowCore, OfflineShowsTheNearestStoredMessagesUntilItsPageComes) {
  open(0);
  rig.cut();
  open(10);
  EXPECT_EQ(state(), "<151-200");
  EXPECT_FALSE(windows().first_load(window));
  rig.connect();
  EXPECT_EQ(state(), "1-50>");
}

TEST_F(WindowCore, OfflinePagesThroughWhatIsStoredAndThenWaitsForTheServer) {
  open(0);
  call({.kind = PageRequest::Kind::before, .limit = 20});
  rig.cut();
  open(0);
  EXPECT_EQ(outcome(call({.kind = PageRequest::Kind::before})), "ok");
  EXPECT_EQ(state(), "<131-200");
  EXPECT_EQ(outcome(call(PageRequest::at(135))), "ok");
  EXPECT_EQ(state(), "<131-180>");
  const auto older = call({.kind = PageRequest::Kind::before});
  EXPECT_EQ(outcome(older), "waiting");
  rig.connect();
  EXPECT_EQ(outcome(older), "ok");
  EXPECT_EQ(state(), "<81-180>");
}

TEST_F(WindowCore, TellsOfEachChangeAndOfNoCallThatChangesNothing) {
  was_told();
  open(10);
  EXPECT_TRUE(was_told());
  EXPECT_EQ(outcome(call({.kind = PageRequest::Kind::before})), "ok");
  EXPECT_FALSE(was_told());
  push(1, R"({"type":"edited","seq":100,"rev":1,"text":"elsewhere"})");
  EXPECT_FALSE(was_told());
  push(2, R"({"type":"edited","seq":10,"rev":1,"text":"here"})");
  EXPECT_TRUE(was_told());
}

}  // namespace
}  // namespace bida::test
