// Which users' writes the nodes of a cluster take into a batch.

#include <gtest/gtest.h>

#include <set>

#include "engine/turns.hpp"

namespace bida::test {
namespace {

/// One node's line of users who want to write.
class Writers {
 public:
  /// Users, by the order in which they were added.
  using Numbers = std::set<model::ConnectionId>;

  explicit Writers(bool shared) : turns_(connections_, protocol::mib, shared) {}

  /// A user with eight messages waiting.
  void add(const std::string& user, const std::string& chat) {
    engine::Connection& connection = connections_.add({++count_, {user}, user, true});
    const std::string fields = R"({"id":"1","text":"hi","chat":")" + chat + "\"}";
    const auto send = protocol::parse_request("send", protocol::Json::parse(fields).value(), {});
    while (connection.calls.size() < 8) connection.calls.emplace_back(model::Call{count_, *send}, model::Instant());
    turns_.add(connection);
  }

  /// One user of each pair, who writes to the other.
  Writers& add_pairs(const std::string& side, const std::string& other_side, int pairs) {
    for (int pair = 0; pair < pairs; ++pair)
      add(side + std::to_string(pair), "user:" + other_side + std::to_string(pair));
    return *this;
  }

  /// Takes a batch that gets through at most so many turns, and gives their users. The others stay in line.
  Numbers take(std::size_t most_turns = SIZE_MAX) {
    engine::Batch batch = turns_.take({});
    Numbers served;
    for (engine::Batch::Turn& turn : batch.turns) {
      if (served.size() == most_turns) break;
      engine::Connection& connection = *batch.writes[turn.begin].connection;
      turn.decided = turn.end - turn.begin;
      connection.calls.clear();
      served.insert(connection.id);
    }
    turns_.end(batch, 0, {});
    return served;
  }

  std::vector<Numbers> take_all() {
    std::vector<Numbers> batches;
    for (Numbers served = take(); !served.empty(); served = take()) batches.push_back(served);
    return batches;
  }

 private:
  engine::Connections connections_;
  engine::Turns turns_;
  model::ConnectionId count_ = 0;
};

TEST(Slices, TwoNodesDivideACrowdAlikeAndLeaveNobodyOut) {
  const auto batches = Writers(true).add_pairs("al", "bo", 800).take_all();
  EXPECT_EQ(batches, Writers(true).add_pairs("bo", "al", 800).take_all());
  ASSERT_EQ(batches.size(), 4U);
  Writers::Numbers all;
  for (const Writers::Numbers& batch : batches) all.insert(batch.begin(), batch.end());
  EXPECT_EQ(all.size(), 800U);
}

TEST(Slices, ACrowdedGroupHoldsUpNoOtherSlice) {
  constexpr int members = 500;
  Writers writers(true);
  for (int member = 0; member < members; ++member) writers.add("m" + std::to_string(member), "group:crowded");
  writers.add_pairs("al", "bo", 20);
  int batches_of_others = 0;
  for (int batch = 0; batch < 4; ++batch) batches_of_others += *writers.take(20).begin() > members ? 1 : 0;
  EXPECT_EQ(batches_of_others, 3);
}

TEST(Slices, AFewWritesOrASingleServersShareOneBatch) {
  EXPECT_EQ(Writers(true).add_pairs("al", "bo", 50).take_all().size(), 1U);
  EXPECT_EQ(Writers(false).add_pairs("al", "bo", 800).take_all().size(), 1U);
}

}  // namespace
}  // namespace bida::test
