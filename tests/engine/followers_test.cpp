// What only the engine's own rig can show of streams and of profiles' followers: exact times, bounds and damage.

#include "engine/rig.hpp"
#include "store/local/keys.hpp"

namespace bida::test {
namespace {

using namespace std::chrono_literals;
using Frames = std::vector<std::string>;

class StreamsInEngine : public EngineRig {
 protected:
  void begin(const std::string& chat = "user:bo") {
    ask(bot_, "send", "'chat':'" + chat + "','streaming':true");
    run();
  }

  void write(const std::string& text, int seq = 1) {
    ask(bot_, "stream", "'chat':'user:bo','seq':" + std::to_string(seq) + ",'text':'" + text + "'");
    run();
  }

  chat::Streaming state_of(const std::string& other = "bo") {
    const std::uint64_t number =
        chat::find<chat::Chat>(store_, "", chat::key_of({protocol::ChatName::Kind::direct, other}, "bot"))->number;
    return chat::find_all<chat::Message>(store_, chat::messages_between(number, 1, 1)).at(0).streaming;
  }

  void pass_seconds(int seconds) {
    for (int second = 0; second < seconds; ++second) pass(1s);
  }

  model::ConnectionId bot_ = open("bot");
};

TEST_F(StreamsInEngine, AStreamIsInterruptedAfterItsTimeoutAndWithinAThirdMore) {
  for (int last_piece = 0; last_piece < 20; ++last_piece) {
    const std::string other = "user" + std::to_string(last_piece);
    begin("user:" + other);
    for (int second = 0; second < last_piece; ++second) {
      pass(1s);
      ask(bot_, "stream", "'chat':'user:" + other + "','seq':1,'text':''");
      run();
    }
    pass_seconds(30);
    EXPECT_EQ(state_of(other), chat::Streaming::open) << last_piece;
    pass_seconds(10);
    EXPECT_EQ(state_of(other), chat::Streaming::timed_out) << last_piece;
  }
  EXPECT_EQ(store_.queue_length(chat::StreamCheck::table, ""), 0U);
}

TEST_F(StreamsInEngine, AWriterGetsAWholeTimeoutAfterTheServerWasAway) {
  begin();
  move_clock(1h);
  restart();
  bot_ = open("bot");
  pass_seconds(29);
  write("back");
  pass_seconds(30);
  EXPECT_EQ(state_of(), chat::Streaming::open);
}

TEST_F(StreamsInEngine, AStreamInADamagedChatKeepsNoOtherFromTimingOut) {
  begin("user:al");
  begin();
  restart();
  const std::string row = store::key_of(chat::Chat::table, "", "users:al\tbot");
  disk_.damage(store::Space::index, row, row);
  pass_seconds(45);
  EXPECT_EQ(state_of(), chat::Streaming::timed_out);
  EXPECT_EQ(store_.queue_length(chat::StreamCheck::table, ""), 0U);
}

TEST_F(StreamsInEngine, PiecesAreJoinedForManyFollowersAndCostTheirWriterMore) {
  begin();
  std::vector<model::ConnectionId> followers;
  while (followers.size() < 1000) {
    ask(followers.emplace_back(open("bo")), "stream.follow", "'chat':'user:bot','seq':1");
  }
  run();
  for (const char* text : {"a", "ab", "abc"}) write(text);
  EXPECT_EQ(told_[bot_].last_extra_cost, 10U);
  EXPECT_EQ(told_[followers.front()].signals.size(), 1U);
  EXPECT_EQ(told_[followers.back()].signals.size(), 0U);
  // It comes in the middle of a pass.
  ask(followers.emplace_back(open("bo")), "stream.follow", "'chat':'user:bot','seq':1");
  run();
  for (int step = 0; step < 10; ++step) pass(20ms);
  for (const auto follower : followers) {
    ASSERT_EQ(told_[follower].signals,
              (Frames{R"({"type":"stream","chat":"user:bot","seq":1,"part":1,"text":"a"})",
                      R"({"type":"stream","chat":"user:bot","seq":1,"part":2,"text":"bc","append":true})"}));
  }
}

TEST_F(StreamsInEngine, AFollowerWhoseRightsAreBeingCheckedGetsNothingAndThenTheWholeText) {
  const protocol::Limits limits;
  engine::Streams streams(nullptr, limits);
  const chat::OpenStream stream{.id = {1, 1}, .author = "bot"};
  for (const model::ConnectionId follower : {1U, 2U}) {
    streams.follow(follower, {stream.id, {"bo"}, {protocol::ChatName::Kind::direct, "bot"}}, false, now().steady);
    streams.doubt(follower);
  }
  streams.write(stream, {.text = "private"}, now().steady);
  EXPECT_TRUE(streams.take_frames(now().steady).empty());
  EXPECT_EQ(streams.take_checks().size(), 2U);
  EXPECT_TRUE(streams.end_check(1, {stream.id}).empty());
  EXPECT_EQ(streams.end_check(2, {}),
            (engine::Streams::Frames{{2, R"({"type":"stream","chat":"user:bot","seq":1,"part":1,"text":"private"})"}}));
}

TEST_F(StreamsInEngine, ALongPieceGoesToFewFollowersAtATime) {
  begin();
  for (int count = 0; count < 200; ++count) ask(open("bo"), "stream.follow", "'chat':'user:bot','seq':1");
  run();
  const auto shown = [&] {
    return std::ranges::count_if(told_, [](const auto& told) { return !told.second.signals.empty(); });
  };
  write(std::string(62'000, 'x'));
  EXPECT_EQ(shown(), 16);
  for (int step = 0; step < 12; ++step) pass(20ms);
  EXPECT_EQ(shown(), 200);
}

TEST_F(StreamsInEngine, OneWriterCannotFillTheMemoryForPiecesAndGetsItBackByClosing) {
  constexpr int streams = 513;
  const std::string largest(protocol::Limits().content_bytes, 'x');
  for (int seq = 1; seq <= streams; ++seq) {
    begin();
    write(largest, seq);
  }
  const auto bo = open("bo");
  ask(bo, "stream.follow", "'chat':'user:bot','seq':" + std::to_string(streams));
  run();
  EXPECT_EQ(told_[bo].signals.size(), 0U);

  const auto other = open("other");
  ask(other, "send", "'chat':'user:bo','streaming':true");
  ask(other, "stream", "'chat':'user:bo','seq':1,'text':'hi'");
  run();
  ask(bo, "stream.follow", "'chat':'user:other','seq':1");
  run();
  EXPECT_EQ(told_[bo].signals.size(), 1U);

  for (const char* seq : {"1", "2"}) ask(bot_, "edit", std::string("'chat':'user:bo','text':'done','seq':") + seq);
  run();
  write(largest, streams);
  EXPECT_EQ(told_[bo].signals.size(), 2U);
}

class ProfileSweeps : public testing::Test {
 protected:
  void ask(model::ConnectionId connection, const std::vector<std::string>& given) {
    followers_.begin_query(connection);
    ASSERT_TRUE(followers_.end_query(connection, given).empty());
  }

  engine::ProfileFollowers followers_{nullptr, 4};
  model::Instant now_{1h};
};

TEST_F(ProfileSweeps, AChangeDuringAQueryIsToldAfterItOnlyIfThatProfileWasGiven) {
  followers_.begin_query(1);
  followers_.announce("al");
  followers_.announce("stranger");
  EXPECT_TRUE(followers_.sweep(now_).empty());
  EXPECT_EQ(followers_.end_query(1, {"al", "bo"}),
            (engine::ProfileFollowers::Frames{{1, R"({"type":"profiles","users":["al"]})"}}));
}

TEST_F(ProfileSweeps, ASweepOfManyConnectionsGoesInStepsAndTellsEachOnce) {
  constexpr std::size_t connections = 50'000;
  for (model::ConnectionId id = 1; id <= connections; ++id) ask(id, {"al", "bo"});
  followers_.announce("al");
  std::set<model::ConnectionId> told;
  std::size_t steps = 0;
  for (; followers_.deadline() <= now_; ++steps) {
    for (const auto& [id, frame] : followers_.sweep(now_)) ASSERT_TRUE(told.insert(id).second);
  }
  EXPECT_EQ(told.size(), connections);
  EXPECT_GT(steps, 4U);
  followers_.announce("al");
  while (followers_.deadline() != model::never) ASSERT_TRUE(followers_.sweep(now_ + 1s).empty());
}

TEST_F(ProfileSweeps, MoreChangesThanItKeepsBecomeOneForAll) {
  ask(1, {"al"});
  for (int user = 0; user < 70'000; ++user) followers_.announce(std::to_string(user));
  EXPECT_EQ(followers_.sweep(now_), (engine::ProfileFollowers::Frames{{1, R"({"type":"profiles"})"}}));
}

}  // namespace
}  // namespace bida::test
