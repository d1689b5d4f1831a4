// What RocksDisk does to be quick: its cache, its filters, reading ahead, and braking.

#include "store/local/rocksdb/rocks_disk.hpp"

#include <gtest/gtest.h>

#include <future>
#include <thread>

#include "store/local/keys.hpp"
#include "store/local/rocksdb/brake.hpp"
#include "store/local/rocksdb/coldness.hpp"
#include "store/simulated_store.hpp"

namespace bida::test {
namespace {

using namespace std::chrono_literals;
using store::Space;

class RocksDiskTest : public testing::Test {
 protected:
  /// No value erases the key.
  using Writes = std::map<std::string, std::optional<std::string>>;

  /// The table `u` is resident.
  void make_disk(std::uint64_t cache_bytes = 16 * protocol::mib, bool compacts = true) {
    disk_.reset();
    disk_ = store::make_rocks_disk({.path = std::string(SimulatedFiles::path),
                                    .cache_bytes = cache_bytes,
                                    .resident_codes = "u",
                                    .files = files_.file_system(),
                                    .compacts = compacts});
    reopen();
  }

  void reopen() {
    disk_->open();
    disk_->open_journal(0, {});
  }

  void start_writing(const Writes& writes, Space space = Space::index) {
    const auto checkpoint = [writes, space](store::TableWriter& out) {
      out.begin_table(space);
      for (const auto& [key, value] : writes) out.write(key, value);
    };
    disk_->start_checkpoint(checkpoint, store::OldJournal::left);
  }

  void write(const Writes& writes, Space space = Space::index) {
    start_writing(writes, space);
    disk_->await_checkpoint();
  }

  static Writes rows_of(char code, int count) {
    Writes rows;
    for (int row = 0; row < count; ++row) {
      const std::string key = code + std::to_string(row);
      rows[key] = "<row " + key + ">" + std::string(60, '.');
    }
    return rows;
  }

  std::optional<std::string> get(const std::string& key) {
    return std::optional<std::string>(disk_->get(Space::index, key));
  }

