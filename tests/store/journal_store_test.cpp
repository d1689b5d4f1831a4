#include "store/local/journal_store.hpp"

#include <fstream>
#include <sstream>

#include "store/contract.hpp"
#include "store/local/export.hpp"
#include "store/local/rocksdb/rocks_disk.hpp"
#include "store/scratch_folder.hpp"

namespace bida::test {
namespace {

class RocksHome final : public StoreHome {
 public:
  explicit RocksHome(std::uint64_t checkpoint_bytes) : options_{"0123456789abcdef", checkpoint_bytes} {}

  std::unique_ptr<store::Store> open() override {
    disk_ = store::make_rocks_disk({folder_.path()});
    ++options_.new_hash_key[0];
    return std::make_unique<store::JournalStore>(*disk_, options_);
  }

  store::Disk& disk() { return *disk_; }

  /// The bodies whose content is in any file.
  [[nodiscard]] std::set<chat::BodyId> bodies_in_files() const {
    std::set<chat::BodyId> ids;
    for (const auto& file : std::filesystem::directory_iterator(folder_.path())) {
      std::ostringstream stream;
      stream << std::ifstream(file.path(), std::ios::binary).rdbuf();
      const std::string bytes = stream.str();
      for (std::size_t at = 0; (at = bytes.find(Workload::content_mark, at)) != std::string::npos;) {
        at += Workload::content_mark.size();
        char* end = nullptr;
        const chat::BodyId id = std::strtoull(&bytes[at], &end, 10);
        if (*end == '.') ids.insert(id);
      }
    }
    return ids;
  }

 private:
  ScratchFolder folder_;
  store::JournalStore::Options options_;
  std::unique_ptr<store::Disk> disk_;
};

StoreKind rocks_kind(std::string name, std::uint64_t checkpoint_bytes) {
  return {std::move(name), [=] { return std::make_unique<RocksHome>(checkpoint_bytes); }};
}

const auto rocks_kinds = testing::Values(rocks_kind("CheckpointAtEveryCommit", 0),
                                         rocks_kind("CheckpointEveryFewCommits", 32 * protocol::kib),
                                         rocks_kind("NoCheckpoint", protocol::mib* protocol::kib));

class Purging : public StoreContract {
 protected:
  [[nodiscard]] std::set<chat::BodyId> in_files() const { return dynamic_cast<RocksHome&>(*home_).bodies_in_files(); }

  [[nodiscard]] std::set<chat::BodyId> not_erased() const {
    std::set<chat::BodyId> ids;
    for (const auto& [id, body] : model_.part(chat::Body::table).rows) {
      if (body.starts_with(Workload::content_mark)) ids.insert(store::Decoder(id).ordered());
    }
    return ids;
  }

  /// Those that were erased and are still in a file.
  [[nodiscard]] std::set<chat::BodyId> lingering() const {
    std::set<chat::BodyId> ids = in_files();
    for (const chat::BodyId id : not_erased()) ids.erase(id);
    return ids;
  }
};

TEST_P(Purging, ErasedContentLeavesTheJournalAndTheTables) {
  for (int round = 0; round < 4; ++round) {
    commit_some(25);
    if (round == 2) reopen();
    ASSERT_FALSE(lingering().empty()) << "in round " << round;
    purge_fully(*store_);
    ASSERT_EQ(in_files(), not_erased()) << "in round " << round;
  }
}

TEST_P(Purging, ARestartDoesNotMakeItForget) {
  commit_some(25);
  ASSERT_TRUE(store_->purge_erased());
  reopen();
  purge_fully(*store_);
  EXPECT_EQ(in_files(), not_erased());
}

TEST_P(Purging, WhatIsErasedMeanwhileGoesInTheNextRound) {
  commit_some(25);
  ASSERT_TRUE(store_->purge_erased());
  commit_some(25);
  purge_fully(*store_);
  purge_fully(*store_);
  EXPECT_EQ(lingering(), std::set<chat::BodyId>());
}

TEST_P(Purging, ItReachesBodiesThatAreFarApart) {
  for (int round = 0; round < 3; ++round) {
    commit_some(15);
    reopen();
    auto& numbers = dynamic_cast<store::Source&>(*store_);
    for (int skipped = 0; skipped < 1'100'000; ++skipped) numbers.next_number();
  }
  commit_some(15);
  purge_fully(*store_);
  EXPECT_EQ(in_files(), not_erased());
}

TEST(Purge, ItRewritesNoTableBetweenTheErasures) {
  const ScratchFolder folder;
  const auto disk = store::make_rocks_disk({folder.path()});
  store::JournalStore opened(*disk, {"0123456789abcdef"});
  std::vector<chat::BodyId> ids;
  for (const std::string text : {"first", "in between", "last"}) {
    ids.push_back(opened.next_number());
    opened.commit(Commit().insert(chat::Body{ids.back(), text}));
    opened.recover();
    for (int skipped = 0; skipped < 1'100'000; ++skipped) opened.next_number();
  }
  const auto tables_with = [&](std::string_view text) {
    std::set<std::filesystem::path> tables;
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder.path())) {
      std::ostringstream bytes;
      bytes << std::ifstream(path).rdbuf();
      if (path.extension() == ".sst" && bytes.str().find(text) != std::string::npos) tables.insert(path);
    }
    return tables;
  };
  const auto before = tables_with("in between");
  ASSERT_EQ(before.size(), 1U);

