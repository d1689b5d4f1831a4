// Which requests the gate rejects when checks fail, in virtual time.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "hooks/gate.hpp"
#include "store/local/journal_store.hpp"
#include "store/memory_disk.hpp"

namespace bida::hooks {
namespace {

using namespace std::chrono_literals;
using Ids = std::vector<std::string>;

/// A gate with devices in front of it, and behind it an engine that answers at once and stores nothing.
class FailingChecks : public testing::Test {
 protected:
  /// In place of a status: the check fails after the timeout.
  static constexpr long hangs = 0;

  struct Check {
    std::string user;
    std::string chat;
    std::string id;
  };

  void connect(const std::string& user) {
    connections_[user] = ++last_connection_;
    gate_.handle({last_connection_, model::Open{.caller = {user}, .device = true}});
  }

  void request(const std::string& user, protocol::ObjectWriter& frame) {
    if (!connections_.contains(user)) connect(user);
    const protocol::Json json = protocol::Json::parse(frame.take()).value_or(protocol::Json());
    gate_.handle({connections_.at(user), *protocol::parse_request(json, limits_)});
  }

  void send(const std::string& user, const std::string& chat, const std::string& id) {
    request(user, protocol::ObjectWriter("send").string("id", id).string("chat", "group:" + chat).string("text", "hi"));
  }

  void run_for(model::Duration time) {
    for (const model::Instant end = now_ + time; now_ < end; now_ += 10ms) {
      for (model::Reply& reply : std::exchange(replies_, {})) gate_.observe(reply);
      while (!outcomes_.empty() && outcomes_.begin()->first <= now_) {
        gate_.handle(outcomes_.extract(outcomes_.begin()).mapped(), now_);
      }
      gate_.handle_time(now_);
      if (gate_.has_ids_to_look_up()) gate_.look_up_ids(store_);
      for (const Post& post : gate_.take_posts(0)) ask(post);
    }
  }

  void ask(const Post& post) {
    const protocol::Json body = protocol::Json::parse(post.body).value_or(protocol::Json());
    const auto field = [&](std::string_view name) { return std::string(body["data"][name].string()); };
    const long status =
        back_end_({field("user"), field("chat").substr(std::string_view("group:").size()), field("id")});
    const model::Instant at = now_ + (status == hangs ? settings_.check_timeout : 0ms);
    outcomes_.emplace(at, Outcome{post.ticket, true, status, R"({"action":"allow"})"});
  }

  void apply(const model::Call& call) {
    if (std::holds_alternative<model::Open>(call.what)) replies_.push_back({call.connection, model::Opened{}});
    const auto* request = std::get_if<protocol::Request>(&call.what);
    if (request == nullptr) return;
    (call.rejection.empty() ? allowed_ : rejected_).push_back(request->id);
    replies_.push_back({call.connection, model::Answer{.frame = "{}"}});
  }

  void fail_chat(const std::string& chat, long status) {
    back_end_ = [=](const Check& check) { return check.chat == chat ? status : 200; };
  }

