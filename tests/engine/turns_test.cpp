// What one busy user can cost the others, counted in events and in virtual time.

#include "engine/rig.hpp"

namespace bida::test {
namespace {

using namespace std::chrono_literals;

class BusyUser : public EngineRig {
 protected:
  BusyUser() {
    std::string members = "'busy'";
    for (int member = 1; member < 2000; ++member) members += ",'m" + std::to_string(member) + "'";
    ask(open("admin"), "group.create", "'group':'g','members':[" + members + "]");
    pass(2s);
    pass(2s);
  }

  model::ConnectionId flood(int messages) {
    const auto connection = open("busy");
    for (int count = 0; count < messages; ++count) send(connection, "group:g", "hello");
    return connection;
  }

  std::uint64_t group_messages() { return chat::find<chat::Chat>(store_, "", "group:g").value().last_seq; }

  /// A step whose sync takes that long.
  void commit_taking(std::chrono::milliseconds time) {
    step();
    move_clock(time);
    run_tasks(engine::Task::Kind::sync);
    run_tasks(engine::Task::Kind::read);
  }
};

TEST_F(BusyUser, GetsOneTurnInABatchOnAnyNumberOfConnections) {
  for (int count = 0; count < 20; ++count) flood(20);
  while (group_messages() == 0) commit_taking(0ms);
  const auto al = open("al");
  run_tasks(engine::Task::Kind::read);
  send(al, "user:bo", "hello");
  while (told_[al].answers.empty()) commit_taking(0ms);
  EXPECT_LE(group_messages(), 3U);
}

TEST_F(BusyUser, DecidesNoMoreUntilAFullTurnIsDurable) {
  flood(20);
  while (group_messages() == 0) commit_taking(0ms);
  for (int count = 0; count < 10; ++count) step();
  EXPECT_EQ(group_messages(), 2U);
}

TEST_F(BusyUser, TakesAThirdOfTheTimeWhileOthersWrite) {
  const auto al = open("al");
  flood(200);
  for (int tick = 0; tick < 90; ++tick) {
    send(al, "user:bo", "hello");
    commit_taking(10ms);
  }
  EXPECT_GE(told_[al].answers.size(), 88U);
  EXPECT_NEAR(static_cast<double>(group_messages()), 30, 2);
}

TEST_F(BusyUser, TakesAllOfTheTimeWhileNobodyElseWrites) {
  flood(200);
  for (int tick = 0; tick < 190; ++tick) commit_taking(10ms);
  const std::uint64_t before = group_messages();
  for (int tick = 0; tick < 30; ++tick) commit_taking(10ms);
  EXPECT_EQ(group_messages() - before, 30U);
}

TEST_F(BusyUser, LeavesNoWorkBehindAConnectionThatHasGone) {
  const auto connection = flood(200);
  while (group_messages() == 0) commit_taking(0ms);
  handle({connection, model::Close{}});
  pass(2s);
  EXPECT_EQ(group_messages(), 1U);
}

TEST_F(BusyUser, DoesNotKeepOthersFromHearingOfPresence) {
  protocol::Watch watch;
  for (int member = 1; member <= 256; ++member) watch.users.push_back("m" + std::to_string(member));
  const auto busy = open("busy");
  const auto other = open("m1");
  run();
  handle({other, protocol::Watch{{"busy"}}});
  for (int round = 0; round < 4; ++round) {
    handle({busy, watch});
    commit_taking(0ms);
  }
  EXPECT_EQ(told_[other].signals.size(), 1U);
}

TEST_F(BusyUser, GetsEveryAnswerInOrder) {
  const auto first = flood(30);
  const auto second = flood(30);
  run();
  for (const model::ConnectionId connection : {first, second}) {
    std::vector<std::uint64_t> seqs;
    for (const std::string& frame : told_[connection].answers) {
      seqs.push_back(protocol::Json::parse(frame).value()["seq"].integer().value());
    }
    ASSERT_EQ(seqs.size(), 30U);
    EXPECT_TRUE(std::ranges::is_sorted(seqs));
    EXPECT_LE(seqs.front(), 2U) << "neither connection waits for all of the other's";
  }
}

}  // namespace
}  // namespace bida::test
