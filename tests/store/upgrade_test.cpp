// The upgrade of a data folder from format version 1.

#include <gtest/gtest.h>

#include "store/commit.hpp"
#include "store/local/keys.hpp"
#include "store/local/rocksdb/rocks_disk.hpp"
#include "store/memory_disk.hpp"
#include "store/simulated_store.hpp"

namespace bida::test {
namespace {

constexpr std::uint64_t direct_chats = 20;
constexpr std::uint64_t webhooks = 9;
constexpr std::size_t rows_per_step = 4;

std::string direct_key(std::uint64_t number) {
  return "users:al\tuser" + std::to_string(number);
}

/// These records have none of the later fields, and so have the bytes that format_test.cpp pins for version 1.
Commit records_of_version_1() {
  Commit records;
  for (std::uint64_t number = 1; number <= direct_chats; ++number) {
    const std::string other = "user" + std::to_string(number);
    const std::string group = "group:" + other;
    records.put(chat::User{.id = other, .unread = number});
    records.put(chat::Chat{direct_key(number), number, 1, 2, 2}).put(chat::Chat{group, direct_chats + number});
    records.put(group, chat::Member{.user = other, .joining = number});
    // Deleted users leave chats with one member, or none.
    if (number % 10 != 0) records.put(direct_key(number), chat::Member{.user = "al", .last_pos = number});
    if (number % 5 != 0) records.put(direct_key(number), chat::Member{.user = other, .unread = number});
  }
  for (std::uint64_t number = 1; number <= webhooks; ++number) {
    // Version 1 had three queues.
    const auto queue = static_cast<chat::HookQueue>(number % 3);
    records.insert(owner_of(queue),
                   chat::Hook{.key = {queue, number % 2, number}, .chat = "group:user1", .seq = number});
  }
  return records;
}

MemoryDisk::Rows rows_of_version_1() {
  MemoryDisk::Rows rows = {{"!format", "1"},
                           {"!hash-key", "0123456789abcdef"},
                           {"!last-number", store::ordered(63)},
                           {"!next-record", store::ordered(1)},
                           {"!webhooks", store::ordered(6)}};
  records_of_version_1().for_each([&](const store::Change& change) {
    const bool is_webhook = change.table == &chat::Hook::table;
    rows.emplace(is_webhook ? protocol::joined("w", change.owner.substr(7), change.item)
                            : store::key_of(*change.table, change.owner, change.item),
                 change.value);
  });
  return rows;
}

FolderImage folder_of_version_1() {
  SimulatedFiles files;
  auto disk = store::make_rocks_disk({.path = std::string(SimulatedFiles::path), .files = files.file_system()});
  disk->open();
  disk->open_journal(0, {});
  const auto write_rows = [](store::TableWriter& out) {
    out.begin_table(store::Space::index);
    for (const auto& [key, value] : rows_of_version_1()) out.write(key, value);
  };
  disk->start_checkpoint(write_rows, store::OldJournal::left);
  disk->await_checkpoint();
  disk.reset();
  return files.image();
}

/// Its upgrade takes many commits and a few checkpoints.
class UpgradingStore : public SimulatedStore {
 public:
  explicit UpgradingStore(const FolderImage& image) : SimulatedStore(image, 2 * protocol::kib) {
    options().rows_per_upgrade_step = rows_per_step;
    options().log_upgrade = [this](std::string_view line) { log.append(line).append("\n"); };
  }

  /// All but the count of the journal's records, which each start raises.
  MemoryDisk::Rows stored_rows() {
    store().start_checkpoint();
    disk().await_checkpoint();
    MemoryDisk::Rows rows;
    disk().scan(store::Space::index, "", "\xff", [&](std::string_view key, std::string_view value) {
      if (key != store::next_record_key) rows.emplace(key, value);
      return true;
    });
    return rows;
  }

  std::string log;
};

class Upgrade : public testing::Test {
 protected:
  Upgrade() { model_.apply(records_of_version_1()); }

  void expect_as_if_uninterrupted(UpgradingStore& subject) {
    ASSERT_NO_THROW(subject.store());
    EXPECT_TRUE(subject.stored_rows() == upgraded_);
    resumed_ += subject.log.find("going on from where it was interrupted") != std::string::npos ? 1 : 0;
  }

