#include "store/local/record_cache.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <map>
#include <random>
#include <thread>

#include "store/simulated_store.hpp"

namespace bida::test {
namespace {

using store::RecordCache;
using Found = RecordCache::Found;

std::string numbered_key(std::uint64_t number) {
  return "key" + std::to_string(number) + std::string(number % 23, '-');
}

Found find_in(RecordCache& cache, const std::string& key) {
  std::string value;
  return cache.find(key, value);
}

class RecordCacheOfSize : public testing::TestWithParam<std::uint64_t> {};

TEST_P(RecordCacheOfSize, ItGivesTheLatestValueOrNoneAndKeepsToItsSize) {
  const std::uint64_t capacity = GetParam();
  std::mt19937_64 random(chosen_seed());
  RecordCache cache(capacity);
  std::map<std::string, std::optional<std::string>> model;
  std::map<Found, int> outcomes;
  for (int step = 1; step <= 120'000; ++step) {
    const std::string key = numbered_key(random() % 6000);
    std::optional<std::string> value;
    if (random() % 8 != 0) value = std::to_string(step) + std::string(random() % 200, 'v');
    if (random() % 16 == 0) value = "";
    const std::uint64_t action = random() % 8;
    if (action < 2) {
      cache.put(key, value);
      model[key] = value;
    } else if (action == 2) {
      cache.update(key, value);
      if (model.contains(key)) model[key] = value;
    } else if (action == 3 && value) {
      if (cache.preload(key, *value)) model.try_emplace(key, value);
    } else {
      std::string kept;
      const Found found = cache.find(key, kept);
      ++outcomes[found];
      if (found == Found::row) {
        ASSERT_EQ(model.at(key), kept) << "step " << step;
      }
      if (found == Found::no_row) {
        ASSERT_EQ(model.at(key), std::nullopt) << "step " << step;
      }
      if (found == Found::never_stored) {
        ASSERT_FALSE(model.contains(key)) << "step " << step;
      }
    }
    if (step % 100 == 0) {
      ASSERT_LE(cache.bytes(), capacity);
    }
    if (step % 50'000 != 0) continue;
    cache.clear();
    model.clear();
  }
  for (const Found found : {Found::row, Found::no_row, Found::never_stored}) EXPECT_GT(outcomes[found], 0);
  const bool all_fit = capacity > 2 * protocol::mib;
  EXPECT_EQ(outcomes[Found::unknown] == 0, all_fit);
}

INSTANTIATE_TEST_SUITE_P(Bytes, RecordCacheOfSize,
                         testing::Values(32 * protocol::kib, 512 * protocol::kib, 8 * protocol::mib));

TEST(RecordCache, RowsThatAreInUseOutlastAFloodOfOthers) {
  constexpr int in_use = 200;
  RecordCache cache(protocol::mib);
  const std::string value(100, 'v');
  int misses = 0;
  for (int step = 0; step < 100'000; ++step) {
    cache.put(numbered_key(in_use + step), value);
    const std::string key = numbered_key(step % in_use);
    if (find_in(cache, key) == Found::row) continue;
    ++misses;
    cache.put(key, value);
  }
  // Evicting at random would make about 3,000.
  EXPECT_LT(misses, 2 * in_use);
}

TEST(RecordCache, ARowThatOutgrowsItIsUnknownAndCostsNoOtherKeyItsAnswer) {
  RecordCache cache(protocol::mib);
  const std::string largest(RecordCache::largest_row_bytes - 1, 'v');
  cache.put("k", largest);
  std::string kept;
  EXPECT_EQ(cache.find("k", kept), Found::row);
  EXPECT_EQ(kept, largest);
  cache.update("k", largest + "v");
  EXPECT_TRUE(cache.preload("k", "older"));
  EXPECT_EQ(find_in(cache, "k"), Found::unknown);
  for (int other = 0; other < 1000; ++other) EXPECT_EQ(find_in(cache, numbered_key(other)), Found::never_stored);

  const std::string long_key(RecordCache::largest_row_bytes + 1, 'k');
  cache.put(long_key, "v");
  EXPECT_EQ(find_in(cache, long_key), Found::unknown);
}

TEST(RecordCache, ARowOfAUsersSizeTakesLittleMoreThanItsBytes) {
  constexpr std::uint64_t rows = 50'000;
  RecordCache cache(64 * protocol::mib);
  for (std::uint64_t row = 0; row < rows; ++row) cache.put(std::to_string(rows * 10 + row), std::string(90, 'v'));
  EXPECT_GE(cache.bytes(), rows * 96);
  EXPECT_LE(cache.bytes(), rows * 130);
}

TEST(RecordCache, NoThreadFindsAValueThatIsTornOrOlderThanOneThatWasPut) {
  constexpr std::size_t keys = 2000;
  constexpr std::size_t threads = 4;
  RecordCache cache(128 * protocol::kib);
  std::vector<std::atomic<std::uint64_t>> versions(keys);
  const auto value_of = [](std::size_t key, std::uint64_t version) {
    return std::to_string(version) + " " + numbered_key(key) + std::string(version * 7 % 90, 'v');
  };
  std::atomic<int> hits = 0;
  const auto work = [&](std::size_t thread) {
    std::mt19937_64 random(chosen_seed() + thread);
    std::string kept;
    for (int step = 0; step < 30'000; ++step) {
      const std::size_t own = random() % (keys / threads) * threads + thread;
      cache.put(numbered_key(own), value_of(own, versions[own] + 1));
      ++versions[own];
      const std::size_t any = random() % keys;
      const std::uint64_t least = versions[any];
      const Found found = cache.find(numbered_key(any), kept);
      if (found == Found::never_stored) {
        ASSERT_EQ(least, 0U);
      }
      if (found != Found::row) continue;
      ++hits;
      ASSERT_GE(std::stoull(kept), least);
      ASSERT_EQ(kept, value_of(any, std::stoull(kept)));
    }
  };
  std::vector<std::jthread> workers(threads);
  for (std::size_t thread = 0; thread < threads; ++thread) workers[thread] = std::jthread(work, thread);
  workers.clear();
  EXPECT_GT(hits, 0);
  EXPECT_LE(cache.bytes(), 128 * protocol::kib);
}

}  // namespace
}  // namespace bida::test
