// What waits for a sync or a reading that is still under way, and what does not.

#include "engine/rig.hpp"

namespace bida::test {
namespace {

using namespace std::chrono_literals;
using Verdicts = std::vector<std::string>;
using Kind = engine::Task::Kind;

class Pipeline : public EngineRig {
 protected:
  Pipeline() {
    run();
    for (const model::ConnectionId connection : {al_, bo_, cy_})
      handle({connection, model::Fetch{1, 0, 1024, protocol::mib}});
    run();
  }

  [[nodiscard]] std::ptrdiff_t waiting_tasks(Kind kind) const {
    return std::ranges::count(driver_.tasks, kind, &engine::Task::kind);
  }

  protocol::Json last_answer(model::ConnectionId connection) {
    return protocol::Json::parse(told_[connection].answers.at(told_[connection].answers.size() - 1)).value();
  }

  const model::ConnectionId al_ = open("al");
  const model::ConnectionId bo_ = open("bo");
  const model::ConnectionId cy_ = open("cy");
};

TEST_F(Pipeline, BatchesAreDecidedAheadOfTheirSyncAndShareIt) {
  const std::size_t records = disk_.journal.size();
  for (const std::string id : {"first", "second", "first"}) {
    send(al_, "user:bo", id, id);
    step();
  }
  EXPECT_EQ(stored_user("bo").head.pos, 2U);
  EXPECT_EQ(durable_head("bo"), 0U);
  EXPECT_EQ(verdicts(al_), Verdicts());
  EXPECT_TRUE(told_[bo_].events.empty());

  run_tasks(Kind::sync);
  EXPECT_EQ(verdicts(al_), (Verdicts{"ok", "ok", "ok"}));
  EXPECT_FALSE(told_[bo_].events.empty());
  EXPECT_EQ(disk_.journal.size(), records + 1);
  restart();
  EXPECT_EQ(durable_head("bo"), 2U);
}

TEST_F(Pipeline, AnAnswerLeavesWithoutAnotherStepOfTheEngine) {
  send(al_, "user:bo", "hello");
  step();
  driver_.tasks.front().run();
  take_replies();
  EXPECT_EQ(verdicts(al_), Verdicts{"ok"});
}

TEST_F(Pipeline, AllThatFollowedAFailedSyncIsVoid) {
  send(al_, "user:bo", "first");
  step();
  disk_.appends_fail = true;
  driver_.tasks.front().run();
  disk_.appends_fail = false;
  send(cy_, "user:bo", "decided before the engine has heard");
  step();
  ASSERT_EQ(waiting_tasks(Kind::sync), 2);
  run_tasks(Kind::sync);
  step();
  for (const model::ConnectionId connection : {al_, bo_, cy_}) {
    EXPECT_EQ(verdicts(connection), Verdicts());
    EXPECT_TRUE(told_[connection].events.empty());
    EXPECT_EQ(told_[connection].bye.value().code, protocol::ByeCode::unavailable);
  }
  pass(1s);
  EXPECT_EQ(stored_user("bo").head.pos, 0U);
}

TEST_F(Pipeline, AConnectionThatWasEndedBehindAFailedSyncStillHearsOfItsEnd) {
  const auto admin = open("admin");
  run();
  ask(admin, "user.ban", "'user':'bo','on':true");
  step();
  EXPECT_FALSE(told_[bo_].bye);
  disk_.appends_fail = true;
  run_tasks(Kind::sync);
  step();
  EXPECT_EQ(told_[bo_].bye.value().code, protocol::ByeCode::unavailable);
}

TEST_F(Pipeline, ABorrowerHearsOnlyOfASyncThatHasWorked) {
  int heard = 0;
  const auto borrow = [&] {
    store::Changes changes;
    add_change(changes, store::Change::Op::insert, owner_of(chat::HookQueue::fresh), chat::Hook());
    engine_->lend_store(now(), [&] { store_.stage([&](store::Source&) { return changes; }); });
    engine_->when_durable(now(), [&] { ++heard; });
  };
  borrow();
  EXPECT_EQ(heard, 0);
  run();
  EXPECT_EQ(heard, 1);

  borrow();
  disk_.appends_fail = true;
  run_tasks(Kind::sync);
  disk_.appends_fail = false;
  pass(1s);
  EXPECT_EQ(heard, 1);
  EXPECT_EQ(webhooks_waiting(), 1U);
}

TEST_F(Pipeline, AQueryWaitsOnlyForTheSyncsThatConcernIt) {
  send(al_, "user:bo", "hello");
  ask(al_, "history", "'chat':'user:bo'");
  ask(cy_, "history", "'chat':'user:bo'");
  step();
  run_tasks(Kind::read);
  step();
  EXPECT_EQ(verdicts(cy_), Verdicts{"ok"});
  EXPECT_EQ(waiting_tasks(Kind::read), 0);

  run();
  EXPECT_EQ(last_answer(al_)["messages"].items().size(), 1U);
}

TEST_F(Pipeline, WritesAndPushesGoOnWhileAQueryRuns) {
  ask(cy_, "chats", "'limit':1000");
  step();
  send(al_, "user:bo", "hello");
  step();
  run_tasks(Kind::sync);
  EXPECT_EQ(verdicts(al_), Verdicts{"ok"});
  EXPECT_EQ(told_[bo_].events.size(), 1U);
  EXPECT_EQ(verdicts(cy_), Verdicts());
}

TEST_F(Pipeline, NoEventOvertakesAQueryThatDoesNotShowIt) {
  ask(bo_, "chats", "'limit':10");
  step();
  driver_.tasks.front().run();
  const engine::Task query = std::move(driver_.tasks.front());
  driver_.tasks.pop_front();
  send(al_, "user:bo", "hello");
  step();
  run_tasks(Kind::sync);
  EXPECT_TRUE(told_[bo_].events.empty());
  engine_->finish(query, now());
  run();
  EXPECT_EQ(last_answer(bo_)["head"].integer(), 0U);
  EXPECT_EQ(told_[bo_].events.size(), 1U);
}

TEST_F(Pipeline, OneUsersQueriesTakeOneThread) {
  for (int count = 0; count < 100; ++count) ask(open("al"), "chats", "'limit':1000");
  step();
  run_tasks(Kind::read);
  step();
  ASSERT_EQ(waiting_tasks(Kind::read), 1);
  ask(cy_, "chats", "'limit':10");
  step();
  ASSERT_EQ(waiting_tasks(Kind::read), 2);
  driver_.tasks.back().run();
  engine_->finish(driver_.tasks.back(), now());
  step();
  EXPECT_EQ(verdicts(cy_), Verdicts{"ok"});
}

TEST_F(Pipeline, LargeEventsAreReadOnAnotherThread) {
  send(al_, "user:bo", std::string(60'000, 'x'));
  send(al_, "user:cy", "small");
  step();
  run_tasks(Kind::sync);
  EXPECT_EQ(told_[cy_].events.size(), 1U);
  EXPECT_TRUE(told_[bo_].events.empty());
  run();
  EXPECT_EQ(told_[bo_].events.size(), 1U);
}

TEST_F(Pipeline, ABannedUserIsToldOfNoTypingWhileTheBanIsBeingRead) {
  send(al_, "user:dee", "hello");
  ask(open("admin"), "user.ban", "'user':'dee','on':true");
  run();
  restart();
  const auto al = open("al");
  const auto dee = open("dee");
  handle({al, protocol::Typing{protocol::ChatName::parse("user:dee").value(), true}});
  run_tasks(Kind::sync);
  step();
  run_tasks(Kind::read);
  step();
  // Who is to be told is now being read, and this one comes meanwhile.
  const auto again = open("dee");
  run_tasks(Kind::read);
  run();
  for (const model::ConnectionId connection : {dee, again}) {
    EXPECT_TRUE(told_[connection].signals.empty());
    EXPECT_EQ(told_[connection].bye.value().code, protocol::ByeCode::banned);
  }
}

TEST_F(Pipeline, AConnectionThatHasGoneLeavesItsWritesAndNoQuery) {
  const auto gone = open("al");
  ask(gone, "chats", "'limit':10");
  send(gone, "user:bo", "hello");
  ask(gone, "chats", "'limit':10");
  handle({gone, model::Close{}});
  run();
  EXPECT_EQ(verdicts(gone), Verdicts{"ok"});
  EXPECT_EQ(durable_head("bo"), 1U);
}

TEST_F(Pipeline, AUserCatchesUpAfterLeavingWhileTheirReadingWasPutOff) {
  constexpr int users = 12;
  for (int user = 0; user < users; ++user) {
    for (int count = 0; count < 400; ++count) send(al_, "user:" + std::to_string(user), std::string(300, 'x'));
  }
  run();
  std::vector<model::ConnectionId> crowd;
  crowd.reserve(users);
  for (int user = 0; user < users; ++user) crowd.push_back(open(std::to_string(user), {protocol::After::Kind::oldest}));
  run();
  for (const model::ConnectionId connection : crowd)
    handle({connection, model::Fetch{1, 0, 1024, 128 * protocol::kib}});
  step();
  run_tasks(Kind::read);
  handle({crowd.back(), model::Close{}});
  run();
  EXPECT_TRUE(told_[crowd.back()].events.empty());

  const auto again = open(std::to_string(users - 1), {protocol::After::Kind::oldest});
  catch_up(again);
  EXPECT_EQ(told_[again].events.size(), 400U);
}

TEST_F(Pipeline, ALongAcknowledgementDoesNotSpinWhileItsSyncRuns) {
  for (int count = 0; count < 5000; ++count) send(al_, "user:bo", "hello");
  run();
  handle({bo_, protocol::Ack{5000}});
  move_clock(2s);
  step();
  step();
  EXPECT_GT(engine_->deadline(), now().steady);
  run();
  EXPECT_EQ(stored_user("bo").acked_pos, 5000U);
}

TEST_F(Pipeline, AFailedReadEndsOnlyItsConnection) {
  send(al_, "user:bo", "hello");
  run();
  disk_.reads_fail = true;
  ask(cy_, "chats", "'limit':10");
  run();
  disk_.reads_fail = false;
  EXPECT_EQ(told_[cy_].bye.value().code, protocol::ByeCode::unavailable);
  EXPECT_EQ(engine_->take_read_failure(), "too many open files");
  send(al_, "user:bo", "again");
  run();
  EXPECT_EQ(verdicts(al_), (Verdicts{"ok", "ok"}));
  EXPECT_FALSE(told_[bo_].bye);
}

}  // namespace
}  // namespace bida::test