  ModelStore model_;
  FolderImage before_ = folder_of_version_1();
  MemoryDisk::Rows upgraded_ = UpgradingStore(before_).stored_rows();
  std::mt19937_64 random_{chosen_seed()};
  int resumed_ = 0;
};

TEST_F(Upgrade, ItKeepsEveryRecordAndLeavesNoneUnderAnOldKey) {
  UpgradingStore subject(before_);
  EXPECT_EQ(model_.difference(subject.store()), "");
  for (const auto& [key, value] : subject.stored_rows()) {
    EXPECT_FALSE(key.starts_with("w") || key.starts_with("musers:")) << escaped(key);
  }
  for (const chat::Hook& hook : chat::find_all<chat::Hook>(subject.store(), {owner_of(chat::HookQueue::retries)})) {
    EXPECT_EQ(hook.key.number, hook.seq);
  }
}

TEST_F(Upgrade, ItLogsEachStepAndTheNextStartLogsNothing) {
  UpgradingStore subject(before_);
  subject.store();
  const std::string first = "upgrading the data to format version 2, step 1 of 2 (moving the webhooks that wait): ";
  const std::string second =
      "upgrading the data to format version 2, step 2 of 2 (packing each direct chat with its members): ";
  // A slow machine has lines about its progress in between.
  std::size_t at = 0;
  for (const std::string& line :
       {first + "starting", first + "9 rows, done", second + "starting", second + "20 rows, done"}) {
    at = subject.log.find(line + "\n", at);
    ASSERT_NE(at, std::string::npos) << line << " is not in its place in:\n" << subject.log;
  }
  subject.log.clear();
  subject.restart();
  EXPECT_EQ(subject.log, "");
}

TEST_F(Upgrade, APowerCutBeforeAnyStepChangesNothingInTheEnd) {
  std::map<FolderImage, std::string> crashes;
  UpgradingStore subject(before_);
  subject.files().watch([&](Step step, const std::string& name) {
    for (const Unsynced unsynced : {Unsynced::kept, Unsynced::lost, Unsynced::torn}) {
      crashes.try_emplace(subject.files().after_crash(unsynced, random_), describe(step, name));
    }
    return Fault::none;
  });
  subject.store();
  subject.stop();
  RecordProperty("crashes", static_cast<int>(crashes.size()));
  for (const auto& [image, moment] : crashes) {
    SCOPED_TRACE("a crash before: " + moment);
    UpgradingStore survivor(image);
    expect_as_if_uninterrupted(survivor);
    if (HasFailure()) return;
  }
  EXPECT_GE(resumed_, 5);
}

TEST_F(Upgrade, AFailureOfAnyStepChangesNothingInTheEnd) {
  for (int failing = 0; !HasFailure(); ++failing) {
    UpgradingStore subject(before_);
    int steps = 0;
    std::string failed;
    subject.files().watch([&](Step step, const std::string& name) {
      if (steps++ != failing) return Fault::none;
      failed = describe(step, name);
      return Fault::io_error;
    });
    try {
      subject.store();
    } catch (const store::Failure&) {
      // A failure in the background may also go unnoticed.
    }
    subject.stop();
    subject.files().watch({});
    if (failed.empty()) break;
    RecordProperty("failures", failing + 1);
    SCOPED_TRACE("failing once: " + failed);
    expect_as_if_uninterrupted(subject);
  }
  EXPECT_GE(resumed_, 5);
}

TEST_F(Upgrade, AChatWhoseMembersAreDamagedStaysUnpackedAndIsWholeAfterARepair) {
  const std::string harmed = direct_key(2);
  const std::string members = store::key_of(chat::Member::table, harmed);
  MemoryDisk disk;
  disk.rows(store::Space::index) = rows_of_version_1();
  disk.damage(store::Space::index, members + "user", members + "z");
  store::JournalStore opened(disk, {.rows_per_upgrade_step = rows_per_step});
  opened.recover();

  const auto is_packed = [&](const std::string& key) {
    return store::Pack::parse(disk.rows(store::Space::index).at(store::key_of(chat::Chat::table, "", key))).has_value();
  };
  for (std::uint64_t number = 1; number <= direct_chats; ++number) {
    EXPECT_EQ(is_packed(direct_key(number)), direct_key(number) != harmed) << number;
  }
  EXPECT_TRUE(chat::find<chat::Chat>(opened, "", harmed));
  EXPECT_THROW(chat::find<chat::Member>(opened, harmed, "user2"), store::Damaged);
  EXPECT_THROW(chat::find_all<chat::Member>(opened, {harmed}), store::Damaged);

  disk.repair();
  EXPECT_EQ(model_.difference(opened), "");
  const Commit later = Commit().put(chat::Chat{harmed, 2, 9, 1, 2}).erase(harmed, chat::Member{"al"});
  opened.commit(later);
  model_.apply(later);
  opened.recover();
  EXPECT_EQ(model_.difference(opened), "");
}

}  // namespace
}  // namespace bida::test
