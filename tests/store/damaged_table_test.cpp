// One block of a table is damaged, or the disk is nearly full, and the store is then used as ever.

#include <gtest/gtest.h>
#include <pthread.h>
#include <rocksdb/file_system.h>

#include <array>
#include <set>
#include <thread>

#include "store/contract.hpp"
#include "store/local/rocksdb/rocks_disk.hpp"
#include "store/simulated_store.hpp"

namespace bida::test {
namespace {

using namespace chat;
using protocol::mib;

constexpr int user_count = 3000;
constexpr std::uint64_t bodies_per_table = 320;

std::string user_name(int number) {
  return "user" + std::to_string(user_count + number);
}

std::string text_of(BodyId id) {
  return "<text " + std::to_string(id) + ">" + std::string(400, '.');
}

Commit one_unread_for(const std::string& user) {
  return Commit().put(User{.id = user, .unread = 1});
}

bool is_reported(SimulatedFiles& files, const std::string& table) {
  const auto disk = store::make_rocks_disk(
      {.path = std::string(SimulatedFiles::path), .files = files.file_system(), .compacts = false});
  disk->open();
  bool reported = false;
  disk->check_tables([&](const std::optional<store::Damaged>& damage) {
    if (!damage) return;
    EXPECT_EQ(damage->file(), table);
    reported = true;
  });
  return reported;
}

class TableTest : public testing::Test {
 protected:
  store::JournalStore& store() { return subject_.store(); }

  /// Commits `changes`, and leaves them in tables of their own and not in memory.
  void commit_to_tables(const store::Changes& changes) {
    store().commit(changes);
    subject_.restart();
    subject_.restart();
  }

  void set_all_users(std::uint64_t unread, const std::string& mark) {
    Commit changes;
    for (int user = 0; user < user_count; ++user) {
      changes.put(User{.id = user_name(user), .unread = unread, .highest_id = mark + user_name(user)});
    }
    commit_to_tables(changes);
  }

  std::vector<BodyId> add_table_of_bodies() {
    Commit changes;
    std::vector<BodyId> ids;
    while (ids.size() < bodies_per_table) {
      ids.push_back(store().next_number());
      changes.insert(Body{ids.back(), text_of(ids.back())});
    }
    commit_to_tables(changes);
    return ids;
  }

  /// Each of them adds a table that overlaps all others.
  void make_checkpoints(int count) {
    for (int round = 0; round < count; ++round) {
      store().commit(one_unread_for("zoe" + std::to_string(++checkpoints_)));
      store().start_checkpoint();
    }
  }

  /// The file that holds `text`, and where.
  std::optional<std::pair<std::string, std::size_t>> find(const std::string& text) {
    for (const auto& [name, bytes] : subject_.files().image()) {
      if (bytes.find(text) != std::string::npos && !name.starts_with("journal"))
        return std::pair(name, bytes.find(text));
    }
    return std::nullopt;
  }

  std::size_t count_tables() {
    const FolderImage image = subject_.files().image();
    return static_cast<std::size_t>(
        std::count_if(image.begin(), image.end(), [](const auto& file) { return file.first.ends_with(".sst"); }));
  }

  static bool eventually(const std::function<bool()>& holds) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    while (!holds() && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return holds();
  }

  SimulatedStore subject_{{}, 8 * mib};
  int checkpoints_ = 0;
};

class DamagedTable : public TableTest, public testing::WithParamInterface<Flaw> {
 protected:
  /// Damages the byte at which `text` starts in a table, with the store stopped.
  void damage(const std::string& text) {
    subject_.stop();
    std::tie(file_, offset_) = find(text).value();
    subject_.files().toggle(GetParam(), file_, offset_);
  }

  void repair() {
    subject_.stop();
    subject_.files().toggle(GetParam(), file_, offset_);
  }

  /// Whether `read` meets the damage.
  bool fails(const std::function<void()>& read) {
    try {
      read();
      return false;
    } catch (const store::Damaged& damage) {
      EXPECT_EQ(damage.file(), file_) << damage.what();
      return true;
    }
  }

  /// Those who can be read must have `unread`.
  std::set<std::string> unreadable_users(std::uint64_t unread) {
    std::set<std::string> lost;
    for (int user = 0; user < user_count; ++user) {
      if (fails([&] { EXPECT_EQ(read_user(store(), user_name(user)).unread, unread); })) lost.insert(user_name(user));
    }
    return lost;
  }

