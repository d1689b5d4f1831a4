// Which users' writes the nodes of a cluster take into a batch.

#include <gtest/gtest.h>

#include <set>

#include "engine/turns.hpp"

namespace bida::test {
namespace {

/// A node that holds one user of each pair, who has eight messages waiting for the other.
class NodeOfPairs {
 public:
  using Pairs = std::set<model::ConnectionId>;

  NodeOfPairs(const std::string& side, const std::string& other_side, std::uint64_t pairs, bool shared)
      : turns_(connections_, protocol::mib, shared) {
    for (model::ConnectionId pair = 1; pair <= pairs; ++pair) {
      const std::string user = side + std::to_string(pair);
      engine::Connection& connection = connections_.add({pair, {user}, user, true});
      const std::string fields = R"({"id":"1","text":"hi","chat":"user:)" + other_side + std::to_string(pair) + "\"}";
      const auto send = protocol::parse_request("send", protocol::Json::parse(fields).value(), {});
      while (connection.calls.size() < 8) connection.calls.emplace_back(model::Call{pair, *send}, model::Instant());
      turns_.add(connection);
    }
  }

  /// The pairs in each batch, until no write is left.
  std::vector<Pairs> take_all() {
    std::vector<Pairs> batches;
    for (engine::Batch batch = turns_.take({}); !batch.writes.empty(); batch = turns_.take({})) {
      Pairs& pairs = batches.emplace_back();
      for (const engine::Batch::Write& write : batch.writes) pairs.insert(write.connection->id);
    }
    return batches;
  }

 private:
  engine::Connections connections_;
  engine::Turns turns_;
};

TEST(Slices, TwoNodesDivideACrowdAlikeAndLeaveNobodyOut) {
  const auto batches = NodeOfPairs("al", "bo", 800, true).take_all();
  EXPECT_EQ(batches, NodeOfPairs("bo", "al", 800, true).take_all());
  ASSERT_EQ(batches.size(), 4U);
  NodeOfPairs::Pairs all;
  for (const NodeOfPairs::Pairs& batch : batches) {
    for (const model::ConnectionId pair : batch) EXPECT_TRUE(all.insert(pair).second) << pair;
  }
  EXPECT_EQ(all.size(), 800U);
}

TEST(Slices, TheUserWhoHasWaitedLongestIsInTheNextBatch) {
  const auto batches = NodeOfPairs("al", "bo", 800, true).take_all();
  EXPECT_TRUE(std::ranges::is_sorted(batches, {}, [](const auto& pairs) { return *pairs.begin(); }));
}

TEST(Slices, AFewWritesOrASingleServersShareOneBatch) {
  EXPECT_EQ(NodeOfPairs("al", "bo", 50, true).take_all().size(), 1U);
  EXPECT_EQ(NodeOfPairs("al", "bo", 800, false).take_all().size(), 1U);
}

}  // namespace
}  // namespace bida::test
