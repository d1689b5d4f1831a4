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

  /// The bodies whose content is in any file.
  [[nodiscard]] std::set<model::BodyId> bodies_in_files() const {
    std::set<model::BodyId> ids;
    for (const auto& file : std::filesystem::directory_iterator(folder_.path())) {
      std::ostringstream stream;
      stream << std::ifstream(file.path(), std::ios::binary).rdbuf();
      const std::string bytes = stream.str();
      for (std::size_t at = 0; (at = bytes.find(Workload::content_mark, at)) != std::string::npos;) {
        at += Workload::content_mark.size();
        char* end = nullptr;
        const model::BodyId id = std::strtoull(&bytes[at], &end, 10);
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
  [[nodiscard]] std::set<model::BodyId> in_files() const { return dynamic_cast<RocksHome&>(*home_).bodies_in_files(); }

  [[nodiscard]] std::set<model::BodyId> not_erased() const {
    std::set<model::BodyId> ids;
    for (const auto& [id, body] : model_.bodies) {
      if (body.find(Workload::content_mark) != std::string::npos) ids.insert(id);
    }
    return ids;
  }

  /// Those that were erased and are still in a file.
  [[nodiscard]] std::set<model::BodyId> lingering() const {
    std::set<model::BodyId> ids = in_files();
    for (const model::BodyId id : not_erased()) ids.erase(id);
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
  EXPECT_EQ(lingering(), std::set<model::BodyId>());
}

TEST_P(Purging, ItReachesBodiesThatAreFarApart) {
  for (int round = 0; round < 3; ++round) {
    commit_some(15);
    reopen();
    for (int skipped = 0; skipped < 1'100'000; ++skipped) store_->next_number();
  }
  commit_some(15);
  purge_fully(*store_);
  EXPECT_EQ(in_files(), not_erased());
}

TEST(Purge, ItRewritesNoTableBetweenTheErasures) {
  const ScratchFolder folder;
  const auto disk = store::make_rocks_disk({folder.path()});
  store::JournalStore opened(*disk, {"0123456789abcdef"});
  std::vector<model::BodyId> ids;
  for (const std::string text : {"first", "in between", "last"}) {
    ids.push_back(opened.next_number());
    opened.commit({.bodies = {{ids.back(), text}}});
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

  opened.commit({.erased_bodies = {{ids.front(), "-"}, {ids.back(), "-"}}});
  purge_fully(opened);
  EXPECT_EQ(tables_with("in between"), before);
  EXPECT_TRUE(tables_with("first").empty());
}

TEST(HookQueues, EachQueueLastsThroughARestartAndIsExported) {
  using enum model::HookQueue;
  const std::vector queues = {fresh, reminders, retries, postponed};
  const ScratchFolder folder;
  const auto disk = store::make_rocks_disk({folder.path()});
  {
    store::JournalStore opened(*disk, {"0123456789abcdef"});
    for (const model::HookQueue queue : queues) opened.commit({.hooks = {{.key = {queue}}}});
    opened.recover();
    for (const model::HookQueue queue : queues) EXPECT_EQ(opened.hooks().first(queue, 0, 2).size(), 1U);
    EXPECT_EQ(opened.hooks().backlog(), 3U);
  }
  std::vector<model::HookQueue> exported;
  store::Export(*disk).run([&](const model::Changes& part, const store::Export::Counts&) {
    for (const model::Hook& hook : part.hooks) exported.push_back(hook.key.queue);
  });
  EXPECT_EQ(exported, queues);
}

TEST(Recovery, FilesThatVanishAreNotReplacedByANewStore) {
  const ScratchFolder folder;
  const std::string path = folder.path() + "/store";
  const auto disk = store::make_rocks_disk({path});
  store::JournalStore opened(*disk, {"0123456789abcdef"});
  opened.commit({.users = {{"al", model::User{.unread = 1}}}});
  std::filesystem::rename(path, path + "-away");
  EXPECT_THROW(opened.recover(), store::Failure);

  std::filesystem::remove_all(path);
  std::filesystem::rename(path + "-away", path);
  opened.recover();
  EXPECT_EQ(opened.user("al").unread, 1U);
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(RocksDb, StoreContract, rocks_kinds, name_of_kind);
INSTANTIATE_TEST_SUITE_P(RocksDb, Purging, testing::Values(rocks_kind("Plain", 32 * protocol::kib)), name_of_kind);

}  // namespace bida::test
