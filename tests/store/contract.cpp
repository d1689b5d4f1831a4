#include "store/contract.hpp"

#include <atomic>
#include <thread>

namespace bida::test {

using namespace chat;
using store::Source;

void commit_to(store::Store& store, const store::Changes& changes) {
  store.transact([&](Source&) { return changes; });
}

void purge_fully(store::Store& store) {
  while (store.purge_erased()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void StoreContract::reopen() {
  store_.reset();
  store_ = home_->open();
}

void StoreContract::commit(const store::Changes& changes) {
  commit_to(*store_, changes);
  model_.apply(changes);
}

void StoreContract::commit_some(int commits) {
  for (; commits > 0; --commits) {
    model_.learn_numbers(*store_);
    store::Changes changes;
    store_->transact([&](Source& source) { return changes = workload_.next(model_, source); });
    model_.apply(changes);
  }
}

std::uint64_t StoreContract::next_number() {
  std::uint64_t number = 0;
  store_->transact([&](Source& source) {
    number = source.next_number();
    return store::Changes();
  });
  return number;
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(StoreContract);

TEST_P(StoreContract, ANewStoreHoldsNothing) {
  const ModelStore empty;
  store_->read_once([&](Source& source) {
    for (int i = 0; i < 5; ++i) model_.expect_absent(workload_.next(empty, source));
  });
  EXPECT_EQ(model_.difference(*store_), "");
}

TEST_P(StoreContract, EveryReadShowsEachCommitAtOnce) {
  for (int commits = 1; commits <= 40; ++commits) {
    commit_some(1);
    ASSERT_EQ(model_.difference(*store_), "") << "after commit " << commits;
  }
}

TEST_P(StoreContract, ATransactionReadsTheSameAndItsReadsLeaveNothingBehind) {
  commit_some(25);
  EXPECT_EQ(model_.difference_in_transaction(*store_), "");
  EXPECT_EQ(model_.difference(*store_), "");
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

// The model holds bytes, so it would not notice a member that describe() or a Value leaves out. This uses neither to
// compare.
TEST_P(StoreContract, EveryFieldOfARecordComesBack) {
  using namespace std::string_literals;
  const User user{"al", {1, 2}, {3, 4}, 5, 6, 7, 8, "highest", true, true, 9, 10};
  const Chat direct{"users:al\tbo", 1, 2, 3, 4, "owner", true};
  const Member member{"al", 1, 2, 3, 4, 5, 6, 7, true, true, true};
  const GroupProfile profile{"group:g", "na\0me"s, R"({"z":1.50})"};
  const SortedChat sorted{~std::uint64_t{1}, "group:g"};
  const Event event{"reacted", "fields", 1, 2, "from", "chat", 4, 5};
  const Message message{1, 2, "from", "id", 3, true, true, {4, protocol::max_integer}, {{"👍", "al"}, {"\"", "bo"}}};
  const StoredResult result{
      "id", {1, 0, -1, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}, protocol::ErrorCode::exists, "no"};
  const Deletion deletion{"al", "group:g", 1};
  const Hook hook{{.time_ms = 1}, HookType::members, 2, "chat", 3, 4, "user", "fields", 5, 6};
  const std::string number = store::ordered(1);
  commit(Commit()
             .put(user)
             .put(direct)
             .put(direct.key, member)
             .put(profile)
             .put("al", sorted)
             .insert("al", event)
             .insert(number, message)
             .put("al", result)
             .put(deletion)
             .insert(number, hook));
  reopen();

  const auto expect_back = [&]<class Record>(const std::string& owner, const Record& written, const auto& members) {
    const auto found = read_from(*store_, [&](Source& source) { return find_all<Record>(source, {owner}); });
    EXPECT_TRUE(found.size() == 1 && members(found[0]) == members(written)) << Record::table.name;
  };
  expect_back("", user, std::identity());
  expect_back("", direct, std::identity());
  expect_back(direct.key, member, std::identity());
  expect_back("", profile, std::identity());
  expect_back("al", sorted, [](const SortedChat& r) { return std::tie(r.rank, r.chat); });
  expect_back("al", event, [](const Event& r) {
    return std::tuple(r.type.name(), r.fields, r.body, r.seq, r.from.str(), r.chat.str(), r.pos, r.at);
  });
  expect_back(number, message, [](const Message& r) {
    return std::tuple(r.seq, r.at, r.from.str(), r.id.str(), r.reply_to, r.system, r.recalled, r.bodies, r.reactions);
  });
  expect_back("al", result, [](const StoredResult& r) { return std::tuple(r.id.str(), r.hash, r.error, r.detail); });
  expect_back("", deletion, [](const Deletion& r) { return std::tie(r.user, r.chat, r.erased_seq); });
  expect_back(number, hook, [](const Hook& r) {
    return std::tie(r.key.time_ms, r.type, r.at, r.chat, r.chat_number, r.seq, r.user, r.fields, r.body, r.refusals);
  });
}

TEST_P(StoreContract, ANewNumberIsAboveAllThatAreStored) {
  commit_some(10);
  reopen();
  const std::uint64_t chat_number = next_number();
  EXPECT_GT(store::ordered(chat_number), model_.part(Body::table).rows.rbegin()->first);
  commit(Commit().put(Chat{"group:new", chat_number}));
  store_->recover();
  EXPECT_GT(next_number(), chat_number);
}

TEST_P(StoreContract, TheHashKeyNeverChanges) {
  const auto hash_key = [](Source& source) { return std::string(source.hash_key()); };
  const std::string key = read_from(*store_, hash_key);
  EXPECT_EQ(key.size(), RequestHash().size());
  reopen();
  EXPECT_EQ(read_from(*store_, hash_key), key);
}

TEST_P(StoreContract, ADecisionSeesWhatIsStagedAndASyncCoversItAll) {
  const auto count_up = [](Source& source) -> store::Changes {
    User user = read_user(source, "al");
    ++user.unread;
    return Commit().put(user);
  };
  const store::Mark first = store_->stage(count_up);
  store::Mark durable = 0;
  // A store across a network holds the row's lock until then.
  std::jthread syncer([&] { durable = store_->sync(); });
  const store::Mark second = store_->stage(count_up);
  syncer.join();
  EXPECT_GT(second, first);
  EXPECT_GE(durable, first);
  EXPECT_GE(store_->sync(), second);
  reopen();
  EXPECT_EQ(read_from(*store_, [](Source& source) { return read_user(source, "al").unread; }), 2U);
}

// Each commit adds an event, counts it in two rows, and moves a row of a list.
TEST_P(StoreContract, OtherThreadsReadWholeCommitsWhileMoreAreMade) {
  constexpr std::uint64_t commits = 60;
  std::atomic<std::uint64_t> synced = 0;
  const auto check_one_moment = [](Source& source, std::uint64_t at_least) {
    const std::uint64_t count = read_user(source, "al").unread;
    std::this_thread::yield();
    const std::size_t events = find_all<Event>(source, events_after("al", 0, commits)).size();
    const std::vector<BlockedUser> listed = find_all<BlockedUser>(source, {"al"});
    const std::uint64_t other_count = read_user(source, "bo").unread;
    if (source.has_missed()) return;
    EXPECT_GE(count, at_least);
    EXPECT_EQ(other_count, count);
    EXPECT_EQ(events, count);
    ASSERT_EQ(listed.size(), count == 0 ? 0U : 1U);
    EXPECT_TRUE(count == 0 || listed[0].user == std::to_string(count)) << count;
  };
  const auto keep_reading = [&](const std::stop_token& stop) {
    do {
      const std::uint64_t at_least = synced;
      store_->read_once([&](Source& source) { check_one_moment(source, at_least); });
    } while (!stop.stop_requested());
  };
  const std::array readers = {std::jthread(keep_reading), std::jthread(keep_reading)};
  for (std::uint64_t count = 1; count <= commits; ++count) {
    Commit changes;
    changes.put(User{.id = "al", .unread = count}).put(User{.id = "bo", .unread = count});
    changes.insert("al", Event{.type = "read", .fields = std::string(1000, 'f'), .pos = count});
    if (count > 1) changes.erase("al", BlockedUser{std::to_string(count - 1)});
    commit_to(*store_, changes.insert("al", BlockedUser{std::to_string(count)}));
    synced = count;
  }
}

TEST_P(StoreContract, AnErasedBodyLeavesEveryCache) {
  const auto body = [&](BodyId id) {
    std::string fields;
    const auto read = [&](Source& source) { fields = read_body(source, id); };
    if (!store_->read_from_memory(read)) store_->read_once(read);
    return fields;
  };
  const BodyId older = next_number();
  commit(Commit().insert(Body{older, R"("text":"older")"}));
  ASSERT_EQ(body(older), R"("text":"older")");
  const BodyId newer = next_number();
  commit(Commit().insert(Body{newer, R"("text":"newer")"}).put(Body{older, R"("seq":1)"}));
  EXPECT_EQ(body(older), R"("seq":1)");
  ASSERT_EQ(body(newer), R"("text":"newer")");
  commit(Commit().put(Body{newer, R"("seq":2)"}));
  EXPECT_EQ(body(older), R"("seq":1)");
  EXPECT_EQ(body(newer), R"("seq":2)");
}

TEST_P(StoreContract, ALongInboxCanBeReadFromEveryPosition) {
  constexpr std::uint64_t events_per_commit = 100;
  constexpr std::uint64_t head = 4 * events_per_commit;
  constexpr std::uint64_t floor = 130;
  Commit changes;
  for (std::uint64_t pos = 1; pos <= head; ++pos) {
    changes.insert("al", Event{.fields = R"("by":")" + std::string(pos % 90, 'x') + '"', .pos = pos, .at = 7 * pos});
    if (pos == head) changes.trim<Event>("al", 0, floor);
    if (pos % events_per_commit == 0) commit(std::exchange(changes, {}));
  }
  for (std::uint64_t after_pos = floor; after_pos < head; ++after_pos) {
    const std::vector<Event> events =
        read_from(*store_, [&](Source& source) { return find_all<Event>(source, events_after("al", after_pos, 2)); });
    ASSERT_EQ(events.size(), after_pos + 1 == head ? 1U : 2U) << after_pos;
    ASSERT_EQ(events.front().pos, after_pos + 1);
    ASSERT_EQ(events.back().at, 7 * events.back().pos);
  }
}

TEST_P(StoreContract, ARequestIdBelongsToOneUser) {
  const auto result = [&](std::string_view user, std::string_view id) {
    return read_from(*store_, [&](Source& source) { return find<StoredResult>(source, user, id); });
  };
  const std::string id = "01900000-0000-7000-8000-000000000005";
  commit(Commit().insert("al", StoredResult{.id = id, .detail = R"("seq":1)"}).put("al", StoredResult{"plain"}));
  EXPECT_EQ(result("al", id).value_or(StoredResult()).detail, R"("seq":1)");
  EXPECT_FALSE(result("al", "01900000-0000-7000-8000-000000000004"));
  EXPECT_FALSE(result("al", "plai"));
  EXPECT_FALSE(result("a", id));
  EXPECT_FALSE(result("alp", "lain"));
}

}  // namespace bida::test