  opened.commit(Commit().put(chat::Body{ids.front(), "-"}).put(chat::Body{ids.back(), "-"}));
  purge_fully(opened);
  EXPECT_EQ(tables_with("in between"), before);
  EXPECT_TRUE(tables_with("first").empty());
}

TEST(HookQueues, EachQueueLastsThroughARestartAndIsExported) {
  using enum chat::HookQueue;
  const std::vector queues = {owner_of(fresh), owner_of(reminders), owner_of(retries), owner_of(postponed)};
  const ScratchFolder folder;
  const auto disk = store::make_rocks_disk({folder.path()});
  {
    store::JournalStore opened(*disk, {"0123456789abcdef"});
    for (const std::string& queue : queues) opened.commit(Commit().insert(queue, chat::Hook()));
    opened.recover();
    for (const std::string& queue : queues) {
      EXPECT_EQ(chat::find_all<chat::Hook>(opened, {queue}).size(), 1U);
      EXPECT_EQ(opened.queue_length(chat::Hook::table, queue), 1U);
    }
  }
  std::vector<std::string> exported;
  store::Export(*disk).run(chat::schema(), [&](const store::Changes& part, const store::Export::Counts&) {
    part.for_each([&](const store::Change& change) { exported.emplace_back(change.owner); });
  });
  EXPECT_EQ(exported, queues);
}

using Exporting = StoreContract;

TEST_P(Exporting, EveryRowComesOutOnceAndNoEventThatWasTrimmed) {
  commit_some(150);
  model_.learn_numbers(*store_);
  store_.reset();

  std::map<const store::Table*, std::map<std::string, ModelStore::Rows>> exported;
  const auto take = [&](const store::Change& change) {
    ModelStore::Rows& rows = exported[change.table][std::string(change.owner)];
    const bool is_new = rows.insert_or_assign(std::string(change.item), change.value).second;
    // What was put into a log follows the row that it replaces.
    EXPECT_TRUE(is_new || change.op == store::Change::Op::put) << change.table->name;
  };
  store::Export records(dynamic_cast<RocksHome&>(*home_).disk());
  const store::Export::Counts counts = records.run(
      chat::schema(), [&](const store::Changes& part, const store::Export::Counts&) { part.for_each(take); });

  for (const store::Layout& layout : chat::schema()) {
    const store::Table& table = *layout.table;
    for (const auto& [owner, part] : model_.parts(table)) exported[&table].try_emplace(owner);
    std::uint64_t count = 0;
    for (auto& [owner, rows] : exported[&table]) {
      count += rows.size();
      ModelStore::Part expected = model_.part(table, owner);
      // Only a log that says where it starts lets an export tell which of its rows were trimmed. The workload keeps
      // that true only where the owner's own row says it.
      if (table.kind == store::Table::Kind::log && (table.first_items == nullptr || table.locked_by == nullptr)) {
        if (expected.trimmed_to > 0) rows.erase(rows.begin(), rows.upper_bound(store::ordered(expected.trimmed_to)));
        const std::string first = table.first_items == nullptr ? "" : table.first_items(records.source())(owner);
        for (auto* some : {&rows, &expected.rows}) some->erase(some->begin(), some->lower_bound(first));
      }
      EXPECT_TRUE(rows == expected.rows) << table.name << " of " << escaped(owner);
    }
    EXPECT_EQ(counts.at(&table), count) << table.name;
  }
}

TEST(Recovery, FilesThatVanishAreNotReplacedByANewStore) {
  const ScratchFolder folder;
  const std::string path = folder.path() + "/store";
  const auto disk = store::make_rocks_disk({path});
  store::JournalStore opened(*disk, {"0123456789abcdef"});
  opened.commit(Commit().put(chat::User{.id = "al", .unread = 1}));
  std::filesystem::rename(path, path + "-away");
  EXPECT_THROW(opened.recover(), store::Failure);

  std::filesystem::remove_all(path);
  std::filesystem::rename(path + "-away", path);
  opened.recover();
  EXPECT_EQ(chat::read_user(opened, "al").unread, 1U);
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(RocksDb, StoreContract, rocks_kinds, name_of_kind);
INSTANTIATE_TEST_SUITE_P(RocksDb, Exporting, rocks_kinds, name_of_kind);
INSTANTIATE_TEST_SUITE_P(RocksDb, Purging, testing::Values(rocks_kind("Plain", 32 * protocol::kib)), name_of_kind);

}  // namespace bida::test
