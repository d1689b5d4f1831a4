#include "store/contract.hpp"

#include <thread>

namespace bida::test {

using namespace model;

void purge_fully(store::Store& store) {
  while (store.purge_erased()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void StoreContract::reopen() {
  store_.reset();
  store_ = home_->open();
}

void StoreContract::commit(const Changes& changes) {
  store_->commit(changes);
  model_.apply(changes);
}

void StoreContract::commit_some(int commits) {
  for (; commits > 0; --commits) commit(workload_.next(model_, *store_));
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(StoreContract);

TEST_P(StoreContract, ANewStoreHoldsNothing) {
  const ModelStore empty;
  for (int i = 0; i < 5; ++i) model_.expect_absent(workload_.next(empty, *store_));
  EXPECT_EQ(model_.difference(*store_), "");
}

TEST_P(StoreContract, EveryReadShowsEachCommitAtOnce) {
  for (int commits = 1; commits <= 40; ++commits) {
    commit_some(1);
    ASSERT_EQ(model_.difference(*store_), "") << "after commit " << commits;
  }
}

TEST_P(StoreContract, CommitsLastThroughRestartsRecoveryAndPurging) {
  workload_ = Workload(2);
  for (int round = 0; round < 9; ++round) {
    commit_some(25);
    if (round % 3 == 0) reopen();
    if (round % 3 == 1) store_->recover();
    if (round % 3 == 2) purge_fully(*store_);
    ASSERT_EQ(model_.difference(*store_), "") << "in round " << round;
  }
}

TEST_P(StoreContract, ANewNumberIsAboveAllThatAreStored) {
  commit_some(10);
  reopen();
  const std::uint64_t chat_number = store_->next_number();
  EXPECT_GT(chat_number, model_.bodies.rbegin()->first);
  commit({.chats = {{"group:new", Chat{.number = chat_number}}}});
  store_->recover();
  EXPECT_GT(store_->next_number(), chat_number);
}

TEST_P(StoreContract, TheHashKeyNeverChanges) {
  const std::string key(store_->hash_key());
  EXPECT_EQ(key.size(), RequestHash().size());
  reopen();
  EXPECT_EQ(store_->hash_key(), key);
}

TEST_P(StoreContract, AnErasedBodyLeavesEveryCache) {
  const BodyId older = store_->next_number();
  commit({.bodies = {{older, R"("text":"older")"}}});
  ASSERT_EQ(store_->body(older), R"("text":"older")");
  const BodyId newer = store_->next_number();
  commit({.bodies = {{newer, R"("text":"newer")"}}, .erased_bodies = {{older, R"("seq":1)"}, {newer, R"("seq":2)"}}});
  EXPECT_EQ(store_->body(older), R"("seq":1)");
  EXPECT_EQ(store_->body(newer), R"("seq":2)");
}

TEST_P(StoreContract, ALongInboxCanBeReadFromEveryPosition) {
  constexpr std::uint64_t events_per_commit = 100;
  constexpr std::uint64_t head = 4 * events_per_commit;
  constexpr std::uint64_t floor = 130;
  Changes::OfUser user{"al"};
  for (std::uint64_t pos = 1; pos <= head; ++pos) {
    user.events.push_back({.fields = R"("by":")" + std::string(pos % 90, 'x') + '"', .pos = pos, .at = 7 * pos});
    user.record.head = {pos, 7 * pos};
    if (pos == head) user.record.floor = {floor, 7 * floor};
    if (pos % events_per_commit != 0) continue;
    commit({.users = {user}});
    user.events.clear();
  }
  for (std::uint64_t after_pos = floor; after_pos < head; ++after_pos) {
    const std::vector<Event> events = store_->events("al", after_pos, 2);
    ASSERT_EQ(events.size(), after_pos + 1 == head ? 1U : 2U) << after_pos;
    ASSERT_EQ(events.front().pos, after_pos + 1);
    ASSERT_EQ(events.back().at, 7 * events.back().pos);
  }
}

TEST_P(StoreContract, ARequestIdBelongsToOneUser) {
  const std::string id = "01900000-0000-7000-8000-000000000005";
  commit({.users = {{"al", User{.highest_id = id}}},
          .verdicts = {{"al", id, Verdict{.detail = R"("seq":1)"}, true}, {"al", "plain", Verdict(), false}}});
  EXPECT_EQ(store_->verdict("al", id).value_or(Verdict()).detail, R"("seq":1)");
  EXPECT_FALSE(store_->verdict("al", "01900000-0000-7000-8000-000000000004"));
  EXPECT_FALSE(store_->verdict("al", "plai"));
  EXPECT_FALSE(store_->verdict("a", id));
  EXPECT_FALSE(store_->verdict("alp", "lain"));
}

}  // namespace bida::test