  test::MemoryDisk disk_;
  store::JournalStore store_{disk_, {.new_hash_key = "0123456789abcdef"}};
  Settings settings_;
  protocol::Limits limits_;
  Gate gate_{settings_, limits_, [this](const model::Call& call) { apply(call); }, [](std::string_view) {}};
  std::function<long(const Check&)> back_end_;
  model::Instant now_ = model::Instant() + 1h;
  std::map<std::string, model::ConnectionId> connections_;
  model::ConnectionId last_connection_ = 0;
  std::vector<model::Reply> replies_;
  std::multimap<model::Instant, Outcome> outcomes_;
  Ids allowed_;
  Ids rejected_;
};

TEST_F(FailingChecks, ALongLineInAFailingChatIsRejectedBeforeAnSdkGivesUpOnItsConnection) {
  fail_chat("bad", 500);
  for (int n = 0; n < 30; ++n) send("mei", "bad", std::to_string(n));
  send("mei", "good", "good");
  run_for(9500ms);
  EXPECT_EQ(rejected_.size(), 30U);
  EXPECT_EQ(allowed_, Ids({"good"}));
}

TEST_F(FailingChecks, AChatWhoseChecksHangIsRejectedAcrossAReconnect) {
  fail_chat("bad", hangs);
  for (int connection = 0; connection < 2; ++connection) {
    connect("mei");
    send("mei", "bad", "bad");
    send("mei", "good", "good");
    run_for(9900ms);
    gate_.handle({last_connection_, model::Close{}});
  }
  EXPECT_EQ(rejected_, Ids({"bad"}));
  EXPECT_EQ(allowed_, Ids({"good"}));
}

TEST_F(FailingChecks, OneMessageThatCannotBeCheckedDoesNotTakeItsChatWithIt) {
  back_end_ = [](const Check& check) { return check.id == "poison" ? 500 : 200; };
  for (const char* id : {"poison", "next", "last"}) send("mei", "team", id);
  run_for(10s);
  EXPECT_EQ(rejected_, Ids({"poison"}));
  EXPECT_EQ(allowed_, Ids({"next", "last"}));
}

TEST_F(FailingChecks, ARequestWaitsUntilItHoldsSomethingUp) {
  fail_chat("bad", 500);
  send("mei", "bad", "bad");
  const auto others_chat_for = [&](int seconds) {
    for (int second = 0; second < seconds; ++second) {
      send("zoe", "good", "zoe");
      run_for(1s);
    }
  };
  others_chat_for(100);
  EXPECT_EQ(rejected_, Ids());
  request("mei", protocol::ObjectWriter("unread").string("id", "query"));
  others_chat_for(10);
  EXPECT_EQ(rejected_, Ids({"bad"}));
  EXPECT_EQ(std::ranges::count(allowed_, "query"), 1);
}

TEST_F(FailingChecks, AnOutageRejectsNothingWheneverItEnds) {
  for (const long status : {500L, hangs}) {
    for (model::Duration outage = 100ms; outage < 40s; outage += 1300ms) {
      back_end_ = [status](const Check&) { return status; };
      allowed_.clear();
      for (const char* chat : {"a", "b", "c"}) send("mei", chat, chat);
      run_for(outage);
      back_end_ = [](const Check&) { return 200; };
      run_for(7s);
      ASSERT_EQ(allowed_, Ids({"a", "b", "c"}));
    }
  }
}

TEST_F(FailingChecks, ABlipInOneChatRejectsNothing) {
  fail_chat("shaky", 500);
  send("mei", "shaky", "first");
  send("mei", "good", "second");
  run_for(5s);
  fail_chat("", 500);
  run_for(2s);
  EXPECT_EQ(allowed_, Ids({"first", "second"}));
}

TEST_F(FailingChecks, ABackEndThatFailsMostChecksAtRandomRejectsNothing) {
  std::mt19937 dice(3);
  back_end_ = [&](const Check&) { return dice() % 5 == 0 ? 200 : 503; };
  for (int user = 0; user < 20; ++user) {
    for (int n = 0; n < 10; ++n) send(std::to_string(user), std::to_string(n), "send");
    request(std::to_string(user), protocol::ObjectWriter("unread").string("id", "query"));
  }
  run_for(5min);
  EXPECT_EQ(rejected_, Ids());
  EXPECT_EQ(allowed_.size(), 220U);
}

TEST_F(FailingChecks, OneDeadInstanceOfTwoRejectsNothing) {
  bool dead = false;
  back_end_ = [&](const Check&) {
    dead = !dead;
    return dead ? 502 : 200;
  };
  for (int n = 0; n < 20; ++n) send("mei", std::to_string(n), std::to_string(n));
  run_for(20s);
  EXPECT_EQ(allowed_.size(), 20U);
}

TEST_F(FailingChecks, ACrowdWhoseChecksKeepHangingLeavesTurnsForOthers) {
  fail_chat("bad", hangs);
  for (int user = 0; user < 500; ++user) send(std::to_string(user), "bad", "bad");
  run_for(15s);
  for (int n = 0; n < 10; ++n) send("mei", "good", std::to_string(n));
  run_for(500ms);
  EXPECT_EQ(allowed_.size(), 10U);
}

}  // namespace
}  // namespace bida::hooks
