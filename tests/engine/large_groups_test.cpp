// What only the engine's own rig can show of large groups: their cost in rows, an older copy of the store, and damage.

#include <random>

#include "chat/large_groups/recalls.hpp"
#include "engine/rig.hpp"
#include "store/local/keys.hpp"

namespace bida::test {
namespace {

using protocol::After;

class LargeGroups : public EngineRig {
 protected:
  using Types = std::vector<std::string>;

  /// Its members are "m0" and so on, and all that they have is in the tables.
  void enrol(int members) {
    const auto admin = open("admin");
    ask(admin, "group.create", "'group':'g','members':[]");
    for (int first = 0; first < members; first += 2000) {
      std::string names;
      for (int member = first; member < std::min(first + 2000, members); ++member) {
        names += (names.empty() ? "'m" : ",'m") + std::to_string(member) + "'";
      }
      ask(admin, "group.add", "'chat':'group:g','members':[" + names + "]");
    }
    run();
    restart();
    pass(std::chrono::seconds(1));
  }

  void announce(int count) {
    const auto admin = open("admin");
    for (int number = 0; number < count; ++number) send(admin, "group:g", "news");
    pass(std::chrono::seconds(1));
  }

  void write_to(const std::string& user) {
    send(open("friend"), "user:" + user, "hello");
    pass(std::chrono::seconds(1));
  }

  /// The rows that `work` reads from the tables, with nothing in memory before.
  std::uint64_t rows_read_by(const std::function<void()>& work) {
    restart();
    run();
    const std::uint64_t before = disk_.rows_read;
    work();
    run();
    return disk_.rows_read - before;
  }

  Types types_of(model::ConnectionId connection) {
    Types types;
    for (const protocol::Json& event : told_[connection].events) types.emplace_back(event["type"].string());
    return types;
  }