  static bool soon(const std::function<bool()>& holds) {
    const auto deadline = std::chrono::steady_clock::now() + 30s;
    while (!holds() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(1ms);
    return holds();
  }

  bool loads_resident_rows() {
    return soon([&] { return disk_->peek("unobody").is_known; });
  }

  SimulatedFiles files_;
  std::unique_ptr<store::CopyableDisk> disk_;
};

using Caching = RocksDiskTest;

TEST_F(Caching, EveryGetIsRightThroughCheckpointsEvictionsAndOpenings) {
  constexpr std::uint64_t keys_per_table = 1500;
  std::mt19937_64 random(chosen_seed());
  const auto any_key = [&] { return (random() % 2 == 0 ? "u" : "m") + std::to_string(random() % keys_per_table); };
  Writes model;
  for (const std::uint64_t cache_bytes : {16 * protocol::mib, 128 * protocol::kib, 320 * protocol::kib}) {
    make_disk(cache_bytes);
    for (int round = 1; round <= 16; ++round) {
      // The loading of the resident rows races with the checkpoint that follows.
      if (round % 4 == 0) reopen();
      Writes writes;
      while (writes.size() < 300) {
        const std::size_t padding = random() % 100 == 0 ? 5000 : random() % 150;
        writes[any_key()] = std::to_string(random()) + std::string(padding, '.');
        if (random() % 4 == 0) writes[any_key()] = std::nullopt;
      }
      const auto check_others = [&](const std::vector<std::string>& keys) {
        for (const std::string& key : keys)
          ASSERT_EQ(get(key), model.contains(key) ? model.at(key) : std::nullopt) << key;
      };
      std::array<std::vector<std::string>, 2> others;
      for (std::vector<std::string>& keys : others) {
        std::generate_n(std::back_inserter(keys), 200, any_key);
        std::erase_if(keys, [&](const std::string& key) { return writes.contains(key); });
      }
      start_writing(writes);
      std::jthread reader(check_others, others[0]);
      disk_->prefetch(others[1]);
      check_others(others[1]);
      reader.join();
      disk_->await_checkpoint();
      for (const auto& [key, value] : writes) {
        model[key] = value;
        ASSERT_EQ(get(key), value) << key;
      }
      ASSERT_LE(disk_->figures().row_cache_bytes, cache_bytes);
    }
    EXPECT_GT(disk_->figures().cache_hits, 0U);
    EXPECT_GT(disk_->figures().cache_misses, 0U);
  }
}

TEST_F(Caching, AResidentTableThatFitsIsNeverLookedForInAFile) {
  make_disk();
  const Writes rows = rows_of('u', 500);
  write(rows);
  reopen();
  ASSERT_TRUE(loads_resident_rows());
  write({{"u7", std::nullopt}, {"unew", "new"}});
  EXPECT_EQ(get("u8"), rows.at("u8"));
  EXPECT_EQ(get("unew"), "new");
  EXPECT_EQ(get("u7"), std::nullopt);
  EXPECT_EQ(get("u500"), std::nullopt);
  EXPECT_EQ(disk_->figures().cache_misses, 0U);
}

TEST_F(Caching, AnotherTablesRowEntersOnlyWhenItIsReadAndARunOrABodyNever) {
  make_disk();
  const std::uint64_t empty_bytes = disk_->figures().row_cache_bytes;
  write(rows_of('I', 100));
  write(rows_of('u', 100), Space::bodies);
  write({{"m1", "first"}});
  disk_->scan(Space::index, "I", "J", [](std::string_view, std::string_view) { return true; });
  EXPECT_TRUE(disk_->get(Space::bodies, "u1"));
  EXPECT_EQ(disk_->figures().row_cache_bytes, empty_bytes);
  EXPECT_GT(disk_->figures().block_cache_bytes, 0U);

  EXPECT_EQ(get("m1"), "first");
  EXPECT_EQ(get("m2"), std::nullopt);
  write({{"m1", std::nullopt}, {"m2", "second"}, {"m3", "third"}});
  EXPECT_EQ(get("m1"), std::nullopt);
  EXPECT_EQ(get("m2"), "second");
  EXPECT_FALSE(disk_->peek("m3").is_known);
  EXPECT_EQ(disk_->figures().cache_hits, 2U);
  EXPECT_EQ(disk_->figures().cache_misses, 2U);
}

TEST_F(Caching, NothingOfAFailedCheckpointIsLeftAfterOpening) {
  make_disk();
  write({{"m1", "old"}, {"u1", "old"}});
  EXPECT_EQ(get("m1"), "old");
  files_.watch([](Step step, const std::string& name) {
    return step == Step::sync && name.starts_with("incoming") ? Fault::io_error : Fault::none;
  });
  EXPECT_THROW(write({{"m1", "new"}, {"u1", "new"}, {"u2", "new"}}), store::Failure);
  files_.watch({});
  reopen();
  EXPECT_EQ(get("m1"), "old");
  EXPECT_EQ(get("u1"), "old");
  EXPECT_EQ(get("u2"), std::nullopt);
}

TEST_F(Caching, NeitherLoadingNorPrefetchingTakesADamagedRowForAbsent) {
  make_disk();
  const Writes rows = rows_of('u', 500);
  write(rows);
  disk_.reset();
  for (const auto& [name, bytes] : files_.image()) {
    const std::size_t offset = bytes.find("<row u250>");
    if (offset != std::string::npos) files_.toggle(Flaw::flipped_bit, name, offset);
  }
  make_disk();
  ASSERT_TRUE(soon([&] { return disk_->peek("u0").is_known; }));
  std::vector<std::string> keys{"u500"};
  for (const auto& [key, value] : rows) keys.push_back(key);
  disk_->prefetch(keys);
  EXPECT_EQ(disk_->peek("u99").value, rows.at("u99"));
  EXPECT_TRUE(disk_->peek("u500").is_known);
  EXPECT_FALSE(disk_->peek("u250").is_known);
  EXPECT_THROW(get("u250"), store::Damaged);
}

using Scanning = RocksDiskTest;

// Each table has enough keys for a filter in several parts.
TEST_F(Scanning, TheFiltersOfOwnersHideNoRowInAnyRange) {
  constexpr std::uint64_t owners = 3000;
  std::mt19937_64 random(chosen_seed());
  const auto name_of = [](std::uint64_t owner) {
    const std::string name =
        owner % 2 == 0 ? "I" + std::to_string(owner) : protocol::joined("M", store::ordered(owner * 128));
    return name + '\0';
  };
  const auto any_item = [&] { return std::string(store::ordered(random() % 40)); };
  std::set<std::string> model;
  const auto expect_range = [&](const std::string& first, const std::string& end) {
    std::vector<std::string> found;
    disk_->scan(Space::index, first, end, [&](std::string_view key, std::string_view) {
      found.emplace_back(key);
      return true;
    });
    ASSERT_EQ(found, std::vector(model.lower_bound(first), model.lower_bound(std::max(first, end))));
  };
  make_disk();
  for (int round = 1; round <= 10; ++round) {
    Writes writes;
    while (writes.size() < 6000) {
      const std::string name = name_of(random() % owners);
      const bool erases = random() % 3 == 0;
      for (int row = 0; row < 6; ++row) writes[name + any_item()] = erases ? std::nullopt : std::optional("v");
    }
    write(writes);
    for (const auto& [key, value] : writes) {
      model.erase(key);
      if (value) model.insert(key);
    }
    if (round != 2 && round != 10) continue;
    if (round == 10) {
      ASSERT_TRUE(soon([&] { return disk_->figures().unmerged_tables < 6; }));
    }
    for (std::uint64_t owner = 0; owner < owners; ++owner) {
      const std::string name = name_of(owner);
      expect_range(name, store::end_of(name));
      expect_range(name + any_item(), name + any_item());
      if (owner % 50 < 2) expect_range(name + any_item(), store::end_of(name_of(owner + 4)));
    }
    expect_range("I", "N");
    reopen();
  }
}

using Braking = RocksDiskTest;

TEST_F(Braking, TheTablesThatNoCompactionHasMergedAreCounted) {
  const auto count_after = [&](int checkpoints, int expected) {
    for (int round = 0; round < checkpoints; ++round) write({{"m1", "v"}});
    EXPECT_TRUE(soon([&] { return disk_->figures().unmerged_tables == expected; })) << expected;
  };
  make_disk();
  // The first table overlaps no other, and goes straight to the last level.
  count_after(8, 7);
  count_after(1, 0);

  make_disk(16 * protocol::mib, false);
  count_after(30, 30);
  disk_->append(1, std::string(protocol::mib, 'r'));
  EXPECT_EQ(disk_->figures().braked, 0s) << "no pause would make them fewer";
}

TEST_F(Braking, CommitsPauseOnlyWhenTheyAreFarAheadOfACheckpoint) {
  make_disk();
  std::promise<void> release;
  disk_->start_checkpoint([&](store::TableWriter&) { release.get_future().wait(); }, store::OldJournal::left);
  disk_->append(1, std::string(protocol::mib, 'r'));
  disk_->append(2, std::string(11 * protocol::mib, 'r'));
  EXPECT_EQ(disk_->figures().braked, 0s);
  disk_->append(3, std::string(64 * protocol::kib, 'r'));
  const auto braked = disk_->figures().braked;
  EXPECT_GT(braked, 0s);

  release.set_value();
  disk_->await_checkpoint();
  disk_->append(4, std::string(64 * protocol::kib, 'r'));
  EXPECT_EQ(disk_->figures().braked, braked);
}

TEST_F(Braking, AWaitForACheckpointCountsExceptInAStart) {
  make_disk();
  const auto await_slow_checkpoint = [&] {
    disk_->start_checkpoint([](store::TableWriter&) { std::this_thread::sleep_for(20ms); }, store::OldJournal::left);
    disk_->await_checkpoint();
    return disk_->figures().awaited > 0s;
  };
  EXPECT_FALSE(await_slow_checkpoint());
  disk_->append(1, "record");
  EXPECT_TRUE(soon(await_slow_checkpoint));
}

TEST(Pauses, TheyGrowWithTheBacklogAndTheRecordUpToALimit) {
  constexpr std::uint64_t whole = 32 * protocol::mib;
  const auto pause = [](std::uint64_t record_bytes, std::uint64_t behind, int tables) {
    const store::Pauses pauses = store::pauses_before(record_bytes, {whole, behind, tables});
    return pauses.for_checkpoint + pauses.for_compactions;
  };
  constexpr std::uint64_t record = 64 * protocol::kib;
  EXPECT_EQ(pause(whole, whole / 2, store::unmerged_tables_to_brake), 0s);
  for (int tables = store::unmerged_tables_to_brake; tables < store::most_unmerged_tables; ++tables) {
    EXPECT_LT(pause(record, 0, tables), pause(record, 0, tables + 1));
  }
  for (std::uint64_t behind = whole / 2; behind < whole; behind += protocol::mib) {
    EXPECT_LT(pause(record, behind, 0), pause(record, behind + protocol::mib, 0));
  }
  EXPECT_LT(pause(record, whole, 0), pause(2 * record, whole, 0));
  EXPECT_EQ(pause(whole, 100 * whole, 1000), store::longest_pause);
}

TEST(Coldness, ItFollowsTheShareOfLookUpsThatWaitForTheDevice) {
  store::Coldness coldness;
  std::uint64_t lookups = 0;
  const auto is_cold_after = [&](std::uint64_t count, int reads, std::chrono::microseconds each) {
    for (int read = 0; read < reads; ++read) coldness.note_read(each);
    lookups += count;
    return coldness.is_cold(lookups);
  };
  EXPECT_FALSE(is_cold_after(1000, 1000, 10us));
  EXPECT_FALSE(is_cold_after(3, 3, 5ms));
  EXPECT_TRUE(is_cold_after(100, 20, 200us));
  EXPECT_TRUE(is_cold_after(10, 0, 0us));
  EXPECT_FALSE(is_cold_after(10'000, 20, 200us));
}

}  // namespace
}  // namespace bida::test