  std::string file_;
  std::size_t offset_ = 0;
};

TEST_P(DamagedTable, CompactionsGoAroundItAndItNeverReadsAsAbsentOrOlder) {
  set_all_users(1, "old-");
  set_all_users(2, "new-");
  damage("new-" + user_name(user_count / 2));
  const std::set<std::string> lost = unreadable_users(2);
  ASSERT_GT(lost.size(), 0U);
  ASSERT_LT(lost.size(), 200U);

  for (int life = 0; life < 3; ++life) {
    make_checkpoints(100);
    EXPECT_TRUE(eventually([&] { return count_tables() < 20; })) << count_tables();
    EXPECT_EQ(unreadable_users(2), lost);
    subject_.stop();
  }
  EXPECT_EQ(subject_.damaged_files(), std::set{file_});
  EXPECT_TRUE(subject_.compaction_fails());
  for (int round = 1; round <= checkpoints_; ++round)
    EXPECT_EQ(read_user(store(), "zoe" + std::to_string(round)).unread, 1U);

  repair();
  EXPECT_TRUE(unreadable_users(2).empty());
  make_checkpoints(10);
  EXPECT_TRUE(eventually([&] { return !subject_.compaction_fails(); }));
}

TEST_P(DamagedTable, AListingOfUsersCanGoOnRightBehindIt) {
  set_all_users(1, "mark-");
  damage("mark-" + user_name(user_count / 2));
  const std::set<std::string> lost = unreadable_users(1);
  std::string after;
  const auto user_after = [&](const std::string& id) {
    return find_all<User>(store(), {.from = id + '\0', .limit = 1}).at(0).id;
  };
  while (!fails([&] { after = user_after(after); })) ASSERT_FALSE(lost.contains(after));
  const std::string next = user_after(store().pass_damage(User::table, after).value());
  EXPECT_EQ(next, user_name(std::stoi(lost.rbegin()->substr(4)) - user_count + 1));
}

TEST_P(DamagedTable, APurgeErasesFromEveryOtherTableAndFromThatOneAfterARepair) {
  const BodyId before = add_table_of_bodies().back();
  const std::vector<BodyId> middle = add_table_of_bodies();
  const BodyId behind = add_table_of_bodies().front();
  damage(text_of(middle.at(bodies_per_table / 2)));
  store().commit(Commit().put(Body{before, "-"}).put(Body{middle.front(), "-"}).put(Body{behind, "-"}));
  purge_fully(store());
  EXPECT_FALSE(find(text_of(before)));
  EXPECT_FALSE(find(text_of(behind)));
  EXPECT_EQ(read_body(store(), middle.front()), "-");
  EXPECT_EQ(read_body(store(), middle.back()), text_of(middle.back()));
  EXPECT_EQ(subject_.damaged_files(), std::set{file_});

  repair();
  purge_fully(store());
  EXPECT_FALSE(find(text_of(middle.front())));
}

TEST_P(DamagedTable, ACommitThatNeedsItStoresNothingAndTheNextOneWorks) {
  const std::vector<BodyId> ids = add_table_of_bodies();
  damage(text_of(ids.front()));
  EXPECT_TRUE(fails([&] { store().commit(one_unread_for("al").put(Body{ids.front(), "-"})); }));
  store().commit(one_unread_for("bo"));
  subject_.restart();
  EXPECT_EQ(read_user(store(), "al").unread, 0U);
  EXPECT_EQ(read_user(store(), "bo").unread, 1U);
}

TEST_P(DamagedTable, ACheckpointCanOverwriteAKeyInIt) {
  const std::vector<BodyId> ids = add_table_of_bodies();
  store().commit(one_unread_for("al").put(Body{ids.front(), "-"}));
  damage(text_of(ids.front()));
  subject_.restart();
  subject_.restart();
  subject_.stop();
  EXPECT_EQ(read_body(store(), ids.front()), "-");
  EXPECT_EQ(read_user(store(), "al").unread, 1U);
  EXPECT_EQ(subject_.damaged_files(), std::set{file_});
}

TEST_P(DamagedTable, ACheckpointTrimsAnInboxAcrossIt) {
  constexpr std::uint64_t events = 2000;
  Commit inbox;
  for (std::uint64_t pos = 1; pos <= events; ++pos)
    inbox.insert("al", Event{.fields = text_of(pos), .pos = pos, .at = 1});
  commit_to_tables(inbox);
  damage("1000>");
  ASSERT_TRUE(fails([&] { find_all<Event>(store(), events_after("al", 0, events)); }));
  commit_to_tables(Commit().trim<Event>("al", 0, 1500));
  EXPECT_EQ(find_all<Event>(store(), events_after("al", 1500, events)).size(), 500U);
}

TEST_P(DamagedTable, TheWebhooksBehindItAreStillSent) {
  Commit changes;
  for (std::uint64_t seq = 1; seq <= 100; ++seq)
    changes.insert(owner_of(HookQueue::fresh), Hook{.seq = seq, .fields = text_of(seq)});
  commit_to_tables(changes);
  damage(text_of(50));
  const std::vector<Hook> hooks = find_all<Hook>(store(), {owner_of(HookQueue::fresh)});
  EXPECT_GE(hooks.size(), 88U);
  EXPECT_LT(hooks.size(), 100U);
  EXPECT_EQ(hooks.back().seq, 100U);
  EXPECT_EQ(subject_.damaged_files(), std::set{file_});
}

TEST_P(DamagedTable, ATableThatDoesNotOpenFailsOnlyItsOwnBodies) {
  const BodyId lost = add_table_of_bodies().front();
  const BodyId kept = add_table_of_bodies().front();
  subject_.stop();
  file_ = find(text_of(lost)).value().first;
  subject_.files().toggle(GetParam(), file_, subject_.files().image().at(file_).size() - 1);
  EXPECT_TRUE(fails([&] { read_body(store(), lost); }));
  EXPECT_EQ(read_body(store(), kept), text_of(kept));
  make_checkpoints(30);
}

TEST_P(DamagedTable, AStartNeedsNoBlockWithAUsersRows) {
  const std::string sectors(8 * protocol::kib, '.');
  store().commit(Commit().put(User{.id = "al", .highest_id = sectors + "the only row" + sectors}));
  subject_.restart();
  damage("the only row");
  EXPECT_TRUE(fails([&] { read_user(store(), "al"); }));
  commit_to_tables(one_unread_for("bo"));
  EXPECT_EQ(read_user(store(), "bo").unread, 1U);
}

TEST_P(DamagedTable, AStartAndTheCountOfWebhooksNeedNoOlderTable) {
  commit_to_tables(Commit().insert(owner_of(HookQueue::fresh), Hook{.fields = "the first webhook"}));
  subject_.stop();
  const FolderImage image = subject_.files().image();
  std::string newest;
  for (const auto& [name, bytes] : image) {
    if (name.ends_with(".sst")) newest = name;
  }
  for (const auto& [name, bytes] : image) {
    if (name.ends_with(".sst") && name != newest) subject_.files().toggle(GetParam(), name, 0);
  }
  store().commit(Commit().insert(owner_of(HookQueue::fresh), Hook{.fields = "another"}));
  subject_.restart();
  EXPECT_EQ(store().queue_length(Hook::table, owner_of(HookQueue::fresh)), 2U);
}

TEST_P(DamagedTable, NoByteOfAnIndexOrFilterOrFooterMakesAReadWrong) {
  set_all_users(1, "old-");
  set_all_users(2, "new-");
  subject_.stop();
  const auto [file, last_row] = find("new-" + user_name(user_count - 1)).value();
  const FolderImage image = subject_.files().image();
  constexpr std::size_t footer_bytes = 53;
  constexpr std::size_t stride = 307;
  const std::size_t size = image.at(file).size();
  int harmful = 0;
  for (std::size_t offset = size - 1; offset > last_row; offset -= size - offset < footer_bytes ? 1 : stride) {
    SCOPED_TRACE("byte " + std::to_string(offset) + " of " + std::to_string(size));
    SimulatedStore damaged(image);
    damaged.files().toggle(GetParam(), file, offset);
    const bool reported = is_reported(damaged.files(), file);
    // The footer has padding, which nothing reads.
    EXPECT_TRUE(reported || size - offset <= footer_bytes);
    store::JournalStore& opened = damaged.store();
    try {
      for (int user = 0; user < user_count; user += 100) ASSERT_EQ(read_user(opened, user_name(user)).unread, 2U);
      ASSERT_EQ(find_all<User>(opened, {}).size(), std::size_t{user_count});
    } catch (const store::Damaged& damage) {
      EXPECT_EQ(damage.file(), file) << damage.what();
      EXPECT_TRUE(reported);
      ++harmful;
    }
    opened.commit(one_unread_for("zoe"));
    damaged.restart();
    EXPECT_EQ(read_user(opened, "zoe").unread, 1U);
  }
  EXPECT_GT(harmful, 0);
}

INSTANTIATE_TEST_SUITE_P(When, DamagedTable, testing::Values(Flaw::flipped_bit, Flaw::unreadable_sector),
                         [](const auto& flaw) { return flaw.index == 0 ? "ABitFlips" : "ASectorIsUnreadable"; });

using TableFile = TableTest;

TEST_F(TableFile, OneThatVanishesUnderARunningStoreDoesNotStopItsRecovery) {
  const BodyId lost = add_table_of_bodies().front();
  const BodyId kept = add_table_of_bodies().front();
  const std::string file = find(text_of(lost)).value().first;
  const std::string path = std::string(SimulatedFiles::path) + "/" + file;
  ASSERT_TRUE(subject_.files().file_system()->DeleteFile(path, {}, nullptr).ok());
  subject_.restart();
  EXPECT_EQ(subject_.damaged_files(), std::set{file});
  EXPECT_THROW(read_body(store(), lost), store::Damaged);
  EXPECT_EQ(read_body(store(), kept), text_of(kept));
}

TEST_F(TableFile, OneThatRocksDbLeavesBehindIsGoneWhenThePurgeEnds) {
  const BodyId id = add_table_of_bodies().front();
  store().commit(Commit().put(Body{id, "-"}));
  subject_.files().watch([table = find(text_of(id)).value().first, left = false](Step step, const auto& name) mutable {
    return step == Step::remove && name == table && !std::exchange(left, true) ? Fault::io_error : Fault::none;
  });
  purge_fully(store());
  EXPECT_FALSE(find(text_of(id)));
}

using NearlyFullDisk = TableTest;

TEST_F(NearlyFullDisk, CompactionsLeaveTheRoomToCommitsAndGoOnOnceThereIsMore) {
  set_all_users(1, "mark-");
  subject_.files().leave_free(8 * mib);
  make_checkpoints(60);
  EXPECT_TRUE(subject_.compaction_fails());
  EXPECT_GT(count_tables(), 50U);
  subject_.restart();

  subject_.files().leave_free(64 * mib);
  EXPECT_TRUE(eventually([&] { return !subject_.compaction_fails() && count_tables() < 10; }));
  for (int round = 1; round <= checkpoints_; ++round)
    EXPECT_EQ(read_user(store(), "zoe" + std::to_string(round)).unread, 1U);
}

// Switching compactions off writes to the manifest. RocksDB would go on if that fails, and lose track of it.
TEST_F(NearlyFullDisk, AFailedWriteToTheManifestLosesNothing) {
  set_all_users(1, "mark-");
  subject_.files().leave_free(8 * mib);
  subject_.files().watch([](Step step, const std::string& name) {
    std::array<char, 16> thread{};
    pthread_getname_np(pthread_self(), thread.data(), thread.size());
    const bool fails = describe(step, name) == "write MANIFEST" && std::string_view(thread.data()) == "bida-merges";
    return fails ? Fault::no_space : Fault::none;
  });
  EXPECT_THROW(eventually([&] {
                 make_checkpoints(1);
                 return false;
               }),
               store::Failure);

  subject_.files().watch({});
  subject_.files().leave_free(64 * mib);
  subject_.restart();
  for (int round = 1; round <= checkpoints_ - 1; ++round) {
    EXPECT_EQ(read_user(store(), "zoe" + std::to_string(round)).unread, 1U);
  }
}

TEST_F(NearlyFullDisk, APurgeWaitsForRoomAndFailsNoCommit) {
  const BodyId id = add_table_of_bodies().front();
  store().commit(Commit().put(Body{id, "-"}));
  const auto expect_it_to_wait = [&] {
    purge_fully(store());
    store().commit(one_unread_for("al"));
    EXPECT_TRUE(subject_.compaction_fails());
    EXPECT_TRUE(find(text_of(id)));
  };
  subject_.files().leave_free(0);
  expect_it_to_wait();

  // This time the room runs out after it has begun.
  subject_.files().leave_free(64 * mib);
  ASSERT_TRUE(store().purge_erased());
  subject_.files().leave_free(8 * mib);
  expect_it_to_wait();

  subject_.files().leave_free(64 * mib);
  purge_fully(store());
  EXPECT_FALSE(find(text_of(id)));
}

}  // namespace
}  // namespace bida::test