  void damage_row(const std::string& row) { disk_.damage(store::Space::index, row, row); }
};

TEST_F(LargeGroups, NoWriteReadsOrChangesTheMembersWhoAreAway) {
  enrol(4100);
  const chat::User before = stored_user("m7");
  const std::uint64_t rows = rows_read_by([&] {
    const auto member = open("m1");
    send(member, "group:g", "hello");
    ask(member, "edit", "'chat':'group:g','seq':1,'text':'hi'");
    ask(member, "react", "'chat':'group:g','seq':1,'emoji':'+','on':true");
    ask(member, "read", "'chat':'group:g','seq':1");
    ask(member, "recall", "'chat':'group:g','seq':1");
    ask(member, "group.remove", "'chat':'group:g','members':['m1']");
    run();
    EXPECT_EQ(verdicts(member), Types(6, "ok"));
  });
  EXPECT_LT(rows, 30U);
  EXPECT_EQ(stored_user("m7"), before);
}

TEST_F(LargeGroups, RolesMentionsStreamsAndNamesCostNothingForTheMembersWhoAreAway) {
  enrol(4100);
  const chat::User before = stored_user("m7");
  const std::uint64_t rows = rows_read_by([&] {
    const auto admin = open("admin");
    ask(admin, "group.role", "'chat':'group:g','user':'m1','role':'moderator'");
    ask(admin, "group.update", "'chat':'group:g','writers':'moderators'");
    ask(admin, "profile.set", "'as':'m1','name':'Mei'");
    run();
    const auto moderator = open("m1");
    ask(moderator, "send", "'chat':'group:g','streaming':true,'mentions':['m2','m3']");
    ask(moderator, "stream", "'chat':'group:g','seq':1,'text':'Hel'");
    ask(moderator, "edit", "'chat':'group:g','seq':1,'text':'Hello','mentions':['m2']");
    ask(moderator, "pin", "'chat':'group:g','seq':1,'on':true");
    ask(moderator, "group.remove", "'chat':'group:g','members':['m4']");
    ask(moderator, "send", "'chat':'group:g','streaming':true");
    run();
    const auto reader = open("m2");
    ask(reader, "members", "'chat':'group:g'");
    ask(reader, "profiles", "'users':['m1','m3']");
    ask(reader, "clear", "'chat':'group:g','seq':1");
    pass(std::chrono::minutes(1));
    EXPECT_EQ(verdicts(admin), Types(3, "ok"));
    EXPECT_EQ(verdicts(moderator), Types(6, "ok"));
    EXPECT_EQ(verdicts(reader), Types(3, "ok"));
  });
  EXPECT_LT(rows, 60U);
  EXPECT_EQ(stored_user("m7"), before);
}

TEST_F(LargeGroups, AReturnReadsAFewRowsHoweverMuchWasSentAndRecalled) {
  enrol(2001);
  announce(20'000);
  const auto admin = open("admin");
  for (int seq = 1; seq <= 20'000; seq += 4) ask(admin, "recall", "'chat':'group:g','seq':" + std::to_string(seq));
  run();
  EXPECT_LT(rows_read_by([&] { open("m1"); }), 60U);
  EXPECT_EQ(stored_user("m1").unread, 15'000U);
  EXPECT_GE(stored_user("m1").head.pos, 25'000U);
}

TEST_F(LargeGroups, RecallsAreCountedAboveEverySeq) {
  constexpr std::uint64_t messages = 300;
  chat::State state(store_, 0);
  chat::ChatState& group = state.chat("group:g");
  group.record = chat::Chat{.key = group.key, .log = chat::GroupLog()};
  std::minstd_rand dice(1);
  std::set<std::uint64_t> recalled;
  for (std::uint64_t& last_seq = group.record->last_seq; last_seq < messages;) {
    const std::uint64_t seq = 1 + dice() % ++last_seq;
    if (recalled.insert(seq).second) chat::count_recall(state, group, seq);
    const std::uint64_t read_seq = dice() % (last_seq + 1);
    ASSERT_EQ(chat::recalls_above(state, group, read_seq),
              std::distance(recalled.upper_bound(read_seq), recalled.end()));
  }
}

// Both histories have the announcement at the same position, each behind a direct message of its own.
TEST_F(LargeGroups, ACursorBehindALateRangeShowsThatTheStoreHasGoneBack) {
  enrol(4001);
  announce(1);
  restart();
  const MemoryDisk backup = disk_;

  write_to("m4000");
  const auto first = open("m4000", {After::Kind::oldest});
  catch_up(first);
  ASSERT_EQ(types_of(first), (Types{"members", "message", "message", "filler"}));
  const protocol::Cursor cursor = stored_user("m4000").head;

  disk_ = backup;
  restart();
  write_to("m4000");
  open("m4000");
  run();
  const auto second = open("m4000", {After::Kind::cursor, cursor});
  run();
  EXPECT_EQ(told_[second].start.value().head, cursor.pos);
  EXPECT_EQ(told_[second].start.value().reset, protocol::Reset::diverged);
}

TEST_F(LargeGroups, ADamagedMemberCostsNobodyElseTheGroupAndKeepsTheirOtherChats) {
  enrol(2001);
  damage_row(store::key_of(chat::Member::table, "group:g", "m1"));
  const std::vector<model::ConnectionId> devices{open("m0"), open("m1"), open("m2")};
  for (const auto device : devices) catch_up(device);
  announce(1);
  write_to("m1");
  for (const auto device : devices) {
    catch_up(device);
    EXPECT_EQ(types_of(device), Types{"message"});
  }
  EXPECT_EQ(told_[devices[1]].events.at(0)["chat"].string(), "user:friend");

  disk_.repair();
  restart();
  const auto again = open("m1", {After::Kind::cursor, stored_user("m1").head});
  catch_up(again);
  EXPECT_EQ(types_of(again), (Types{"members", "message", "filler"}));
}

TEST_F(LargeGroups, ADeletionInvalidatesOnceAndOnlyIfItHasErasedSomething) {
  enrol(2003);
  // The deletion takes several steps, and finds something to erase in the first two.
  for (int part = 0; part < 2; ++part) {
    send(open("m1"), "group:g", "hello");
    run();
    announce(5000);
  }
  const auto device = open("m0");
  for (const std::string user : {"m2", "m1"}) {
    ask(open("admin"), "user.delete", "'user':'" + user + "'");
    pass(std::chrono::seconds(1));
    catch_up(device);
    EXPECT_EQ(types_of(device), user == "m1" ? Types{"invalidated"} : Types());
  }
}

TEST_F(LargeGroups, ADeviceThatHasStoppedReadingDoesNotHoldUpItsUsersNextOne) {
  enrol(2001);
  const auto stuck = open("m0");
  catch_up(stuck);
  announce(1);
  announce(1);
  const auto next = open("m0");
  catch_up(next);
  announce(1);
  EXPECT_EQ(types_of(next), Types{"message"});
}

TEST_F(LargeGroups, ALongPageIsReadOutsideTheCommitOrElseIsShortened) {
  enrol(2001);
  const auto device = open("m0");
  const auto admin = open("admin");
  announce(200);
  const auto last_page = [&] { return protocol::Json::parse(told_[device].answers.back()).value(); };
  ask(device, "history", "'chat':'group:g','limit':200");
  run();
  EXPECT_EQ(last_page()["messages"].items().size(), 200U);

  send(admin, "group:g", "more");
  run();
  ask(device, "history", "'chat':'group:g','limit':200");
  for (int step = 0; told_[device].answers.size() < 2; ++step) {
    ASSERT_LT(step, 20) << "a busy group keeps the answer away";
    send(admin, "group:g", "more");
    driver_.step(*engine_, now());
    take_replies();
  }
  const protocol::Json page = last_page();
  EXPECT_EQ(page["messages"].items().size(), 50U);
  // Its inbox also has the two `members` events.
  EXPECT_EQ(page["head"].integer(), page["messages"].items().back()["seq"].integer().value() + 2);
}

TEST_F(LargeGroups, OnlyAnAdminPutsSomeoneIntoMoreOfThemThanTheLimit) {
  engine::Options options;
  options.policy.user_groups = true;
  options.policy.limits.small_group_members = 2;
  options.policy.limits.large_groups = 1;
  engine_.emplace(store_, nullptr, driver_, options);
  ask(open("admin"), "group.create", "'group':'g','members':['victim','x','y']");
  run();
  const auto user = open("user");
  ask(user, "group.create", "'group':'~large','members':['victim','z']");
  ask(user, "group.create", "'group':'~small','members':['victim']");
  ask(user, "group.add", "'chat':'group:~small','members':['z']");
  run();
  EXPECT_EQ(verdicts(user), (Types{"too_large", "ok", "too_large"}));
  ask(open("admin"), "group.add", "'chat':'group:~small','members':['z']");
  run();
  EXPECT_EQ(stored_user("victim").large_groups, 2U);
}

TEST_F(LargeGroups, AMessageCostsItsSenderByTheMembersOnlineAndByItsSize) {
  enrol(2001);
  const auto sender = open("m0");
  const auto cost_of = [&](std::size_t bytes) {
    send(sender, "group:g", std::string(bytes, 'x'));
    run();
    return told_[sender].last_extra_cost;
  };
  EXPECT_EQ(cost_of(41'000), 0U);
  for (int member = 1; member <= 300; ++member) catch_up(open("m" + std::to_string(member)));
  EXPECT_EQ(cost_of(100), 3U);
  EXPECT_EQ(cost_of(41'000), 33U);
}

TEST_F(LargeGroups, ALogIsDroppedOnlyAfterTheInboxesThatHoldIt) {
  enrol(2001);
  announce(5000);
  pass(std::chrono::days(29));
  const protocol::Cursor before = stored_user("m1").head;
  open("m1");
  run();
  pass(std::chrono::days(29));
  const auto late = open("m1", {After::Kind::cursor, stored_user("m1").floor});
  catch_up(late);
  EXPECT_EQ(std::ranges::count(types_of(late), "message"), 5000);
  EXPECT_EQ(told_[late].start.value().cursor, before);

  pass(std::chrono::days(3));
  EXPECT_EQ(stored_user("m1").floor, stored_user("m1").head);
  const chat::GroupLog log = chat::find<chat::Chat>(store_, "", "group:g").value().log.value();
  EXPECT_EQ(log.floor, log.last);
}

}  // namespace
}  // namespace bida::test
