// What the rules cost a store across a network, counted in fetches.

#include "chat/decide.hpp"
#include "engine/rig.hpp"
#include "store/cache_over_source.hpp"

namespace bida::test {
namespace {

class CountingCache final : public CacheOverSource {
 public:
  using CacheOverSource::CacheOverSource;

  std::size_t fetches = 0;
  std::set<std::string_view> tables;

 private:
  void fetch(std::vector<store::Read> reads, bool /*needed*/) override {
    ++fetches;
    for (const store::Read& read : reads) {
      tables.insert(read.table->name);
      fetch_one(read);
    }
  }
};

class RoundTrips : public EngineRig {
 protected:
  /// Gives how many items the answer has under `list`.
  std::size_t query(const std::string& json, std::string_view list) {
    const protocol::Request request = *protocol::parse_request(protocol::Json::parse(json).value(), {});
    std::string frame;
    chat::QueryMemory memory;
    cache_.run({0}, [&](std::size_t) {
      chat::State state(cache_, 0);
      chat::Findings findings;
      frame = chat::answer_query(state, {}, {"al"}, request, memory, findings).frame;
    });
    return protocol::Json::parse(frame).value()[list].items().size();
  }

  void write_to_peers(int peers, int messages_each) {
    const auto al = open("al");
    for (int count = 0; count < peers * messages_each; ++count) send(al, "user:" + std::to_string(count % peers), "hi");
    run();
  }

  CountingCache cache_{store_};
};

TEST_F(RoundTrips, TheLongestPageOfHistoryTakesOneForEachPart) {
  write_to_peers(1, 1000);
  EXPECT_EQ(query(R"({"type":"history","chat":"user:0","limit":1000})", "messages"), 1000U);
  EXPECT_LE(cache_.fetches, 20U);
}

TEST_F(RoundTrips, AChatListTakesAFewHoweverLongItIs) {
  write_to_peers(500, 1);
  EXPECT_EQ(query(R"({"type":"chats","limit":500})", "chats"), 500U);
  EXPECT_LE(cache_.fetches, 8U);
}

TEST_F(RoundTrips, AStepOfADeletionLeavesTheInboxAloneUntilTheChatsAreDone) {
  write_to_peers(200, 1);
  const auto admin = open("admin");
  ask(admin, "user.delete", "'user':'al'");
  run_until_answered(admin, 1);
  chat::DeletionCourse course;
  cache_.run({0}, [&](std::size_t) {
    chat::State state(cache_, 1);
    chat::continue_deletion(state, {}, course);
  });
  EXPECT_TRUE(cache_.tables.contains(chat::Message::table.name));
  EXPECT_FALSE(cache_.tables.contains(chat::Event::table.name));
  EXPECT_LE(cache_.fetches, 10U);
}

}  // namespace
}  // namespace bida::test
